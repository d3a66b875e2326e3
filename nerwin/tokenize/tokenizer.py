"""Cuts raw text into sentences and tokens, with exact offsets.

Text is split at white space, and each distinct chunk is cut once, into a packed row for each of its tokens.
Joining the rows of a text's chunks gives all its tokens without a loop over them. A row's bytes are held
as Latin-1 text, because strings join quicker than bytes.
"""

import struct
from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from nerwin.data.arrays import bounds_of, code_points
from nerwin.data.tokens import Tokens, Vocab
from nerwin.tokenize.characters import SOLID
from nerwin.tokenize.kinds import BREAK, NOTHING, SPACE, describe
from nerwin.tokenize.lines import has_lines, mark_breaks
from nerwin.tokenize.rules import TokenizerRules
from nerwin.tokenize.sentences import sentence_ends, shortened
from nerwin.tokenize.words import WordTokenizer

_ROW = np.dtype([("id", "i4"), ("length", "i4"), ("width", "u2"), ("outline", "u2")])
_pack_numbers = struct.Struct("=iiH").pack
# A chunk beyond either limit, as in a script without spaces, is unlikely to come again.
_CACHED_WORDS, _CACHED_CHARACTERS = 6, 64


class _WordRows(dict[str, str]):
    __slots__ = ("bulk", "cutter", "ids")

    def __init__(self, cutter: WordTokenizer, vocab: Vocab) -> None:
        self.cutter, self.ids = cutter, vocab.ids
        self.bulk = 0  # what long words take in the vocab, in entries of ordinary size

    def __missing__(self, word: str) -> str:
        self[word] = row = self.make(word, NOTHING)
        self.bulk += len(word) // _CACHED_CHARACTERS
        return row

    def make(self, word: str, gap: str) -> str:
        width, kind = describe(word, self.cutter)
        return f"{_pack_numbers(self.ids[word], len(word), width & 0xFFFF).decode('latin-1')}{kind}{gap}"


class _ChunkRows(dict[str, str]):
    __slots__ = ("cut", "make", "row")

    def __init__(self, words: _WordRows) -> None:
        self.cut, self.make, self.row = words.cutter.tokenize, words.make, words.__getitem__

    def __missing__(self, chunk: str) -> str:
        words = self.cut(chunk)
        worth_keeping = len(words) <= _CACHED_WORDS and len(chunk) <= _CACHED_CHARACTERS
        if worth_keeping and len(words) == 1:
            rows = self.make(chunk, SPACE)
        else:
            rows = "".join(map(self.row, words))[:-1] + SPACE
        if worth_keeping:
            self[chunk] = rows
        return rows


class Tokenizer:
    def __init__(self, rules: TokenizerRules, vocab: Vocab | None = None) -> None:
        self.rules = rules
        self.vocab = Vocab() if vocab is None else vocab
        self._words = _WordRows(WordTokenizer(rules), self.vocab)
        self._chunks = _ChunkRows(self._words)
        self._punkt = None
        if rules.punkt is not None:
            from nerwin.tokenize.punkt import Punkt

            self._punkt = Punkt(rules.punkt)

    @property
    def cached(self) -> int:
        """Entries held. A long word counts as several."""
        return len(self._chunks) + self._words.bulk

    def tokenize(self, texts: Sequence[str]) -> Tokens:
        """A document for each text. None affects how another is cut."""
        text = " ".join(texts)
        chunks = text.split()
        if not chunks:
            none = np.zeros(0, np.intp)
            return Tokens(self.vocab, none, bounds_of([]), bounds_of([0] * len(texts)), none, none)
        rows = np.frombuffer("".join(itemgetter(*chunks)(self._chunks)).encode("latin-1"), _ROW)
        ids, lengths = rows["id"].copy(), rows["length"].astype(np.intp)
        # The tokens cover exactly the characters that are not white space.
        characters = code_points(text)
        solid = SOLID.take(characters, mode="clip").nonzero()[0]
        starts = solid.take(np.add.accumulate(lengths) - lengths)

        outline = bytearray(rows["outline"].copy())
        outline[-1] = ord(BREAK)
        if len(texts) > 1:
            text_bounds = bounds_of(np.fromiter(map(len, texts), np.intp, len(texts)) + 1)
            token_bounds = starts.searchsorted(text_bounds)
            np.frombuffer(outline, np.uint8)[2 * token_bounds - 1] = ord(BREAK)
        if has_lines(text):
            mark_breaks(outline, rows["width"], starts, characters)

        if self._punkt is None:
            ends = sentence_ends(outline)
        else:
            ends = self._punkt.sentence_ends(outline, list(map(self.vocab.words.__getitem__, ids.tolist())))
        bounds = shortened(np.array([0, *ends]), outline)
        if len(texts) > 1:
            documents = bounds.searchsorted(token_bounds)
            starts -= text_bounds[:-1].repeat(token_bounds[1:] - token_bounds[:-1])
        else:
            documents = np.array((0, len(bounds) - 1))
        return Tokens(self.vocab, ids, bounds, documents, starts, starts + lengths)
