"""Joins tokens into the words that a corpus has, such as `HK$` or the words of a script without spaces."""

import unicodedata
from collections.abc import Collection
from itertools import repeat

import numpy as np

from nerwin.data.arrays import Bools, Ints, code_points, leftmost_first, ranges
from nerwin.data.byte_strings import ByteStrings, EncodedText, StringCache
from nerwin.tokenize.characters import UNSPACED, shape

_UNKNOWN, _PREFIX, _KNOWN = range(3)  # a prefix is the start of a known word, and is not known itself
_LONGEST_UNKNOWN_RUN = 100  # characters
_PAIR_SLOTS = 1 << 20
_PAIR_MULTIPLIER = 40_503  # an odd number that spreads the pairs of a script's letters over the slots


def _pair_slots(firsts: Ints, seconds: Ints) -> Ints:
    return (firsts * _PAIR_MULTIPLIER + seconds) & (_PAIR_SLOTS - 1)


class KnownWords:
    """Its methods edit `is_start` for a text with one chunk on each line, as `words` describes."""

    def __init__(self, words: Collection[str]) -> None:
        known = {unicodedata.normalize(form, word) for word in words for form in ("NFC", "NFD")}
        self._status = {word[:end]: _PREFIX for word in known for end in range(1, len(word))}
        self._status |= dict.fromkeys(known, _KNOWN)
        self._cache = StringCache()
        # Two tokens can join only if the characters that meet are neighbours in some known word.
        codes = code_points(" ".join(known))
        self._may_be_neighbours = np.zeros(_PAIR_SLOTS, bool)
        self._may_be_neighbours[_pair_slots(codes[:-1], codes[1:])] = True
        # If the corpus has words in an alphabet without spaces, an unknown run of its letters is a word too.
        self._groups_letters = UNSPACED in shape("".join(words))

    def join(self, is_start: Bools, lines: str, encoded: EncodedText) -> None:
        """Joins tokens into the longest known word at each position, from left to right."""
        bounds = is_start.nonzero()[0]
        firsts, ends = self._longest_words(bounds, code_points(lines), encoded)
        if len(firsts):
            kept = leftmost_first(firsts, ends)
            is_start[bounds.take(ranges(firsts[kept] + 1, ends[kept]))] = False
        if self._groups_letters:
            self._join_unknown_letters(is_start, lines, encoded)

    def _longest_words(self, bounds: Ints, codes: Ints, encoded: EncodedText) -> tuple[Ints, Ints]:
        """The tokens that start a known word of several tokens, and the token after the longest such word."""
        inner = bounds[1:-1]
        may_join_next = self._may_be_neighbours.take(_pair_slots(codes.take(inner - 1), codes.take(inner)))
        firsts = may_join_next.nonzero()[0]
        if not len(firsts):
            return firsts, firsts
        may_join_next = np.append(may_join_next, False)
        longest_ends = np.zeros(len(bounds), np.intp)
        size = 2  # tokens
        while len(firsts):
            statuses = self._statuses(encoded.parts(bounds.take(firsts), bounds.take(firsts + size)))
            found = firsts[statuses == _KNOWN]
            longest_ends[found] = found + size
            firsts = firsts[(statuses != _UNKNOWN) & may_join_next.take(firsts + size - 1)]
            size += 1
        firsts = (longest_ends > 0).nonzero()[0]
        return firsts, longest_ends.take(firsts)

    def _join_unknown_letters(self, is_start: Bools, lines: str, encoded: EncodedText) -> None:
        bounds = is_start.nonzero()[0]
        is_unknown = code_points(shape(lines)).take(bounds[:-1]) == ord(UNSPACED)
        letters = is_unknown.nonzero()[0]
        statuses = self._statuses(encoded.parts(bounds.take(letters), bounds.take(letters + 1)))
        is_unknown[letters] = statuses != _KNOWN
        joints = bounds[1:-1][is_unknown[:-1] & is_unknown[1:]]
        is_start[joints] = False

        # A run ends once it is long enough.
        bounds = is_start.nonzero()[0]
        for word in (np.diff(bounds) > _LONGEST_UNKNOWN_RUN).nonzero()[0].tolist():
            start = bounds[word]
            first, last = joints.searchsorted(bounds[word : word + 2])
            for joint in joints[first:last].tolist():
                if joint - start >= _LONGEST_UNKNOWN_RUN:
                    is_start[joint] = True
                    start = joint

    def _statuses(self, strings: ByteStrings) -> Ints:
        return self._cache.look_up(strings, self._look_up)

    def _look_up(self, strings: ByteStrings) -> Ints:
        statuses = map(self._status.get, strings.decode(), repeat(_UNKNOWN))
        return np.fromiter(statuses, np.int32, len(strings))
