"""Finds the best legal sequence of labels, given a score for each label of each token."""

import numpy as np

from nerwin.data.arrays import Floats, Ints, bounds_of, distinct, ranges
from nerwin.data.labels import BEGIN, INSIDE, LabelSet

_CLOSED = 0  # the state in which no entity is open


class Decoder:
    """Between two tokens, the state is _CLOSED or the type of the open entity plus one.

    A sequence is legal when each label needs the state that the label before it leaves.
    """

    def __init__(self, labels: LabelSet) -> None:
        self._labels = labels
        open_states = labels.label_types + 1  # _CLOSED for `O`
        self._needs = np.where(labels.starts_entity, _CLOSED, open_states)
        self._leaves = np.where(labels.ends_entity, _CLOSED, open_states)
        self._closing_labels = np.flatnonzero(self._leaves == _CLOSED)
        # (states, labels): 0 for the labels that leave the state, and minus infinity for the others
        leaves_state = self._leaves == np.arange(1 + len(labels.types))[:, None]
        self._barred_by_state = np.where(leaves_state, np.float32(0), np.float32(-np.inf))

    def best_labels(self, scores: Floats, bounds: Ints) -> Ints:
        """(tokens, labels) -> (tokens,). Only sentences whose best labels are illegal need a search."""
        labels = scores.argmax(axis=1)
        if not np.count_nonzero(labels):
            return labels
        sentences = self._illegal_sentences(labels, bounds)
        if len(sentences):
            self._viterbi(scores, bounds[sentences], bounds[sentences + 1], labels)
        return labels

    def _illegal_sentences(self, labels: Ints, bounds: Ints) -> Ints:
        needs = self._needs.take(labels)
        leaves = self._leaves.take(labels)
        if len(bounds) > 2:
            # No label leaves a negative state, so an entity that runs over a sentence break is illegal too.
            needs[bounds[1:-1]] *= -1
        is_illegal = np.empty(len(labels) + 1, bool)  # for the move before each token, and after the last
        np.not_equal(needs[1:], leaves[:-1], out=is_illegal[1:-1])
        is_illegal[0] = needs[0] != _CLOSED
        is_illegal[-1] = leaves[-1] != _CLOSED
        moves = is_illegal.nonzero()[0]
        if not len(moves):
            return moves
        neighbours = np.concatenate([moves - 1, moves]).clip(0, len(labels) - 1)
        sentences, _ = distinct(bounds.searchsorted(neighbours, "right") - 1)
        return sentences

    def _viterbi(self, scores: Floats, starts: Ints, ends: Ints, labels: Ints) -> None:
        """Writes the best labels of many sentences at once, in time linear in the number of types.

        The tokens are laid out step by step: every sentence's first token, then every second one, and so on.
        With the longest sentences first, those that reach a step are the first few.
        """
        longest_first = np.argsort(starts - ends, kind="stable")
        lengths = (ends - starts)[longest_first]
        counts = (-lengths).searchsorted(-np.arange(lengths[0]))  # of the sentences that reach each step
        sentences = ranges(np.zeros_like(counts), counts)
        tokens = starts[longest_first][sentences] + np.arange(len(counts)).repeat(counts)
        edges = bounds_of(counts).tolist()
        steps = list(zip(map(slice, edges, edges[1:]), counts.tolist()))
        totals = scores.take(tokens, axis=0)
        self._forward(totals, steps)
        labels[tokens] = self._backward(totals, steps)

    def _forward(self, totals: Floats, steps: list[tuple[slice, int]]) -> None:
        """Turns each score into the best total of a legal path that ends in that label."""
        by_role = self._labels.by_role(totals)
        begins = by_role[..., BEGIN]
        insides = by_role[..., INSIDE]
        _, sentences = steps[0]
        states = np.full((sentences, 1 + len(self._labels.types)), -np.inf, totals.dtype)
        states[:, _CLOSED] = 0
        for step, count in steps:
            current = totals[step]
            current += states[:count].take(self._needs, axis=1)
            # With a row for each label, the reduction runs along the sentences, which is much quicker.
            np.maximum.reduce(current.T[self._closing_labels], axis=0, out=states[:count, _CLOSED])
            np.maximum(begins[step], insides[step], out=states[:count, 1:])

    def _backward(self, totals: Floats, steps: list[tuple[slice, int]]) -> Ints:
        """Follows the best path back from the closed state at each sentence's end."""
        chosen = np.empty(len(totals), np.intp)
        _, sentences = steps[0]
        states = np.full(sentences, _CLOSED, np.intp)
        for step, count in reversed(steps):
            allowed = self._barred_by_state.take(states[:count], axis=0)
            allowed += totals[step]
            allowed.argmax(axis=1, out=chosen[step])
            self._needs.take(chosen[step], out=states[:count], mode="clip")
        return chosen


def runner_ups(scores: Floats, labels: Ints) -> tuple[Ints, Floats]:
    """For each row, the best-scoring label other than the given one, and the given label's margin over it."""
    row_starts = np.arange(0, scores.size, scores.shape[1])
    cells = row_starts + labels
    others = scores.copy()
    others.put(cells, -np.inf)
    best_others = others.argmax(axis=1)
    return best_others, scores.take(cells) - scores.take(row_starts + best_others)
