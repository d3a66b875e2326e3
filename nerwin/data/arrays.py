"""Array types, and the few operations on ragged data that every layer needs.

Ragged data is a flat array plus `bounds`: group i is `flat[bounds[i]:bounds[i + 1]]`.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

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


def leftmost_first(starts: Ints, ends: Ints) -> Bools:
    """For spans in order of their starts, whether each overlaps no earlier span that is kept."""
    kept = starts >= np.maximum.accumulate(np.append(0, ends))[:-1]
    # Few spans overlap only discarded or undecided ones, so a loop can decide those.
    undecided = (starts >= np.maximum.accumulate(ends * kept)).nonzero()[0]
    end_of_last_kept = 0
    for span, start, end in zip(undecided.tolist(), starts[undecided].tolist(), ends[undecided].tolist()):
        if start >= end_of_last_kept:
            kept[span] = True
            end_of_last_kept = end
    return kept


class GrowingArray:
    """A flat array that is extended in amortised constant time for each item."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._room: NDArray[Any] = np.zeros(0, dtype)
        self.values = self._room

    def __len__(self) -> int:
        return len(self.values)

    def extend(self, values: NDArray[Any]) -> None:
        used = len(self.values)
        size = used + len(values)
        if size > len(self._room):
            self._room = np.empty(2 * size, self._room.dtype)
            self._room[:used] = self.values
        self._room[used:size] = values
        self.values = self._room[:size]


def code_points(text: str) -> NDArray[np.uint32]:
    """A read-only array with one number for each character, lone surrogates included."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def text_of(codes: Ints) -> str:
    """The inverse of `code_points`."""
    return codes.astype(np.uint32, copy=False).tobytes().decode("utf-32-le", "surrogatepass")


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
