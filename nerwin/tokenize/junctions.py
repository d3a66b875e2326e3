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

_CLASSES = str.maketrans(string.ascii_letters + string.digits, "a" * 26 + "A" * 26 + "0" * 10)
_HANGUL = re.compile("[\u1100-\u115f\u3131-\u318e\uac00-\ud7a3]")


def _classes(word: str) -> tuple[str, list[int]]:
    """The class of each character as a reader counts them, capitals as `A`, and where each starts."""
    shaped, bounds = clusters(word)
    starts = bounds or list(range(len(word)))
    classes = shaped.translate(_CLASSES)
    if _HANGUL.search(word):
        classes = "".join("h" if _HANGUL.match(word, start) else own for own, start in zip(classes, starts))
    return classes, starts


def junctions_of(word: str) -> dict[int, str]:
    """The junction at each position inside the word."""
    classes, starts = _classes(word)
    pairs = (classes[at : at + 2] for at in range(len(classes) - 1))
    return {start: pair if pair == "aA" else pair.replace("A", "a") for start, pair in zip(starts[1:], pairs)}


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
        self._keeps_plain_words = not affixes and "aA" not in junctions

    def split(self, word: str) -> list[str]:
        if len(word) == 1 or (self._keeps_plain_words and word.isascii() and word.isalpha()):
            return [word]
        cuts = [at for at, junction in junctions_of(word).items() if self._splits(word, at, junction)]
        return [word[start:end] for start, end in pairwise([0, *cuts, len(word)])]

    def _splits(self, word: str, position: int, junction: str) -> bool:
        if junction in self._junctions:
            return True
        is_near_edge = min(position, len(word) - position) <= LONGEST_AFFIX
        if not (self._affixes and is_near_edge and junction == "aa"):
            return False
        return any(affix in self._affixes for affix in affixes_at(word, position))
