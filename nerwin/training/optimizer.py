"""Adam for the layers, AdaGrad by row for the embedding table, and a running average of all the weights."""

import numpy as np

from nerwin.data.arrays import Floats, Ints
from nerwin.features.subwords import SPREAD
from nerwin.model.network import Gradient, Weights
from nerwin.training.options import TrainingOptions
from nerwin.training.regularizers import PENALISED, Regularizer

_BETA_1 = 0.9
_BETA_2 = 0.999
_EPSILON = 1e-12
ROW_DAMPING = 3e-5  # AdaGrad's first sum of squares; it keeps a rare feature's first steps short
PROJECTION_RATE = 0.25 / SPREAD  # a factor on the learning rate, since its inputs are of about that size


class Optimizer:
    """Changes the weights in place."""

    def __init__(self, weights: Weights, options: TrainingOptions, regularizer: Regularizer) -> None:
        self._weights = weights
        self._options = options
        self._regularizer = regularizer
        dense = {name: array for name, array in weights.items() if name != "embedding"}
        self._gradient_sums = {name: np.zeros_like(array) for name, array in dense.items()}
        self._square_sums = {name: np.zeros_like(array) for name, array in dense.items()}
        self._row_square_sums = np.full(len(weights["embedding"]), ROW_DAMPING, np.float32)
        self._steps = 0
        self._average = {name: array.copy() for name, array in weights.items()}

    def step(self, gradient: Gradient, rate_factor: float = 1.0) -> None:
        """Overwrites `gradient`, which saves allocating arrays. `rate_factor` scales both learning rates."""
        self._steps += 1
        # The running sums leave out Adam's constant factors and bias corrections, which go into the rate.
        rate = rate_factor * self._options.learning_rate * (1 - _BETA_1) / (1 - _BETA_1**self._steps)
        rate *= ((1 - _BETA_2**self._steps) / (1 - _BETA_2)) ** 0.5
        for name, values in gradient.dense.items():
            self._adam(name, values, rate * PROJECTION_RATE if name == "projection" else rate)
        self._adagrad(gradient.rows, gradient.of_rows, rate_factor * self._options.feature_rate)

    def _adam(self, name: str, gradient: Floats, rate: float) -> None:
        weights = self._weights[name]
        gradient_sum = self._gradient_sums[name]
        square_sum = self._square_sums[name]
        gradient_sum *= _BETA_1
        gradient_sum += gradient
        square_sum *= _BETA_2
        square_sum += np.square(gradient, out=gradient)
        step_sizes = np.add(square_sum, _EPSILON, out=gradient)
        np.sqrt(step_sizes, out=step_sizes)
        np.divide(rate, step_sizes, out=step_sizes)
        weights -= gradient_sum * step_sizes
        if name in PENALISED:
            step_sizes /= 1 - _BETA_1  # how far a steady gradient of 1 moves each weight
            self._regularizer.shrink(weights, step_sizes)

    def _adagrad(self, rows: Ints, gradient: Floats, rate: float) -> None:
        """One step size serves a whole row."""
        mean_squares = np.einsum("ij,ij->i", gradient, gradient) / gradient.shape[1]
        square_sums = self._row_square_sums.take(rows) + mean_squares
        self._row_square_sums[rows] = square_sums
        step_sizes = (rate / np.sqrt(square_sums))[:, None]
        weights = self._weights["embedding"].take(rows, axis=0)
        weights -= np.multiply(gradient, step_sizes, out=gradient)
        self._regularizer.shrink(weights, step_sizes)
        self._weights["embedding"][rows] = weights

    def update_average(self, share: float) -> None:
        """Moves the average this share of the way to the present weights."""
        for name, average in self._average.items():
            average -= self._weights[name]
            average *= 1 - share
            average += self._weights[name]

    def averaged(self) -> Weights:
        """A weight that the regularizer holds at zero is zero in the average too."""
        return {name: average * (self._weights[name] != 0) for name, average in self._average.items()}
