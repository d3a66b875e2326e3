"""Fits the gate of a finished model, and drops it where it would change tags or save little.

The gate imitates the network, so it needs no labels. It learns from varied windows, because the words that it
will get wrong are those that training never saw.
"""

from dataclasses import replace

import numpy as np

from nerwin.data.arrays import Bools, Floats
from nerwin.data.labels import OUTSIDE
from nerwin.data.tokens import Tokens
from nerwin.evaluation.scores import are_right
from nerwin.model.gate import Gate
from nerwin.model.model import Model
from nerwin.model.network import Network
from nerwin.tagging.pipeline import Pipeline
from nerwin.training.examples import Examples
from nerwin.training.varied_windows import VariedWindows

FEWEST_TOKENS = 3000  # a smaller corpus says too little about unseen text
LEAST_SKIPPED_SHARE = 0.4
MISSED_SHARE = 0.0005  # of the varied windows in doubt; most of those would have been `O` all the same
ENTITIES_PER_CHANGE = 2000  # of the checked text
_MOST_INPUTS = 1024  # numbers in a window; fitting takes time with their square
_MOST_CHECKED_TOKENS = 100_000
_FITTED_BATCHES, _HELD_OUT_BATCHES = 12, 8
_BATCH_SIZE = 2048
_NEWTON_STEPS = 6
_THRESHOLD_STEP = 0.5  # in log odds


def fit_gate(
    model: Model, examples: Examples, checked: Tokens, target_margin: float, rng: np.random.Generator
) -> Gate | None:
    """`checked` is real text, on which the gate must leave the model's entities as they are."""
    network = model.network
    if len(examples.gold) < FEWEST_TOKENS or len(network.weights["W"]) > _MOST_INPUTS:
        return None
    windows = VariedWindows(examples, rng)
    inputs, is_in_doubt = _draw(windows, _FITTED_BATCHES, network, target_margin)
    weights = _logistic_regression(inputs, is_in_doubt)
    inputs, is_in_doubt = _draw(windows, _HELD_OUT_BATCHES, network, target_margin)
    if not is_in_doubt.any():
        return None
    threshold = float(np.quantile((inputs @ weights)[is_in_doubt], MISSED_SHARE))
    return _checked_gate(model, weights.reshape(network.window, -1), threshold, checked)


def _draw(
    windows: VariedWindows, batches: int, network: Network, target_margin: float
) -> tuple[Floats, Bools]:
    """The word vectors of each window, and whether `O` wins by less than the target margin."""
    inputs, margins = [], []
    for _ in range(batches):
        features, words = windows.draw(_BATCH_SIZE)
        scores, _ = network.forward(features, words)
        inputs.append(network.vectors(features).take(words, axis=0).reshape(_BATCH_SIZE, -1))
        margins.append(scores[:, OUTSIDE] - scores[:, OUTSIDE + 1 :].max(axis=1))
    return np.concatenate(inputs), np.concatenate(margins) < target_margin


def _logistic_regression(inputs: Floats, targets: Bools) -> Floats:
    """The weights of the inputs, by Newton's method with an L2 penalty. The threshold replaces the bias."""
    inputs = np.column_stack([inputs, np.ones(len(inputs), np.float32)])
    weights = np.zeros(inputs.shape[1], np.float32)
    penalty = np.eye(len(weights), dtype=np.float32)
    for _ in range(_NEWTON_STEPS):
        probabilities = np.tanh(inputs @ weights / 2) / 2 + 0.5
        gradient = inputs.T @ (probabilities - targets) + weights
        scaled = inputs * np.sqrt(probabilities * (1 - probabilities))[:, None]
        weights -= np.linalg.solve(scaled.T @ scaled + penalty, gradient)
    return weights[:-1]


def _checked_gate(model: Model, weights: Floats, threshold: float, tokens: Tokens) -> Gate | None:
    """Lowers the threshold until the entities are those without a gate, or too few windows are skipped."""
    tokens = tokens.select(np.arange(tokens.sentence_bounds[:-1].searchsorted(_MOST_CHECKED_TOKENS)))
    expected = Pipeline(model, tokens.vocab).predict(tokens).spans
    while True:
        gate = Gate.quantized(weights, threshold)
        pipeline = Pipeline(replace(model, gate=gate), tokens.vocab)
        if pipeline.skipped_share(tokens) < LEAST_SKIPPED_SHARE:
            return None
        found = pipeline.predict(tokens).spans
        changes = max(len(expected.starts), len(found.starts)) - int(are_right(found, expected).sum())
        if changes <= len(expected.starts) // ENTITIES_PER_CHANGE:
            return gate
        threshold -= _THRESHOLD_STEP
