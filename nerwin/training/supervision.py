"""What is known of a corpus's labels beyond the labels themselves."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nerwin.text.arrays import Bools, Floats, Ints

_LIKELIEST = 4  # labels kept for each token, so that memory does not grow with the number of types


class Unlabelled(NamedTuple):
    """Labels that some tokens were never checked for, and which they therefore say nothing against."""

    tokens: Bools
    labels: Bools


class SoftLabels(NamedTuple):
    """A distribution over labels for each token. Both are (tokens, _LIKELIEST)."""

    labels: Ints
    chances: Floats

    @classmethod
    def of(cls, distribution: Floats) -> "SoftLabels":
        labels = np.argpartition(-distribution, _LIKELIEST, axis=1)[:, :_LIKELIEST]
        chances = np.take_along_axis(distribution, labels, axis=1)
        return cls(labels.astype(np.int16), (chances / chances.sum(axis=1, keepdims=True)).astype(np.float16))

    @classmethod
    def certain(cls, labels: Ints) -> "SoftLabels":
        chances = np.full((len(labels), _LIKELIEST), 1 / _LIKELIEST, np.float16)
        return cls(labels.astype(np.int16)[:, None].repeat(_LIKELIEST, axis=1), chances)

    def targets(self, tokens: Ints, labels: int) -> Floats:
        """(tokens, labels)"""
        cells = self.labels[tokens] + np.arange(len(tokens))[:, None] * labels
        sums = np.bincount(cells.ravel(), self.chances[tokens].ravel(), len(tokens) * labels)
        return sums.astype(np.float32).reshape(-1, labels)


@dataclass(frozen=True)
class Supervision:
    weights: Floats | None = None  # (tokens,); only their ratios count
    unlabelled: Unlabelled | None = None
    soft: SoftLabels | None = None  # heeded by the one loss that takes a distribution

    def of_tokens(self, kept: Ints) -> "Supervision":
        return replace(
            self,
            weights=None if self.weights is None else self.weights[kept],
            unlabelled=self.unlabelled and self.unlabelled._replace(tokens=self.unlabelled.tokens[kept]),
            soft=self.soft and SoftLabels(self.soft.labels[kept], self.soft.chances[kept]),
        )

    def are_trusted(self, tokens: Ints) -> Bools:
        """Whether a model may be judged by these tokens' labels: they are complete, and weigh the most."""
        trusted = ~self.unlabelled.tokens[tokens] if self.unlabelled else np.ones(len(tokens), bool)
        if self.weights is not None:
            trusted &= self.weights[tokens] == self.weights[tokens[trusted]].max()
        return trusted
