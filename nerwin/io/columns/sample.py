"""A file's first rows, cut at one separator, with any title and header set apart."""

import re
from collections import Counter

import numpy as np

from nerwin.data.arrays import Ints
from nerwin.io.columns.grid import Grid, quoted_cell
from nerwin.io.columns.profile import Profile, counts_up, is_header
from nerwin.io.columns.rows import (
    DOCUMENT_MARK,
    are_non_words,
    hash_rows,
    header_rows,
    sentence_mark_rows,
)
from nerwin.io.columns.tags import OUTSIDE_TAGS, has_prefix, is_bare, is_plainly_tag, type_of

SAMPLE_ROWS = 2000
MAX_TITLE_ROWS = 30
MAX_COLUMNS = 200  # later ones are never looked at


def is_quoted(text: str, separator: str) -> bool | None:
    """Whether quotes enclose cells or belong to tokens; None if there are none to tell by."""
    if separator in ",;":
        return True
    if '"' not in text:
        return None
    parts = re.split(quoted_cell(separator), text)
    if any('"' in outside for outside in parts[0::2]):
        return False
    # From the token `"We` down to the token `go"` are whole rows, not a cell.
    cells = [cell for cell in parts[1::2] if not ("\n" in cell and (separator == " " or separator in cell))]
    # A spreadsheet quotes a whole column, or else only the cells that need it.
    whole = 2 * len(cells) >= len(re.findall(".+", text)) and separator not in cells
    return whole or any(re.search('[",;]', cell) for cell in cells)


class Sample:
    def __init__(self, text: str, separator: str, quoted: bool | None, skip_lines: int | None) -> None:
        self.separator, self.quoted = separator, quoted
        self.grid = grid = Grid(text, separator, bool(quoted))
        self.names: list[str] = []
        self.header = b""
        self.skip_lines = skip_lines or 0
        for row in np.flatnonzero(grid.filled)[:MAX_TITLE_ROWS].tolist():
            cells = grid.row(row)
            if any(map(is_plainly_tag, cells)) or (skip_lines is not None and grid.lines[row] > skip_lines):
                break
            if is_header(cells) and not grid.text(row).startswith("# "):
                self.names, self.skip_lines = cells, max(self.skip_lines, self._last_line(row))
                self.header = grid.raw_row(row)
                break
        wanted = (grid.filled > 0) & (grid.lines > self.skip_lines)
        wanted[grid.rows_matching(DOCUMENT_MARK)] = False
        wanted[sentence_mark_rows(grid)] = False
        wanted[header_rows(grid, self.header)] = False
        rows = np.flatnonzero(wanted)[:SAMPLE_ROWS]
        wanted[hash_rows(grid)] = False
        plain = np.flatnonzero(wanted)
        words = plain[~are_non_words(grid, plain)]
        self.word_ids = counts_up(grid.column(words, 0), "1")
        if self.word_ids:
            plain = words
        tagged = (
            [] if len(plain) else [row for row in rows.tolist() if any(map(is_plainly_tag, grid.row(row)))]
        )
        self.rows: Ints = plain if len(plain) else np.array(tagged, np.intp)
        self._profile()
        if skip_lines is None and not self.names and separator != " " and self._skip_unnamed_header():
            self._profile()

    def _last_line(self, row: int) -> int:
        return int(self.grid.lines[row]) + self.grid.text(row).count("\n")

    def _profile(self) -> None:
        grid, rows = self.grid, self.rows
        self.width, self.max_width = _usual(grid.filled[rows]), _usual(grid.widths[rows])
        if len(self.names) < self.width:  # as in R's tables, whose header leaves out the row names
            self.names = []
        self.max_width = max(self.max_width, self.width, len(self.names))
        self.regular = rows[(grid.widths[rows] >= self.width) & (grid.filled[rows] <= self.max_width)]
        self.columns = [
            Profile(at, self.names[at] if at < len(self.names) else "", self._cells(at))
            for at in range(min(self.max_width, MAX_COLUMNS) if len(self.regular) else 0)
        ]

    def _cells(self, column: int) -> list[str]:
        there = self.grid.widths[self.regular] > column
        cells = iter(self.grid.column(self.regular[there], column))
        return list(cells) if there.all() else [next(cells) if present else "" for present in there]

    def _skip_unnamed_header(self) -> bool:
        """Finds a header in any language, or titles without one, by their having no tag."""
        tags = next((column for column in self.columns if column.holds_tags), None)
        if tags is None:
            return False
        types = list(map(type_of, tags.cells))
        others = Counter(map(str.casefold, types))
        bare = not tags.marked or is_bare(tags.counts)
        lower_types = sum(name != name.upper() for name in set(types)) > 1
        last = None
        for row in self.rows[:MAX_TITLE_ROWS].tolist():
            cells = self.grid.row(row)
            cell = cells[tags.number] if tags.number < len(cells) else ""
            words = " ".join(cells).split()
            if cell in OUTSIDE_TAGS or has_prefix(cell) or any(map(is_plainly_tag, words)):
                break
            repeated = cell and others[cell.rpartition(" ")[2].casefold()] > 1
            mistyped = repeated or re.fullmatch(r"[ -/:-~]{1,2}", cell)
            if mistyped or (cell and bare and (cell.isupper() or lower_types)) or re.match("[BI] ", cell):
                break
            if cell or len(words) > 1:
                last = row  # a lone word may be a token that has lost its tag
        if last is not None:
            self.skip_lines, self.rows = self._last_line(last), self.rows[self.rows > last]
        return last is not None

    @property
    def regularity(self) -> float:
        return len(self.regular) / max(len(self.rows), 1)

    @property
    def breaks(self) -> set[int]:
        """Which of the regular rows follow a blank line."""
        blanks = np.cumsum(self.grid.filled == 0)[self.regular]
        return set((np.flatnonzero(np.diff(blanks)) + 1).tolist())


def _usual(widths: Ints) -> int:
    """The commonest width; of equals the largest, since a cell is more often lost than gained."""
    counts = np.bincount(widths, minlength=1)
    return len(counts) - 1 - int(counts[::-1].argmax())
