"""The window network, forward and backward: `s = Uᵀ f(Wx + b) + c`, where `x` is a window's word vectors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Floats, Ints, distinct, owners
from nerwin.features.featurizer import ABSENT, Features
from nerwin.options import option

PAD = 0  # the word beyond a sentence's ends

Weights = dict[str, Floats]


class Windows(NamedTuple):
    """Sentences laid end to end with padding between them, so that each window is a slice."""

    padded: Ints  # a word's number at each position, or PAD
    firsts: Ints  # (tokens,) where each token's window starts
    size: int

    def words(self, tokens: Ints | slice) -> Ints:
        """(tokens, size): the words in the windows of these tokens."""
        return self.padded.take(self.firsts[tokens][:, None] + np.arange(self.size))


def windows_of(words: Ints, sentence_bounds: Ints, size: int) -> Windows:
    half = size // 2
    firsts = np.arange(len(words))
    if len(sentence_bounds) > 2:
        firsts += owners(sentence_bounds) * half
    padded = np.zeros(len(words) + half * len(sentence_bounds), words.dtype)
    padded[half:][firsts] = words
    return Windows(padded, firsts, size)


class Activation(NamedTuple):
    apply: Callable[[Floats], Floats]  # may overwrite its input
    derivative: Callable[[Floats], Floats]  # in terms of the output
    scale_free: bool = False  # f(kz) = k f(z), so it can act on quantized values


ACTIVATIONS = {
    # numpy's maximum is four times as quick against an array as against a scalar.
    "relu": Activation(
        apply=lambda z: np.maximum(z, np.zeros(z.shape, z.dtype), out=z),
        derivative=lambda h: (h > 0).astype(h.dtype),
        scale_free=True,
    ),
    "tanh": Activation(apply=lambda z: np.tanh(z, out=z), derivative=lambda h: 1 - h * h),
    # By way of tanh, which cannot overflow.
    "sigmoid": Activation(apply=lambda z: np.tanh(z / 2) / 2 + 0.5, derivative=lambda h: h * (1 - h)),
}


@dataclass(frozen=True)
class ModelOptions:
    window: int = option(
        5, "Words in a window, the labelled one in the middle.", minimum=1, maximum=21, odd=True
    )
    hidden: int = option(128, "Hidden units; 0 is the linear window classifier.", minimum=0, maximum=2048)
    activation: str = option("relu", "The hidden layer's function.", choices=ACTIVATIONS)
    dimensions: int = option(40, "The length of a word vector.", minimum=1, maximum=1024)


class Gradient(NamedTuple):
    dense: Weights  # of every array but the embedding table
    rows: Ints  # the embedding rows that were used
    of_rows: Floats  # (rows, dimensions)


# Takes some windows of the batch, and the gradient of the loss by their scores.
Backward = Callable[[Ints, Floats], Gradient]


@dataclass(frozen=True, eq=False)
class Network:
    """`weights`, with d the length of a word vector:

    embedding   (features, d)
    projection  (pretrained dimensions, d)
    W, b        (window * d, hidden), (hidden,); with no hidden layer these give the scores
    U, c        (hidden, labels), (labels,)
    """

    weights: Weights
    activation: str
    clips_terms: bool = False  # the scorer clips large terms, as it did for format 1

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
        """(words, d): the sum of each word's embedding rows and its projected pretrained vector."""
        embedding = self.weights["embedding"]
        vectors = embedding.take(features.rows[:, 0], axis=0)
        for rows in features.rows.T[1:]:  # one feature at a time, to stay in the processor's cache
            vectors += embedding.take(rows, axis=0)
        if features.pretrained.size:
            vectors += features.pretrained.astype(vectors.dtype, copy=False) @ self.weights["projection"]
        return vectors

    def forward(
        self, features: Features, windows: Ints, dropout: Floats | None = None
    ) -> tuple[Floats, Backward]:
        """The scores, (windows, labels), and the backward pass. `windows` holds positions in `features`."""
        weights = self.weights
        activation = ACTIVATIONS[self.activation]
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
                dense["U"] = chosen_h.T @ d_scores
                dense["c"] = d_scores.sum(axis=0)
                d_z = d_scores @ weights["U"].T
                d_z *= activation.derivative(chosen_h)
            dense["W"] = x.take(chosen, axis=0).T @ d_z
            dense["b"] = d_z.sum(axis=0)
            d_x = d_z @ weights["W"].T
            if dropout is not None:
                d_x *= dropout.take(chosen, axis=0)
            window_words = windows.take(chosen, axis=0).ravel()
            words, d_vectors = _sum_by(window_words, d_x.reshape(-1, vectors.shape[1]))
            if features.pretrained.size:
                dense["projection"] = features.pretrained.take(words, axis=0).T @ d_vectors
            word_rows = features.rows.take(words, axis=0)
            present = (word_rows.ravel() != ABSENT).nonzero()[0]
            d_present = d_vectors.take(present // word_rows.shape[1], axis=0)
            rows, d_rows = _sum_by(word_rows.take(present), d_present)
            return Gradient(dense, rows, d_rows)

        return scores, backward


def _sum_by(keys: Ints, values: Floats) -> tuple[Ints, Floats]:
    """The distinct keys, and the sum of each one's rows of `values`."""
    unique, groups = distinct(keys)
    sums = np.zeros((len(unique), values.shape[1]), values.dtype)
    # `add.at` takes time for each element, so two numbers travel as one complex number.
    paired = values.dtype if values.shape[1] % 2 else np.result_type(values.dtype, np.complex64)
    width = values.view(paired).shape[1]
    cells = (groups * width)[:, None] + np.arange(width)
    np.add.at(sums.view(paired).ravel(), cells.ravel(), values.view(paired).ravel())
    return unique, sums
