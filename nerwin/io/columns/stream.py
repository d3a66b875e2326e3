"""The tokens of a column file of any size, in blocks to tag."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Bools, Ints
from nerwin.data.layout_options import LayoutOptions
from nerwin.data.tokens import CONTEXT_BLOCK_SENTENCES, Tokens, Vocab
from nerwin.errors import DataError, place
from nerwin.io.columns.detect import find_layout, read_text
from nerwin.io.columns.grid import unpack
from nerwin.io.columns.parser import Parser, TokenRows, bounds_from

MAX_CONTEXT_BLOCK_TOKENS = 1 << 21


class ColumnBlock(NamedTuple):
    """Whole context blocks. The first may continue the document of the previous `ColumnBlock`."""

    words: bytes  # packed
    opens_sentence: Bools  # (tokens,)
    opens_document: Bools  # (tokens,)
    lines: Ints  # (tokens,)

    def tokens(self, vocab: Vocab) -> Tokens:
        ids = vocab.number(unpack(self.words))
        sentence_bounds, document_bounds = bounds_from(self.opens_sentence, self.opens_document)
        return Tokens(vocab, ids, sentence_bounds, document_bounds)


_EMPTY = ColumnBlock(b"", np.zeros(0, bool), np.zeros(0, bool), np.zeros(0, np.intp))


def stream_columns(path: str, encoding: str, options: LayoutOptions) -> Iterator[ColumnBlock]:
    """Blocks end only between context blocks, so that the tags do not depend on how the file was read."""
    layout, chunks = find_layout(read_text(path, encoding), path, options, "tokens")
    if layout is None:
        return
    parser = Parser(path, layout)
    pending = _EMPTY
    for rows in parser.parse(chunks):
        parser.problems.clear()  # they are about tags, which are not read here
        pending = _extended(pending, rows)
        start = _last_context_block_start(pending)
        if start:
            complete, pending = _split(pending, start)
            yield complete
        if len(pending.lines) > MAX_CONTEXT_BLOCK_TOKENS:
            raise DataError(
                f"{place(path, int(pending.lines[0]))}: over {MAX_CONTEXT_BLOCK_TOKENS:,} tokens within "
                f"{CONTEXT_BLOCK_SENTENCES} sentences; put a blank line after each sentence"
            )
    if pending.words:
        yield pending


def _extended(block: ColumnBlock, rows: TokenRows) -> ColumnBlock:
    return ColumnBlock(
        block.words + rows.words,
        np.append(block.opens_sentence, rows.opens_sentence),
        np.append(block.opens_document, rows.opens_document),
        np.append(block.lines, rows.lines),
    )


def _last_context_block_start(block: ColumnBlock) -> int:
    """The first token of the last context block, which the next rows may continue."""
    sentence_bounds, document_bounds = bounds_from(block.opens_sentence, block.opens_document)
    document_start = document_bounds[-2]
    last_sentence = document_bounds[-1] - 1
    complete_blocks = (last_sentence - document_start) // CONTEXT_BLOCK_SENTENCES
    return int(sentence_bounds[document_start + complete_blocks * CONTEXT_BLOCK_SENTENCES])


def _word_ends(words: bytes) -> Ints:
    """(tokens,) where each packed word ends, with its zero byte."""
    return np.flatnonzero(np.frombuffer(words, np.uint8) == 0) + 1


def _split(block: ColumnBlock, token: int) -> tuple[ColumnBlock, ColumnBlock]:
    """The tokens before this one, and the rest."""
    words, opens_sentence, opens_document, lines = block
    byte = _word_ends(words)[token - 1]
    before = ColumnBlock(words[:byte], opens_sentence[:token], opens_document[:token], lines[:token])
    rest = ColumnBlock(words[byte:], opens_sentence[token:], opens_document[token:], lines[token:])
    return before, rest
