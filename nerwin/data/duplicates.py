"""Finds equal sentences by hashing, without a loop over them."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from nerwin.data.arrays import Bools, Ints
from nerwin.data.tokens import Tokens

BLOCK_SENTENCES = 4096  # keeps the 64-bit work arrays in the cache
_MULTIPLIERS = (np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB))  # odd, so no bits are lost
_VALUE_BITS = 32


def sentence_keys(tokens: Tokens) -> Ints:
    """A 64-bit key for each sentence. With one vocab, only equal sentences share a key, but for chance."""
    return sequence_keys(tokens.ids, tokens.sentence_bounds)


def without_repeats(tokens: Tokens) -> Tokens:
    """The first occurrence of each sentence, in text order."""
    return tokens.select(np.flatnonzero(first_occurrences(tokens)))


def first_occurrences(tokens: Tokens) -> Bools:
    """For each sentence, whether no earlier one equals it."""
    is_first = np.zeros(tokens.sentence_count, bool)
    _, firsts = np.unique(sentence_keys(tokens), return_index=True)
    is_first[firsts] = True
    return is_first


def sequence_keys(values: Ints, bounds: Ints) -> Ints:
    """A 64-bit hash of each group of 32-bit values. No group is empty. Saved models hold some of these."""
    keys = np.empty(len(bounds) - 1, np.uint64)
    for first, last in pairwise([*range(0, len(keys), BLOCK_SENTENCES), len(keys)]):
        block = bounds[first : last + 1]
        # An item has its position in its group, from 1, in the high bits and its value in the low bits.
        # The sum of a group's scrambled items then depends on the order of its values.
        positions = np.arange(block[0] + 1, block[-1] + 1) - block[:-1].repeat(np.diff(block))
        items = positions.astype(np.int64) << _VALUE_BITS
        items |= values[block[0] : block[-1]]
        scrambled = _scramble(items.view(np.uint64))
        keys[first:last] = np.add.reduceat(scrambled, block[:-1] - block[0])
    return keys.view(np.int64)


def _scramble(items: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Mixes the bits of each item, in place."""
    for multiplier in _MULTIPLIERS:
        items ^= items >> np.uint64(29)
        items *= multiplier
    items ^= items >> np.uint64(32)
    return items
