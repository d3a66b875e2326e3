"""Reads a whole column file with its tags."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from nerwin.data.arrays import Ints
from nerwin.data.corpus import Corpus
from nerwin.data.layout_options import LayoutOptions
from nerwin.data.schemes import Tagging, find_scheme
from nerwin.data.tokens import Spans, Tokens, Vocab
from nerwin.errors import DataError, excerpt, place
from nerwin.io.columns.detect import find_layout, read_text
from nerwin.io.columns.grid import unpack
from nerwin.io.columns.layout import Layout, Wanted, count
from nerwin.io.columns.parser import Parser, TokenRows, bounds_from
from nerwin.io.columns.tags import read_tags
from nerwin.io.reading import Problem, Reading

MAX_LISTED = 10_000  # problems of one kind in a file; the summary counts them all
LONG_SENTENCE = 2000  # tokens; past this, sentence breaks are probably missing


@dataclass
class ColumnFile:
    path: str
    layout: Layout
    tokens: Tokens
    lines: Ints  # (tokens,)
    taggings: list[Tagging] = field(default_factory=list)  # one for each of `layout.tags`
    notes: list[str] = field(default_factory=list)  # counts of what was fixed or skipped
    problems: list[Problem] = field(default_factory=list)

    def note(self, kind: str, noun: str, positions: Ints, message: str) -> None:
        """Records a problem at each of these tokens. `message` may name the `{token}`."""
        if len(positions):
            self.notes.append(count(len(positions), noun))
        words = self.tokens.vocab.words
        listed = positions[:MAX_LISTED]
        for line, word_id in zip(self.lines[listed].tolist(), self.tokens.ids[listed].tolist()):
            token = excerpt(words[word_id])
            self.problems.append(Problem(kind, self.path, line, message.format(token=token)))

    @property
    def document_count(self) -> int:
        return len(self.tokens.document_bounds) - 1

    def corpus(self, spans: Spans) -> Corpus:
        return Corpus(self.tokens, spans, self.lines, [self.path] * self.document_count)

    @property
    def summary(self) -> str:
        """One line with the layout, the size, and what was fixed or skipped."""
        schemes = " and ".join(dict.fromkeys(tagging.name for tagging in self.taggings))
        sizes = [count(len(self.tokens), "token"), count(self.tokens.sentence_count, "sentence")]
        if self.document_count > 1:
            sizes.append(count(self.document_count, "document"))
        parts = [f"{self.layout.describe()}, {schemes}", ", ".join(sizes)]
        if self.notes:
            parts.append(", ".join(self.notes))
        return f"{self.path}: {'; '.join(parts)}"


class _TagColumn:
    """Collects one column's tags, numbered in order of first sight. `O` is number 0."""

    def __init__(self, column: int) -> None:
        self.column = column
        self.vocab = Vocab(["O"])
        self.ids = bytearray()  # int32

    def add(self, token_rows: TokenRows, parser: Parser) -> None:
        grid = token_rows.grid
        rows = token_rows.rows
        sizes = grid.sizes(rows, self.column)
        if not sizes.all():
            fault = f"has no tag in column {self.column + 1}; write O for no entity"
            parser.refuse(grid, rows[sizes.argmin()], fault)
        # Most tags are O, and those need not become strings.
        ids = np.zeros(len(rows), np.int32)
        is_other = (sizes > 1) | (grid.first_bytes(rows, self.column) != ord("O"))
        ids[is_other] = self.vocab.number(grid.column(rows[is_other], self.column))
        self.ids += ids.tobytes()


def read_columns(path: str, encoding: str, options: LayoutOptions, strict: bool = False) -> Reading:
    """A labelled corpus. With `strict`, entities whose tags are illegal in the scheme are left out."""
    file = read_column_file(path, encoding, options, "gold")
    tagging = file.taggings[0]
    spans = tagging.strict_spans() if strict else tagging.spans
    return Reading(file.corpus(spans), [file.summary], file.problems)


def read_column_file(path: str, encoding: str, options: LayoutOptions, wanted: Wanted) -> ColumnFile:
    layout, chunks = find_layout(read_text(path, encoding), path, options, wanted)
    if layout is None:
        raise DataError(f"{path}: holds no tokens")
    parser = Parser(path, layout)
    tag_columns = [_TagColumn(column) for column in layout.tags]
    file = _read_rows(parser, chunks, tag_columns)
    _note_skipped_rows(file, parser)
    for column in tag_columns:
        _add_tagging(file, column, options)
    _note_odd_tokens(file)
    file.problems.sort(key=lambda problem: problem.line)
    return file


def _read_rows(parser: Parser, chunks: Iterable[str], tag_columns: list[_TagColumn]) -> ColumnFile:
    """The file's tokens. Its tags are added to `tag_columns`."""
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
        for column in tag_columns:
            column.add(rows, parser)
    if not word_ids:
        raise DataError(f"{parser.path}: holds no tokens")
    sentence_bounds, document_bounds = bounds_from(
        np.frombuffer(opens_sentence, bool), np.frombuffer(opens_document, bool)
    )
    tokens = Tokens(vocab, np.frombuffer(word_ids, np.int32), sentence_bounds, document_bounds)
    return ColumnFile(parser.path, parser.layout, tokens, np.frombuffer(lines, np.int32))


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


def _add_tagging(file: ColumnFile, column: _TagColumn, options: LayoutOptions) -> None:
    ids = np.frombuffer(column.ids, np.int32)
    tags = column.vocab.words

    def place_of(tag_id: int) -> str:
        first_use = np.argmax(ids == tag_id)
        return place(file.path, int(file.lines[first_use]))

    # `bincount` copies its input to 64 bits, so the many O tags are counted by subtraction.
    counts = np.bincount(ids[ids > 0], minlength=len(tags))
    counts[0] = len(ids) - counts.sum()
    tag_set = read_tags(tags, counts, options, place_of)
    tagging = Tagging(tag_set.labels[ids], tag_set.types, file.tokens)
    tagging.scheme = options.scheme or find_scheme(tagging, tag_set.prefixes)
    file.taggings.append(tagging)

    if tag_set.outside:
        file.notes.append(f"{excerpt(tag_set.outside)} read as O")
    if tag_set.mistyped:
        mistyped = np.flatnonzero(np.isin(ids, tag_set.mistyped))
        message = "the tag of {token} is a zero or a small o; read as O"
        file.note("mistyped-tag", "mistyped O", mistyped, message)
    illegal = tagging.spans.starts[tagging.illegal()]
    message = (
        f"the tags of the entity at {{token}} are illegal in {tagging.name}; read as conlleval reads them"
    )
    file.note("illegal-sequence", "illegal sequence", illegal, message)


def _note_odd_tokens(file: ColumnFile) -> None:
    """Notes empty tokens and very long sentences."""
    tokens = file.tokens
    if "" in tokens.vocab.ids:
        empty = np.flatnonzero(tokens.ids == tokens.vocab.ids[""])
        file.note("empty-token", "empty token", empty, "the token is empty")
    is_long = np.diff(tokens.sentence_bounds) > LONG_SENTENCE
    starts = tokens.sentence_bounds[:-1][is_long]
    message = (
        f"a sentence of over {LONG_SENTENCE:,} tokens starts here; are blank lines or sentence ids missing?"
    )
    file.note("long-sentence", "very long sentence", starts, message)
