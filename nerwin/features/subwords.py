"""Pretrained vectors of whole words or word pieces, looked up without the tokenizer that they came with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nerwin.data.arrays import Arrays, Bools, Ints, ranges
from nerwin.features.hashing import KeyIndex, Strings, salt
from nerwin.features.spelling import HAS_LOWER, HAS_UPPER, Spelling

SPREAD = 24  # the root mean square of a stored vector's entries
_MOST_PIECES = 6
_LONGEST_PIECE = 12  # characters, unless the piece is the whole word
_TELLING_SHARE = 0.002  # of pieces have a capital, or an accent, in a table that tells those apart
# How a word was found says how common it is: as written, in another case, or in 0, 1, 2, 3 or more pieces.
_AS_WRITTEN, _FOLDED, _IN_PIECES = range(3)
_MATCH_KINDS = _IN_PIECES + 5
_FLAG = np.int8(4 * SPREAD)
_MATCH_VECTORS = _FLAG * np.eye(_MATCH_KINDS, dtype=np.int8)
# By whether a piece is matched as written (the row), and whether it starts a word (the column).
_SALTS = np.array([[salt(102), salt(103)], [salt(100), salt(101)]])
_FOLDED_SALTS, _WRITTEN_SALTS = _SALTS
_WORD_START = 1


@dataclass(frozen=True, eq=False)
class SubwordTable:
    index: KeyIndex
    rows: Ints  # for each key, its row of `vectors`
    vectors: Ints  # (pieces, dimensions), int8
    splits_words: bool
    cased: bool
    accented: bool
    # Whether a word's vector says that the table has it in lower case too, as it has `Dear` but not `Ada`.
    tells_common_words: bool
    # Words that it has both in lower case and with a capital. Only training uses them, so models omit them.
    common_words: Sequence[str] = ()

    @classmethod
    def build(cls, pieces: Sequence[str], starts_word: Bools, rows: Ints, vectors: Ints) -> "SubwordTable":
        """Of pieces that differ only in case, the first stands for all where case is unknown."""
        spelling = Spelling(pieces)
        columns = starts_word.astype(np.intp)
        cased = bool((spelling.cases & HAS_UPPER > 0).mean() > _TELLING_SHARE)
        accented = bool((spelling.folded.whole() != spelling.unaccented.whole()).mean() > _TELLING_SHARE)
        folded = spelling.folded if accented else spelling.unaccented
        keys = folded.whole() + _FOLDED_SALTS[columns]
        if cased:
            keys = np.append(keys, spelling.written.whole() + _WRITTEN_SALTS[columns])
        distinct, firsts = np.unique(keys, return_index=True)
        key_rows = rows[firsts % len(pieces)].astype(np.int32)
        return cls(
            KeyIndex(distinct),
            key_rows,
            vectors,
            not starts_word.all(),
            cased,
            accented,
            tells_common_words=cased,
        )

    def pack(self) -> tuple[dict[str, Any], Arrays]:
        arrays = {"keys": self.index.keys, "rows": self.rows, "vectors": self.vectors}
        flags = ("splits_words", "cased", "accented", "tells_common_words")
        return {name: getattr(self, name) for name in flags}, arrays

    @classmethod
    def unpack(cls, content: dict[str, Any], arrays: Arrays) -> "SubwordTable":
        return cls(KeyIndex(arrays["keys"]), arrays["rows"], arrays["vectors"], **content)

    def only(self, kept: Bools) -> "SubwordTable":
        """The table with only these rows of `vectors`."""
        key_is_kept = kept[self.rows]
        new_rows = np.cumsum(kept, dtype=np.int32) - 1
        index = KeyIndex(self.index.keys[key_is_kept])
        return replace(self, index=index, rows=new_rows[self.rows[key_is_kept]], vectors=self.vectors[kept])

    @property
    def dimensions(self) -> int:
        return self.vectors.shape[1] + _MATCH_KINDS + self.tells_common_words

    def look_up(self, spelling: Spelling, caseless: Bools) -> list[Ints]:
        """For each word, the mean vector of its pieces or zeros, and a one-hot vector of how it was found."""
        folded = spelling.folded if self.accented else spelling.unaccented
        folded_keys = folded.whole()
        found = self.index.find(folded_keys + _FOLDED_SALTS[_WORD_START])
        match_kinds = np.full(len(found), _FOLDED)
        if self.cased:
            exact = self.index.find(spelling.written.whole() + _WRITTEN_SALTS[_WORD_START])
            is_exact = (exact >= 0) & ~caseless
            found[is_exact] = exact[is_exact]
            match_kinds[is_exact] = _AS_WRITTEN
        vectors = self.vectors.take(self.rows.take(found), axis=0)
        missing = (found < 0).nonzero()[0]
        vectors[missing] = 0
        match_kinds[missing] = _IN_PIECES
        if self.splits_words and len(missing):
            as_written = (~caseless & (spelling.cases & HAS_LOWER > 0) & self.cased).take(missing)
            both_views = Strings(np.concatenate([folded.codes, spelling.written.codes]))
            vectors[missing], counts = self._mean_of_pieces(
                both_views, missing + len(found) * as_written, as_written
            )
            match_kinds[missing] += counts
        parts = [vectors, _MATCH_VECTORS.take(match_kinds, axis=0, mode="clip")]
        if self.tells_common_words:
            is_common = self.index.find(folded_keys + _WRITTEN_SALTS[_WORD_START]) >= 0
            parts.append(is_common[:, None] * _FLAG)
        return parts

    def _mean_of_pieces(self, view: Strings, words: Ints, as_written: Bools) -> tuple[Ints, Ints]:
        """Greedy longest match, for all words at once. Gives the mean vectors and the numbers of pieces."""
        positions = view.starts.take(words)
        ends = view.ends.take(words)
        unfinished = np.arange(len(words))
        sums = np.zeros((len(words), self.vectors.shape[1]), np.int16)
        counts = np.zeros(len(words), np.intp)
        for piece in range(_MOST_PIECES):
            has_more = positions < ends
            if not has_more.any():
                break
            ends = ends[has_more]
            unfinished = unfinished[has_more]
            keys, positions = self._longest_pieces(
                view, positions[has_more], ends, as_written.take(unfinished)
            )
            matched = unfinished[keys >= 0]
            vectors = self.vectors.take(self.rows.take(keys[keys >= 0]), axis=0)
            sums[matched] = sums.take(matched, axis=0) + vectors if piece else vectors
            counts[matched] += 1
        means = sums.astype(np.float32)
        means *= 1 / np.maximum(counts, 1, dtype=np.float32)[:, None]
        return means.astype(np.int8), counts

    def _longest_pieces(
        self, view: Strings, starts: Ints, ends: Ints, as_written: Bools
    ) -> tuple[Ints, Ints]:
        """The longest piece at each start, as its place in the index or -1, and where the next starts."""
        sizes = np.minimum(ends - starts, _LONGEST_PIECE)
        candidate_ends = ranges(starts + 1, starts + 1 + sizes)
        # A word starts after the separator and, to most tokenizers, after a hyphen or an apostrophe too.
        starts_word = view.codes.take(starts - 1) < ord("0")
        salts = _SALTS.take(2 * as_written + starts_word)
        found = self.index.find(view.hashes(starts.repeat(sizes), candidate_ends) + salts.repeat(sizes))
        hits = np.append(-1, (found >= 0).nonzero()[0])
        last_candidates = np.add.accumulate(sizes)
        longest = hits.take(hits.searchsorted(last_candidates) - 1)
        has_piece = longest >= last_candidates - sizes
        # A character that no piece has is passed over.
        return np.where(has_piece, found.take(longest), -1), np.where(
            has_piece, candidate_ends.take(longest), starts + 1
        )
