"""Finds the tokens of a text by looking up its chunks, which are its runs of non-space characters.

Each distinct chunk is split into words once, and cached as one row for each of its tokens. Gathering the rows
of a text's chunks gives an array of all its tokens without a Python loop over them.
"""

from itertools import pairwise
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from nerwin.data.arrays import GrowingArray, Ints, code_points, ranges
from nerwin.data.byte_strings import ByteStrings, StringCache, split_at_spaces
from nerwin.data.tokens import Vocab
from nerwin.tokenize.characters import IS_NON_SPACE, LINE_END
from nerwin.tokenize.outline import NO_GAP, SPACE, widths_and_kinds
from nerwin.tokenize.rules import TokenizerRules
from nerwin.tokenize.words import WordTokenizer

Rows = NDArray[np.void]
_ROW = np.dtype(
    {
        # The length is in characters, and the width in columns. The outline is the kind and the gap together.
        "names": ["length", "id", "width", "kind", "gap", "outline"],
        "formats": ["i8", "i4", "u2", "u1", "u1", "u2"],
        "offsets": [0, 8, 12, 14, 15, 14],
    }
)
_BARE_ROW = np.dtype(f"V{_ROW.itemsize}")  # numpy copies these much more quickly than rows with fields
_NO_ROWS = np.zeros(0, _ROW)

_SHORT_TEXT = 5000  # characters; in a shorter text, numpy's calls would cost more than they save
# Each of the two caches starts afresh past its limit.
MOST_CACHED_ROWS = 1 << 19
MOST_PACKED_BYTES = 16 << 20
_BYTES_PER_ENTRY = 140  # two short strings in a dict


class ChunkCache:
    """Long texts find their chunks' rows through a `StringCache`, and short ones through a dict.

    Words are added to `vocab` as their chunks are met, and stay there when a cache starts afresh.
    """

    def __init__(self, rules: TokenizerRules, vocab: Vocab) -> None:
        self._word_tokenizer = WordTokenizer(rules)
        self._vocab = vocab
        self._word_rows = GrowingArray(_BARE_ROW)  # by id, with no gap; zeros until a chunk has the word

        self._forget_stored_rows()  # those for long texts

        # For short texts. A chunk's rows are held as Latin-1 text, because strings join quickest.
        self._packed_rows: dict[str, str] = {}
        self._packed_bytes = 0

    def _forget_stored_rows(self) -> None:
        self._numbers = StringCache()
        self._rows = GrowingArray(_BARE_ROW)
        self._row_bounds = GrowingArray(np.int32)  # by a chunk's number
        self._row_bounds.extend(np.zeros(1, np.int32))

    def tokens_of(self, text: str) -> tuple[Rows, Ints]:
        """A row for each token, and where each token starts."""
        return self._look_up_few(text) if len(text) < _SHORT_TEXT else self._look_up_many(text)

    def _look_up_many(self, text: str) -> tuple[Rows, Ints]:
        if len(self._rows) > MOST_CACHED_ROWS:
            self._forget_stored_rows()
        chunks = split_at_spaces(text)
        numbers = self._numbers.look_up(chunks, self._store).astype(np.intp)
        firsts = self._row_bounds.values.take(numbers)
        ends = self._row_bounds.values[1:].take(numbers)
        rows = self._rows.values.take(ranges(firsts, ends)).view(_ROW)
        # Each white-space character is one byte, so the gaps in bytes are also the gaps in characters.
        gaps = chunks.starts.copy()
        gaps[1:] -= chunks.ends[:-1]
        token_counts = ends - firsts
        steps = np.zeros(len(rows), np.intp)  # from the start of one token to that of the next
        steps[np.add.accumulate(token_counts) - token_counts] = gaps
        steps[1:] += rows["length"][:-1]
        return rows, np.add.accumulate(steps, out=steps)

    def _store(self, chunks: ByteStrings) -> Ints:
        """Tokenizes the chunks, and gives the numbers under which their rows are now stored."""
        rows, row_ends = self._tokenize(chunks.as_lines())
        first_number = len(self._row_bounds) - 1
        self._row_bounds.extend(len(self._rows) + row_ends)
        self._rows.extend(rows.view(_BARE_ROW))
        return np.arange(first_number, first_number + len(chunks))

    def _look_up_few(self, text: str) -> tuple[Rows, Ints]:
        chunks = text.split()
        if not chunks:
            return _NO_ROWS, np.zeros(0, np.intp)
        get_rows = itemgetter(*chunks)
        try:
            packed = get_rows(self._packed_rows)
        except KeyError:
            self._pack(chunks)
            packed = get_rows(self._packed_rows)
        rows = np.frombuffer("".join(packed).encode("latin-1"), _ROW)
        # The tokens cover exactly the characters that are not white space.
        non_spaces = IS_NON_SPACE.take(code_points(text), mode="clip").nonzero()[0]
        lengths = rows["length"]
        return rows, non_spaces.take(np.add.accumulate(lengths) - lengths)

    def _pack(self, chunks: list[str]) -> None:
        """Adds to `_packed_rows` those of the chunks that it lacks."""
        if self._packed_bytes > MOST_PACKED_BYTES:
            self._packed_rows.clear()
            self._packed_bytes = 0
        chunks = [chunk for chunk in chunks if chunk not in self._packed_rows]
        rows, row_ends = self._tokenize(LINE_END.join(chunks) + LINE_END)
        packed = rows.tobytes().decode("latin-1")
        for chunk, (first, end) in zip(chunks, pairwise([0, *row_ends.tolist()])):
            self._packed_rows[chunk] = packed[first * _ROW.itemsize : end * _ROW.itemsize]
        self._packed_bytes += len(packed) + sum(map(len, chunks)) + _BYTES_PER_ENTRY * len(chunks)

    def _tokenize(self, lines: str) -> tuple[Rows, Ints]:
        """The rows of the tokens of chunks on lines of their own, and where each chunk's rows end."""
        words, row_ends = self._word_tokenizer.tokenize(lines)
        rows = self._rows_of_words(self._vocab.number(words))
        rows["gap"][row_ends - 1] = ord(SPACE)
        return rows, row_ends

    def _rows_of_words(self, ids: Ints) -> Rows:
        self._word_rows.extend(np.zeros(len(self._vocab) - len(self._word_rows), _BARE_ROW))
        word_rows = self._word_rows.values.view(_ROW)
        rows = word_rows.take(ids)
        new_ids = list(set(ids[rows["length"] == 0].tolist()))
        if not new_ids:
            return rows
        words = list(map(self._vocab.words.__getitem__, new_ids))
        widths, kinds = widths_and_kinds(words, self._word_tokenizer)
        new_rows = np.empty(len(words), _ROW)
        new_rows["length"] = list(map(len, words))
        new_rows["id"] = new_ids
        new_rows["width"] = widths
        new_rows["kind"] = code_points(kinds)
        new_rows["gap"] = ord(NO_GAP)
        word_rows.put(new_rows["id"], new_rows)
        return word_rows.take(ids)
