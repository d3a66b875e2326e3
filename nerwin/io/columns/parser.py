"""Sorts a column file's rows into tokens, comments and breaks, for corpora and for streams alike."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Bools, Ints
from nerwin.data.tokens import Vocab
from nerwin.errors import DataError, excerpt, place
from nerwin.io.columns.grid import Grid, grids
from nerwin.io.columns.layout import Layout, count
from nerwin.io.columns.tags import OUTSIDE_TAGS, has_prefix, is_plainly_tag, type_of
from nerwin.io.input_files import UNDECODABLE
from nerwin.io.reading import MOST_SENTENCE_TOKENS, Problem, sentence_too_long

DOCUMENT_START = re.compile(b"-DOCSTART-")
SENTENCE_END = "-X-"  # in the first column, conlleval's other way to end a sentence

_COMMENT_START = rb"#(?<![^\n]#) ?"  # at the start of a line; the literal comes first for speed
_METADATA = re.compile(_COMMENT_START + rb"(?:newpar\b|end document|[\w.-]++ =[ \n])")
_NEW_DOCUMENT = re.compile(_COMMENT_START + rb"(?:newdoc(?= id| *\n)|begin document)")
_NON_WORD_ID = re.compile(r"[0-9]+[-.][0-9]+")
_MIN_NON_WORD_ID_BYTES = len("2-3")
_UNDECODABLE = re.compile(UNDECODABLE.encode("utf-8", "surrogatepass"))

# The kinds of row, in order of how strongly they separate the tokens around them.
_TOKEN = 0
_COMMENT = 1
_SENTENCE_BREAK = 2
_DOCUMENT_BREAK = 3


def hash_rows(grid: Grid) -> Ints:
    """The rows that start with `#`: comments, or tokens such as hashtags."""
    return grid.rows_starting_with("#")


def sentence_end_rows(grid: Grid) -> Ints:
    rows = grid.rows_starting_with(SENTENCE_END[0])
    first_cells = np.array(grid.column(rows, 0), object)
    return rows[first_cells == SENTENCE_END]


def header_rows(grid: Grid, header: bytes) -> Ints:
    """The rows that are the header, alone or after the last byte of a byte-order mark."""
    if not header:
        return np.zeros(0, np.intp)
    literal = re.escape(header)
    return grid.rows_matching(re.compile(literal + rb"(?<![^\n\xbf]" + literal + rb")\n"))


def are_non_words(grid: Grid, rows: Ints) -> Bools:
    """Which rows have the id of a CoNLL-U multiword token (2-3) or empty node (2.1)."""
    found = grid.sizes(rows, 0) >= _MIN_NON_WORD_ID_BYTES
    ids = grid.column(rows[found], 0)
    found[found] = [bool(_NON_WORD_ID.fullmatch(cell)) for cell in ids]
    return found


def bounds_from(opens_sentence: Bools, opens_document: Bools) -> tuple[Ints, Ints]:
    """The sentence bounds (in tokens) and the document bounds (in sentences).

    The first token always counts as the start of a document.
    """
    sentence_starts = np.flatnonzero(opens_sentence)
    later_documents = np.flatnonzero(opens_document[sentence_starts[1:]]) + 1
    sentence_bounds = np.append(sentence_starts, len(opens_sentence))
    document_bounds = np.concatenate([[0], later_documents, [len(sentence_starts)]])
    return sentence_bounds, document_bounds


class TokenRows(NamedTuple):
    """The rows of one grid that hold tokens."""

    grid: Grid
    rows: Ints  # (tokens,) indices into the grid
    words: bytes  # packed
    opens_sentence: Bools  # (tokens,)
    opens_document: Bools  # (tokens,)
    is_damaged: Bools  # (tokens,) the row holds `UNDECODABLE` or is in `bad_lines`; its word means nothing

    @property
    def lines(self) -> Ints:
        return self.grid.lines[self.rows]


class Parser:
    """Parses one file, a grid at a time, and counts the rows that it leaves out.

    A bad row is an error, unless `is_lenient`. Then it stays a token, for the caller to remove.
    """

    def __init__(self, path: str, layout: Layout, is_lenient: bool = False) -> None:
        self.path = path
        self.layout = layout
        self.is_lenient = is_lenient
        self.bad_lines: dict[int, str] = {}  # the fault of each
        self.comments = 0
        self.non_words = 0
        self.problems: list[Problem] = []
        self._tags_are_bare = not any(map(has_prefix, layout.seen_tags))
        self._seen_types = set(map(type_of, layout.seen_tags))

        # What carries over from one grid to the next.
        self._pending_break = _DOCUMENT_BREAK  # the strongest kind of row since the last token
        self._sentence_line = 0  # where the open sentence starts
        self._sentence_length = 0  # its tokens so far
        self._last_ids: dict[int, tuple[str, bool]] = {}  # by column: the last id; was the last cell empty?
        self._last_id_was_lost: dict[int, bool] = {}  # by column

    def parse(self, chunks: Iterable[str]) -> Iterator[TokenRows]:
        for grid in grids(chunks, self.layout.separator, self.layout.quoted, self.path):
            if self.layout.separator == " ":
                self._mend_spaces(grid)
            kinds = self._row_kinds(grid)
            rows = np.flatnonzero(kinds == _TOKEN)
            breaks = self._breaks_before(rows, kinds)
            if not len(rows):
                continue
            is_damaged = np.zeros(len(rows), bool)
            if not grid.raw.isascii():
                is_damaged = np.isin(rows, grid.rows_matching(_UNDECODABLE))
            is_damaged |= self._have_wrong_width(grid, rows, is_damaged)
            words = self._words(grid, rows, is_damaged)
            opens_sentence, opens_document = self._openings(grid, rows, breaks, is_damaged)
            if not self.is_lenient:  # otherwise the caller may yet split the sentences
                self._check_sentence_lengths(grid.lines[rows], opens_sentence)
            yield TokenRows(grid, rows, words, opens_sentence, opens_document, is_damaged)

    def reject(self, grid: Grid, row: int, fault: str) -> None:
        line = int(grid.lines[row])
        message = f"{excerpt(grid.text(row))}: {fault}"
        if not self.is_lenient:
            raise DataError(f"{place(self.path, line)}: {message}")
        self.bad_lines[line] = message

    def _mend_spaces(self, grid: Grid) -> None:
        """Restores the spaces that are not separators: a token that is one, and those in a type's name."""
        layout = self.layout
        if layout.tags != (layout.width - 1,):
            return
        tag_column = layout.tags[0]
        if layout.token == 0 and layout.width > 1:
            short = np.flatnonzero(grid.widths == layout.width - 1)
            indented = short[grid.data[grid.row_starts[short]] == ord(" ")]
            has_tag = [self._is_tag("", cell) for cell in grid.column(indented, tag_column - 1)]
            grid.add_space_cells(indented[np.array(has_tag, bool)])
        wide = np.flatnonzero(grid.widths > layout.max_width)
        has_name = [self._has_type_with_spaces(grid.row(row)[tag_column:]) for row in wide.tolist()]
        grid.join_last_cells(wide[np.array(has_name, bool)], tag_column)

    def _has_type_with_spaces(self, cells: list[str]) -> bool:
        """`B-Job Title` is one tag. `B-PER NNP` is not, if other rows have the type PER."""
        first, *rest = cells
        if first == "O" or not is_plainly_tag(first) or any(map(is_plainly_tag, rest)):
            return False
        return type_of(first) not in self._seen_types

    def _row_kinds(self, grid: Grid) -> Ints:
        """(rows,) the kind of each row. Later rules override earlier ones."""
        layout = self.layout
        kinds = np.where(grid.filled > 0, _TOKEN, _SENTENCE_BREAK)
        hashes = hash_rows(grid)
        if len(hashes):
            kinds[hashes[~self._are_tagged(grid, hashes)]] = _COMMENT
            kinds[grid.rows_matching(_METADATA)] = _SENTENCE_BREAK
            kinds[grid.rows_matching(_NEW_DOCUMENT)] = _DOCUMENT_BREAK
        kinds[sentence_end_rows(grid)] = _SENTENCE_BREAK
        kinds[grid.rows_matching(DOCUMENT_START)] = _DOCUMENT_BREAK
        kinds[header_rows(grid, layout.header)] = _DOCUMENT_BREAK
        is_heading = grid.lines <= layout.skip_lines
        kinds[is_heading] = _SENTENCE_BREAK

        if layout.token == 0:
            for row in np.flatnonzero(kinds == _COMMENT).tolist():
                previous = kinds[row - 1] if row else self._pending_break
                kinds[row] = self._kind_of_comment(grid, row, in_sentence=previous < _SENTENCE_BREAK)
        elif layout.word_ids:
            rows = np.flatnonzero(kinds == _TOKEN)
            non_words = rows[are_non_words(grid, rows)]
            kinds[non_words] = _COMMENT
            self.non_words += len(non_words)

        is_comment = (kinds[hashes] != _TOKEN) & ~is_heading[hashes]
        self.comments += int(is_comment.sum())
        return kinds

    def _are_tagged(self, grid: Grid, hashes: Ints) -> Bools:
        """A row that starts with `#` is a token if it has the columns and the tag of one."""
        tagged = self._have_right_width(grid, hashes)
        if self.layout.token != 0:
            tagged &= grid.sizes(hashes, 0) > 1  # a lone `#` is no id
        for column in self.layout.tags:
            tagged &= grid.widths[hashes] > column
            first_cells = grid.column(hashes[tagged], 0)
            tag_cells = grid.column(hashes[tagged], column)
            tagged[tagged] = list(map(self._is_tag, first_cells, tag_cells))
        return tagged

    def _is_tag(self, first_cell: str, cell: str) -> bool:
        if cell in self.layout.seen_tags or cell in OUTSIDE_TAGS or has_prefix(cell):
            return True
        if not self._tags_are_bare or not cell:
            return False
        # Any word can be a bare type, but in a comment a space follows the `#`, not a separator.
        follows_token = self.layout.token == 0 and self.layout.separator != " " and " " not in first_cell
        return cell.isupper() or follows_token

    def _kind_of_comment(self, grid: Grid, row: int, in_sentence: bool) -> int:
        """Where tokens come first, what looks like a comment may be a hashtag that has lost a column."""
        text = grid.text(row).strip()
        words = text.split()
        if in_sentence:
            if text.startswith("# ") and not is_plainly_tag(words[-1]):
                return _COMMENT
            return _TOKEN  # and so rejected, like any other damaged row
        if re.match(r"#\w", text) and len(words) <= self.layout.width:
            message = f"{excerpt(text)} was read as a comment; if it is a token, give it a tag"
            self.problems.append(Problem("comment-or-token", self.path, int(grid.lines[row]), message))
        return _SENTENCE_BREAK

    def _breaks_before(self, rows: Ints, kinds: Ints) -> Ints:
        """(tokens,) the strongest kind of row between each token and the token before it."""
        kinds = np.append(self._pending_break, kinds)
        gap_starts = np.append(0, rows + 1)
        strongest = np.maximum.reduceat(kinds, gap_starts)
        self._pending_break = int(strongest[-1])
        return strongest[:-1]

    def _have_right_width(self, grid: Grid, rows: Ints) -> Bools:
        return (grid.widths[rows] >= self.layout.width) & (grid.filled[rows] <= self.layout.max_width)

    def _have_wrong_width(self, grid: Grid, rows: Ints, is_damaged: Bools) -> Bools:
        """Rejects the rows with too few or too many columns, unless they are damaged anyway."""
        is_wrong = ~self._have_right_width(grid, rows) & ~is_damaged
        for row in rows[is_wrong].tolist():
            width = int(grid.widths[row])
            is_first_token = row == rows[0] and grid.lines[0] == 1
            if is_first_token:
                advice = "fix the line, or skip titles with --skip-lines"
            elif width > self.layout.width and self.layout.separator != "\t":
                advice = "a token that holds the separator needs quotes or a tab-separated file"
            else:
                advice = "fix the line"
            fault = f"has {count(width, 'column')} where others have {self.layout.width}; {advice}"
            self.reject(grid, row, fault)
        return is_wrong

    def _words(self, grid: Grid, rows: Ints, is_damaged: Bools) -> bytes:
        """The tokens, packed. A damaged row may have lost its separators, so its first cell stands in."""
        columns = np.where(is_damaged, 0, self.layout.token)
        words = grid.pack(grid.bounds[rows] + columns)
        if b"\n" in words:
            for row, word in zip(rows.tolist(), words.split(b"\0")):
                if b"\n" in word:
                    self.reject(grid, row, "the token holds a line break; remove it")
        if self.layout.decoration:
            words = self.layout.decoration.strip(words)
        return words.replace(b"\t", b" ")

    def _openings(self, grid: Grid, rows: Ints, breaks: Ints, is_damaged: Bools) -> tuple[Bools, Bools]:
        """Which tokens start a sentence, and which a document. Sentence ids override blank lines."""
        layout = self.layout
        opens_document = breaks == _DOCUMENT_BREAK
        if layout.document is not None:
            opens_document |= self._openings_by_id(grid, rows, layout.document, is_damaged)
        if layout.sentence is None:
            opens_sentence = breaks >= _SENTENCE_BREAK
        else:
            opens_sentence = self._openings_by_id(grid, rows, layout.sentence, is_damaged)
        return opens_sentence | opens_document, opens_document

    def _openings_by_id(self, grid: Grid, rows: Ints, column: int, is_damaged: Bools) -> Bools:
        """A row whose id is lost may belong with the row above or the row below, so it joins both."""
        has_id = self._have_right_width(grid, rows)
        suspects = has_id & is_damaged
        has_id[suspects] = [UNDECODABLE not in cell for cell in grid.column(rows[suspects], column)]

        opens = np.zeros(len(rows), bool)
        if column == self.layout.sentence and self.layout.first_index is not None:
            token_numbers = np.array(grid.column(rows[has_id], column), object)
            opens[has_id] = token_numbers == self.layout.first_index
        elif has_id.any():
            opens[has_id] = self._have_new_id(grid, rows[has_id], column)

        follows_lost_id = np.append(self._last_id_was_lost.get(column, False), ~has_id[:-1])
        self._last_id_was_lost[column] = not has_id[-1]
        opens[follows_lost_id] = False
        return opens

    def _have_new_id(self, grid: Grid, rows: Ints, column: int) -> Bools:
        """Which rows start a new id, whether every row repeats the id or only the first row has it."""
        last_id, last_was_empty = self._last_ids.get(column, ("", True))
        is_filled = grid.sizes(rows, column) > 0
        follows_empty = np.append(last_was_empty, ~is_filled[:-1])
        is_new = is_filled & follows_empty

        ids = [last_id, *grid.column(rows[is_filled], column)]
        distinct = Vocab()
        numbers = distinct.number(ids)
        normalized = [unicodedata.normalize("NFKC", one) for one in distinct.words]  # full-width digits
        numbers = Vocab().number(normalized)[numbers]
        is_new[is_filled] |= np.diff(numbers) != 0

        self._last_ids[column] = (ids[-1], not is_filled[-1])
        return is_new

    def _check_sentence_lengths(self, lines: Ints, opens_sentence: Bools) -> None:
        starts = np.flatnonzero(opens_sentence)
        # The first entry of both arrays is the sentence that the previous grid left open.
        first_lines = np.append(self._sentence_line, lines[starts])
        lengths = np.diff(starts, prepend=-self._sentence_length, append=len(lines))
        if lengths.max() > MOST_SENTENCE_TOKENS:
            raise sentence_too_long(self.path, int(first_lines[lengths.argmax()]))
        self._sentence_line = int(first_lines[-1])
        self._sentence_length = int(lengths[-1])
