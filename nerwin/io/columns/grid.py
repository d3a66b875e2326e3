"""Splits lines into cells with array operations, so that only the wanted columns become strings.

Cells travel *packed*: in UTF-8, each followed by a zero byte, which no text holds.
"""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from nerwin.data.arrays import Ints, bounds_of, ranges
from nerwin.data.string_column import StringColumn, concatenated
from nerwin.errors import DataError, place
from nerwin.io.input_files import with_line_feeds

MAX_LINE_CHARACTERS = 1 << 21
MAX_QUOTED_CHARACTERS = 1 << 15  # a spreadsheet's own limit on a cell

_MAX_MULTILINE_CELLS = 8  # in one row; stray quotes must not hold back every row
_LINE_FEED = ord("\n")
_SPACE = ord(" ")
_TAB = ord("\t")
# Bytes that UTF-8 never uses stand for the separators and line feeds inside quoted cells.
_HIDDEN_SEPARATOR = b"\xff"
_HIDDEN_LINE_FEED = b"\xfe"


class Grid:
    """Whole lines as rows of cells, without their quotes and the spaces around them.

    Attributes:
        raw: the text in UTF-8, with quotes removed. `data` is the same bytes as an array.
        starts, ends: (cells,) where each cell lies in `raw`.
        bounds: (rows + 1,) the index of each row's first cell.
        row_ends: (rows,) where each row's line feed lies in `raw`.
        widths: (rows,) the number of cells in each row.
        filled: (rows,) the same, without the empty cells at the row's end.
        lines: (rows,) the line of the file on which each row starts.
    """

    def __init__(self, text: str, separator: str, quoted: bool, first_line: int = 1) -> None:
        self.raw = text.encode("utf-8", "surrogatepass")
        if quoted and '"' in text:
            self.raw = _unquote(self.raw, separator)
        self.data = np.frombuffer(self.raw, np.uint8)
        self._unhide = bytes.maketrans(_HIDDEN_SEPARATOR + _HIDDEN_LINE_FEED, separator.encode() + b"\n")
        self.row_ends = np.flatnonzero(self.data == _LINE_FEED)
        if separator == " ":
            self.starts, self.ends, self.bounds = self._split_at_spaces()
        else:
            self.starts, self.ends, self.bounds = self._split_at(ord(separator))
        self.widths = np.diff(self.bounds)
        self.filled = self._filled_widths()
        self.lines = self._line_numbers(first_line)

    def _split_at_spaces(self) -> tuple[Ints, Ints, Ints]:
        """Any run of spaces and tabs is one separator, so no cell is empty."""
        in_cell = (self.data != _SPACE) & (self.data != _TAB) & (self.data != _LINE_FEED)
        edges = np.flatnonzero(np.diff(in_cell, prepend=False))
        starts = edges[0::2]
        ends = edges[1::2]
        bounds = np.append(0, np.searchsorted(starts, self.row_ends))
        return starts, ends, bounds

    def _split_at(self, separator: int) -> tuple[Ints, Ints, Ints]:
        data = self.data
        ends = np.flatnonzero((data == separator) | (data == _LINE_FEED))
        starts = np.append(0, ends + 1)[:-1]
        last_cells = np.flatnonzero(data[ends] == _LINE_FEED)
        bounds = np.append(0, last_cells + 1)

        is_padding = data == _SPACE
        if separator != _TAB:
            is_padding |= data == _TAB
        if not is_padding.any():
            return starts, ends, bounds
        padded = np.flatnonzero(is_padding[starts] | is_padding[ends - 1])
        if len(padded):
            # Move each edge inwards to the nearest byte that is not padding.
            kept = np.append(-1, np.flatnonzero(~is_padding))
            starts[padded] = kept[np.searchsorted(kept, starts[padded])]
            last_kept = kept[np.searchsorted(kept, ends[padded]) - 1]
            ends[padded] = np.maximum(last_kept + 1, starts[padded])
        return starts, ends, bounds

    def _filled_widths(self) -> Ints:
        is_empty = self.starts == self.ends
        if not is_empty.any():
            return self.widths
        ends_empty = is_empty[self.bounds[1:] - 1]
        if self.widths[ends_empty].max(initial=0) <= 1:  # the usual case: only blank lines
            return self.widths - ends_empty
        first_cells = self.bounds[:-1]
        cells_so_far = np.where(is_empty, 0, np.arange(1, len(is_empty) + 1))
        filled_ends = np.maximum.reduceat(cells_so_far, first_cells)
        return np.maximum(filled_ends - first_cells, 0)

    def _line_numbers(self, first_line: int) -> Ints:
        lines = np.arange(first_line, first_line + len(self.row_ends))
        if _HIDDEN_LINE_FEED in self.raw:
            breaks_in_cells = np.flatnonzero(self.data == ord(_HIDDEN_LINE_FEED))
            lines[1:] += np.searchsorted(breaks_in_cells, self.row_ends[:-1])
        return lines

    @property
    def row_starts(self) -> Ints:
        return np.append(0, self.row_ends[:-1] + 1)

    def add_space_cells(self, rows: Ints) -> None:
        """In space-separated text, makes a cell of the space that starts each of these rows."""
        if not len(rows):
            return
        spaces = self.row_starts[rows]
        self.starts = np.insert(self.starts, self.bounds[rows], spaces)
        self.ends = np.insert(self.ends, self.bounds[rows], spaces + 1)
        self._set_widths(rows, self.widths[rows] + 1)

    def join_last_cells(self, rows: Ints, column: int) -> None:
        """In space-separated text, makes one cell of those from `column` to the end of each of these rows."""
        if not len(rows):
            return
        first_cells = self.bounds[rows] + column
        end_cells = self.bounds[rows + 1]
        self.starts = np.delete(self.starts, ranges(first_cells + 1, end_cells))
        self.ends = np.delete(self.ends, ranges(first_cells, end_cells - 1))
        self._set_widths(rows, column + 1)

    def _set_widths(self, rows: Ints, widths: Ints | int) -> None:
        self.widths[rows] = widths
        self.filled = self.widths  # spaces leave no cell empty
        self.bounds = bounds_of(self.widths)

    def sizes(self, rows: Ints, column: int) -> Ints:
        """The length of each cell in bytes."""
        cells = self.bounds[rows] + column
        return self.ends[cells] - self.starts[cells]

    def first_bytes(self, rows: Ints, column: int) -> Ints:
        cells = self.bounds[rows] + column
        return self.data[self.starts[cells]]

    def rows_starting_with(self, character: str) -> Ints:
        """The rows whose first cell starts with this ASCII character."""
        positions = np.flatnonzero(self.data == ord(character))
        rows = self.row_ends.searchsorted(positions)
        is_filled = self.filled[rows] > 0
        rows = rows[is_filled]
        return rows[self.starts[self.bounds[rows]] == positions[is_filled]]

    def pack(self, cells: Ints) -> bytes:
        packed = concatenated(StringColumn(self.raw, self.starts[cells], self.ends[cells]), "\0").data
        has_hidden = _HIDDEN_SEPARATOR in packed or _HIDDEN_LINE_FEED in packed
        return packed.translate(self._unhide) if has_hidden else packed

    def column(self, rows: Ints, column: int) -> list[str]:
        return unpack(self.pack(self.bounds[rows] + column))

    def row(self, row: int) -> list[str]:
        """The row's cells, up to the last that is not empty."""
        cells = self.bounds[row] + np.arange(self.filled[row])
        return unpack(self.pack(cells))

    def raw_row(self, row: int) -> bytes:
        start = self.row_ends[row - 1] + 1 if row else 0
        return self.raw[start : self.row_ends[row]]

    def text(self, row: int) -> str:
        return self.raw_row(row).translate(self._unhide).decode("utf-8", "surrogatepass")

    def rows_matching(self, pattern: re.Pattern[bytes]) -> Ints:
        """The row of each match."""
        positions = [match.start() for match in pattern.finditer(self.raw)]
        return np.searchsorted(self.row_ends, positions, "right")


def unpack(packed: bytes) -> list[str]:
    cells = packed.decode("utf-8", "surrogatepass").split("\0")
    cells.pop()  # nothing follows the last zero
    return cells


def _opening_quote(separator: str) -> str:
    """A pattern for a quote at the start of a cell, or after one space there."""
    # The quote comes first in the pattern because a search for a literal is many times faster.
    return rf'"(?:(?<![^{separator}\n]")|(?<=[{separator}\n] "))'


def quoted_cell(separator: str) -> str:
    """A pattern whose group is the content of a quoted cell. A lone `"` is a token and opens no cell."""
    one_line = r'(?:[^"\n]++|"")*+'
    many_lines = rf'(?![{separator}\n])(?:[^"]++|"")*+'
    closing = rf'"(?= *[{separator}\n])'
    return rf"{_opening_quote(separator)}({one_line}|{many_lines}){closing}"


def _unquote(raw: bytes, separator: str) -> bytes:
    """Removes the quotes around cells, and hides the separators and line feeds inside those cells."""
    parts = re.split(quoted_cell(separator).encode(), raw)  # the odd parts are the quoted cells
    if len(parts) == 1:
        return raw
    hide = bytes.maketrans(separator.encode() + b"\n", _HIDDEN_SEPARATOR + _HIDDEN_LINE_FEED)
    contents = b"\0".join(parts[1::2])
    contents = contents.replace(b'""', b'"').translate(hide)
    parts[1::2] = contents.split(b"\0")
    return b"".join(parts)


def chunks_with_line_feeds(chunks: Iterable[str]) -> Iterator[str]:
    """The chunks of text with each CRLF or CR as a line feed, even where a CRLF spans two chunks."""
    after_return = False
    for chunk in chunks:
        text = chunk.removeprefix("\n") if after_return else chunk
        after_return = chunk.endswith("\r")
        yield with_line_feeds(text)


def grids(chunks: Iterable[str], separator: str, quoted: bool, path: str) -> Iterator[Grid]:
    """For each chunk of text, a grid of the rows that it completes."""
    line = 1
    text = ""
    for chunk in chunks:
        text += chunk
        end = text.rfind("\n") + 1
        if quoted:
            end = _before_open_cells(text, end, separator)
        if end:
            grid = Grid(text[:end], separator, quoted, line)
            yield grid
            line = int(grid.lines[-1]) + 1 + grid.raw_row(len(grid.lines) - 1).count(_HIDDEN_LINE_FEED)
            text = text[end:]
        check_line_length(len(text), path, line)
    if text:
        yield Grid(text.removesuffix("\n") + "\n", separator, quoted, line)


def _before_open_cells(text: str, end: int, separator: str) -> int:
    """Moves `end`, the end of a line, back to the start of its row if it lies inside a quoted cell."""
    open_cell = re.compile(rf'{_opening_quote(separator)}(?![{separator}\n])(?:[^"]++|"")*+\Z')
    earliest = max(end - MAX_QUOTED_CHARACTERS, 0)
    for _ in range(_MAX_MULTILINE_CELLS):
        cell = open_cell.search(text, earliest, end)
        if not cell:
            break
        end = text.rfind("\n", 0, cell.start()) + 1
    return end


def check_line_length(characters: int, path: str, line: int) -> None:
    if characters > MAX_LINE_CHARACTERS:
        raise DataError(
            f"{place(path, line)}: a line of over {MAX_LINE_CHARACTERS:,} characters; "
            "a column file has one token a line"
        )
