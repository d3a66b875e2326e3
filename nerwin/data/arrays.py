"""Array types, and the few operations on ragged data that every layer needs.

Ragged data is a flat array plus `bounds`: group i is `flat[bounds[i]:bounds[i + 1]]`.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]
Arrays = dict[str, NDArray[Any]]  # by name, as a model file holds them


def bounds_of(lengths: Ints | Sequence[int]) -> Ints:
    """[2, 0, 3] -> [0, 2, 2, 5]"""
    bounds = np.zeros(len(lengths) + 1, np.intp)
    bounds[1:] = lengths
    return np.add.accumulate(bounds, out=bounds)


def join_bounds(parts: Sequence[Ints]) -> Ints:
    """[0, 2] and [0, 1, 4] -> [0, 2, 3, 6]"""
    return bounds_of(np.concatenate([np.diff(part) for part in parts]))


def owners(bounds: Ints) -> Ints:
    """The group of each item: [0, 2, 2, 5] -> [0, 0, 2, 2, 2]"""
    return np.arange(len(bounds) - 1).repeat(bounds[1:] - bounds[:-1])


def ranges(starts: Ints, ends: Ints) -> Ints:
    """`arange(start, end)` for each pair, joined: [1, 7], [3, 10] -> [1, 2, 7, 8, 9]"""
    lengths = ends - starts
    shifts = ends - np.add.accumulate(lengths)  # from each range's place in the result to its values
    positions = shifts.repeat(lengths)
    positions += np.arange(len(positions))
    return positions


def code_points(text: str) -> NDArray[np.uint32]:
    """A read-only array with one number for each character, lone surrogates included."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def look_up(numbers: Mapping[str, int], strings: Collection[str]) -> Ints:
    """The number of each string, as int32."""
    return np.fromiter(map(numbers.__getitem__, strings), np.int32, len(strings))


def distinct(values: Ints) -> tuple[Ints, Ints]:
    """`np.unique(values, return_inverse=True)` for a flat array of small whole numbers, without a sort.

    Tagging uses it in place of a plain `np.unique`, whose first call imports `numpy.ma`, which is slow.
    """
    seen = np.zeros(values.max(initial=0) + 1, bool)
    seen[values] = True
    unique = seen.nonzero()[0]
    places = np.empty(len(seen), np.intp)
    places[unique] = np.arange(len(unique))
    return unique, places.take(values)
