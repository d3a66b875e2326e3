"""Chooses the windows of each step: often those inside the margin, and seldom those far beyond it.

A batch is made of segments. A segment is a run of neighbouring windows that holds only whole entities, so
its gold labels are a legal sequence, and a loss can compare them with other sequences.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Floats, Ints, bounds_of, owners, ranges
from nerwin.data.labels import OUTSIDE, LabelSet
from nerwin.training.examples import Examples

LEAST_RATE = 0.05  # no window's chance of a visit falls below it
COMMON = 10.0  # a word seen more often than this, and never in an entity, starts with rarer visits
COOLING = 0.7  # target margins, past the first, over which the chance of a visit falls by a factor of e
_SEGMENT_WINDOWS = 32  # a segment ends after about this many, since decoding takes a step for each


class Batch(NamedTuple):
    windows: Ints
    bounds: Ints  # of its segments


def first_rates(examples: Examples) -> Floats:
    """The chance of each window's first visit."""
    counts = np.bincount(examples.words, examples.weights)
    in_entities = np.bincount(examples.words, examples.weights * (examples.gold != OUTSIDE))
    word_rates = np.clip(COMMON * (1 + in_entities) / np.maximum(counts, 1), LEAST_RATE, 1).astype(np.float32)
    return np.where(examples.gold == OUTSIDE, word_rates[examples.words], np.float32(1))


class BatchSampler:
    """Draws units: single `O` windows and whole entities. An entity brings the `O` on either side of it."""

    def __init__(self, examples: Examples, labels: LabelSet, batch_size: int) -> None:
        self._batch_size = batch_size
        self._rates = first_rates(examples)
        gold = examples.gold
        self._firsts = np.flatnonzero((gold == OUTSIDE) | labels.starts_entity[gold])
        self._weights = np.minimum.reduceat(examples.weights, self._firsts)
        # Units can share a segment only if they are in the same group.
        sentences = owners(examples.bounds)[self._firsts]
        self._groups = sentences + (self._firsts - examples.bounds[sentences]) // _SEGMENT_WINDOWS * len(gold)
        is_entity = gold[self._firsts] != OUTSIDE
        is_neighbour = ~is_entity & (self._weights > 0)
        joins_next = self._groups[:-1] == self._groups[1:]
        self._starts = self._firsts.copy()
        self._ends = np.append(self._firsts[1:], len(gold))
        longest_unit = int((self._ends - self._starts).max())
        self._starts[1:] -= joins_next & is_entity[1:] & is_neighbour[:-1]
        self._ends[:-1] += joins_next & is_entity[:-1] & is_neighbour[1:]
        self.largest_batch = batch_size + _SEGMENT_WINDOWS + longest_unit + 1

    def one_pass(self, rng: np.random.Generator) -> list[Batch]:
        chances = np.maximum.reduceat(self._rates, self._firsts) * self._weights
        # A chance above 1 means several visits.
        visits = np.ceil(chances - rng.random(len(chances), np.float32))
        chosen = np.flatnonzero(visits > 0)
        segments = []
        while len(chosen):
            segments.append(self._segments(chosen))
            chosen = chosen[visits[chosen] > len(segments)]
        if not segments:
            return []
        starts, ends = map(np.concatenate, zip(*segments))
        order = rng.permutation(len(starts))
        return self._batches(starts[order], ends[order])

    def update(self, windows: Ints, margins: Floats, is_first_epoch: bool) -> None:
        """Sets the windows' rates from their gold labels' margins, which are in target margins."""
        rates = np.exp(np.minimum(1 - margins, 0) / COOLING)
        if not is_first_epoch:  # one lucky dropout mask should not retire a window
            rates = np.maximum(rates, self._rates.take(windows) / 2)
        self._rates[windows] = np.maximum(rates, LEAST_RATE)

    def _segments(self, units: Ints) -> tuple[Ints, Ints]:
        """Joins the units that touch."""
        starts = self._starts[units]
        ends = self._ends[units]
        is_break = (starts[1:] > ends[:-1]) | (np.diff(self._groups[units]) != 0)
        return starts[np.append(True, is_break)], ends[np.append(is_break, True)]

    def _batches(self, starts: Ints, ends: Ints) -> list[Batch]:
        windows = ranges(starts, ends)
        bounds = bounds_of(ends - starts)
        count = -(-len(windows) // self._batch_size)
        firsts = np.unique(bounds.searchsorted(np.arange(count + 1) * len(windows) // count)).tolist()
        return [
            Batch(windows[bounds[first] : bounds[last]], bounds[first : last + 1] - bounds[first])
            for first, last in pairwise(firsts)
        ]
