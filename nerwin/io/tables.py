"""CSV and TSV: splitting rows into cells, finding where rows end, and writing a cell safely."""

import csv
import re
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec, module_from_spec
from io import StringIO
from typing import Any, NamedTuple

NUMBER = re.compile(r"[-+]?[0-9]+(?:[.,][0-9]+)?(?:[eE][-+]?[0-9]+)?")

_MAX_CELL_CHARACTERS = 2**31 - 1  # the most that `csv` accepts on every platform
_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]|\A\s*[-+=@\0－＋＝＠]')
_FORMULA_START = re.compile(r"[\t\r\n]|\s*[-+=@\0－＋＝＠]")


@cache
def _csv_parser() -> Any:
    """A private instance of the module behind `csv`, whose field limit can be raised for nerwin alone."""
    spec = find_spec("_csv")
    assert spec and spec.loader
    parser = module_from_spec(spec)
    spec.loader.exec_module(parser)
    parser.field_size_limit(_MAX_CELL_CHARACTERS)
    return parser


class Table(NamedTuple):
    """How a table is written, and what its columns are called."""

    delimiter: str
    padded: bool = False  # spaces follow the delimiter
    header: tuple[str, ...] = ()  # as written
    names: tuple[str, ...] = ()  # distinct, and never empty
    text_column: int = 0
    quoted: bool = True  # as in CSV; in plain TSV a quote is text
    may_be_plain: bool = False  # it is TSV, and the header does not show whether it is quoted

    def rows(self, text: str) -> Iterator[tuple[int, list[str]]]:
        """For each row, the number of lines above it and its cells."""
        reader = _csv_parser().reader(
            StringIO(text, newline=""),
            delimiter=self.delimiter,
            skipinitialspace=self.padded,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
        )
        lines_above = 0
        for cells in reader:
            yield lines_above, cells
            lines_above = reader.line_num

    def fits(self, cells: list[str]) -> bool:
        """Whether a row has a cell for each named column, and nothing beyond the last column."""
        missing = self.header[len(cells) :]
        extra = cells[len(self.header) :]
        return not "".join([*missing, *extra]).strip()


class RowSyntax(NamedTuple):
    """Finds where well-formed rows end, without making their cells.

    `csv` cannot do this. By default it reads on after a stray quote and merges the rows that follow.
    With `strict` it refuses `"a" ,b`, and in neither mode does it give offsets.
    """

    one_row: re.Pattern[str]  # with its line end
    many_rows: re.Pattern[str]
    row_start: re.Pattern[str]  # as much as could begin a well-formed row


@cache
def row_syntax(delimiter: str, padded: bool) -> RowSyntax:
    delimiter = re.escape(delimiter)
    padding = " *+" if padded else ""
    open_cell = rf'{padding}"[^"]*+(?:""[^"]*+)*+'  # a quoted cell up to its closing quote
    closing_quote = '" *+'
    plain_cell = rf'{padding}(?!")[^{delimiter}\r\n]*+'
    any_cell = rf"(?:{open_cell}{closing_quote}|{plain_cell})"
    row = rf"{any_cell}(?:{delimiter}{any_cell})*+(?:\r\n?|\n)"
    row_start = rf"(?:{any_cell}{delimiter})*+(?:{open_cell}(?:{closing_quote})?|{plain_cell})"
    return RowSyntax(re.compile(row), re.compile(f"(?:{row})*+"), re.compile(row_start))


def cell(text: str) -> str:
    """The text as a CSV cell that no spreadsheet takes for a formula."""
    if not _NEEDS_QUOTES.search(text):
        return text
    if _FORMULA_START.match(text) and not NUMBER.fullmatch(text):
        text = "'" + text
    escaped = text.replace('"', '""')
    return f'"{escaped}"'
