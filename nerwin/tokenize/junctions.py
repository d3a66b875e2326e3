"""Splits words where a corpus's entities begin or end inside them, as in `20|mg` or `aspirin|-induced`.

A junction names the classes of two neighbouring characters: `a` for a letter, `0` for a digit, `h` for a
Hangul syllable, and a punctuation mark for itself. `aA` is a lower-case letter before a capital. A prefix
or suffix is a run of letters that is split off as a whole, such as a preposition that Hebrew attaches.
"""

import string
from collections.abc import Collection
from itertools import pairwise, product

import numpy as np

from nerwin.data.arrays import Bools, Ints, code_points, look_up, text_of
from nerwin.data.byte_strings import ByteStrings, EncodedText, StringCache
from nerwin.tokenize.characters import ATTACHED, LINE_END, cluster_shape

LONGEST_AFFIX = 6
SHORTEST_STEM = 2

BETWEEN_LETTERS = "aa"
BETWEEN_DIGITS = "00"
BEFORE_CAPITAL = "aA"
BEFORE_DOT = "a."

_CLASSES = str.maketrans(
    dict.fromkeys(string.ascii_lowercase, "a")
    | dict.fromkeys(string.ascii_uppercase, "A")
    | dict.fromkeys(string.digits, "0")
)
_CLASS_COUNT = 256  # a class is a Latin-1 character
# The first code point, and the one after the last, of each range that can start a Hangul syllable.
_HANGUL_BOUNDS = np.array([0x1100, 0x1160, 0x3131, 0x318F, 0xAC00, 0xD7A4])

_IS_PREFIX = 1
_IS_SUFFIX = 2


def _classes(text: str) -> str:
    """The class of each character that starts a grapheme cluster, with capitals as `A`, or else ATTACHED."""
    classes = cluster_shape(text).translate(_CLASSES)
    if text.isascii():
        return classes
    codes = code_points(classes).copy()
    is_hangul = _HANGUL_BOUNDS.searchsorted(code_points(text), "right") % 2 == 1
    codes[is_hangul & (codes != ord(ATTACHED))] = ord("h")
    return text_of(codes)


def _junction(classes: str) -> str:
    """The junction between characters of these two classes."""
    return classes if classes == BEFORE_CAPITAL else classes.replace("A", "a")


def junctions_of(word: str) -> dict[int, str]:
    """The junction at each position inside the word."""
    classes = _classes(word)
    starts = [position for position, own in enumerate(classes) if own != ATTACHED]
    return {after: _junction(classes[before] + classes[after]) for before, after in pairwise(starts)}


def affixes_at(word: str, position: int) -> list[str]:
    """The prefix and the suffix that would split the word there, written `anti-` and `-s`."""
    head = word[:position]
    tail = word[position:]
    found = []
    if len(head) <= LONGEST_AFFIX and len(tail) >= SHORTEST_STEM and head.isalpha():
        found.append(head.lower() + "-")
    if len(tail) <= LONGEST_AFFIX and len(head) >= SHORTEST_STEM and tail.isalpha():
        found.append("-" + tail.lower())
    return found


def _class_pairs(junctions: Collection[str]) -> Bools:
    """Whether each pair of classes is one of these junctions, at `first * _CLASS_COUNT + second`."""
    table = np.zeros(_CLASS_COUNT**2, bool)
    classes = {own for junction in junctions for own in junction if ord(own) < _CLASS_COUNT}
    for first, second in product(classes | {"A"}, repeat=2):
        table[ord(first) * _CLASS_COUNT + ord(second)] = _junction(first + second) in junctions
    return table


class WordSplitter:
    def __init__(self, junctions: Collection[str], affixes: Collection[str]) -> None:
        self._always_splits = _class_pairs(junctions)
        self._is_between_letters = _class_pairs([BETWEEN_LETTERS])
        self._affixes = affixes
        self._longest_affix = min(LONGEST_AFFIX, max(map(len, affixes), default=0) - len("-"))
        self._roles = StringCache()

    def splits(self, text: str, word_ends: Ints) -> Ints:
        """The further places at which to split a text whose words end at these places. Some may repeat."""
        lines = text_of(np.insert(code_points(text), word_ends, ord(LINE_END)))
        splits = self._splits_in_lines(lines)
        added_line_ends = word_ends + np.arange(len(word_ends))
        return splits - added_line_ends.searchsorted(splits)

    def _splits_in_lines(self, lines: str) -> Ints:
        classes = code_points(_classes(lines))
        cluster_starts = (classes != ord(ATTACHED)).nonzero()[0]
        classes = classes.take(cluster_starts)
        pairs = classes[:-1] * _CLASS_COUNT + classes[1:]
        positions = cluster_starts[1:]
        splits = positions[self._always_splits.take(pairs)]
        if not self._affixes:
            return splits
        return np.append(splits, self._at_affixes(lines, positions[self._is_between_letters.take(pairs)]))

    def _at_affixes(self, lines: str, positions: Ints) -> Ints:
        """Those of the positions that end a prefix or start a suffix."""
        line_ends = (code_points(lines) == ord(LINE_END)).nonzero()[0]
        words = line_ends.searchsorted(positions)
        starts = np.append(0, line_ends + 1).take(words)
        ends = line_ends.take(words)
        heads = (positions - starts <= self._longest_affix) & (ends - positions >= SHORTEST_STEM)
        tails = (ends - positions <= self._longest_affix) & (positions - starts >= SHORTEST_STEM)
        text = EncodedText(lines)
        head_roles = self._roles.look_up(text.parts(starts[heads], positions[heads]), self._roles_of)
        tail_roles = self._roles.look_up(text.parts(positions[tails], ends[tails]), self._roles_of)
        after_prefixes = positions[heads][head_roles & _IS_PREFIX > 0]
        return np.append(after_prefixes, positions[tails][tail_roles & _IS_SUFFIX > 0])

    def _roles_of(self, strings: ByteStrings) -> Ints:
        parts = strings.decode()
        roles = dict.fromkeys(parts, 0)
        for part in filter(str.isalpha, roles):
            lower = part.lower()
            is_prefix = lower + "-" in self._affixes
            is_suffix = "-" + lower in self._affixes
            roles[part] = _IS_PREFIX * is_prefix | _IS_SUFFIX * is_suffix
        return look_up(roles, parts)
