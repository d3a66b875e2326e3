"""Reads a CSV or TSV file with a record in each row, and lists of spans, tokens or tags in its cells."""

import json
import re
from collections.abc import Iterator
from io import StringIO
from itertools import islice
from typing import Any

from nerwin.errors import excerpt
from nerwin.io.annotated.examples import Findings
from nerwin.io.annotated.records import JsonRecord, Location
from nerwin.io.columns.layout import count
from nerwin.io.delimiters import distinct_names, read_declaration
from nerwin.io.input_files import count_line_ends
from nerwin.io.record_files.python_literal import parse_literal
from nerwin.io.tables import Table, row_syntax

_DELIMITERS = ",\t;"
_MAX_TITLE_ROWS = 30
_SAMPLED_ROWS = 200
_MAX_NAME_CHARACTERS = 100
_LIST_START = re.compile(r"""\[\s*+(?:[\[\]{('"]|u'|-?[0-9]++\s*+[0-9,\]-])|\{\s*+["'}]""")
_QUOTED_LIST = re.compile(r'(?<![^\t\n])"[\[{]')
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)")
# An item of a list without commas, which is how numpy prints one and so how `datasets` writes it to CSV.
_ARRAY_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?[0-9]++""")
_ARRAY = re.compile(rf"\[\s*+(?:(?:{_ARRAY_ITEM.pattern})\s*+)++\]")

_Row = tuple[int, list[str]]  # its line, and its cells


def read_table(text: str, path: str, findings: Findings) -> list[JsonRecord]:
    declared, body = read_declaration(text)
    if declared:
        body = "\n" + body  # the blank line keeps the line numbers
    tables = (_table(body, delimiter) for delimiter in declared or _DELIMITERS)
    _, table, header_line = max(tables, key=lambda found: found[0])
    findings.layout.append("TSV" if table.delimiter == "\t" else "CSV")
    rows = list(_rows_below(header_line, table, body + "\n", path, findings))
    list_columns = [name for at, name in enumerate(table.names) if _holds_lists(rows, at)]

    records = []
    for line, cells in rows:
        location = Location(path, line)
        if tuple(cells) == table.header:  # files were concatenated
            continue
        with findings.record():
            if any(cell.strip() for cell in cells[len(table.names) :]):
                fault = f"has {count(len(cells), 'cell')} where the header has {len(table.names)}"
                raise location.error(f"{fault}; check its quotes")
            fields: dict[str, Any] = dict(zip(table.names, cells))
            for name in list_columns:
                fields[name] = _parse_cell(fields.get(name, "").strip(), name, location)
            records.append(JsonRecord(location, fields))
    return records


def _rows_below(header_line: int, table: Table, text: str, path: str, findings: Findings) -> Iterator[_Row]:
    """A line with a stray quote is a bad record. `csv` alone would merge it with the rows that follow."""
    well_formed = row_syntax(table.delimiter, table.padded).many_rows
    is_plain = table.delimiter == "\t" and not well_formed.fullmatch(text) and not _QUOTED_LIST.search(text)
    table = table._replace(quoted=not is_plain)
    position = 0
    lines_above = 0
    while position < len(text):
        rows = well_formed.match(text, position)
        assert rows
        part = text if is_plain else rows[0]
        for line, cells in _filled_rows(table, part):
            if lines_above + line > header_line:
                yield lines_above + line, cells
        position += len(part)
        lines_above += count_line_ends(part)
        bad_line = _LINE.match(text, position)
        if bad_line:
            position = bad_line.end()
            lines_above += 1
            if lines_above > header_line:
                error = Location(path, lines_above).error(f"{excerpt(bad_line[0].strip())} has a stray quote")
                findings.bad_records.append(error.problem)


def _filled_rows(table: Table, text: str) -> Iterator[_Row]:
    return ((lines_above + 1, cells) for lines_above, cells in table.rows(text) if "".join(cells).strip())


def _table(text: str, delimiter: str) -> tuple[tuple[int, int], Table, int]:
    """How well the delimiter splits the file, the table that it gives, and the line of its header.

    The header is the widest row of names above the first list. Titles are narrower.
    """
    top = "".join(islice(StringIO(text, newline=""), _MAX_TITLE_ROWS))
    header_line = 0
    header: list[str] = []
    for line, cells in _filled_rows(Table(delimiter), top):
        if any(len(cell) > _MAX_NAME_CHARACTERS or _LIST_START.match(cell.lstrip(' "')) for cell in cells):
            break
        if sum(map(bool, cells)) > sum(map(bool, header)) + _unnamed_first(header):
            header_line, header = line, cells
    is_padded = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    names = distinct_names([cell.strip().strip('"') for cell in header])
    table = Table(delimiter, is_padded, tuple(header), names)
    sample = islice(_filled_rows(table, text), _SAMPLED_ROWS)
    fitting = sum(len(cells) == len(header) > 1 for _, cells in sample)
    return (fitting, len(header)), table, header_line


def _unnamed_first(header: list[str]) -> int:
    """A data frame's index has no name, so its rows have one more filled cell than its header."""
    return int(len(header) > 1 and not header[0])


def _holds_lists(rows: list[_Row], column: int) -> bool:
    """Whether most of the column's cells are lists. A text may start with a bracket too."""
    cells = (cells[column].strip() for _, cells in rows if column < len(cells))
    sample = list(islice(filter(None, cells), _SAMPLED_ROWS))
    lists = sum(bool(_LIST_START.match(cell)) and cell.endswith(("]", "}")) for cell in sample)
    return lists > len(sample) / 2


def _parse_cell(cell: str, name: str, location: Location) -> Any:
    """The list in a cell, which is JSON, Python or numpy's printed form. An empty cell gives None."""
    if not cell:
        return None
    try:
        value = json.loads(cell)
    except (ValueError, RecursionError):
        if _ARRAY.fullmatch(cell):  # Python would join these strings into one
            cell = f"[{', '.join(_ARRAY_ITEM.findall(cell))}]"
        value = parse_literal(cell)
    if not isinstance(value, list | dict):
        raise location.error(f"the cell under {excerpt(name)} is not a whole list: {excerpt(cell)}")
    return value
