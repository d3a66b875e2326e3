"""Reads gazetteers: one name a line, or a spreadsheet's column headed "name", or else its first column."""

import logging
import re
from itertools import groupby

from nerwin.errors import DataError, DecodingError, excerpt, place
from nerwin.io.delimiters import find_header, guess_delimiter, read_declaration
from nerwin.io.input_files import count_line_ends, extension, find_files, read_chunks, with_line_feeds
from nerwin.io.tables import Table, row_syntax

_HEADINGS = ("name", "names")
_HEADER_ROWS = 10  # how far down, below title rows, a heading may be
_HEADER_CHARACTERS = 2000  # how much text may show the delimiter by a header
_MAX_TITLE_ROWS = 3  # without a heading; more may be a group of names
_COMMENTS = re.compile(r'(?:\n*+(?:# .*+|"# [^"\n]*+".*+)\n)*+')
_ID_HEADING = re.compile(r"(?i:(.*[\W_])?(id|code|index|no|nr|number)\.?|uuid|#)|\w*[a-z]I[Dd]")
_ID = re.compile(r"\S*\d\S*")
_MIN_ID_SHARE = 0.9  # of a column's cells


def read_names(path: str) -> list[str]:
    """The names in a file, or in all files below a folder, in order."""
    names: list[str] = []
    for file in find_files([path]):
        text = _read_text(file)
        is_table = extension(file) in ("csv", "tsv")
        entries = _names_in_table(text + "\n", file) if is_table else text.split("\n")
        names += filter(None, map(str.strip, entries))
    if not names:
        raise DataError(f"{path}: holds no names; write one a line")
    return names


def _read_text(file: str) -> str:
    try:
        return with_line_feeds("".join(read_chunks(file)))
    except DecodingError as error:  # no option names a list's encoding
        raise DataError(f"{error.fault}; save the list as UTF-8") from None


def _names_in_table(text: str, file: str) -> list[str]:
    delimiter, below = read_declaration(text)
    if delimiter:
        text = "\n" + below  # the blank line keeps the line numbers
    text = _without_comments(text)
    delimiter = delimiter or _find_delimiter(text, file)
    _check_quotes(text, delimiter, file)
    all_rows = [row for _, row in Table(delimiter, padded=True).rows(text)]
    rows = [row for row in all_rows if not _is_blank(row)]

    heading = _find_heading(rows)
    if heading:
        header_row, column = heading
        rows = rows[header_row + 1 :]
    else:
        titles = _count_titles(all_rows)
        if titles:
            logging.getLogger(__name__).info(f"{file}: skipped the title {excerpt(''.join(rows[0]))}")
        rows = rows[titles:]
        column = _first_filled_column(rows)
        _check_not_ids(rows, column, file)
    cells = [row[column] for row in rows if column < len(row)]
    return [" ".join(cell.split()) for cell in cells]


def _without_comments(text: str) -> str:
    """Makes the lines at the top that start with `# ` blank. A hashtag has no space, and is a name."""
    comments = _COMMENTS.match(text)
    assert comments
    return "\n" * comments[0].count("\n") + text[comments.end() :]


def _find_delimiter(text: str, file: str) -> str:
    if extension(file) == "tsv":
        return "\t"
    header = find_header(text[:_HEADER_CHARACTERS], _HEADINGS)
    if header and not header.may_be_prose:
        return header.delimiter
    return guess_delimiter(text, file)


def _count_titles(rows: list[list[str]]) -> int:
    """How many filled rows are titles: a few single cells, then a blank row, then one wider table.

    Without the blank row or the wider table, a title cannot be told from a name.
    """
    groups = [list(group) for is_blank, group in groupby(rows, _is_blank) if not is_blank]
    if len(groups) != 2:
        return 0
    titles, table = groups
    if len(titles) > _MAX_TITLE_ROWS or len(titles) >= len(table):
        return 0
    if all(_filled_cells(row) == 1 for row in titles) and all(_filled_cells(row) > 1 for row in table):
        return len(titles)
    return 0


def _filled_cells(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _is_blank(cells: list[str]) -> bool:
    return not "".join(cells).strip()


def _check_quotes(text: str, delimiter: str, file: str) -> None:
    """Refuses a stray quote, after which `csv` would merge many names into one."""
    well_formed = row_syntax(delimiter, padded=True).many_rows.match(text)
    if well_formed and well_formed.end() < len(text):
        line = count_line_ends(well_formed[0]) + 1
        raise DataError(
            f"{place(file, line)}: a quote does not close at the end of its cell; "
            "fix it, or save the names as .txt, where quotes are text"
        )


def _find_heading(rows: list[list[str]]) -> tuple[int, int] | None:
    """The row and the column of the heading "name"."""
    for row, cells in enumerate(rows[:_HEADER_ROWS]):
        for column, cell in enumerate(cells):
            if cell.strip().casefold() in _HEADINGS:
                return row, column
    return None


def _first_filled_column(rows: list[list[str]]) -> int:
    def first_filled(cells: list[str]) -> int:
        return next(column for column, cell in enumerate(cells) if cell.strip())

    return min(map(first_filled, rows), default=0)


def _check_not_ids(rows: list[list[str]], column: int, file: str) -> None:
    """Ids are not names, and there is no way to tell which other column holds the names."""
    # Titles and single columns have nothing beside them.
    cells = [row[column].strip() for row in rows if not _is_blank(row[column + 1 :])]
    if not cells:
        return
    body = cells[1:] or cells  # the first may be a heading
    ids = [cell for cell in body if _ID.fullmatch(cell)]
    if _ID_HEADING.fullmatch(cells[0]) or len(ids) >= _MIN_ID_SHARE * len(body):
        raise DataError(
            f"{file}: column {column + 1} holds ids such as {excerpt(body[0])}; "
            "say which column holds the names by giving it the heading 'name'"
        )
