"""Lays the word pieces of sentences out in windows and batches that a transformer can take."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from nerwin.text.arrays import Ints, bounds_of


class Window(NamedTuple):
    sentence: int
    pieces: list[int]
    firsts: Ints  # where the words start whose labels are read from this window
    is_last: bool  # of its sentence


def windows_over(sentence: int, words: list[list[int]], room: int) -> Iterator[Window]:
    """Windows overlap by half, and a word is read from the one in which it is most central."""
    pieces, firsts = list(chain.from_iterable(words)), bounds_of(list(map(len, words)))[:-1]
    if len(pieces) <= room:
        yield Window(sentence, pieces, firsts, True)
        return
    starts = np.append(np.arange(0, len(pieces) - room, room // 2), len(pieces) - room)
    halfway = (starts[:-1] + starts[1:] + room) // 2
    for start, own in zip(starts.tolist(), np.split(firsts, firsts.searchsorted(halfway))):
        if len(own):
            yield Window(sentence, pieces[start : start + room], own - start, bool(own[-1] == firsts[-1]))


def batches(windows: Iterable[Window], most_pieces: int) -> Iterator[list[Window]]:
    """The windows come shortest first."""
    batch: list[Window] = []
    for window in windows:
        if batch and (len(batch) + 1) * len(window.pieces) > most_pieces:
            yield batch
            batch = []
        batch.append(window)
    if batch:
        yield batch
