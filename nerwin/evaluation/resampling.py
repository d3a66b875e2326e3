"""How far chance alone moves F1: a bootstrap interval, and a paired test of two taggers. Both are seeded."""

from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Floats, Ints
from nerwin.data.corpus import Corpus
from nerwin.data.tokens import Spans
from nerwin.evaluation.scores import are_right

ROUNDS = 2000
ENOUGH_DOCUMENTS = 20
ENOUGH_UNITS = 10  # units that hold an entity; with fewer, there is no interval
MOST_POOLS = 1000  # more units are summed at random into this many, which keeps the variance of their total
_TAIL_ROUNDS = ROUNDS // 40  # 2.5% at each end
_ROUNDING_ERROR = 1e-12

Interval = tuple[float, float]


class Difference(NamedTuple):
    f1: float  # the first tagger's minus the second's
    interval: Interval | None  # 95%
    p_value: float  # two-sided: how often two equally good taggers would differ this much


class Resampler:
    """Resamples units of the gold data.

    A unit is a document, because its sentences share names and therefore mistakes. If there are few
    documents, it is a sentence. With `run` above 1, a unit is at least that many sentences in a row.
    """

    def __init__(self, gold: Corpus, run: int = 1) -> None:
        tokens = gold.tokens
        self._gold = gold.gold
        document_bounds = np.unique(tokens.document_bounds)  # without the empty documents
        if len(document_bounds) - 1 >= ENOUGH_DOCUMENTS:
            self.unit = "document"
            first_sentences = document_bounds[:-1]
        else:
            self.unit = "sentence"
            first_sentences = np.arange(tokens.sentence_count)
        _, first_of_each_run = np.unique(first_sentences // run, return_index=True)
        first_sentences = first_sentences[first_of_each_run]
        self._unit_bounds = np.append(tokens.sentence_bounds[first_sentences], len(tokens))
        self._has_enough_units = np.count_nonzero(self._per_unit(self._gold.starts)) >= ENOUGH_UNITS

        rng = np.random.default_rng(0)
        units = len(first_sentences)
        pools = min(units, MOST_POOLS)
        self._pool_of_unit = rng.permutation(units) % MOST_POOLS
        drawn = rng.integers(pools, size=(ROUNDS, pools))
        drawn += pools * np.arange(ROUNDS)[:, None]  # so that one bincount counts each round apart
        times_drawn = np.bincount(drawn.ravel(), minlength=drawn.size)
        self._times_drawn = times_drawn.reshape(ROUNDS, pools).astype(float)

    def interval(self, predicted: Spans) -> Interval | None:
        """The 95% percentile bootstrap interval of F1."""
        return self._percentile_interval(self._bootstrap_f1(self._f1_terms(predicted)))

    def compare(self, first: Spans, second: Spans) -> Difference:
        """A paired permutation test, which is valid at any sample size.

        Each round swaps the two taggers' results on a random half of the units.
        """
        first_terms = self._f1_terms(first)
        second_terms = self._f1_terms(second)
        first_total = first_terms.sum(axis=0)
        second_total = second_terms.sum(axis=0)
        observed = _f1(first_total) - _f1(second_total)

        is_swapped = np.random.default_rng(1).integers(2, size=(ROUNDS, len(first_terms)))
        moved = is_swapped @ (second_terms - first_terms)
        by_chance = _f1(first_total + moved) - _f1(second_total - moved)
        as_large = int(np.count_nonzero(np.abs(by_chance) >= abs(observed) - _ROUNDING_ERROR))
        p_value = (as_large + 1) / (ROUNDS + 1)

        differences = self._bootstrap_f1(first_terms) - self._bootstrap_f1(second_terms)
        return Difference(float(observed), self._percentile_interval(differences), p_value)

    def _per_unit(self, starts: Ints) -> Ints:
        """How many of these entities each unit has."""
        return np.diff(starts.searchsorted(self._unit_bounds))

    def _f1_terms(self, predicted: Spans) -> Floats:
        """(pools, 2): the numerator and the denominator of F1."""
        correct = predicted.starts[are_right(predicted, self._gold)]
        numerators = 2 * self._per_unit(correct)
        denominators = self._per_unit(self._gold.starts) + self._per_unit(predicted.starts)
        columns = [np.bincount(self._pool_of_unit, terms) for terms in (numerators, denominators)]
        return np.stack(columns, axis=1)

    def _bootstrap_f1(self, terms: Floats) -> Floats:
        """(pools, 2) -> (rounds,)"""
        return _f1(self._times_drawn @ terms)

    def _percentile_interval(self, values: Floats) -> Interval | None:
        if not self._has_enough_units:
            return None
        ordered = np.sort(values).tolist()
        return ordered[_TAIL_ROUNDS], ordered[-1 - _TAIL_ROUNDS]


def _f1(terms: Floats) -> Floats:
    numerators = terms[..., 0]
    denominators = terms[..., 1]
    return numerators / np.maximum(denominators, 1)
