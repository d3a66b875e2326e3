"""The counts from which a corpus's rules are learned. Python sees only its distinct words."""

from collections import Counter
from itertools import compress
from string import ascii_letters, digits

import numpy as np

from nerwin.data.arrays import Ints, bounds_of, code_points, owners
from nerwin.data.tokens import Tokens
from nerwin.tokenize.characters import fold, shape

_EDGE = ord("^")
_KINDS = np.full(256, _EDGE, np.uint8)  # of the characters in a shape
_KINDS[code_points(ascii_letters)] = ord("a")
_KINDS[code_points(digits)] = ord("0")


class CorpusStats:
    def __init__(self, tokens: Tokens) -> None:
        ids, bounds = tokens.ids, tokens.sentence_bounds
        self._words = words = [fold(word) or " " for word in tokens.vocab.words]
        self.sightings = np.bincount(ids, minlength=len(words))  # (words,)
        self.lengths = np.fromiter(map(len, words), np.intp, len(words))
        self.counts = self._count(ids)
        self.marked = {word: n for word, n in self.counts.items() if not word.isalnum()}
        self.first, self.last = self._count(ids[bounds[:-1]]), self._count(ids[bounds[1:] - 1])

        # All words in one row of characters, with a space on either side of each.
        self.shapes = shape(f" {' '.join(words)} ")
        characters = code_points(self.shapes)
        word_bounds = bounds_of(self.lengths + 1)
        kinds = _KINDS[characters]
        self.first_kinds, last_kinds = kinds[word_bounds[:-1] + 1], kinds[word_bounds[1:] - 1]

        # Marks inside words. An address says nothing about how prose is cut, nor does a lone mark.
        telling = self.sightings * (self.lengths > 1)
        telling[[at for at, word in enumerate(words) if "://" in word]] = 0
        at = np.flatnonzero((kinds == _EDGE) & (characters != ord(" ")))
        self._inside = characters[at], kinds[at - 1], kinds[at + 1], telling[owners(word_bounds)[at]]

        # Marks that are tokens, and the kinds of character that they may have been cut from.
        touching = np.ones(len(ids) + 1, bool)  # each token and the one before it
        if tokens.starts is not None and tokens.ends is not None:
            touching[1:-1] = tokens.starts[1:] == tokens.ends[:-1]
        touching[bounds] = False
        at = np.flatnonzero(((self.lengths == 1) & (self.first_kinds == _EDGE))[ids])
        marks = characters[word_bounds[ids[at]] + 1]
        before = np.where(touching[at], last_kinds[ids[at - 1]], _EDGE)
        after = np.where(touching[at + 1], self.first_kinds[ids.take(at + 1, mode="clip")], _EDGE)
        self._apart = marks, before, after

        dots = at[(marks == ord(".")) & touching[at]]
        self.before_dot = self._count(ids[dots - 1])
        self.before_inner_dot = self._count(ids[dots[~np.isin(dots + 1, bounds)] - 1])

    def _count(self, ids: Ints) -> Counter[str]:
        tally = np.bincount(ids)
        counts: Counter[str] = Counter()
        for word, n in zip(compress(self._words, tally.tolist()), tally[tally > 0].tolist()):
            counts[word] = counts.get(word, 0) + n  # two spellings may fold to one
        return counts

    def placings(self, join: str) -> tuple[int, int]:
        """How often the mark of a join such as `a-0` is inside a token, and how often it is one."""
        left, mark, right = map(ord, join)
        marks, before, after, weights = self._inside
        inside = weights[(marks == mark) & (before == left) & (after == right)].sum()
        marks, before, after = self._apart
        apart = (marks == mark) & ((before == left) | (left == _EDGE)) & ((after == right) | (right == _EDGE))
        return int(inside), int(apart.sum())
