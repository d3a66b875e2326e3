"""The window network, forward and backward: `s = Uᵀ f(Wx + b) + c`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Floats, Ints, distinct, owners
from nerwin.features.featurizer import ABSENT, Features
from nerwin.options import option

# MERGED: The hidden layer's functions, each beside its derivative.


class Activation(NamedTuple):
    apply: Callable[[Floats], Floats]  # may overwrite its input
    slope: Callable[[Floats], Floats]  # of the output
    scale_free: bool = False  # f(kz) = k f(z), so it can act on whole numbers of any step


ACTIVATIONS = {
    # numpy's maximum is four times as quick against an array as against a scalar.
    "relu": Activation(
        lambda z: np.maximum(z, np.zeros(z.shape, z.dtype), out=z),
        lambda h: (h > 0).astype(h.dtype),
        scale_free=True,
    ),
    "tanh": Activation(lambda z: np.tanh(z, out=z), lambda h: 1 - h * h),
    # By way of tanh, which cannot overflow.
    "sigmoid": Activation(lambda z: np.tanh(z / 2) / 2 + 0.5, lambda h: h * (1 - h)),
}

# MERGED: Sentences laid end to end with padding between, so that a window is a slice.

PAD = 0


class Windows(NamedTuple):
    padded: Ints  # a word's number at each position, or PAD
    firsts: Ints  # (tokens,) where each token's window starts
    size: int

    def words(self, tokens: Ints | slice) -> Ints:
        """(windows, size)"""
        return self.padded.take(self.firsts[tokens][:, None] + np.arange(self.size))


def windows_of(words: Ints, sentence_bounds: Ints, size: int) -> Windows:
    half = size // 2
    firsts = np.arange(len(words))
    if len(sentence_bounds) > 2:
        firsts += owners(sentence_bounds) * half
    padded = np.zeros(len(words) + half * len(sentence_bounds), words.dtype)
    padded[half:][firsts] = words
    return Windows(padded, firsts, size)


Weights = dict[str, Floats]


@dataclass(frozen=True)
class ModelOptions:
    window: int = option(
        5, "Words in a window, the labelled one in the middle.", minimum=1, maximum=21, odd=True
    )
    hidden: int = option(128, "Hidden units; 0 is the linear window classifier.", minimum=0, maximum=2048)
    activation: str = option("relu", "The hidden layer's function.", choices=ACTIVATIONS)
    dimensions: int = option(40, "The length of a word vector.", minimum=1, maximum=1024)


class Gradient(NamedTuple):
    dense: Weights
    rows: Ints  # the embedding rows that have one
    of_rows: Floats


Backward = Callable[[Ints, Floats], Gradient]


@dataclass
class Network:
    """`weights`, with d the length of a word vector:

    embedding   (features, d)
    projection  (pretrained dimensions, d)
    W, b        (window * d, hidden), (hidden,); with no hidden layer these give the scores
    U, c        (hidden, labels), (labels,)
    """

    weights: Weights
    activation: str
    clips_terms: bool = False  # as in format 1; see `Lookup`

    @property
    def is_linear(self) -> bool:
        return "U" not in self.weights

    @property
    def window(self) -> int:
        return len(self.weights["W"]) // self.weights["embedding"].shape[1]

    @property
    def options(self) -> ModelOptions:
        hidden = 0 if self.is_linear else len(self.weights["b"])
        return ModelOptions(self.window, hidden, self.activation, self.weights["embedding"].shape[1])

    def vectors(self, features: Features) -> Floats:
        """(words, d): the sum of each word's rows and its projected pretrained vector."""
        vectors = self.weights["embedding"].take(features.rows[:, 0], axis=0)
        for rows in features.rows.T[1:]:  # one at a time, to stay in the cache
            vectors += self.weights["embedding"].take(rows, axis=0)
        if features.pretrained.size:
            vectors += features.pretrained.astype(vectors.dtype, copy=False) @ self.weights["projection"]
        return vectors

    def forward(
        self, features: Features, windows: Ints, dropout: Floats | None = None
    ) -> tuple[Floats, Backward]:
        """Scores for `windows`, which index `features`, and the way back from a choice of them."""
        weights, activation = self.weights, ACTIVATIONS[self.activation]
        vectors = self.vectors(features)
        x = vectors.take(windows, axis=0).reshape(len(windows), -1)
        if dropout is not None:
            x *= dropout
        scores = x @ weights["W"]
        scores += weights["b"]
        if not self.is_linear:
            h = activation.apply(scores)
            scores = h @ weights["U"] + weights["c"]

        def backward(chosen: Ints, d_scores: Floats) -> Gradient:
            dense: Weights = {}
            d_z = d_scores
            if not self.is_linear:
                chosen_h = h.take(chosen, axis=0)
                dense["U"], dense["c"] = chosen_h.T @ d_scores, d_scores.sum(axis=0)
                d_z = d_scores @ weights["U"].T
                d_z *= activation.slope(chosen_h)
            dense["W"], dense["b"] = x.take(chosen, axis=0).T @ d_z, d_z.sum(axis=0)
            d_x = d_z @ weights["W"].T
            if dropout is not None:
                d_x *= dropout.take(chosen, axis=0)
            words, d_vectors = _sum_by(
                windows.take(chosen, axis=0).ravel(), d_x.reshape(-1, vectors.shape[1])
            )
            if features.pretrained.size:
                dense["projection"] = features.pretrained.take(words, axis=0).T @ d_vectors
            rows = features.rows.take(words, axis=0)
            present = (rows.ravel() != ABSENT).nonzero()[0]
            return Gradient(
                dense, *_sum_by(rows.take(present), d_vectors.take(present // rows.shape[1], axis=0))
            )

        return scores, backward


def _sum_by(keys: Ints, values: Floats) -> tuple[Ints, Floats]:
    """The distinct keys, and the sum of each one's rows of `values`."""
    unique, groups = distinct(keys)
    sums = np.zeros((len(unique), values.shape[1]), values.dtype)
    # `add.at` pays by the element, so two numbers travel as one complex number.
    paired = values.dtype if values.shape[1] % 2 else np.result_type(values.dtype, np.complex64)
    width = values.view(paired).shape[1]
    cells = (groups * width)[:, None] + np.arange(width)
    np.add.at(sums.view(paired).ravel(), cells.ravel(), values.view(paired).ravel())
    return unique, sums
