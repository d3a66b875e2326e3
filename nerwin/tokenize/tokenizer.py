"""Splits raw text into sentences and tokens, with exact offsets.

Text is split at white space into chunks. Each distinct chunk is tokenized once, and cached as one packed row
for each of its tokens. Joining the rows of a text's chunks gives an array of all its tokens without a Python
loop over them. The bytes of a row are held as Latin-1 text, because strings join faster than bytes.
"""

import struct
from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from nerwin.data.arrays import bounds_of, code_points
from nerwin.data.tokens import Tokens, Vocab
from nerwin.tokenize.characters import IS_NON_SPACE
from nerwin.tokenize.lines import add_line_breaks, has_several_lines
from nerwin.tokenize.outline import BREAK, BYTES_PER_TOKEN, NO_GAP, SPACE, width_and_kind
from nerwin.tokenize.rules import TokenizerRules
from nerwin.tokenize.sentences import sentence_ends, split_long_sentences
from nerwin.tokenize.words import WordTokenizer

_ROW = np.dtype(
    [
        ("id", "i4"),  # in the vocab
        ("length", "i4"),  # in characters
        ("width", "u2"),  # in columns
        ("outline", "u2"),  # two characters: the token's kind, then the gap after it
    ]
)
_pack_id_length_width = struct.Struct("=iiH").pack
_WIDTH_MASK = 0xFFFF

# A chunk beyond either limit, as in a script without spaces, is unlikely to occur again.
_MOST_CACHED_WORDS = 6
_MOST_CACHED_CHARACTERS = 64


class _WordRows(dict[str, str]):
    """The row of each word that is only part of a chunk, with no gap after it."""

    __slots__ = ("extra_size", "ids", "word_tokenizer")

    def __init__(self, word_tokenizer: WordTokenizer, vocab: Vocab) -> None:
        self.word_tokenizer = word_tokenizer
        self.ids = vocab.ids
        self.extra_size = 0  # the memory that long words take in the vocab, in entries of ordinary size

    def __missing__(self, word: str) -> str:
        row = self.pack(word, NO_GAP)
        self[word] = row
        self.extra_size += len(word) // _MOST_CACHED_CHARACTERS
        return row

    def pack(self, word: str, gap: str) -> str:
        width, kind = width_and_kind(word, self.word_tokenizer)
        numbers = _pack_id_length_width(self.ids[word], len(word), width & _WIDTH_MASK)
        return f"{numbers.decode('latin-1')}{kind}{gap}"


class _ChunkRows(dict[str, str]):
    """The joined rows of each chunk's tokens, with a space after the last."""

    __slots__ = ("pack", "row_of", "tokenize")

    def __init__(self, word_rows: _WordRows) -> None:
        # Bound once, because `__missing__` runs for every new chunk.
        self.tokenize = word_rows.word_tokenizer.tokenize
        self.pack = word_rows.pack
        self.row_of = word_rows.__getitem__

    def __missing__(self, chunk: str) -> str:
        words = self.tokenize(chunk)
        is_worth_caching = len(words) <= _MOST_CACHED_WORDS and len(chunk) <= _MOST_CACHED_CHARACTERS
        if is_worth_caching and len(words) == 1:
            rows = self.pack(chunk, SPACE)
        else:
            rows = "".join(map(self.row_of, words))
            rows = rows[:-1] + SPACE  # a row's last character is its gap
        if is_worth_caching:
            self[chunk] = rows
        return rows


class Tokenizer:
    """Tokenizes texts by a corpus's rules. Its vocab and caches grow with the distinct words that it sees."""

    def __init__(self, rules: TokenizerRules, vocab: Vocab | None = None) -> None:
        self.rules = rules
        self.vocab = Vocab() if vocab is None else vocab
        self._word_rows = _WordRows(WordTokenizer(rules), self.vocab)
        self._chunk_rows = _ChunkRows(self._word_rows)
        self._punkt = None
        if rules.punkt is not None:
            from nerwin.tokenize.punkt import Punkt

            self._punkt = Punkt(rules.punkt)

    @property
    def cached(self) -> int:
        """The number of cache entries. A long word counts as several."""
        return len(self._chunk_rows) + self._word_rows.extra_size

    def tokenize(self, texts: Sequence[str]) -> Tokens:
        """One document for each text. No text affects how another is tokenized."""
        text = " ".join(texts)
        chunks = text.split()
        if not chunks:
            return self._empty_documents(len(texts))
        packed = "".join(itemgetter(*chunks)(self._chunk_rows))
        rows = np.frombuffer(packed.encode("latin-1"), _ROW)
        ids = rows["id"].copy()
        lengths = rows["length"].astype(np.intp)

        # The tokens cover exactly the characters that are not white space, which gives their offsets.
        characters = code_points(text)
        non_spaces = IS_NON_SPACE.take(characters, mode="clip").nonzero()[0]
        starts = non_spaces.take(np.add.accumulate(lengths) - lengths)

        outline = bytearray(rows["outline"].copy())
        outline[-1] = ord(BREAK)
        if len(texts) > 1:
            text_lengths = np.fromiter(map(len, texts), np.intp, len(texts))
            text_bounds = bounds_of(text_lengths + 1)  # with the space that joins them
            token_bounds = starts.searchsorted(text_bounds)
            last_gaps = BYTES_PER_TOKEN * token_bounds - 1
            np.frombuffer(outline, np.uint8)[last_gaps] = ord(BREAK)
        if has_several_lines(text):
            add_line_breaks(outline, rows["width"], starts, characters)

        if self._punkt is None:
            ends = sentence_ends(outline)
        else:
            words = list(map(self.vocab.words.__getitem__, ids.tolist()))
            ends = self._punkt.sentence_ends(outline, words)
        sentence_bounds = split_long_sentences(np.array([0, *ends]), outline)

        if len(texts) > 1:
            document_bounds = sentence_bounds.searchsorted(token_bounds)
            starts -= text_bounds[:-1].repeat(token_bounds[1:] - token_bounds[:-1])
        else:
            document_bounds = np.array((0, len(sentence_bounds) - 1))
        return Tokens(self.vocab, ids, sentence_bounds, document_bounds, starts, starts + lengths)

    def _empty_documents(self, count: int) -> Tokens:
        nothing = np.zeros(0, np.intp)
        return Tokens(self.vocab, nothing, bounds_of([]), bounds_of([0] * count), nothing, nothing)
