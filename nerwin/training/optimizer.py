"""Adam for the layers, AdaGrad by row for the embedding table, and a running average of both."""

import numpy as np

from nerwin.features.subwords import SPREAD
from nerwin.model.network import Gradient, Weights
from nerwin.training.options import TrainingOptions
from nerwin.training.regularizers import PENALISED, Regularizer

_MOMENTUM, _MEMORY = 0.9, 0.999
_TINY = 1e-12
ROW_DAMPING = 3e-6  # keeps a rare feature's first steps short
PROJECTION_RATE = 0.5 / SPREAD  # its inputs are whole numbers of that size


class Optimizer:
    def __init__(self, weights: Weights, options: TrainingOptions, regularizer: Regularizer) -> None:
        self._weights, self._options, self._regularizer = weights, options, regularizer
        dense = {name: array for name, array in weights.items() if name != "embedding"}
        self._means = {name: np.zeros_like(array) for name, array in dense.items()}
        self._squares = {name: np.zeros_like(array) for name, array in dense.items()}
        self._row_squares = np.full(len(weights["embedding"]), ROW_DAMPING, np.float32)
        self._steps = 0
        self._average = {name: array.copy() for name, array in weights.items()}

    def step(self, gradient: Gradient) -> None:
        """Uses up `gradient`. The running sums leave out Adam's constant factors, which go into the rate."""
        self._steps += 1
        rate = self._options.learning_rate * (1 - _MOMENTUM) / (1 - _MOMENTUM**self._steps)
        rate *= ((1 - _MEMORY**self._steps) / (1 - _MEMORY)) ** 0.5
        for name, work in gradient.dense.items():
            weights, mean, square = self._weights[name], self._means[name], self._squares[name]
            mean *= _MOMENTUM
            mean += work
            square *= _MEMORY
            square += np.square(work, out=work)
            np.sqrt(np.add(square, _TINY, out=work), out=work)
            np.divide(rate * (PROJECTION_RATE if name == "projection" else 1), work, out=work)
            weights -= mean * work
            if name in PENALISED:
                work /= 1 - _MOMENTUM  # how far a steady gradient of 1 moves each weight
                self._regularizer.shrink(weights, work)

        rows, work = gradient.rows, gradient.of_rows
        squares = self._row_squares.take(rows) + np.einsum("ij,ij->i", work, work) / work.shape[1]
        self._row_squares[rows] = squares
        steps = (self._options.feature_rate / np.sqrt(squares))[:, None]
        weights = self._weights["embedding"].take(rows, axis=0)
        weights -= np.multiply(work, steps, out=work)
        self._regularizer.shrink(weights, steps)
        self._weights["embedding"][rows] = weights

    def blend(self, share: float) -> None:
        """Move the average this share of the way to the present weights."""
        for name, average in self._average.items():
            average -= self._weights[name]
            average *= 1 - share
            average += self._weights[name]

    def averaged(self) -> Weights:
        """A weight that the regularizer holds at zero is zero in the average too."""
        return {name: average * (self._weights[name] != 0) for name, average in self._average.items()}
