"""How far chance alone moves F1: a bootstrap interval, and a paired test of two taggers. Both are seeded."""

from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Floats, Ints
from nerwin.data.corpus import Corpus
from nerwin.data.tokens import Spans
from nerwin.evaluation.scores import are_right

ROUNDS = 2000
ENOUGH_DOCUMENTS = 20
ENOUGH_UNITS = 10  # of those that hold an entity; resampling fewer says nothing
MOST_POOLS = 1000  # more units are dealt at random into this many, which leaves their sum's variance as it is

Interval = tuple[float, float]


class Resampler:
    """Draws documents, whose sentences share names and so mistakes; or sentences, if documents are few.

    With `run` above 1, the units are at least that many sentences in a row.
    """

    def __init__(self, gold: Corpus, run: int = 1) -> None:
        tokens, rng = gold.tokens, np.random.default_rng(0)
        documents = np.unique(tokens.document_bounds)
        self.unit = "document" if len(documents) > ENOUGH_DOCUMENTS else "sentence"
        firsts = documents[:-1] if self.unit == "document" else np.arange(tokens.sentence_count)
        firsts = firsts[np.unique(firsts // run, return_index=True)[1]]
        self._bounds = np.append(tokens.sentence_bounds[firsts], len(tokens))
        self._gold, units = gold.gold, len(firsts)
        self._enough = np.count_nonzero(self._per_unit(gold.gold.starts)) >= ENOUGH_UNITS
        self._pool_of, pools = rng.permutation(units) % MOST_POOLS, min(units, MOST_POOLS)
        drawn = rng.integers(pools, size=(ROUNDS, pools)) + pools * np.arange(ROUNDS)[:, None]
        self._times_drawn = (
            np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)
        )

    def interval(self, predicted: Spans) -> Interval | None:
        return self._middle(self._redrawn_f1(self._counts(predicted)))

    def compare(self, first: Spans, second: Spans) -> "Difference":
        """The test swaps the two taggers' results on a random half of the units, so it holds at any size."""
        ours, theirs = self._counts(first), self._counts(second)
        moved = np.random.default_rng(1).integers(2, size=(ROUNDS, len(ours))) @ (theirs - ours)
        observed = _f1(ours.sum(0)) - _f1(theirs.sum(0))
        by_chance = _f1(ours.sum(0) + moved) - _f1(theirs.sum(0) - moved)
        as_large = int(np.count_nonzero(np.abs(by_chance) >= abs(observed) - 1e-12))
        interval = self._middle(self._redrawn_f1(ours) - self._redrawn_f1(theirs))
        return Difference(float(observed), interval, (as_large + 1) / (ROUNDS + 1))

    def _per_unit(self, starts: Ints) -> Ints:
        return np.diff(starts.searchsorted(self._bounds))

    def _counts(self, predicted: Spans) -> Floats:
        """(pools, 2): the numerator and the denominator of F1."""
        gold = self._gold
        correct = predicted.starts[are_right(predicted, gold)]
        columns = 2 * self._per_unit(correct), self._per_unit(gold.starts) + self._per_unit(predicted.starts)
        return np.stack([np.bincount(self._pool_of, column) for column in columns], 1)

    def _redrawn_f1(self, counts: Floats) -> Floats:
        return _f1(self._times_drawn @ counts)

    def _middle(self, values: Floats) -> Interval | None:
        ordered, tail = np.sort(values).tolist(), ROUNDS // 40
        return (ordered[tail], ordered[-1 - tail]) if self._enough else None


class Difference(NamedTuple):
    f1: float  # the first tagger's less the second's
    interval: Interval | None  # 95%
    p_value: float  # how often two equally good taggers would differ as much, either way


def _f1(counts: Floats) -> Floats:
    return counts[..., 0] / np.maximum(counts[..., 1], 1)
