"""Splits words where a corpus's entities begin or end inside them, as in `20|mg` or `aspirin|-induced`.

A junction names the classes of two neighbouring characters: `a` for a letter, `0` for a digit, `h` for a
Hangul syllable, and a punctuation mark for itself. `aA` is a lower-case letter before a capital. A prefix
or suffix is a run of letters that is split off as a whole, such as a preposition that Hebrew attaches.
"""

import re
import string
from collections.abc import Collection
from itertools import pairwise

from nerwin.tokenize.characters import clusters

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
# What can start a syllable. It is slow to compile, and most models never use it.
_HANGUL = "[\u1100-\u115f\u3131-\u318e\uac00-\ud7a3]"


def _classes(word: str) -> tuple[str, list[int]]:
    """The class of each grapheme cluster, with capitals as `A`, and where each cluster starts."""
    shaped, bounds = clusters(word)
    starts = list(range(len(word))) if bounds is None else bounds
    classes = shaped.translate(_CLASSES)
    hangul = re.compile(_HANGUL)
    if hangul.search(word):
        classes = "".join("h" if hangul.match(word, start) else own for own, start in zip(classes, starts))
    return classes, starts


def junctions_of(word: str) -> dict[int, str]:
    """The junction at each position inside the word."""
    classes, starts = _classes(word)
    junctions = {}
    for number in range(1, len(classes)):
        pair = classes[number - 1 : number + 1]
        junctions[starts[number]] = pair if pair == BEFORE_CAPITAL else pair.replace("A", "a")
    return junctions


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


class WordSplitter:
    def __init__(self, junctions: Collection[str], affixes: Collection[str]) -> None:
        self._junctions = junctions
        self._affixes = affixes
        self._keeps_plain_words = not affixes and BEFORE_CAPITAL not in junctions

    def split(self, word: str) -> list[str]:
        if len(word) == 1 or (self._keeps_plain_words and word.isascii() and word.isalpha()):
            return [word]
        junctions = junctions_of(word).items()
        splits = [position for position, junction in junctions if self._splits(word, position, junction)]
        return [word[start:end] for start, end in pairwise([0, *splits, len(word)])]

    def _splits(self, word: str, position: int, junction: str) -> bool:
        if junction in self._junctions:
            return True
        is_near_edge = min(position, len(word) - position) <= LONGEST_AFFIX
        if not (self._affixes and is_near_edge and junction == BETWEEN_LETTERS):
            return False
        return any(affix in self._affixes for affix in affixes_at(word, position))
