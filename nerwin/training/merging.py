"""Turns several networks into one of the same size that scores as their mean does.

Networks that are trained apart on little data make different mistakes, so the mean of their scores is better
than any of them. Their weights cannot be averaged, and together they would tag slowly. So one network is
distilled from them. They all agree on the training text, so it sees windows with swapped or made-up words.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from nerwin.data.arrays import Floats
from nerwin.model.network import Network
from nerwin.training.dropout import Masks
from nerwin.training.examples import Examples
from nerwin.training.optimizer import Optimizer
from nerwin.training.options import Hyperparameters
from nerwin.training.regularizers import L2
from nerwin.training.varied_windows import VariedWindows

BATCH_SIZE = 256
# It takes this many steps for each epoch that the networks were allowed, more for a larger corpus.
_FEWEST_STEPS, _MOST_STEPS = 60, 120
_WINDOWS_PER_STEP = 600
_FEWEST_EPOCHS, _MOST_EPOCHS = 2, 10
TEMPERATURE = 0.5  # in target margins
DROPOUT = 0.05
_LEARNING_RATE = 0.003
_FEATURE_RATE = 0.05


def merge(
    networks: Sequence[Network],
    examples: Examples,
    hyperparameters: Hyperparameters,
    rng: np.random.Generator,
    report: Callable[[float], None],
) -> Network:
    """The networks were trained on `examples`. `report` is told the share of the work that is done."""
    first = networks[0]
    student = replace(first, weights={name: array.copy() for name, array in first.weights.items()})
    options = replace(hyperparameters.training, learning_rate=_LEARNING_RATE, feature_rate=_FEATURE_RATE)
    # The teachers are regularized already. Only a penalty that makes exact zeros has more to do.
    regularizer = L2(0) if isinstance(hyperparameters.regularizer, L2) else hyperparameters.regularizer
    optimizer = Optimizer(student.weights, options, regularizer)
    temperature = TEMPERATURE * hyperparameters.loss.target_margin
    inputs = VariedWindows(examples, rng)
    masks = Masks(DROPOUT, BATCH_SIZE * len(student.weights["W"]), rng)
    steps = _step_count(int(examples.weights.sum()), options.epochs)
    for step in range(steps):
        features, windows = inputs.draw(BATCH_SIZE)
        mean_scores = np.mean([network.forward(features, windows)[0] for network in networks], axis=0)
        scores, backward = student.forward(
            features, windows, masks.draw(BATCH_SIZE, len(student.weights["W"]))
        )
        # The gradient of the cross-entropy between the two distributions.
        d_scores = _softmax(scores / temperature) - _softmax(mean_scores / temperature)
        optimizer.step(backward(np.arange(BATCH_SIZE), d_scores / BATCH_SIZE), rate_factor=1 - step / steps)
        report((step + 1) / steps)
    return student


def _step_count(windows: int, epochs: int) -> int:
    per_epoch = np.clip(windows // _WINDOWS_PER_STEP, _FEWEST_STEPS, _MOST_STEPS)
    steps = int(per_epoch * np.clip(epochs, _FEWEST_EPOCHS, _MOST_EPOCHS))
    return min(steps, max(windows, 1))  # a corpus of a few words is soon exhausted


def _softmax(scores: Floats) -> Floats:
    exponentials = np.exp(scores - scores.max(axis=1, keepdims=True))
    return exponentials / exponentials.sum(axis=1, keepdims=True)
