"""Sorts a column file's rows into tokens, comments and breaks. The one parser of corpora and streams."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple, NoReturn

import numpy as np

from nerwin.data.arrays import Bools, Ints
from nerwin.data.tokens import Vocab
from nerwin.errors import DataError, excerpt, place
from nerwin.io.columns.grid import Grid, grids
from nerwin.io.columns.layout import Layout, count
from nerwin.io.columns.tags import OUTSIDE_TAGS, has_prefix, is_plainly_tag
from nerwin.io.reading import MOST_SENTENCE_TOKENS, SENTENCE_TOO_LONG, Problem

DOCUMENT_MARK = re.compile(b"-DOCSTART-")
_HASH = rb"#(?<![^\n]#) ?"
_METADATA = re.compile(_HASH + rb"(?:newpar\b|end document|[\w.-]++ =[ \n])")
_NEW_DOCUMENT = re.compile(_HASH + rb"(?:newdoc(?= id| *\n)|begin document)")
SENTENCE_END = "-X-"  # in the first column, conlleval's other way to end a sentence
_NON_WORD_ID = re.compile(r"[0-9]+[-.][0-9]+")

# What a row is. The last two end a sentence.
_TOKEN, _COMMENT, _BREAK, _DOCUMENT = range(4)


def hash_rows(grid: Grid) -> Ints:
    rows = np.flatnonzero(grid.filled)
    return rows[grid.initials(rows, 0) == ord("#")]


def sentence_mark_rows(grid: Grid) -> Ints:
    rows = np.flatnonzero(grid.filled)
    rows = rows[grid.initials(rows, 0) == ord(SENTENCE_END[0])]
    return rows[np.array(grid.column(rows, 0), object) == SENTENCE_END]


def header_rows(grid: Grid, header: bytes) -> Ints:
    """The rows that are the header, alone or after the last byte of a byte-order mark."""
    if not header:
        return np.zeros(0, np.intp)
    literal = re.escape(header)
    return grid.rows_matching(re.compile(literal + rb"(?<![^\n\xbf]" + literal + rb")\n"))


def are_non_words(grid: Grid, rows: Ints) -> Bools:
    """Which rows have the id of a CoNLL-U multiword token (2-3) or empty node (2.1)."""
    found = grid.sizes(rows, 0) >= 3
    found[found] = [bool(_NON_WORD_ID.fullmatch(cell)) for cell in grid.column(rows[found], 0)]
    return found


class Rows(NamedTuple):
    """A block of tokens."""

    grid: Grid
    rows: Ints  # (tokens,) in the grid
    words: bytes  # packed
    opens_sentence: Bools  # (tokens,)
    opens_document: Bools


class Parser:
    def __init__(self, path: str, layout: Layout) -> None:
        self.path, self.layout = path, layout
        self.comments = 0
        self.non_words = 0
        self.problems: list[Problem] = []
        self._bare = not any(map(has_prefix, layout.seen_tags))
        self._pending = _DOCUMENT  # the strongest break since the last token
        self._open_sentence = 0, 0  # its first line, and its tokens so far
        self._last_ids: dict[int, tuple[str, bool]] = {}  # by column: the last id; was the last cell empty?

    def parse(self, pieces: Iterable[str]) -> Iterator[Rows]:
        layout = self.layout
        for grid in grids(pieces, layout.separator, layout.quoted, self.path):
            kinds = self._kinds(grid)
            rows = np.flatnonzero(kinds == _TOKEN)
            before = np.maximum.reduceat(np.append(self._pending, kinds), np.append(0, rows + 1))
            before, self._pending = before[:-1], int(before[-1])
            if not len(rows):
                continue
            if (wrong := ~self._fits(grid, rows)).any():
                self._refuse_width(grid, rows[wrong][0], first=wrong[0] and grid.lines[0] == 1)
            words = grid.pack(grid.bounds[rows] + layout.token)
            if (feed := words.find(b"\n")) >= 0:
                self.refuse(grid, rows[words.count(0, 0, feed)], "the token holds a line break; remove it")
            if layout.decoration:
                words = layout.decoration.strip(words)
            opens_sentence, opens_document = before >= _BREAK, before == _DOCUMENT
            if layout.document is not None:
                opens_document |= self._new_ids(grid, rows, layout.document)
            if layout.sentence is not None and layout.first_index is not None:
                opens_sentence = np.array(grid.column(rows, layout.sentence), object) == layout.first_index
            elif layout.sentence is not None:
                opens_sentence = self._new_ids(grid, rows, layout.sentence)
            opens_sentence = opens_sentence | opens_document
            self._check_lengths(grid.lines[rows], opens_sentence)
            yield Rows(grid, rows, words.replace(b"\t", b" "), opens_sentence, opens_document)

    def refuse(self, grid: Grid, row: int, fault: str) -> NoReturn:
        raise DataError(f"{place(self.path, int(grid.lines[row]))}: {excerpt(grid.text(row))}: {fault}")

    def _check_lengths(self, lines: Ints, opens_sentence: Bools) -> None:
        (line, held), firsts = self._open_sentence, np.flatnonzero(opens_sentence)
        lines, lengths = np.append(line, lines[firsts]), np.diff(firsts, prepend=-held, append=len(lines))
        if lengths.max() > MOST_SENTENCE_TOKENS:
            raise DataError(
                f"{place(self.path, int(lines[lengths.argmax()]))}: {SENTENCE_TOO_LONG}; "
                "put a blank line after each sentence"
            )
        self._open_sentence = int(lines[-1]), int(lengths[-1])

    def _fits(self, grid: Grid, rows: Ints) -> Bools:
        return (grid.widths[rows] >= self.layout.width) & (grid.filled[rows] <= self.layout.max_width)

    def _refuse_width(self, grid: Grid, row: int, first: bool) -> NoReturn:
        layout, width = self.layout, int(grid.widths[row])
        if first:
            advice = "mend the line, or skip titles with --skip-lines"
        elif width > layout.width and layout.separator != "\t":
            advice = "a token that holds the separator needs quotes or a tab-separated file"
        else:
            advice = "mend the line"
        self.refuse(grid, row, f"has {count(width, 'column')} where others have {layout.width}; {advice}")

    def _kinds(self, grid: Grid) -> Ints:
        kinds = np.where(grid.filled > 0, _TOKEN, _BREAK)
        if len(hashes := hash_rows(grid)):
            kinds[hashes[~self._is_tagged(grid, hashes)]] = _COMMENT
            kinds[grid.rows_matching(_METADATA)] = _BREAK
            kinds[grid.rows_matching(_NEW_DOCUMENT)] = _DOCUMENT
        kinds[sentence_mark_rows(grid)] = _BREAK
        kinds[grid.rows_matching(DOCUMENT_MARK)] = _DOCUMENT
        kinds[header_rows(grid, self.layout.header)] = _DOCUMENT
        kinds[grid.lines <= self.layout.skip_lines] = _BREAK
        if self.layout.token == 0:
            for row in np.flatnonzero(kinds == _COMMENT).tolist():
                in_sentence = (kinds[row - 1] if row else self._pending) <= _COMMENT
                kinds[row] = self._kind_of_comment(grid, row, in_sentence)
        elif self.layout.word_ids:
            rows = np.flatnonzero(kinds == _TOKEN)
            non_words = rows[are_non_words(grid, rows)]
            kinds[non_words] = _COMMENT
            self.non_words += len(non_words)
        self.comments += int(((kinds != _TOKEN) & (grid.lines > self.layout.skip_lines))[hashes].sum())
        return kinds

    def _is_tagged(self, grid: Grid, hashes: Ints) -> Bools:
        """A row that starts with `#` is a token if it has the columns and the tag of one."""
        tagged = self._fits(grid, hashes) & ((self.layout.token == 0) | (grid.sizes(hashes, 0) > 1))
        for column in self.layout.tags:
            tagged &= grid.widths[hashes] > column
            cells = (grid.column(hashes[tagged], at) for at in (0, column))
            tagged[tagged] = list(map(self._is_tag, *cells))
        return tagged

    def _is_tag(self, first: str, cell: str) -> bool:
        if cell in self.layout.seen_tags or cell in OUTSIDE_TAGS or has_prefix(cell):
            return True
        # Any word can be a bare type, but a comment has a space after its `#`, not a column's end.
        follows_token = self.layout.token == 0 and self.layout.separator != " " and " " not in first
        return self._bare and (cell.isupper() or (follows_token and bool(cell)))

    def _kind_of_comment(self, grid: Grid, row: int, in_sentence: bool) -> int:
        """Where tokens come first, a seeming comment may be a hashtag that has lost a column."""
        text = grid.text(row).strip()
        words = text.split()
        if in_sentence:  # as a token, a damaged row is refused like any other
            return _COMMENT if text.startswith("# ") and not is_plainly_tag(words[-1]) else _TOKEN
        if re.match(r"#\w", text) and len(words) <= self.layout.width:
            message = f"{excerpt(text)} was read as a comment; if it is a token, give it a tag"
            self.problems.append(Problem("comment-or-token", self.path, int(grid.lines[row]), message))
        return _BREAK

    def _new_ids(self, grid: Grid, rows: Ints, column: int) -> Bools:
        """Where a new id stands, whether each row repeats it or only the first has it."""
        last, after_empty = self._last_ids.get(column, ("", True))
        filled = grid.sizes(rows, column) > 0
        ids = [last, *grid.column(rows[filled], column)]
        new = filled & np.append(after_empty, ~filled[:-1])
        distinct = Vocab()
        numbers = distinct.number(ids)
        plain = [unicodedata.normalize("NFKC", one) for one in distinct.words]  # digits may be full-width
        new[filled] |= np.diff(Vocab().number(plain)[numbers]) != 0
        self._last_ids[column] = ids[-1], not filled[-1]
        return new
