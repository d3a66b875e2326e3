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
_ENOUGH = 0.002  # the share of pieces with a capital, or an accent, in a table that heeds them
# How a word was found says how common it is: as written, in another case, or in 0, 1, 2, 3 or more pieces.
_AS_WRITTEN, _FOLDED, _IN_PIECES = range(3)
_WAYS = 4 * SPREAD * np.eye(_IN_PIECES + 5, dtype=np.int8)
# [as written][starts a word]
_SALTS = np.array([[salt(102), salt(103)], [salt(100), salt(101)]])


@dataclass
class SubwordTable:
    index: KeyIndex
    rows: Ints  # for each key, its row of `vectors`
    vectors: Ints  # (pieces, dimensions), int8
    splits_words: bool
    cased: bool
    accented: bool

    @classmethod
    def build(cls, pieces: Sequence[str], starts_word: Bools, rows: Ints, vectors: Ints) -> "SubwordTable":
        """Of pieces that differ only in case, the first stands for all where case is unknown."""
        spelling, role = Spelling(pieces), starts_word.astype(np.intp)
        cased = bool((spelling.cases & HAS_UPPER > 0).mean() > _ENOUGH)
        accented = bool((spelling.folded.whole() != spelling.unaccented.whole()).mean() > _ENOUGH)
        keys = [(spelling.folded if accented else spelling.unaccented).whole() + _SALTS[0, role]]
        if cased:
            keys.append(spelling.written.whole() + _SALTS[1, role])
        distinct, first = np.unique(np.concatenate(keys), return_index=True)
        key_rows = rows[first % len(pieces)].astype(np.int32)
        return cls(KeyIndex(distinct), key_rows, vectors, not starts_word.all(), cased, accented)

    def pack(self) -> tuple[dict[str, Any], Arrays]:
        arrays = {"keys": self.index.keys, "rows": self.rows, "vectors": self.vectors}
        return {"splits_words": self.splits_words, "cased": self.cased, "accented": self.accented}, arrays

    @classmethod
    def unpack(cls, content: dict[str, Any], arrays: Arrays) -> "SubwordTable":
        return cls(KeyIndex(arrays["keys"]), arrays["rows"], arrays["vectors"], **content)

    def only(self, kept: Bools) -> "SubwordTable":
        """The table without the other rows."""
        stays, moved = kept[self.rows], np.cumsum(kept, dtype=np.int32) - 1
        index = KeyIndex(self.index.keys[stays])
        return replace(self, index=index, rows=moved[self.rows[stays]], vectors=self.vectors[kept])

    @property
    def dimensions(self) -> int:
        return self.vectors.shape[1] + len(_WAYS)

    def look_up(self, spelling: Spelling, caseless: Bools) -> list[Ints]:
        """For each word, the mean vector of its pieces or zeros, and how it was found."""
        folded = spelling.folded if self.accented else spelling.unaccented
        found = self.index.find(folded.whole() + _SALTS[0, 1])
        ways = np.full(len(found), _FOLDED)
        if self.cased:
            exact = self.index.find(spelling.written.whole() + _SALTS[1, 1])
            is_exact = (exact >= 0) & ~caseless
            found[is_exact], ways[is_exact] = exact[is_exact], _AS_WRITTEN
        vectors = self.vectors.take(self.rows.take(found), axis=0)
        missing = found < 0
        vectors[missing], ways[missing] = 0, _IN_PIECES
        if self.splits_words and len(words := missing.nonzero()[0]):
            as_written = (~caseless & (spelling.cases & HAS_LOWER > 0) & self.cased).take(words)
            both = Strings(np.concatenate([folded.codes, spelling.written.codes]))
            vectors[words], counts = self._split(both, words + len(found) * as_written, as_written)
            ways[words] += counts
        return [vectors, _WAYS.take(ways, axis=0, mode="clip")]

    def _split(self, view: Strings, words: Ints, as_written: Bools) -> tuple[Ints, Ints]:
        """Take the longest piece that fits, again and again, for all words at once."""
        at, ends, going = view.starts.take(words), view.ends.take(words), np.arange(len(words))
        sums = np.zeros((len(words), self.vectors.shape[1]), np.int16)
        counts = np.zeros(len(words), np.intp)
        for _ in range(_MOST_PIECES):
            if not (has_more := at < ends).any():
                break
            at, ends, going = at[has_more], ends[has_more], going[has_more]
            sizes = np.minimum(ends - at, _LONGEST_PIECE)
            cuts = ranges(at + 1, at + 1 + sizes)
            # A word starts after the separator, and to most tokenizers after a hyphen or an apostrophe too.
            salts = _SALTS.take(2 * as_written.take(going) + (view.codes.take(at - 1) < ord("0")))
            found = self.index.find(view.hashes(at.repeat(sizes), cuts) + salts.repeat(sizes))
            hits = np.append(-1, (found >= 0).nonzero()[0])
            stops = np.add.accumulate(sizes)
            longest = hits.take(hits.searchsorted(stops) - 1)
            fits = longest >= stops - sizes
            at = np.where(fits, cuts.take(longest), at + 1)  # a character that no piece has is passed over
            sums[going[fits]] += self.vectors.take(self.rows.take(found.take(longest[fits])), axis=0)
            counts[going[fits]] += 1
        return (sums * (1 / np.maximum(counts, 1, dtype=np.float32))[:, None]).astype(np.int8), counts
