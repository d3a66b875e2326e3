"""What one column of a file's first rows looks like."""

import re
from collections import Counter
from functools import cached_property
from itertools import pairwise

from nerwin.errors import excerpt
from nerwin.io.columns.tags import OUTSIDE_TAGS, has_prefix, outside_word, type_of

# Column names, in lower case and without anything but letters.
TOKEN_NAMES = {"token", "tokens", "word", "words", "form", "char", "character", "tokentext", "wordform"}
TAG_NAME = re.compile(r"(gold|true)?(ner?|bio|iob|entity)?(tag|label|type|class)?s?(?<=..)|gold|entities")
SENTENCE_NAME = re.compile(r"(sentence|sent)(id|idx|index|no|nr|num|number)?|sid")
DOCUMENT_NAME = re.compile(r"(document|doc|article|file)(id|idx|index|no|nr|num|number|name|path)?")

# The phrase types of the CoNLL shared tasks, in English and German.
_PHRASES = {"NP", "VP", "PP", "AP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "NC", "VC", "PC"}


def plain_name(cell: str) -> str:
    """`Sentence #` -> `sentence`"""
    return "".join(filter(str.isalpha, cell.lower()))


def is_header(cells: list[str]) -> bool:
    """Whether the row names at least two kinds of column that corpora have."""
    names = [plain_name(cell) for cell in cells if len(cell) < 40]
    kinds = (
        any(name in TOKEN_NAMES or name == "text" for name in names),
        any(map(TAG_NAME.fullmatch, names)),
        any(map(SENTENCE_NAME.fullmatch, names)),
        "pos" in names or "id" in names,
    )
    return sum(kinds) >= 2


def counts_up(cells: list[str], first: str) -> bool:
    """Whether the cells count from `first` in steps of one, and start again only with `first`."""
    if cells[:1] != [first] or not all(cell.isdecimal() and len(cell) < 9 for cell in cells):
        return False
    return all(cell == first or int(cell) == int(last) + 1 for last, cell in pairwise(cells))


class Profile:
    def __init__(self, number: int, name: str, cells: list[str]) -> None:
        self.number, self.name, self.cells = number, plain_name(name), cells
        self.counts = Counter(cells)
        self.outside_word = outside_word(self.counts)
        self.outside = sum(self.counts[tag] for tag in (*OUTSIDE_TAGS, self.outside_word) if tag)

    def __str__(self) -> str:
        examples = ", ".join(excerpt(cell, 20) for cell in list(self.counts)[:3])
        return f"{self.number + 1} ({examples})"

    @cached_property
    def marked(self) -> int:
        shortest = 1 if self.counts["O"] else 3  # a lone B or S is a tag only beside O
        return sum(count for cell, count in self.counts.items() if len(cell) >= shortest and has_prefix(cell))

    @cached_property
    def lettered(self) -> int:
        return sum(count for cell, count in self.counts.items() if any(map(str.isalpha, cell)))

    @cached_property
    def types(self) -> set[str]:
        return {type_of(cell) for cell in self.counts if cell not in (*OUTSIDE_TAGS, self.outside_word)}

    @cached_property
    def holds_tags(self) -> bool:
        """Mostly tags: a slip among them is then reported with its line, not as an unknown layout."""
        rows = len(self.cells)
        if not self.lettered:
            return False
        if 2 * (self.outside + self.marked) > rows and (self.counts["O"] or self.marked):
            return True
        most_common = self.outside >= max(self.counts.values())
        return most_common and 5 * self.outside >= rows and self.lettered + self.counts["0"] >= 0.9 * rows

    @property
    def may_hold_tags(self) -> bool:
        """Bare types, in text that is mostly entities, show only by a few values with O among them."""
        return 50 * self.counts["O"] > len(self.cells) and len(self.counts) <= 10 + len(self.cells) // 20

    @property
    def holds_sentences(self) -> bool:
        return 2 * sum(count for cell, count in self.counts.items() if cell.count(" ") > 2) > len(self.cells)

    @property
    def holds_phrases(self) -> bool:
        return 2 * len(self.types & _PHRASES) > len(self.types)

    @property
    def is_dense(self) -> bool:
        """Whether its spans cover more of the text than entities usually do."""
        return 3 * self.outside < len(self.cells)

    @property
    def holds_words(self) -> bool:
        rows = len(self.cells)
        changes = sum(this != last for last, this in pairwise(self.cells))
        varied = 2 * changes >= rows - 1 and 2 * self.counts[""] < rows
        serial = len(self.counts) == rows > 1 and all(re.search(r"\d", cell) for cell in self.cells)
        return varied and not serial and 5 * self.lettered >= rows

    @cached_property
    def id_changes(self) -> list[int]:
        """The rows at which a new id stands, if the column numbers runs of rows; else none."""
        if not self.cells[0] or not all(re.search(r"\d", cell) for cell in self.counts if cell):
            return []
        filled = [(row, cell) for row, cell in enumerate(self.cells) if cell]
        steps = [(row, last, cell) for (_, last), (row, cell) in pairwise(filled) if cell != last]
        distinct = len(steps) < len(self.counts.keys() - {""})
        rising = sum((len(last), last) < (len(cell), cell) for _, last, cell in steps) >= 0.75 * len(steps)
        in_runs = len(steps) < 0.8 * (len(self.cells) - 1)
        return [row for row, _, _ in steps] if in_runs and (distinct or rising) else []

    @cached_property
    def run_starts(self) -> set[int]:
        """The rows at which a new value stands, if no value comes back after its run; else none."""
        starts = {row for row, (last, cell) in enumerate(pairwise(self.cells), 1) if cell != last}
        return starts if len(starts) < len(self.counts) and not self.counts[""] else set()

    def restarts_at(self, starts: set[int]) -> bool:
        """Whether it holds ids of runs of rows, which rise and begin again at each of these rows."""
        first = self.cells[0]
        if not starts or any(self.cells[row] != first for row in starts):
            return False
        if not all(re.search(r"\d", cell) for cell in self.counts):
            return False
        pairs = enumerate(pairwise(self.cells), 1)
        steps = [(last, cell) for row, (last, cell) in pairs if cell != last and row not in starts]
        in_runs = len(steps) + len(starts) < 0.8 * (len(self.cells) - 1)
        return in_runs and all((len(last), last) < (len(cell), cell) for last, cell in steps)

    @property
    def numbers_tokens(self) -> bool:
        """Whether it counts 1, 2, 3 or 0, 1, 2 and starts again."""
        first = self.cells[0]
        counting = first in ("0", "1") and counts_up(self.cells, first)
        return counting and 1 < self.counts[first] < 0.8 * len(self.cells)
