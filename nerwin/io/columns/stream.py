"""The tokens of a column file of any size, in blocks to tag."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Bools, Ints
from nerwin.data.layout_options import LayoutOptions
from nerwin.data.tokens import CONTEXT_BLOCK_SENTENCES, Tokens, Vocab
from nerwin.errors import DataError, DecodingError, place
from nerwin.io.columns.detect import find_layout, read_text
from nerwin.io.columns.grid import unpack
from nerwin.io.columns.parser import Parser, TokenRows, bounds_from
from nerwin.io.input_files import ENCODING_ADVICE, UNDECODABLE, ZERO_BYTE, find_codec

MAX_CONTEXT_BLOCK_TOKENS = 1 << 21
_FEW_DAMAGED_LINES = 10  # so few do not show that the encoding is wrong, even in a short file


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


class DamagedRow(NamedTuple):
    """A row that holds a zero byte or bytes that cannot be decoded. Its sentence is left out."""

    line: int


_EMPTY = ColumnBlock(b"", np.zeros(0, bool), np.zeros(0, bool), np.zeros(0, np.intp))


def stream_columns(path: str, encoding: str, options: LayoutOptions) -> Iterator[ColumnBlock | DamagedRow]:
    """Blocks end only between context blocks, so that the tags do not depend on how the file was read."""
    layout, chunks = find_layout(_read_leniently(path, encoding), path, options, "tokens")
    if layout is None:
        return
    parser = Parser(path, layout)
    pending = _EMPTY
    damaged_lines: list[int] = []  # of the rows in `pending`
    for rows in parser.parse(chunks):
        parser.problems.clear()  # they are about tags, which are not read here
        pending = _extended(pending, rows)
        damaged_lines += rows.lines[rows.is_damaged].tolist()
        if damaged_lines:
            # The next rows may continue the last sentence, so it cannot be removed yet.
            last_sentence_line = pending.lines[pending.opens_sentence][-1]
            finished = [line for line in damaged_lines if line < last_sentence_line]
            damaged_lines = damaged_lines[len(finished) :]
            pending, reports = _without_sentences(pending, finished)
            yield from reports
        start = _last_context_block_start(pending)
        if start:
            complete, pending = _split(pending, start)
            yield complete
        if len(pending.lines) > MAX_CONTEXT_BLOCK_TOKENS:
            raise DataError(
                f"{place(path, int(pending.lines[0]))}: over {MAX_CONTEXT_BLOCK_TOKENS:,} tokens within "
                f"{CONTEXT_BLOCK_SENTENCES} sentences; put a blank line after each sentence"
            )
    pending, reports = _without_sentences(pending, damaged_lines)
    yield from reports
    if pending.words:
        yield pending


def _read_leniently(path: str, encoding: str) -> Iterator[str]:
    """The file's chunks, with `UNDECODABLE` for each zero byte and for bytes that cannot be decoded."""
    for index, chunk in enumerate(read_text(path, encoding, strict=False)):
        marked = chunk.replace("\0", UNDECODABLE)
        if index == 0 and UNDECODABLE in marked:
            _check_is_text(chunk, path, encoding)
        yield marked


def _check_is_text(chunk: str, path: str, encoding: str) -> None:
    """Refuses a file that is binary or in quite another encoding, since no layout can be found in it."""
    lines = chunk.split("\n")
    if "\0" in lines[0] and UNDECODABLE not in lines[0]:
        raise DataError(f"{place(path, 1)}: {ZERO_BYTE}")
    damaged = [number for number, line in enumerate(lines, 1) if UNDECODABLE in line]
    row_count = len(lines) - lines.count("")
    if len(damaged) > max(_FEW_DAMAGED_LINES, row_count / 2):
        fault = f"{place(path, damaged[0])}: not valid {find_codec(encoding).name}"
        raise DecodingError(fault, ENCODING_ADVICE)


def _without_sentences(block: ColumnBlock, damaged_lines: list[int]) -> tuple[ColumnBlock, list[DamagedRow]]:
    """Removes the sentences that hold these lines, and names the first such line of each."""
    if not damaged_lines:
        return block, []
    sentence_of_token = np.cumsum(block.opens_sentence)
    damaged_tokens = np.searchsorted(block.lines, damaged_lines)
    sentences, first_damaged = np.unique(sentence_of_token[damaged_tokens], return_index=True)
    is_kept = ~np.isin(sentence_of_token, sentences)

    word_sizes = np.diff(_word_ends(block.words), prepend=0)
    words = np.frombuffer(block.words, np.uint8)[np.repeat(is_kept, word_sizes)]
    # If a removed sentence opened a document, the next sentence now does.
    document_of_token = np.cumsum(block.opens_document)
    opens_document = np.diff(document_of_token[is_kept], prepend=0) > 0
    kept = ColumnBlock(words.tobytes(), block.opens_sentence[is_kept], opens_document, block.lines[is_kept])
    return kept, [DamagedRow(damaged_lines[index]) for index in first_damaged]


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
