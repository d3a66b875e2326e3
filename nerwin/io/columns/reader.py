"""Reads a whole column file with its tags."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from nerwin.data.layout_options import LayoutOptions
from nerwin.data.tokens import Tokens, Vocab
from nerwin.errors import DataError, place
from nerwin.io.columns.detect import find_layout, read_text
from nerwin.io.columns.grid import chunks_with_line_feeds, unpack
from nerwin.io.columns.layout import Layout, Wanted, count
from nerwin.io.columns.parser import Parser, TokenRows, bounds_from
from nerwin.io.reading import Reading
from nerwin.io.source import Source
from nerwin.io.tagged import (
    TagColumn,
    TaggedFile,
    add_gold_tags,
    add_tagging,
    note_odd_tokens,
    note_unused_layer,
)


@dataclass
class ColumnFile(TaggedFile):
    """It has a tagging for each of `layout.tags`."""

    layout: Layout = field(kw_only=True)

    @property
    def summary(self) -> str:
        return self.describe(self.layout.describe())


class _TagCollector:
    """Collects one column's tags, numbered in order of first sight. `O` is number 0."""

    def __init__(self, column: int, is_required: bool = True) -> None:
        self.column = column
        self.is_required = is_required
        self._vocab = Vocab(["O"])
        self._ids = bytearray()  # int32

    def add(self, token_rows: TokenRows, parser: Parser) -> None:
        """A damaged row and an empty cell get `O`."""
        grid = token_rows.grid
        has_cell = ~token_rows.is_damaged & (grid.widths[token_rows.rows] > self.column)
        rows = token_rows.rows[has_cell]
        sizes = grid.sizes(rows, self.column)
        if self.is_required:
            for row in rows[sizes == 0].tolist():
                parser.reject(grid, row, f"has no tag in column {self.column + 1}; write O for no entity")
        # Most tags are O, and those need not become strings.
        is_other = (sizes > 1) | ((sizes == 1) & (grid.first_bytes(rows, self.column) != ord("O")))
        ids = np.zeros(len(has_cell), np.int32)
        ids[np.flatnonzero(has_cell)[is_other]] = self._vocab.number(grid.column(rows[is_other], self.column))
        self._ids += ids.tobytes()

    def tags(self) -> TagColumn:
        return TagColumn(np.frombuffer(self._ids, np.int32), self._vocab.words)


def read_columns(source: Source, strict: bool = False) -> Reading:
    """A labelled corpus, without its bad sentences. `strict` drops entities whose tags are illegal."""
    chunks = chunks_with_line_feeds(source.chunks(in_place_of_zero=""))
    layout, chunks = _find_layout(chunks, source.path, source.options, "gold")
    parser = Parser(source.path, layout, is_lenient=True)
    gold = _TagCollector(layout.tags[0])
    unused = [_TagCollector(column, is_required=False) for column in layout.unused_layers]
    file = _read_rows(parser, chunks, [gold, *unused])
    for layer in unused:
        note_unused_layer(file, layer.tags(), f"column {layer.column + 1}")

    bad_positions = file.lines.searchsorted(list(parser.bad_lines)).tolist()
    bad_tokens = dict(zip(bad_positions, parser.bad_lines.values()))
    add_gold_tags(file, gold.tags(), source.options, bad_tokens, may_lack_breaks=layout.sentence is None)
    note_odd_tokens(file)
    tagging = file.taggings[0]
    spans = tagging.strict_spans() if strict else tagging.spans
    problems = sorted(file.problems + source.problems, key=lambda problem: problem.line)
    return Reading(file.corpus(spans), [file.summary], problems)


def read_column_file(path: str, encoding: str, options: LayoutOptions, wanted: Wanted) -> ColumnFile:
    """Every row as it stands, for comparing tags by position. A bad row is an error."""
    layout, chunks = _find_layout(read_text(path, encoding), path, options, wanted)
    collectors = [_TagCollector(column) for column in layout.tags]
    file = _read_rows(Parser(path, layout), chunks, collectors)
    for collector in collectors:
        column = collector.tags()
        add_tagging(file, column, column.read(options, file, is_lenient=False), options)
    note_odd_tokens(file)
    file.problems.sort(key=lambda problem: problem.line)
    return file


def _find_layout(
    chunks: Iterator[str], path: str, options: LayoutOptions, wanted: Wanted
) -> tuple[Layout, Iterator[str]]:
    layout, chunks = find_layout(chunks, path, options, wanted)
    if layout is None:
        raise DataError(f"{path}: holds no tokens")
    return layout, chunks


def _read_rows(parser: Parser, chunks: Iterable[str], collectors: list[_TagCollector]) -> ColumnFile:
    """The file's tokens. Its tags are added to `collectors`."""
    vocab = Vocab()
    # Buffers grow in place. Joining arrays at the end would hold the corpus twice.
    word_ids = bytearray()
    lines = bytearray()
    opens_sentence = bytearray()
    opens_document = bytearray()
    for rows in parser.parse(chunks):
        word_ids += vocab.number(unpack(rows.words)).tobytes()
        lines += rows.lines.astype(np.int32).tobytes()
        opens_sentence += rows.opens_sentence.tobytes()
        opens_document += rows.opens_document.tobytes()
        for collector in collectors:
            collector.add(rows, parser)
    if not word_ids:
        raise DataError(f"{parser.path}: holds no tokens")
    sentence_bounds, document_bounds = bounds_from(
        np.frombuffer(opens_sentence, bool), np.frombuffer(opens_document, bool)
    )
    tokens = Tokens(vocab, np.frombuffer(word_ids, np.int32), sentence_bounds, document_bounds)
    file = ColumnFile(parser.path, tokens, np.frombuffer(lines, np.int32), layout=parser.layout)
    _note_skipped_rows(file, parser)
    return file


def _note_skipped_rows(file: ColumnFile, parser: Parser) -> None:
    skipped = {
        "heading line": file.layout.skip_lines,
        "comment": parser.comments,
        "multiword or empty-node row": parser.non_words,
    }
    file.notes += [f"{count(number, noun)} skipped" for noun, number in skipped.items() if number]
    if file.layout.decoration:
        file.notes.append(f"{file.layout.decoration.name} removed from the tokens")
    if parser.problems:
        file.problems += parser.problems
        logging.getLogger(__name__).warning(
            f"{place(file.path, parser.problems[0].line)}: {count(len(parser.problems), 'line')} "
            "that may hold a token skipped as a comment, the first here"
        )
