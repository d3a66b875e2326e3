"""A file's first rows, split at one separator, with any title and header set apart."""

import re
from collections import Counter

import numpy as np

from nerwin.data.arrays import Ints
from nerwin.io.columns.grid import Grid, quoted_cell
from nerwin.io.columns.parser import DOCUMENT_START, are_non_words, hash_rows, header_rows, sentence_end_rows
from nerwin.io.columns.profile import Profile, counts_up, is_header
from nerwin.io.columns.tags import OUTSIDE_TAGS, has_prefix, is_bare, is_plainly_tag, type_of

SAMPLE_ROWS = 2000
MAX_TITLE_ROWS = 30
MAX_COLUMNS = 200  # later ones are never looked at

_MISTYPED_TAG = re.compile(r"[ -/:-~]{1,2}")  # one or two ASCII characters that are not digits
_SPACE_FOR_HYPHEN = re.compile("[BI] ")


def is_quoted(text: str, separator: str) -> bool | None:
    """True if quotes enclose cells, False if they belong to tokens, None if the text has none."""
    if separator in ",;":
        return True
    if '"' not in text:
        return None
    parts = re.split(quoted_cell(separator), text)
    unquoted = parts[0::2]
    if any('"' in part for part in unquoted):
        return False

    def is_several_rows(cell: str) -> bool:
        """As from the token `"We` down to the token `go"`."""
        return "\n" in cell and (separator == " " or separator in cell)

    cells = [cell for cell in parts[1::2] if not is_several_rows(cell)]
    # A spreadsheet quotes a whole column, or else only the cells that need it.
    row_count = len(re.findall(".+", text))
    quotes_a_column = len(cells) >= row_count / 2 and separator not in cells
    return quotes_a_column or any(re.search('[",;]', cell) for cell in cells)


class Sample:
    """One way to read the top of a file.

    Attributes:
        names: the header's cells, if there is a header.
        header: the header row as the grid has it.
        skip_lines: how many lines the titles and the header take.
        rows: the grid's rows that seem to hold tokens.
        word_ids: whether the first column numbers the words, as in CoNLL-U.
        width, max_width: how many columns a row usually fills, and how many it may.
        regular: those of `rows` that have these widths.
        columns: a profile of each column of the regular rows.
    """

    def __init__(self, text: str, separator: str, quoted: bool | None, skip_lines: int | None) -> None:
        self.separator = separator
        self.quoted = quoted
        self.grid = Grid(text, separator, bool(quoted))
        self.names: list[str] = []
        self.header = b""
        self.skip_lines = skip_lines or 0
        self._find_header(skip_lines)
        self.rows, self.word_ids = self._find_token_rows()
        self._profile_columns()
        if skip_lines is None and not self.names and separator != " ":
            self._skip_untagged_top()

    @property
    def regularity(self) -> float:
        """The share of the rows that have the usual width."""
        return len(self.regular) / max(len(self.rows), 1)

    @property
    def breaks(self) -> set[int]:
        """Which of the regular rows follow a blank line."""
        blanks_above = np.cumsum(self.grid.filled == 0)[self.regular]
        after_blank = np.flatnonzero(np.diff(blanks_above)) + 1
        return set(after_blank.tolist())

    def _last_line(self, row: int) -> int:
        return int(self.grid.lines[row]) + self.grid.text(row).count("\n")

    def _find_header(self, skip_lines: int | None) -> None:
        """Looks for a row of known column names above the first tag."""
        grid = self.grid
        for row in np.flatnonzero(grid.filled)[:MAX_TITLE_ROWS].tolist():
            cells = grid.row(row)
            if any(map(is_plainly_tag, cells)):
                return
            if skip_lines is not None and grid.lines[row] > skip_lines:
                return
            if is_header(cells) and not grid.text(row).startswith("# "):
                self.names = cells
                self.header = grid.raw_row(row)
                self.skip_lines = max(self.skip_lines, self._last_line(row))
                return

    def _find_token_rows(self) -> tuple[Ints, bool]:
        """The rows, and whether their first column numbers the words."""
        grid = self.grid
        is_content = (grid.filled > 0) & (grid.lines > self.skip_lines)
        is_content[grid.rows_matching(DOCUMENT_START)] = False
        is_content[sentence_end_rows(grid)] = False
        is_content[header_rows(grid, self.header)] = False
        is_token = is_content.copy()
        is_token[hash_rows(grid)] = False
        rows = np.flatnonzero(is_token)
        if not len(rows):  # every row starts with `#`, so those with a tag are the tokens
            hashes = np.flatnonzero(is_content)[:SAMPLE_ROWS].tolist()
            tagged = [row for row in hashes if any(map(is_plainly_tag, grid.row(row)))]
            return np.array(tagged, np.intp), False
        words = rows[~are_non_words(grid, rows)]
        if counts_up(grid.column(words, 0), "1"):
            return words, True
        return rows, False

    def _profile_columns(self) -> None:
        filled = self.grid.filled[self.rows]
        widths = self.grid.widths[self.rows]
        self.width = _usual_width(filled)
        if len(self.names) < self.width:  # as in R's tables, whose header leaves out the row names
            self.names = []
        self.max_width = max(_usual_width(widths), self.width, len(self.names))
        self.regular = self.rows[(widths >= self.width) & (filled <= self.max_width)]
        self.columns: list[Profile] = []
        if not len(self.regular):
            return
        for column in range(min(self.max_width, MAX_COLUMNS)):
            name = self.names[column] if column < len(self.names) else ""
            self.columns.append(Profile(column, name, self._cells(column)))

    def _cells(self, column: int) -> list[str]:
        """The column's cell in each regular row, which is empty where the row is too short."""
        has_cell = self.grid.widths[self.regular] > column
        cells = self.grid.column(self.regular[has_cell], column)
        if has_cell.all():
            return cells
        remaining = iter(cells)
        return [next(remaining) if present else "" for present in has_cell]

    def _skip_untagged_top(self) -> None:
        """Skips a header in any language, or titles without a header. Such rows have no tag."""
        tags = next((column for column in self.columns if column.holds_tags), None)
        if tags is None:
            return
        last_title = self._last_title_row(tags)
        if last_title is not None:
            self.skip_lines = self._last_line(last_title)
            self.rows = self.rows[self.rows > last_title]
            self._profile_columns()

    def _last_title_row(self, tags: Profile) -> int | None:
        """The last row above the first that has a tag, even a mistyped one."""
        types = list(map(type_of, tags.cells))
        type_counts = Counter(map(str.casefold, types))
        tags_are_bare = not tags.prefixed_count or is_bare(tags.counts)
        types_have_lower_case = sum(name != name.upper() for name in set(types)) > 1

        def may_be_tag(cell: str) -> bool:
            if not cell:
                return False
            if cell in OUTSIDE_TAGS or has_prefix(cell):
                return True
            last_word = cell.rpartition(" ")[2]
            if type_counts[last_word.casefold()] > 1:
                return True
            if _MISTYPED_TAG.fullmatch(cell) or _SPACE_FOR_HYPHEN.match(cell):
                return True
            return tags_are_bare and (cell.isupper() or types_have_lower_case)

        last_title = None
        for row in self.rows[:MAX_TITLE_ROWS].tolist():
            cells = self.grid.row(row)
            cell = cells[tags.number] if tags.number < len(cells) else ""
            words = " ".join(cells).split()
            if may_be_tag(cell) or any(map(is_plainly_tag, words)):
                break
            if cell or len(words) > 1:  # a lone word may be a token that has lost its tag
                last_title = row
        return last_title


def _usual_width(widths: Ints) -> int:
    """The commonest width. A tie goes to the largest, since a cell is more often lost than gained."""
    counts = np.bincount(widths, minlength=1)
    commonest = np.flatnonzero(counts == counts.max())
    return int(commonest[-1])
