"""From a score for each label of each token to the best legal sequence of labels, as spans."""

from collections.abc import Sequence

import numpy as np

from nerwin.data.arrays import Floats, Ints, bounds_of, ranges
from nerwin.data.labels import BEGIN, END, INSIDE, OUTSIDE, ROLES, label_count
from nerwin.data.tokens import Spans


class Decoder:
    """A sequence is legal when each label needs the open entity that the one before it leaves."""

    def __init__(self, types: Sequence[str]) -> None:
        self.types = types
        labels = np.arange(label_count(len(types)))
        self._type, role = np.divmod(labels - 1, len(ROLES))
        inside = labels != OUTSIDE
        # 0: no entity is open; else its type plus one.
        self._needs = np.where(inside & ((role == INSIDE) | (role == END)), self._type + 1, 0)
        self._leaves = np.where(inside & ((role == BEGIN) | (role == INSIDE)), self._type + 1, 0)
        self._starts = inside & (self._needs == 0)
        self._ends = inside & (self._leaves == 0)

    def best_labels(self, scores: Floats, bounds: Ints) -> Ints:
        """scores: (tokens, labels). Most sentences' best labels are legal as they stand."""
        labels = scores.argmax(axis=1)
        needs, leaves = self._needs.take(labels), self._leaves.take(labels)
        # Once the first token of each sentence needs -1 where it needed an entity, one comparison
        # finds every illegal move, those across a sentence break included.
        firsts = bounds[:-1]
        needs[firsts] *= -1
        illegal = np.empty(len(labels) + 1, bool)
        np.not_equal(needs[1:], leaves[:-1], out=illegal[1:-1])
        illegal[0], illegal[-1] = needs[0], leaves[-1]
        moves = illegal.nonzero()[0]
        if len(moves):
            beside = np.concatenate([moves - 1, moves]).clip(0, len(labels) - 1)
            sentences = np.unique(bounds.searchsorted(beside, "right") - 1)
            self._search(scores, bounds[sentences], bounds[sentences + 1], labels)
        return labels

    def _search(self, scores: Floats, starts: Ints, ends: Ints, labels: Ints) -> None:
        """Viterbi over many stretches at once, in time linear in the number of types."""
        longest_first = np.argsort(starts - ends, kind="stable")
        starts, lengths = starts[longest_first], (ends - starts)[longest_first]
        running = (-lengths).searchsorted(-np.arange(lengths[0]))  # stretches that reach each step
        steps = bounds_of(running)
        tokens = starts[ranges(np.zeros_like(running), running)] + np.arange(len(running)).repeat(running)
        # (visits, labels), step by step; becomes the best total of a path that ends in each label
        totals = scores.take(tokens, axis=0)
        by_role = [totals[:, 1 + role :: len(ROLES)] for role in ROLES]
        closing = (self._leaves == 0).nonzero()[0]
        states = np.full((len(starts), 1 + len(self.types)), -np.inf, scores.dtype)  # as `_needs` counts
        states[:, 0] = 0
        slices = [slice(*pair) for pair in zip(steps[:-1].tolist(), steps[1:].tolist())]
        for step, count in zip(slices, running.tolist()):
            now = totals[step]
            now += states[:count].take(self._needs, axis=1)
            now.take(closing, axis=1).max(axis=1, out=states[:count, 0])
            np.maximum(by_role[BEGIN][step], by_role[INSIDE][step], out=states[:count, 1:])
        # (visits, states): the best label that leaves each state
        leaving = np.empty((len(tokens), 1 + len(self.types)), np.intp)
        leaving[:, 0] = closing.take(totals.take(closing, axis=1).argmax(axis=1))
        leaving[:, 1:] = (self._starts & ~self._ends).nonzero()[0] + (by_role[INSIDE] > by_role[BEGIN])
        chosen = np.empty(len(tokens), np.intp)
        state, visits = np.zeros(len(starts), np.intp), np.arange(len(tokens))
        for step, count in zip(reversed(slices), reversed(running.tolist())):
            chosen[step] = label = leaving[visits[step], state[:count]]
            state[:count] = self._needs.take(label)
        labels[tokens] = chosen

    def spans(self, labels: Ints) -> Spans:
        starts = self._starts.take(labels).nonzero()[0]
        ends = self._ends.take(labels).nonzero()[0] + 1
        return Spans(starts, ends, self._type.take(labels.take(starts)), self.types)
