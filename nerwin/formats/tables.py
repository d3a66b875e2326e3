"""CSV as spreadsheets save it: any delimiter, a `sep=` line, title rows, line breaks in cells."""

import csv
import re
from collections.abc import Iterator
from functools import cache
from io import StringIO
from itertools import islice
from typing import NamedTuple

from nerwin.errors import DataError, excerpt, place, suggest

DELIMITERS = ",;\t|"
HEADER_ROWS = 50  # how far down the header may be
_ONE_COLUMN = "\0"  # as a delimiter: decoded files never hold it
DECLARED_DELIMITER = re.compile(r'"?sep=(.)"?[,;\t ]*(?:\r\n?|\n)', re.IGNORECASE)


class Table(NamedTuple):
    delimiter: str
    padded: bool = False  # spaces follow the delimiter
    header: tuple[str, ...] = ()  # as written
    names: tuple[str, ...] = ()  # distinct, and never empty
    text_column: int = 0

    def rows(self, text: str) -> Iterator[tuple[int, list[str]]]:
        """Each row's cells, after the number of lines above it."""
        csv.field_size_limit(max(csv.field_size_limit(), len(text)))
        reader = csv.reader(
            StringIO(text, newline=""), delimiter=self.delimiter, skipinitialspace=self.padded
        )
        above = 0
        for cells in reader:
            yield above, cells
            above = reader.line_num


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


def find_table(head: str, column: str, file: str) -> tuple[Table, int]:
    """The table whose header names `column`, and how many lines of `head` come before its first row."""
    declared = DECLARED_DELIMITER.match(head)
    skipped, body = (1, head[declared.end() :]) if declared else (0, head)
    found, widest = [], list[str]()
    for delimiter in declared[1] if declared else DELIMITERS:
        title_width = 0
        for above, cells in islice(Table(delimiter, padded=True).rows(body), HEADER_ROWS):
            filled = [cell.strip() for cell in cells if cell.strip()]
            # A row no wider than one above it is data that happens to hold the name.
            if title_width <= 1 or len(filled) > title_width:
                if column.casefold() in map(str.casefold, filled):
                    found.append((-len(cells), above, delimiter))
                    break
                widest = max(widest, filled, key=len)
            title_width = max(title_width, len(filled))
    if not found:
        advice = suggest(column, [excerpt(name, 30).strip("'") for name in widest[:20]])
        raise DataError(
            f"{file}: no header row has a column {column!r}; name the text's column with --text-field "
            f"({advice}), or another kind of input with --from"
        )
    _, above, delimiter = min(found, key=lambda header: header[:2])
    rest = "".join(islice(StringIO(body, newline=""), above, None))
    written = next(Table(delimiter).rows(rest))[1]
    padded = len(written) > 1 and all(cell.startswith(" ") for cell in written[1:])
    rows = Table(delimiter, padded).rows(rest + "\n\n")
    header, (height, _) = next(rows)[1], next(rows, (0, []))
    if len(header) == 1 and not declared:
        delimiter = _ONE_COLUMN
    names = [cell.strip() for cell in header]
    at = _text_column(names, column, place(file, skipped + above + 1))
    table = Table(delimiter, padded, tuple(header), _distinct(names, at), at)
    return table, skipped + above + max(height, 1)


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
