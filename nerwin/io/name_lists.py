"""Gazetteers: a name a line, or a spreadsheet's column: the one headed "name", else the first if not ids."""

import re

from nerwin.errors import DataError, DecodingError, excerpt, place
from nerwin.io.input_files import count_line_ends, extension, find_files, read_chunks, with_line_feeds
from nerwin.io.tables import DECLARED_DELIMITER, Table, row_syntax

_QUOTED = re.compile(r'(?<![^\n,;\t]) *+"(?:[^"]++|"")*+"')
_HEADINGS = ("name", "names")
_HEADER_ROWS = 10  # how far down, below title rows, a heading may be
_ID_HEADING = re.compile(r"(?i:(.*[\W_])?(id|code|index|no|nr|number)\.?|uuid|#)|\w*[a-z]I[Dd]")
_ID = re.compile(r"\S*\d\S*")


def read_names(path: str) -> list[str]:
    """The names in a file, or in all files below a folder, in order."""
    names: list[str] = []
    for file in find_files([path]):
        text = with_line_feeds(_read_text(file))
        lines = _name_column(text + "\n", file) if extension(file) in ("csv", "tsv") else text.split("\n")
        names += filter(None, map(str.strip, lines))
    if not names:
        raise DataError(f"{path}: holds no names; write one a line")
    return names


def _read_text(file: str) -> str:
    try:
        return "".join(read_chunks(file))
    except DecodingError as error:  # no option names a list's encoding
        raise DataError(f"{error.fault}; save the list as UTF-8") from None


def _name_column(text: str, file: str) -> list[str]:
    if declared := DECLARED_DELIMITER.match(text):
        delimiter, text = declared[1], text[declared.end() - 1 :]
    else:
        delimiter = "\t" if extension(file) == "tsv" else _delimiter(text, file)
    sound = row_syntax(delimiter, True).many_rows.match(text)
    if sound and sound.end() < len(text):
        raise DataError(
            f"{place(file, count_line_ends(sound[0]) + 1)}: a quote does not close at the end of its cell; "
            "mend it, or save the names as .txt, where quotes are text"
        )
    rows = [row for _, row in Table(delimiter, padded=True).rows(text) if "".join(row).strip()]
    for above, row in enumerate(rows[:_HEADER_ROWS]):
        if headed := [at for at, cell in enumerate(row) if cell.strip().casefold() in _HEADINGS]:
            column, rows = headed[0], rows[above + 1 :]
            break
    else:
        column = _first_column(rows, file)
    return [" ".join(row[column].split()) for row in rows if column < len(row)]


def _first_column(rows: list[list[str]], file: str) -> int:
    """The first that is filled. Ids are not names, and which other column holds those cannot be told."""
    column = min((next(at for at, cell in enumerate(row) if cell.strip()) for row in rows), default=0)
    # Titles and single columns have nothing beside them.
    cells = [row[column].strip() for row in rows if "".join(row[column + 1 :]).strip()]
    body = cells[1:] or cells  # the first may be a heading
    ids = [cell for cell in body if _ID.fullmatch(cell)]
    if cells and (_ID_HEADING.fullmatch(cells[0]) or len(ids) >= 0.9 * len(body)):
        raise DataError(
            f"{file}: column {column + 1} holds ids such as {excerpt(body[0])}; "
            "say which column holds the names by giving it the heading 'name'"
        )
    return column


def _delimiter(text: str, file: str) -> str:
    """A spreadsheet quotes only its own delimiter, so a single column may hold the others bare."""
    lines = _QUOTED.sub("_", text).split("\n")
    rows = [line for line in lines if line.strip()]
    for mark in "\t;,":
        if all(mark in row for row in rows):
            return mark
    bare = "\n".join(rows)
    # Rows of unequal width. In a name a mark is followed by a space, or lies within a number.
    for mark in "\t;,":
        if mark != "," and 2 * bare.count(mark) < len(rows):
            continue
        in_names = len(re.findall(rf"{mark} |(?<=\d){mark}\d", bare))
        if bare.count(mark) > in_names > 0:
            raise DataError(
                f"{place(file, count_line_ends(text[: text.index(mark)]) + 1)}: cannot tell whether {mark!r} "
                "separates columns; quote the names that hold it, or save the names as .txt"
            )
        if bare.count(mark) > in_names:
            return mark
    return "\t"
