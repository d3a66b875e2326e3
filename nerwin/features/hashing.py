"""Strings as 64-bit keys, so that thousands of words are taken apart and looked up without a loop.

Saved models hold these keys: a change here is a new model format.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from nerwin.data.arrays import Ints, bounds_of

Keys = NDArray[np.uint64]

BASE = 0x9E3779B97F4A7C15
_INVERSE = pow(BASE, -1, 2**64)
_SALT = 0xD1B54A32D192ED03
_LARGEST_BUCKET = 1000  # keys with the same top bits; chance gives about ten
_FEW_KEYS = 50  # a binary search for each is quicker than the fixed cost of stepping through buckets
_FEW_STRAGGLERS = 5  # or than one more step
SEPARATOR = "\n"


def salt(kind: int) -> np.uint64:
    """Added to a hash, keeps the same string apart in different roles."""
    return np.uint64(_SALT * (kind + 1) % 2**64)


def combined(first: Keys, second: Keys) -> Keys:
    """The key of a pair. With a first of 0 it is the second."""
    return (first ^ (first >> 31)) * _SALT + second


def joined(words: Sequence[str]) -> str:
    """The words, each followed by the separator, which none of them then holds."""
    text = SEPARATOR.join(words) + SEPARATOR
    if text.count(SEPARATOR) > len(words):
        return "".join(word.replace(SEPARATOR, " ") + SEPARATOR for word in words)
    return text


def string_spans(codes: Ints) -> tuple[Ints, Ints]:
    """The starts and ends of separator-ended strings."""
    ends = (codes == ord(SEPARATOR)).nonzero()[0]
    starts = np.zeros(len(ends), np.intp)
    starts[1:] = ends[:-1] + 1
    return starts, ends


class Strings:
    """Separator-ended strings in one array, with the polynomial hash of any part in constant time."""

    def __init__(self, codes: Ints) -> None:
        self.codes = codes
        self.starts, self.ends = string_spans(codes)
        powers, self._unshift = _powers(len(codes).bit_length())
        self._sums = np.zeros(len(codes) + 1, np.uint64)
        np.add.accumulate(powers[: len(codes)] * codes.astype(np.uint64), out=self._sums[1:])

    def hashes(self, starts: Ints, ends: Ints) -> Keys:
        return (self._sums.take(ends) - self._sums.take(starts)) * self._unshift.take(starts)

    def whole(self) -> Keys:
        return self.hashes(self.starts, self.ends)


@lru_cache(maxsize=16)
def _powers(bits: int) -> tuple[Keys, Keys]:
    """For each position i below `2 ** bits`, `BASE ** (i + 1)` and `BASE ** -i`."""
    powers = np.multiply.accumulate(np.full(1 << bits, BASE, np.uint64))
    inverses = np.multiply.accumulate(np.full(1 << bits, _INVERSE, np.uint64))
    return powers, inverses * np.uint64(BASE)


class KeyIndex:
    """Finds keys in a sorted array. Hashes spread evenly, so their top bits select a small bucket."""

    def __init__(self, keys: Keys) -> None:
        self.keys = keys
        bits = len(keys).bit_length() + 1
        self._shift = np.uint64(64 - bits)
        sizes = np.bincount((keys >> self._shift).view(np.int64), minlength=1 << bits)
        self._bucket_starts = bounds_of(sizes).astype(np.int32)
        self._keys_and_sentinel = np.append(keys, np.uint64(2**64 - 1))

    def __len__(self) -> int:
        return len(self.keys)

    def is_sound(self) -> bool:
        """Whether the keys are in order and spread as hashes are, without which `find` is wrong or slow."""
        return bool(
            (self.keys[:-1] < self.keys[1:]).all() and np.diff(self._bucket_starts).max() <= _LARGEST_BUCKET
        )

    def find(self, wanted: Keys) -> Ints:
        """The position of each key, or -1."""
        flat = wanted.ravel()
        positions = self.keys.searchsorted(flat) if len(flat) <= _FEW_KEYS else self._search_buckets(flat)
        is_found = (self._keys_and_sentinel.take(positions) == flat) & (positions < len(self.keys))
        return ((positions + 1) * is_found - 1).reshape(wanted.shape)

    def _search_buckets(self, wanted: Keys) -> Ints:
        """As `keys.searchsorted`. All keys step through their buckets together."""
        positions = self._bucket_starts.take((wanted >> self._shift).view(np.int64)).astype(np.intp)
        behind = (self._keys_and_sentinel.take(positions) < wanted).nonzero()[0]
        while len(behind) > _FEW_STRAGGLERS:
            next_positions = positions.take(behind) + 1
            positions[behind] = next_positions
            behind = behind.compress(self._keys_and_sentinel.take(next_positions) < wanted.take(behind))
        positions[behind] = self.keys.searchsorted(wanted.take(behind))
        return positions
