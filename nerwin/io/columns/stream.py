"""The tokens of a column file of any size, in blocks to tag."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Bools, Ints
from nerwin.data.layout_options import LayoutOptions
from nerwin.data.tokens import CONTEXT_BLOCK_SENTENCES, Tokens, Vocab
from nerwin.errors import DataError, place
from nerwin.io.columns.grid import unpack
from nerwin.io.columns.source import open_columns

MAX_PASSAGE_TOKENS = 1 << 21


def bounds_from(opens_sentence: Bools, opens_document: Bools) -> tuple[Ints, Ints]:
    """The sentence and document bounds of tokens that start a document."""
    sentences = np.flatnonzero(opens_sentence)
    documents = np.flatnonzero(opens_document[sentences[1:]]) + 1
    return np.append(sentences, len(opens_sentence)), np.concatenate([[0], documents, [len(sentences)]])


class ColumnBlock(NamedTuple):
    """Whole passages. The first may carry on the document of the block before."""

    words: bytes  # packed
    opens_sentence: Bools  # (tokens,)
    opens_document: Bools
    lines: Ints  # (tokens,)

    def tokens(self, vocab: Vocab) -> Tokens:
        ids = vocab.number(unpack(self.words))
        return Tokens(vocab, ids, *bounds_from(self.opens_sentence, self.opens_document))


def stream_columns(path: str, encoding: str, layout: LayoutOptions) -> Iterator[ColumnBlock]:
    if (opened := open_columns(path, encoding, layout, "tokens")) is None:
        return
    parser, blocks = opened
    held = ColumnBlock(b"", np.zeros(0, bool), np.zeros(0, bool), np.zeros(0, np.intp))
    for rows in blocks:
        parser.problems.clear()
        words = held.words + rows.words
        sentences = np.append(held.opens_sentence, rows.opens_sentence)
        documents = np.append(held.opens_document, rows.opens_document)
        lines = np.append(held.lines, rows.grid.lines[rows.rows])
        sentence_bounds, document_bounds = bounds_from(sentences, documents)
        first, end = document_bounds[-2:]  # the last document may go on, and so may its last sentence
        cut = sentence_bounds[first + (end - 1 - first) // CONTEXT_BLOCK_SENTENCES * CONTEXT_BLOCK_SENTENCES]
        size = np.flatnonzero(np.frombuffer(words, np.uint8) == 0)[cut - 1] + 1 if cut else 0
        if cut:
            yield ColumnBlock(words[:size], sentences[:cut], documents[:cut], lines[:cut])
        held = ColumnBlock(words[size:], sentences[cut:], documents[cut:], lines[cut:])
        if len(held.lines) > MAX_PASSAGE_TOKENS:
            raise DataError(
                f"{place(path, int(held.lines[0]))}: over {MAX_PASSAGE_TOKENS:,} tokens within "
                f"{CONTEXT_BLOCK_SENTENCES} sentences; put a blank line after each sentence"
            )
    if held.words:
        yield held
