"""CSV as spreadsheets save it: any delimiter, a `sep=` line, title rows, line breaks in cells."""

import csv
import heapq
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec, module_from_spec
from io import StringIO
from itertools import chain, groupby, islice, pairwise
from operator import attrgetter
from typing import Any, NamedTuple

from nerwin.errors import DataError, excerpt, place, suggest
from nerwin.io.input_files import extension

DELIMITERS = ",;\t|"
_ONE_COLUMN = "\0"  # as a delimiter: decoded files never hold it
DECLARED_DELIMITER = re.compile(r'"?sep=(.)"?[,;\t ]*(?:\r\n?|\n)', re.IGNORECASE)


@cache
def _csv_parser() -> Any:
    """A private instance of the module behind `csv`, whose field limit can be lifted for nerwin alone."""
    spec = find_spec("_csv")
    assert spec and spec.loader
    parser = module_from_spec(spec)
    spec.loader.exec_module(parser)
    parser.field_size_limit(2**31 - 1)
    return parser


class Table(NamedTuple):
    delimiter: str
    padded: bool = False  # spaces follow the delimiter
    header: tuple[str, ...] = ()  # as written
    names: tuple[str, ...] = ()  # distinct, and never empty
    text_column: int = 0
    quoted: bool = True  # as in CSV; in plain TSV a quote is text
    may_be_plain: bool = False  # the header does not show which it is

    def rows(self, text: str) -> Iterator[tuple[int, list[str]]]:
        """Each row's cells, after the number of lines above it."""
        reader = _csv_parser().reader(
            StringIO(text, newline=""),
            delimiter=self.delimiter,
            skipinitialspace=self.padded,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
        )
        above = 0
        for cells in reader:
            yield above, cells
            above = reader.line_num

    def fits(self, cells: list[str]) -> bool:
        """Whether a row has a cell for each named column, and nothing beyond the last column."""
        missing = self.header[len(cells) :]
        extra = cells[len(self.header) :]
        return not "".join([*missing, *extra]).strip()


class RowSyntax(NamedTuple):
    """Finds where rows end at a fraction of the cost of parsing them."""

    one_row: re.Pattern[str]  # well formed, with its line end
    many_rows: re.Pattern[str]
    row_start: re.Pattern[str]  # as much as could begin a well-formed row


@cache
def row_syntax(delimiter: str, padded: bool) -> RowSyntax:
    mark, spaces = re.escape(delimiter), " *+" if padded else ""
    opened = rf'{spaces}"[^"]*+(?:""[^"]*+)*+'
    plain = rf'{spaces}(?!")[^{mark}\r\n]*+'
    cell = rf'(?:{opened}" *+|{plain})'
    row = rf"{cell}(?:{mark}{cell})*+(?:\r\n?|\n)"
    start = rf'(?:{cell}{mark})*+(?:{opened}(?:" *+)?|{plain})'
    return RowSyntax(re.compile(row), re.compile(f"(?:{row})*+"), re.compile(start))


class _Row(NamedTuple):
    """A row near the top of a file, as one delimiter would split it."""

    above: int  # lines
    below: int | None  # the lines above the next row; None if a quote is still open
    delimiter: str
    cells: list[str]
    filled: list[str]  # the cells that are not blank, stripped

    @property
    def width(self) -> int:
        """Blank cells count only at the start, where a data frame's index has no name."""
        indent = next((at for at, cell in enumerate(self.cells) if cell.strip()), 0)
        return indent + len(self.filled)

    @property
    def may_be_prose(self) -> bool:
        return len(self.cells) == 1 or _is_padded(self.cells)


def _is_padded(cells: list[str]) -> bool:
    return len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:])


def find_table(head: str, column: str, file: str) -> tuple[Table, int]:
    """The table whose header names `column`, and how many lines of `head` come before its first row.

    Lines below the header play no part, so the table is the same however many of them have arrived.
    """
    declared = DECLARED_DELIMITER.match(head)
    skipped, body = (1, head[declared.end() :]) if declared else (0, head)
    delimiters = declared[1] if declared else DELIMITERS
    found = _first_with(column, _possible_headers(_readings(body, delimiters)))
    if found is None or found.below is None:
        raise DataError(f"{file}: {_no_header(column, list(_readings(body, delimiters)), skipped)}")
    written = "".join(islice(StringIO(body, newline=""), found.above, found.below))
    padded = _is_padded(found.cells)
    _, header = next(Table(found.delimiter, padded).rows(written))
    delimiter = _ONE_COLUMN if len(header) == 1 and not declared else found.delimiter
    names = [cell.strip() for cell in header]
    at = _text_column(names, column, place(file, skipped + found.above + 1))
    is_tsv = delimiter == "\t" or (len(header) == 1 and extension(file) == "tsv")
    has_quoted_name = any(cell.startswith('"') for cell in written.split(delimiter))
    table = Table(delimiter, padded, tuple(header), _distinct(names, at), at)
    return table._replace(may_be_plain=is_tsv and not has_quoted_name), skipped + found.below


def _no_header(column: str, rows: list[_Row], skipped: int) -> str:
    message = f"no header row has a column {column!r}"
    if data := _first_with(column, rows):
        message += f" (line {skipped + data.above + 1} has that word, but reads as data)"
    message += "; name the text's column with --text-field"
    if widest := max(_possible_headers(rows), key=attrgetter("width"), default=None):
        names = [excerpt(name, 30).strip("'") for name in widest.filled[:20]]
        message += f" ({suggest(column, names)})"
    return message + ", or another kind of input with --from"


def _readings(lines: str, delimiters: str) -> Iterator[_Row]:
    """Each delimiter's rows, by line, and within a line the one with most cells first."""
    readings = [_split(lines, delimiter) for delimiter in delimiters]
    return heapq.merge(*readings, key=lambda row: (row.above, -len(row.cells)))


def _split(lines: str, delimiter: str) -> Iterator[_Row]:
    # The added blank line is a row of its own, unless an open quote takes it in.
    rows = Table(delimiter).rows(lines + "\r\n")
    for (above, cells), (below, _) in pairwise(chain(rows, [(None, [])])):
        assert above is not None
        # Until the header shows that spaces are padding, a cell after a space keeps its quotes.
        bare = [cell.strip().strip('"') if cell.startswith(" ") else cell.strip() for cell in cells]
        yield _Row(above, below, delimiter, cells, [cell for cell in bare if cell])


def _possible_headers(rows: Iterable[_Row]) -> Iterator[_Row]:
    """Those of the readings that do not look like data."""
    widths: Counter[str] = Counter()  # the greatest so far, by delimiter
    is_set_apart = True  # at the top, or below a blank row
    next_line = 0
    for line, group in groupby(rows, attrgetter("above")):
        readings = list(group)
        ends = [row.below for row in readings if row.below is not None]
        if len(ends) < len(readings):
            return
        is_within_cell = line < next_line
        next_line = max(next_line, *ends)
        if is_within_cell:
            continue
        if not all(row.filled for row in readings):
            is_set_apart = True
            continue
        # A header is wider than the titles above it. Any other row of several cells belongs to a table.
        is_data = any(2 <= row.width <= widths[row.delimiter] for row in readings)
        for row in readings:
            widths[row.delimiter] = max(widths[row.delimiter], row.width)
            is_numbered = _NUMBER(row.filled[0])
            if not is_data and not is_numbered and (is_set_apart or not row.may_be_prose):
                yield row
        is_set_apart = is_set_apart and readings[0].filled[0].startswith("# ")  # a comment


def _first_with(column: str, rows: Iterable[_Row]) -> _Row | None:
    return next((row for row in rows if column.casefold() in map(str.casefold, row.filled)), None)


def _text_column(names: list[str], column: str, where: str) -> int:
    matches = [at for at, name in enumerate(names) if name == column]
    matches = matches or [at for at, name in enumerate(names) if name.casefold() == column.casefold()]
    if len(matches) != 1:
        raise DataError(f"{where}: {len(matches)} columns are named {column!r}; give the name to one")
    return matches[0]


def _distinct(names: list[str], text_column: int) -> tuple[str, ...]:
    """Blank and repeated names get their column's number."""
    taken, seen, distinct = set(names), {""}, []
    for at, name in enumerate(names):
        if name in seen and at != text_column:
            name = name or "column"
            while (name := f"{name}_{at + 1}") in taken:
                pass
        seen.add(name)
        distinct.append(name)
    return tuple(distinct)


_NEEDS_CARE = re.compile(r'[,;"\t\r\n]|\A\s*[-+=@\0－＋＝＠]').search
_FORMULA = re.compile(r"[\t\r\n]|\s*[-+=@\0－＋＝＠]").match
_NUMBER = re.compile(r"[-+]?[0-9]+(?:[.,][0-9]+)?(?:[eE][-+]?[0-9]+)?").fullmatch


def cell(text: str) -> str:
    """The text as a CSV cell that no spreadsheet takes for a formula."""
    if not _NEEDS_CARE(text):
        return text
    guard = "'" if _FORMULA(text) and not _NUMBER(text) else ""
    return '"' + guard + text.replace('"', '""') + '"'
