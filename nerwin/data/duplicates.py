"""Finds equal sentences by hashing, without a loop over them."""

from itertools import pairwise

import numpy as np

from nerwin.data.arrays import Ints
from nerwin.data.tokens import Tokens

BLOCK_SENTENCES = 4096  # keeps the 64-bit work arrays in the cache


def sentence_keys(tokens: Tokens) -> Ints:
    """A 64-bit key a sentence: equal for equal sentences under one vocab, else all but never."""
    return sequence_keys(tokens.ids, tokens.sentence_bounds)


def sequence_keys(values: Ints, bounds: Ints) -> Ints:
    """A 64-bit hash of each group of 32-bit values. No group is empty. Saved models hold some of these."""
    keys = np.empty(len(bounds) - 1, np.uint64)
    for first, last in pairwise([*range(0, len(keys), BLOCK_SENTENCES), len(keys)]):
        block = bounds[first : last + 1]
        # An item is its place in its group (from 1) and its value; scrambled, items can be summed.
        places = np.arange(block[0] + 1, block[-1] + 1) - block[:-1].repeat(np.diff(block))
        items = (places.astype(np.int64) << 32 | values[block[0] : block[-1]]).view(np.uint64)
        for odd_multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
            items ^= items >> np.uint64(29)
            items *= np.uint64(odd_multiplier)
        items ^= items >> np.uint64(32)
        keys[first:last] = np.add.reduceat(items, block[:-1] - block[0])
    return keys.view(np.int64)
