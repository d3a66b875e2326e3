"""Reads a whole column file with its tags."""

import logging
from dataclasses import dataclass

import numpy as np

from nerwin.data.arrays import Ints
from nerwin.data.corpus import Corpus
from nerwin.data.layout_options import LayoutOptions
from nerwin.data.schemes import Tagging, find_scheme
from nerwin.data.tokens import Spans, Tokens, Vocab
from nerwin.errors import DataError, excerpt, place
from nerwin.io.columns.grid import unpack
from nerwin.io.columns.layout import Layout, Wanted, count
from nerwin.io.columns.rows import Parser, Rows
from nerwin.io.columns.source import open_columns
from nerwin.io.columns.stream import bounds_from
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
    taggings: list[Tagging]  # one for each of `layout.tags`
    notes: list[str]  # counts of what was mended or skipped
    problems: list[Problem]

    def note(self, kind: str, noun: str, positions: Ints, message: str) -> None:
        """Records a problem at each of these tokens. `message` may name the `{token}`."""
        if len(positions):
            self.notes.append(count(len(positions), noun))
        words, listed = self.tokens.vocab.words, positions[:MAX_LISTED]
        for line, word in zip(self.lines[listed].tolist(), self.tokens.ids[listed].tolist()):
            self.problems.append(Problem(kind, self.path, line, message.format(token=excerpt(words[word]))))

    def corpus(self, spans: Spans) -> Corpus:
        return Corpus(self.tokens, spans, self.lines, [self.path] * (len(self.tokens.document_bounds) - 1))

    @property
    def summary(self) -> str:
        schemes = " and ".join(dict.fromkeys(tagging.name for tagging in self.taggings))
        sizes = [count(len(self.tokens), "token"), count(self.tokens.sentence_count, "sentence")]
        if (documents := len(self.tokens.document_bounds) - 1) > 1:
            sizes.append(count(documents, "document"))
        parts = [f"{self.layout.describe()}, {schemes}", ", ".join(sizes), ", ".join(self.notes)]
        return f"{self.path}: {'; '.join(filter(None, parts))}"


def read_columns(path: str, encoding: str, options: LayoutOptions, strict: bool = False) -> Reading:
    file = read_column_file(path, encoding, options, "gold")
    spans = file.taggings[0].strict_spans() if strict else file.taggings[0].spans
    return Reading(file.corpus(spans), [file.summary], file.problems)


def read_column_file(path: str, encoding: str, options: LayoutOptions, wanted: Wanted) -> ColumnFile:
    if (opened := open_columns(path, encoding, options, wanted)) is None:
        raise DataError(f"{path}: holds no tokens")
    parser, blocks = opened
    layout, vocab = parser.layout, Vocab()
    tag_vocabs = [Vocab() for _ in layout.tags]
    # Buffers grow in place, where joining the blocks' arrays would hold the corpus twice.
    words, lines, sentences, documents = (bytearray() for _ in range(4))
    tags = [bytearray() for _ in layout.tags]
    for block in blocks:
        words += vocab.number(unpack(block.words)).tobytes()
        lines += block.grid.lines[block.rows].astype(np.int32).tobytes()
        sentences += block.opens_sentence.tobytes()
        documents += block.opens_document.tobytes()
        for buffer, column, names in zip(tags, layout.tags, tag_vocabs):
            buffer += _number_tags(parser, block, column, names).tobytes()
    if not words:
        raise DataError(f"{path}: holds no tokens")
    ids = np.frombuffer(words, np.int32)
    tokens = Tokens(vocab, ids, *bounds_from(np.frombuffer(sentences, bool), np.frombuffer(documents, bool)))
    skipped = [(layout.skip_lines, "heading line"), (parser.comments, "comment")]
    skipped.append((parser.non_words, "multiword or empty-node row"))
    notes = [f"{count(number, noun)} skipped" for number, noun in skipped if number]
    if layout.decoration:
        notes.append(f"{layout.decoration.name} removed from the tokens")
    if parser.problems:
        first = parser.problems[0]
        logging.getLogger(__name__).warning(
            f"{place(path, first.line)}: {count(len(parser.problems), 'line')} that may hold a token "
            "skipped as a comment, the first here"
        )
    file = ColumnFile(path, layout, tokens, np.frombuffer(lines, np.int32), [], notes, parser.problems)
    for buffer, names in zip(tags, tag_vocabs):
        _add_tagging(file, np.frombuffer(buffer, np.int32), names.words, options)
    if "" in vocab.ids:
        file.note("empty-token", "empty token", np.flatnonzero(ids == vocab.ids[""]), "the token is empty")
    long = tokens.sentence_bounds[:-1][np.diff(tokens.sentence_bounds) > LONG_SENTENCE]
    advice = (
        f"a sentence of over {LONG_SENTENCE:,} tokens starts here; are blank lines or sentence ids missing?"
    )
    file.note("long-sentence", "very long sentence", long, advice)
    file.problems.sort(key=lambda problem: problem.line)
    return file


def _number_tags(parser: Parser, block: Rows, column: int, vocab: Vocab) -> Ints:
    grid, rows = block.grid, block.rows
    sizes = grid.sizes(rows, column)
    if not sizes.all():
        parser.refuse(grid, rows[sizes.argmin()], f"has no tag in column {column + 1}; write O for no entity")
    numbers = np.full(len(rows), vocab.ids["O"], np.int32)  # most are, and need not become strings
    others = (sizes > 1) | (grid.initials(rows, column) != ord("O"))
    numbers[others] = vocab.number(grid.column(rows[others], column))
    return numbers


def _add_tagging(file: ColumnFile, ids: Ints, tags: list[str], options: LayoutOptions) -> None:
    def place_of(tag: int) -> str:
        return place(file.path, int(file.lines[np.argmax(ids == tag)]))

    counts = np.bincount(ids[ids > 0], minlength=len(tags))
    counts[0] = len(ids) - counts.sum()
    tag_set = read_tags(tags, counts, options, place_of)
    tagging = Tagging(tag_set.labels[ids], tag_set.types, file.tokens)
    tagging.scheme = options.scheme or find_scheme(tagging, tag_set.marks)
    file.taggings.append(tagging)
    if tag_set.outside:
        file.notes.append(f"{excerpt(tag_set.outside)} read as O")
    if tag_set.mended:
        slips = np.flatnonzero(np.isin(ids, tag_set.mended))
        file.note("mistyped-tag", "mistyped O", slips, "the tag of {token} is a zero or a small o; read as O")
    message = (
        f"the tags of the entity at {{token}} are illegal in {tagging.name}; read as conlleval reads them"
    )
    file.note("illegal-sequence", "illegal sequence", tagging.spans.starts[tagging.illegal()], message)
