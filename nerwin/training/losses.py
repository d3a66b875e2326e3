"""A loss maps scores and gold labels to each window's value and the gradient of their sum.

`LOSSES` drives the config, its reference and the gradient checks: a new loss is a class and a line there.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from nerwin.data.arrays import Floats, Ints
from nerwin.model.decoding import runner_ups
from nerwin.options import option
from nerwin.training.negatives import Negatives, best_wrong_sequences

_SMOOTH_TARGET_MARGIN = 4.0  # where a logistic loss has fallen to 0.02


def one_hot(gold: Ints, like: Floats) -> Floats:
    targets = np.zeros_like(like)
    targets[np.arange(len(gold)), gold] = 1
    return targets


class Loss(ABC):
    @property
    def target_margin(self) -> float:
        """The margin over the runner-up at which a window has little left to teach."""
        return _SMOOTH_TARGET_MARGIN

    @abstractmethod
    def __call__(
        self, scores: Floats, gold: Ints, rng: np.random.Generator, bounds: Ints | None = None
    ) -> tuple[Floats, Floats]:
        """(windows, labels), (windows,) -> (windows,), (windows, labels)

        `bounds` divides the windows into label sequences. Without it there are no sequence negatives.
        """


class MarginLoss(Loss):
    """A function of one score's margin over another. Each such loss is a shape and a choice of pairs."""

    @abstractmethod
    def value_and_gradient(self, margins: Floats) -> tuple[Floats, Floats]:
        """The loss of each margin, and its derivative."""


@dataclass(frozen=True)
class HingeShape(MarginLoss):
    margin: float = option(1.0, "The margin that costs nothing.", above=0)

    @property
    def target_margin(self) -> float:
        return self.margin

    def value_and_gradient(self, margins: Floats) -> tuple[Floats, Floats]:
        shortfall = np.maximum(self.margin - margins, 0)
        return shortfall, -np.sign(shortfall)


class LogShape(MarginLoss):
    def value_and_gradient(self, margins: Floats) -> tuple[Floats, Floats]:
        values = np.maximum(-margins, 0) + np.log1p(np.exp(-np.abs(margins)))
        return values, np.expm1(-values)


@dataclass(frozen=True)
class SampledPairs(MarginLoss):
    negatives: Negatives = option(Negatives())

    def __call__(
        self, scores: Floats, gold: Ints, rng: np.random.Generator, bounds: Ints | None = None
    ) -> tuple[Floats, Floats]:
        gold_cells = np.arange(len(gold)) * scores.shape[1] + gold
        values = np.zeros(len(gold), scores.dtype)
        gradient = np.zeros(scores.size, scores.dtype)
        for cells, weight in self.negatives.draw(scores, gold, rng):
            margins = scores.take(gold_cells)[:, None] - scores.take(cells)
            pair_values, pair_gradients = self.value_and_gradient(margins)
            share = weight / self.negatives.count
            pair_gradients *= share
            values += pair_values.sum(axis=1) * share
            gradient[gold_cells] += pair_gradients.sum(axis=1)
            np.subtract.at(gradient, cells.ravel(), pair_gradients.ravel())
        if self.negatives.uses_sequences and bounds is not None:
            self._add_sequences(scores, gold, bounds, values, gradient.reshape(scores.shape))
        return values, gradient.reshape(scores.shape)

    def _add_sequences(
        self, scores: Floats, gold: Ints, bounds: Ints, values: Floats, gradient: Floats
    ) -> None:
        """Each window that a wrong sequence mislabels pays for that sequence's mean margin.

        With the hinge, a sequence's loss is then `max(0, margin * wrong labels - (s⁺ - s⁻))`.
        """
        negative = best_wrong_sequences(scores, gold, bounds, self.target_margin)
        windows = (negative != gold).nonzero()[0]
        right_labels = gold.take(windows)
        wrong_labels = negative.take(windows)
        sequences = bounds.searchsorted(windows, "right")
        total_margins = np.bincount(sequences, scores[windows, right_labels] - scores[windows, wrong_labels])
        mean_margins = total_margins.take(sequences) / np.bincount(sequences).take(sequences)
        own_values, own_gradients = self.value_and_gradient(mean_margins)
        values[windows] += own_values
        gradient[windows, right_labels] += own_gradients
        gradient[windows, wrong_labels] -= own_gradients


class RunnerUpPairs(MarginLoss):
    def __call__(
        self, scores: Floats, gold: Ints, rng: np.random.Generator, bounds: Ints | None = None
    ) -> tuple[Floats, Floats]:
        others, margins = runner_ups(scores, gold)
        values, gradients = self.value_and_gradient(margins)
        return values, (one_hot(gold, scores) - one_hot(others, scores)) * gradients[:, None]


class OneAgainstRest(MarginLoss):
    def __call__(
        self, scores: Floats, gold: Ints, rng: np.random.Generator, bounds: Ints | None = None
    ) -> tuple[Floats, Floats]:
        signs = 2 * one_hot(gold, scores) - 1
        values, gradients = self.value_and_gradient(signs * scores)
        return values.sum(axis=1), gradients * signs


@dataclass(frozen=True)
class MaxMargin(SampledPairs, HingeShape):
    """`max(0, margin − s⁺ + s⁻)` over sampled negatives."""


@dataclass(frozen=True)
class RankingLog(SampledPairs, LogShape):
    """`log(1 + exp(−(s⁺ − s⁻)))` over sampled negatives."""


@dataclass(frozen=True)
class Hinge(RunnerUpPairs, HingeShape):
    """`max(0, margin − (s[t] − s[k]))`, with `k` the best wrong label."""


@dataclass(frozen=True)
class Log(RunnerUpPairs, LogShape):
    """`log(1 + exp(−(s[t] − s[k])))`, with `k` the best wrong label."""


@dataclass(frozen=True)
class BinaryHinge(OneAgainstRest, HingeShape):
    """`max(0, margin − y·s)` for each label against the rest, `y = ±1`."""


@dataclass(frozen=True)
class Logistic(OneAgainstRest, LogShape):
    """`−y log σ(s) − (1 − y) log(1 − σ(s))` for each label against the rest."""


@dataclass(frozen=True)
class CrossEntropy(Loss):
    """`−Σ yᵢ log softmax(s)ᵢ`"""

    smoothing: float = option(0.0, "The share of `y` that is spread over all labels.", minimum=0, below=1)

    def __call__(
        self, scores: Floats, gold: Ints, rng: np.random.Generator, bounds: Ints | None = None
    ) -> tuple[Floats, Floats]:
        return self.against(scores, one_hot(gold, scores))

    def against(self, scores: Floats, targets: Floats) -> tuple[Floats, Floats]:
        """For any distribution over each window's labels, such as a teacher's."""
        targets = targets * (1 - self.smoothing) + self.smoothing / scores.shape[1]
        shifted = scores - scores.max(axis=1, keepdims=True)
        log_softmax = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
        return -(targets * log_softmax).sum(axis=1), np.exp(log_softmax) - targets


LOSSES: dict[str, type[Loss]] = {
    "max_margin": MaxMargin,
    "ranking_log": RankingLog,
    "hinge": Hinge,
    "log": Log,
    "cross_entropy": CrossEntropy,
    "binary_hinge": BinaryHinge,
    "logistic": Logistic,
}
