"""Cuts lines into cells with array operations, so that only the wanted columns become strings."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from nerwin.data.arrays import Ints, bounds_of, ranges
from nerwin.errors import DataError, place
from nerwin.io.input_files import with_line_feeds

MAX_LINE_CHARACTERS = 1 << 21
MAX_QUOTED_CHARACTERS = 1 << 15  # a spreadsheet's own limit on a cell

_TALL_CELLS_IN_A_ROW = 8  # cells with line breaks; stray quotes must not hold back every row
_FEED, _SPACE, _TAB = b"\n \t"
# Bytes that UTF-8 never uses stand for the separators and line feeds inside quoted cells.
_HIDDEN_SEPARATOR, _HIDDEN_FEED = b"\xff", b"\xfe"


def pieces_with_line_feeds(pieces: Iterable[str]) -> Iterator[str]:
    """The pieces with each CRLF or CR as a line feed."""
    after_return = False
    for piece in pieces:
        text = piece.removeprefix("\n") if after_return else piece
        after_return = piece.endswith("\r")
        yield with_line_feeds(text)


def _opening_quote(separator: str) -> str:
    # The quote comes first in the pattern because a search for a literal is many times faster.
    return rf'"(?:(?<![^{separator}\n]")|(?<=[{separator}\n] "))'


def quoted_cell(separator: str) -> str:
    """A pattern whose group is the content of a quoted cell. A lone `"` is a token and opens no cell."""
    one_line = r'(?:[^"\n]++|"")*+'
    many_lines = rf'(?![{separator}\n])(?:[^"]++|"")*+'
    closing = rf'"(?= *[{separator}\n])'
    return rf"{_opening_quote(separator)}({one_line}|{many_lines}){closing}"


class Grid:
    """Whole lines as rows of cells, without their quotes and the spaces around them."""

    def __init__(self, text: str, separator: str, quoted: bool, first_line: int = 1) -> None:
        raw, between = text.encode("utf-8", "surrogatepass"), separator.encode()
        if quoted and '"' in text:
            parts = re.split(quoted_cell(separator).encode(), raw)
            inner = b"\0".join(parts[1::2]).replace(b'""', b'"')
            hidden = inner.translate(bytes.maketrans(between + b"\n", _HIDDEN_SEPARATOR + _HIDDEN_FEED))
            parts[1::2] = hidden.split(b"\0") if len(parts) > 1 else []
            raw = b"".join(parts)
        self.raw, self.data = raw, np.frombuffer(raw, np.uint8)
        self._shown = bytes.maketrans(_HIDDEN_SEPARATOR + _HIDDEN_FEED, between + b"\n")
        self.feeds = np.flatnonzero(self.data == _FEED)  # (rows,) where each row ends
        self.starts, self.ends, self.bounds = self._words() if separator == " " else self._cells(between[0])
        self.widths = self.filled = np.diff(self.bounds)  # `filled` leaves out empty cells at the end
        if (empty := self.starts == self.ends).any():
            last = np.maximum.reduceat(np.where(empty, 0, np.arange(1, len(empty) + 1)), self.bounds[:-1])
            self.filled = np.maximum(last - self.bounds[:-1], 0)
        self.lines = np.arange(first_line, first_line + len(self.feeds))
        if _HIDDEN_FEED in raw:
            self.lines[1:] += np.searchsorted(np.flatnonzero(self.data == _HIDDEN_FEED[0]), self.feeds[:-1])

    def _words(self) -> tuple[Ints, Ints, Ints]:
        solid = (self.data != _SPACE) & (self.data != _TAB) & (self.data != _FEED)
        edges = np.flatnonzero(np.diff(solid, prepend=False))
        starts = edges[0::2]
        return starts, edges[1::2], np.append(0, np.searchsorted(starts, self.feeds))

    def _cells(self, separator: int) -> tuple[Ints, Ints, Ints]:
        data = self.data
        ends = np.flatnonzero((data == separator) | (data == _FEED))
        starts = np.append(0, ends + 1)[:-1]
        bounds = np.append(0, np.flatnonzero(data[ends] == _FEED) + 1)
        padding = (data == _SPACE) | ((data == _TAB) & (separator != _TAB))
        if len(padded := np.flatnonzero(padding[starts] | padding[ends - 1])):
            solid = np.append(-1, np.flatnonzero(~padding))
            starts[padded] = solid[np.searchsorted(solid, starts[padded])]
            ends[padded] = np.maximum(solid[np.searchsorted(solid, ends[padded]) - 1] + 1, starts[padded])
        return starts, ends, bounds

    def sizes(self, rows: Ints, column: int) -> Ints:
        cells = self.bounds[rows] + column
        return self.ends[cells] - self.starts[cells]

    def initials(self, rows: Ints, column: int) -> Ints:
        """The first byte of each cell."""
        return self.data[self.starts[self.bounds[rows] + column]]

    def pack(self, cells: Ints) -> bytes:
        """The cells in UTF-8, each followed by a zero byte, which no text holds."""
        starts, ends = self.starts[cells], self.ends[cells] + 1
        packed = self.data[ranges(starts, ends)]
        packed[bounds_of(ends - starts)[1:] - 1] = 0
        return packed.tobytes().translate(self._shown)

    def column(self, rows: Ints, column: int) -> list[str]:
        return unpack(self.pack(self.bounds[rows] + column))

    def row(self, row: int) -> list[str]:
        return unpack(self.pack(self.bounds[row] + np.arange(self.filled[row])))

    def raw_row(self, row: int) -> bytes:
        start = self.feeds[row - 1] + 1 if row else 0
        return self.raw[start : self.feeds[row]]

    def text(self, row: int) -> str:
        return self.raw_row(row).translate(self._shown).decode("utf-8", "surrogatepass")

    def rows_matching(self, pattern: re.Pattern[bytes]) -> Ints:
        return np.searchsorted(self.feeds, [match.start() for match in pattern.finditer(self.raw)], "right")


def unpack(packed: bytes) -> list[str]:
    cells = packed.decode("utf-8", "surrogatepass").split("\0")
    cells.pop()
    return cells


def grids(pieces: Iterable[str], separator: str, quoted: bool, path: str) -> Iterator[Grid]:
    """A grid of the whole rows that have arrived, for each piece."""
    unclosed = re.compile(rf'{_opening_quote(separator)}(?![{separator}\n])(?:[^"]++|"")*+\Z')
    line, text = 1, ""
    for piece in pieces:
        text += piece
        cut = text.rfind("\n") + 1
        earliest = max(cut - MAX_QUOTED_CHARACTERS, 0)
        for _ in range(_TALL_CELLS_IN_A_ROW):
            if quoted and (cell := unclosed.search(text, earliest, cut)):
                cut = text.rfind("\n", 0, cell.start()) + 1
            else:
                break
        if cut:
            yield Grid(text[:cut], separator, quoted, line)
            line, text = line + text.count("\n", 0, cut), text[cut:]
        check_line_length(len(text), path, line)
    if text:
        yield Grid(text.removesuffix("\n") + "\n", separator, quoted, line)


def check_line_length(characters: int, path: str, line: int) -> None:
    if characters > MAX_LINE_CHARACTERS:
        raise DataError(
            f"{place(path, line)}: a line of over {MAX_LINE_CHARACTERS:,} characters; "
            "a column file has one token a line"
        )
