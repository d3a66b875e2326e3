"""Finds a table's delimiter and header, however a spreadsheet saved it.

The evidence, from best to worst:

1. A first line such as `sep=;` (`read_declaration`).
2. A header row that names a known column. It may lie below titles and comments (`find_header`).
3. The delimiter that the rows have in common (`guess_delimiter`).

Column files use the first, and otherwise take the delimiter that gives a column of tags.
"""

import heapq
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from io import StringIO
from itertools import chain, groupby, islice, pairwise
from operator import attrgetter
from typing import NamedTuple

from nerwin.errors import DataError, excerpt, place, suggest
from nerwin.io.input_files import count_line_ends, extension
from nerwin.io.tables import NUMBER, Table

_HEADER_DELIMITERS = ",;\t|"
_HEADERLESS_DELIMITERS = "\t;,"  # those that text seldom holds come first
_ONE_COLUMN = "\0"  # as a delimiter: decoded files never hold it
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t ]*(?:\r\n?|\n)', re.IGNORECASE)
_QUOTED_CELL = re.compile(r'(?<![^\n,;\t]) *+"(?:[^"]++|"")*+"')
_MAX_SUGGESTED_COLUMNS = 20
_MAX_SHOWN_CHARACTERS = 30


def read_declaration(text: str) -> tuple[str | None, str]:
    """The delimiter that a first line such as `sep=;` declares, and the text without that line."""
    declaration = _DECLARATION.match(text)
    if not declaration:
        return None, text
    return declaration[1], text[declaration.end() :]


class SplitRow(NamedTuple):
    """A row near the top of a file, as one delimiter would split it."""

    start_line: int  # counted from 0
    end_line: int | None  # where the next row starts; None if a quote is still open
    delimiter: str
    cells: list[str]
    filled: list[str]  # the cells that are not blank, stripped

    @property
    def width(self) -> int:
        """Blank cells count only at the start, where a data frame's index has no name."""
        leading_blanks = next((index for index, cell in enumerate(self.cells) if cell.strip()), 0)
        return leading_blanks + len(self.filled)

    @property
    def is_padded(self) -> bool:
        """Whether a space follows every delimiter."""
        return len(self.cells) > 1 and all(cell.startswith(" ") for cell in self.cells[1:])

    @property
    def may_be_prose(self) -> bool:
        return len(self.cells) == 1 or self.is_padded


def find_table(head: str, column: str, file: str) -> tuple[Table, int]:
    """The table whose header names `column`, and how many lines of `head` come before its first row.

    Lines below the header play no part, so the table is the same however many of them have arrived.
    """
    declared, body = read_declaration(head)
    lines_above_body = 1 if declared else 0
    delimiters = declared or _HEADER_DELIMITERS
    row = find_header(body, [column], delimiters)
    if row is None or row.end_line is None:
        rows = list(_split_every_way(body, delimiters))
        raise DataError(f"{file}: {_no_header_message(column, rows, lines_above_body)}")

    written = "".join(islice(StringIO(body, newline=""), row.start_line, row.end_line))
    _, header = next(Table(row.delimiter, row.is_padded).rows(written))
    is_one_column = len(header) == 1
    delimiter = _ONE_COLUMN if is_one_column and not declared else row.delimiter
    names = [cell.strip() for cell in header]
    text_column = _text_column(names, column, place(file, lines_above_body + row.start_line + 1))
    is_tsv = delimiter == "\t" or (is_one_column and extension(file) == "tsv")
    has_quoted_name = any(cell.startswith('"') for cell in written.split(delimiter))
    table = Table(
        delimiter=delimiter,
        padded=row.is_padded,
        header=tuple(header),
        names=distinct_names(names, text_column),
        text_column=text_column,
        may_be_plain=is_tsv and not has_quoted_name,
    )
    return table, lines_above_body + row.end_line


def find_header(text: str, names: Collection[str], delimiters: str = _HEADER_DELIMITERS) -> SplitRow | None:
    """The first row that has one of these names in a cell, in any case, and does not look like data."""
    rows = _split_every_way(text, delimiters)
    return _first_row_with(names, _possible_headers(rows))


def _first_row_with(names: Collection[str], rows: Iterable[SplitRow]) -> SplitRow | None:
    wanted = {name.casefold() for name in names}
    for row in rows:
        if any(cell.casefold() in wanted for cell in row.filled):
            return row
    return None


def _split_every_way(text: str, delimiters: str) -> Iterator[SplitRow]:
    """Each delimiter's rows, in order of line. Within a line, the row with the most cells comes first."""
    splits = [_split(text, delimiter) for delimiter in delimiters]
    return heapq.merge(*splits, key=lambda row: (row.start_line, -len(row.cells)))


def _split(text: str, delimiter: str) -> Iterator[SplitRow]:
    # The added blank line is a row of its own, unless an open quote takes it in.
    rows = Table(delimiter).rows(text + "\r\n")
    for (start_line, cells), (end_line, _) in pairwise(chain(rows, [(None, [])])):
        assert start_line is not None
        filled = list(filter(None, map(_stripped, cells)))
        yield SplitRow(start_line, end_line, delimiter, cells, filled)


def _stripped(cell: str) -> str:
    """`csv` leaves the quotes on a cell that follows a space, unless it is told that spaces are padding."""
    if cell.startswith(" "):
        return cell.strip().strip('"')
    return cell.strip()


def _possible_headers(rows: Iterable[SplitRow]) -> Iterator[SplitRow]:
    """The rows that do not look like data."""
    widest_above: Counter[str] = Counter()  # by delimiter
    is_set_apart = True  # at the top, or below a blank row
    next_line = 0
    for line, group in groupby(rows, attrgetter("start_line")):
        splits = list(group)
        end_lines = [row.end_line for row in splits if row.end_line is not None]
        if len(end_lines) < len(splits):
            return  # a quote is still open
        is_within_cell = line < next_line
        next_line = max(next_line, *end_lines)
        if is_within_cell:
            continue
        if not all(row.filled for row in splits):
            is_set_apart = True
            continue

        # A header is wider than the titles above it. Any other row of several cells belongs to a table.
        is_data = any(2 <= row.width <= widest_above[row.delimiter] for row in splits)
        for row in splits:
            widest_above[row.delimiter] = max(widest_above[row.delimiter], row.width)
            if is_data or NUMBER.fullmatch(row.filled[0]):
                continue
            if is_set_apart or not row.may_be_prose:
                yield row
        is_comment = splits[0].filled[0].startswith("# ")
        is_set_apart = is_set_apart and is_comment


def _no_header_message(column: str, rows: list[SplitRow], lines_above: int) -> str:
    message = f"no header row has a column {column!r}"
    data_row = _first_row_with([column], rows)
    if data_row:
        message += f" (line {lines_above + data_row.start_line + 1} has that word, but reads as data)"
    message += "; name the text's column with --text-field"
    widest = max(_possible_headers(rows), key=attrgetter("width"), default=None)
    if widest:
        names = widest.filled[:_MAX_SUGGESTED_COLUMNS]
        shown = [excerpt(name, _MAX_SHOWN_CHARACTERS).strip("'") for name in names]
        message += f" ({suggest(column, shown)})"
    return message + ", or another kind of input with --from"


def _text_column(names: list[str], column: str, where: str) -> int:
    """The index of the column with this name. Case is ignored if no name matches exactly."""
    matches = [index for index, name in enumerate(names) if name == column]
    if not matches:
        matches = [index for index, name in enumerate(names) if name.casefold() == column.casefold()]
    if len(matches) != 1:
        raise DataError(f"{where}: {len(matches)} columns are named {column!r}; give the name to one")
    return matches[0]


def distinct_names(names: list[str], text_column: int | None = None) -> tuple[str, ...]:
    """Blank and repeated names get their column's number."""
    written = set(names)
    seen = {""}
    distinct = []
    for index, name in enumerate(names):
        if name in seen and index != text_column:
            suffix = f"_{index + 1}"
            name = (name or "column") + suffix
            while name in written:
                name += suffix
        seen.add(name)
        distinct.append(name)
    return tuple(distinct)


def guess_delimiter(text: str, file: str) -> str:
    """The delimiter of a list of names without a header, or a tab if it has one column.

    A spreadsheet quotes only its own delimiter, so a single column may hold the others without quotes.
    """
    lines = _QUOTED_CELL.sub("_", text).split("\n")
    rows = [line for line in lines if line.strip()]
    for delimiter in _HEADERLESS_DELIMITERS:
        if all(delimiter in row for row in rows):
            return delimiter

    # The rows differ in width.
    unquoted = "\n".join(rows)
    for delimiter in _HEADERLESS_DELIMITERS:
        uses = unquoted.count(delimiter)
        if delimiter != "," and uses < len(rows) / 2:
            continue
        # In a name, punctuation is followed by a space or lies within a number.
        uses_in_names = len(re.findall(rf"{delimiter} |(?<=\d){delimiter}\d", unquoted))
        if uses == uses_in_names:
            continue
        if uses_in_names:
            line = count_line_ends(text[: text.index(delimiter)]) + 1
            raise DataError(
                f"{place(file, line)}: cannot tell whether {delimiter!r} separates columns; "
                "quote the names that hold it, or save the names as .txt"
            )
        return delimiter
    return "\t"
