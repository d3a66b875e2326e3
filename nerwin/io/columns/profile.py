"""What one column of a file's first rows looks like: words, tags, ids or something else."""

import re
from collections import Counter
from functools import cached_property
from itertools import pairwise

from nerwin.errors import excerpt
from nerwin.io.columns.tags import OUTSIDE_TAGS, has_prefix, outside_word, type_of

# Column names, as `plain_name` gives them.
TOKEN_NAMES = {"token", "tokens", "word", "words", "form", "char", "character", "tokentext", "wordform"}
TAG_NAME = re.compile(r"(gold|true)?(ner?|bio|iob|entity)?(tag|label|type|class)?s?(?<=..)|gold|entities")
SENTENCE_NAME = re.compile(r"(sentence|sent)(id|idx|index|no|nr|num|number)?|sid")
DOCUMENT_NAME = re.compile(r"(document|doc|article|file)(id|idx|index|no|nr|num|number|name|path)?")

# The phrase types of the CoNLL shared tasks, in English and German.
_PHRASES = {"NP", "VP", "PP", "AP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "NC", "VC", "PC"}

_MAX_NAME_LENGTH = 39
_MAX_INDEX_DIGITS = 8
_MIN_SENTENCE_SPACES = 3  # a cell with fewer may be a token such as `New York`
_SHOWN_EXAMPLES = 3
_SHOWN_CHARACTERS = 20

# Shares of a column's rows.
_MIN_OUTSIDE_SHARE = 0.2  # of O, in a column of bare types
_MIN_RARE_OUTSIDE_SHARE = 0.02  # the same, where no other column holds tags
_MIN_TAG_LETTER_SHARE = 0.9  # of cells with a letter, in a column of bare types
_MIN_WORD_LETTER_SHARE = 0.2  # the same, in a column of words
_MAX_NEW_ID_SHARE = 0.8  # a value that changes more often than this numbers rows, not sentences
_MIN_RISING_SHARE = 0.75  # of the changes of an id, if ids repeat

# A column of bare types has at most this many values, and one more for every so many rows.
_FEW_TYPES = 10
_ROWS_PER_TYPE = 20


def plain_name(cell: str) -> str:
    """`Sentence #` -> `sentence`"""
    return "".join(filter(str.isalpha, cell.lower()))


def is_header(cells: list[str]) -> bool:
    """Whether the row names at least two kinds of column that corpora have."""
    names = [plain_name(cell) for cell in cells if len(cell) <= _MAX_NAME_LENGTH]
    kinds_named = (
        any(name in TOKEN_NAMES or name == "text" for name in names),
        any(map(TAG_NAME.fullmatch, names)),
        any(map(SENTENCE_NAME.fullmatch, names)),
        "pos" in names or "id" in names,
    )
    return sum(kinds_named) >= 2


def counts_up(cells: list[str], first: str) -> bool:
    """Whether the cells count from `first` in steps of one, and start again only with `first`."""
    if not cells or cells[0] != first:
        return False
    if not all(cell.isdecimal() and len(cell) <= _MAX_INDEX_DIGITS for cell in cells):
        return False
    return all(cell == first or int(cell) == int(previous) + 1 for previous, cell in pairwise(cells))


def _has_digit(cell: str) -> bool:
    return bool(re.search(r"\d", cell))


def _rises(previous: str, cell: str) -> bool:
    """Whether an id sorts after the previous one. Longer ids come later, so `s10` follows `s9`."""
    return (len(previous), previous) < (len(cell), cell)


class Profile:
    """One column of a sample. Most tests ask for a majority, so a few damaged cells do not change them."""

    def __init__(self, number: int, name: str, cells: list[str]) -> None:
        self.number = number  # from 0
        self.name = plain_name(name)
        self.cells = cells
        self.row_count = len(cells)
        self.counts = Counter(cells)
        self._outside_tags = set(OUTSIDE_TAGS)
        word = outside_word(self.counts)
        if word:
            self._outside_tags.add(word)
        self.outside_count = sum(self.counts[tag] for tag in self._outside_tags)

    def __str__(self) -> str:
        examples = list(self.counts)[:_SHOWN_EXAMPLES]
        shown = ", ".join(excerpt(cell, _SHOWN_CHARACTERS) for cell in examples)
        return f"{self.number + 1} ({shown})"

    @cached_property
    def prefixed_count(self) -> int:
        """How many cells are tags such as B-PER."""
        shortest = 1 if self.counts["O"] else len("B-X")  # a lone B or S is a tag only beside O
        return sum(count for cell, count in self.counts.items() if len(cell) >= shortest and has_prefix(cell))

    @cached_property
    def lettered_count(self) -> int:
        """How many cells hold a letter."""
        return sum(count for cell, count in self.counts.items() if any(map(str.isalpha, cell)))

    @cached_property
    def types(self) -> set[str]:
        """The entity types, if the cells are read as tags."""
        return {type_of(cell) for cell in self.counts if cell not in self._outside_tags}

    @cached_property
    def holds_tags(self) -> bool:
        """Whether most cells are tags. A typo is then reported with its line, not as an unknown layout."""
        if not self.lettered_count:
            return False
        mostly_tags = self.outside_count + self.prefixed_count > self.row_count / 2
        if mostly_tags and (self.counts["O"] or self.prefixed_count):
            return True
        # Bare types: O is the commonest value, and nearly all of the others are words.
        return (
            self.outside_count >= max(self.counts.values())
            and self.outside_count / self.row_count >= _MIN_OUTSIDE_SHARE
            and self.lettered_count + self.counts["0"] >= _MIN_TAG_LETTER_SHARE * self.row_count
        )

    @property
    def may_hold_tags(self) -> bool:
        """In text that is mostly entities, bare types show only as a few values with O among them."""
        has_outside = self.counts["O"] / self.row_count > _MIN_RARE_OUTSIDE_SHARE
        has_few_values = len(self.counts) <= _FEW_TYPES + self.row_count // _ROWS_PER_TYPE
        return has_outside and has_few_values

    @property
    def holds_sentences(self) -> bool:
        sentences = sum(n for cell, n in self.counts.items() if cell.count(" ") >= _MIN_SENTENCE_SPACES)
        return sentences > self.row_count / 2

    @property
    def holds_phrases(self) -> bool:
        """Whether its tags are syntactic, such as B-NP."""
        return len(self.types & _PHRASES) > len(self.types) / 2

    @property
    def is_dense(self) -> bool:
        """Whether its spans cover more of the text than entities usually do."""
        return self.outside_count < self.row_count / 3

    @cached_property
    def _changes(self) -> list[int]:
        """The rows whose cell differs from the one above."""
        pairs = enumerate(pairwise(self.cells), 1)
        return [row for row, (previous, cell) in pairs if cell != previous]

    @property
    def holds_words(self) -> bool:
        varies = len(self._changes) >= (self.row_count - 1) / 2
        mostly_filled = self.counts[""] < self.row_count / 2
        all_distinct = len(self.counts) == self.row_count > 1
        is_serial_number = all_distinct and all(map(_has_digit, self.cells))
        has_letters = self.lettered_count / self.row_count >= _MIN_WORD_LETTER_SHARE
        return varies and mostly_filled and has_letters and not is_serial_number

    def _comes_in_runs(self, change_count: int) -> bool:
        return change_count < _MAX_NEW_ID_SHARE * (self.row_count - 1)

    @cached_property
    def id_changes(self) -> list[int]:
        """The rows at which a new id starts. Empty unless the column holds ids for runs of rows."""
        ids = self.counts.keys() - {""}
        if not self.cells[0] or not all(map(_has_digit, ids)):
            return []
        changes = []
        rising = 0
        previous = self.cells[0]
        for row, cell in enumerate(self.cells):
            if cell and cell != previous:
                changes.append(row)
                rising += _rises(previous, cell)
                previous = cell
        never_repeats = len(changes) < len(ids)
        mostly_rises = rising >= _MIN_RISING_SHARE * len(changes)
        if self._comes_in_runs(len(changes)) and (never_repeats or mostly_rises):
            return changes
        return []

    @cached_property
    def run_starts(self) -> set[int]:
        """The rows at which a new value starts. Empty if a cell is, or if a value returns after its run."""
        if len(self._changes) < len(self.counts) and not self.counts[""]:
            return set(self._changes)
        return set()

    def restarts_at(self, starts: set[int]) -> bool:
        """Whether it holds ids for runs of rows, which rise and begin again at each of these rows."""
        cells = self.cells
        if not starts or any(cells[row] != cells[0] for row in starts):
            return False
        if not all(map(_has_digit, self.counts)):
            return False
        steps = [row for row in self._changes if row not in starts]
        if not self._comes_in_runs(len(steps) + len(starts)):
            return False
        return all(_rises(cells[row - 1], cells[row]) for row in steps)

    @property
    def numbers_tokens(self) -> bool:
        """Whether it counts 1, 2, 3 or 0, 1, 2 and starts again."""
        first = self.cells[0]
        if first not in ("0", "1") or not counts_up(self.cells, first):
            return False
        return 1 < self.counts[first] < _MAX_NEW_ID_SHARE * self.row_count
