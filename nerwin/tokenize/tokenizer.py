"""Splits raw text into sentences and tokens, with exact offsets."""

from collections.abc import Sequence

import numpy as np

from nerwin.data.arrays import bounds_of
from nerwin.data.tokens import Tokens, Vocab
from nerwin.tokenize.chunks import ChunkCache
from nerwin.tokenize.lines import add_line_breaks, has_several_lines
from nerwin.tokenize.outline import BREAK, BYTES_PER_TOKEN
from nerwin.tokenize.rules import TokenizerRules
from nerwin.tokenize.sentences import sentence_ends, split_long_sentences


class Tokenizer:
    """Tokenizes texts by a corpus's rules. Its vocab grows with the distinct words that it sees."""

    def __init__(self, rules: TokenizerRules, vocab: Vocab | None = None) -> None:
        self.rules = rules
        self.vocab = Vocab() if vocab is None else vocab
        self._chunks = ChunkCache(rules, self.vocab)
        self._punkt = None
        if rules.punkt is not None:
            from nerwin.tokenize.punkt import Punkt

            self._punkt = Punkt(rules.punkt)

    def tokenize(self, texts: Sequence[str]) -> Tokens:
        """One document for each text. No text affects how another is tokenized."""
        text = " ".join(texts)
        rows, starts = self._chunks.tokens_of(text)
        if not len(rows):
            return self._empty_documents(len(texts))
        ids = rows["id"].copy()

        outline = bytearray(rows["outline"].copy())
        outline[-1] = ord(BREAK)
        if len(texts) > 1:
            text_lengths = np.fromiter(map(len, texts), np.intp, len(texts))
            text_bounds = bounds_of(text_lengths + 1)  # with the space that joins them
            token_bounds = starts.searchsorted(text_bounds)
            last_gaps = BYTES_PER_TOKEN * token_bounds - 1
            np.frombuffer(outline, np.uint8)[last_gaps] = ord(BREAK)
        if has_several_lines(text):
            add_line_breaks(outline, rows["width"], starts, text)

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
        return Tokens(self.vocab, ids, sentence_bounds, document_bounds, starts, starts + rows["length"])

    def _empty_documents(self, count: int) -> Tokens:
        nothing = np.zeros(0, np.intp)
        return Tokens(self.vocab, nothing, bounds_of([]), bounds_of([0] * count), nothing, nothing)
