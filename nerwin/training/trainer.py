"""The training loop. It yields its progress; its caller scores, prints and decides when to stop."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Ints, distinct
from nerwin.errors import TrainingError
from nerwin.model.decoding import runner_ups
from nerwin.model.network import Network, Weights
from nerwin.training.dropout import FeatureDropout, Masks, default_dropout
from nerwin.training.examples import LEAST_RATE, Examples
from nerwin.training.losses import CrossEntropy
from nerwin.training.optimizer import Optimizer
from nerwin.training.options import Hyperparameters
from nerwin.training.supervision import Supervision

SMALLEST_GRADIENT = 0.01  # below it a smooth loss counts as met
COOLING = 0.7  # safe leads, past the first, over which the chance of a visit falls by a factor of e
FULL_EPOCH = 400  # batches; an epoch passes over a smaller corpus several times
MOST_PASSES = 20
BLENDS = 3  # times an epoch that the average of the weights is brought up to date
AVERAGE_MEMORY = 0.65  # how much of that average outlasts an epoch
_DIVERGED, _BARRED = 1e4, -30.0  # scores, in safe leads


class Step(NamedTuple):
    done: float  # the share of the epoch


class Epoch(NamedTuple):
    loss: float  # the mean over the windows visited
    inside_margin: float  # the share of all windows that took a backward pass
    visited: float  # the share of all windows
    weights: Weights  # averaged


class Trainer:
    def __init__(
        self,
        network: Network,
        examples: Examples,
        hyperparameters: Hyperparameters,
        rng: np.random.Generator,
        supervision: Supervision,
    ) -> None:
        self._network, self._examples, self._loss, self._rng = network, examples, hyperparameters.loss, rng
        self._unlabelled, self._soft = supervision.unlabelled, supervision.soft
        options = hyperparameters.training
        self._size = float(examples.shares.sum(dtype=np.float64))
        self._batch_size = options.batch_size or int(np.clip(self._size // 500, 32, 512))
        self._optimizer = Optimizer(network.weights, options, hyperparameters.regularizer)
        self._rates = examples.rates.copy()
        dropout = options.dropout
        if dropout is None:
            dropout = default_dropout(self._size, bool(examples.featurizer.tables))
        self._input_masks = Masks(dropout, self._batch_size * len(network.weights["W"]), rng)
        self._features = FeatureDropout(
            examples.features, examples.sightings, self._batch_size * network.window, rng
        )
        self._epochs = 0

    def epoch(self) -> Iterator[Step | Epoch]:
        passes = int(np.clip(round(FULL_EPOCH * self._batch_size / self._size), 1, MOST_PASSES))
        total, inside, visited, blends = 0.0, 0, 0, 0
        for turn in range(passes):
            batches = self._batches()
            for count, batch in enumerate(batches, 1):
                loss, violators = self._learn(batch)
                total, inside, visited = total + loss, inside + violators, visited + len(batch)
                done = (turn + count / len(batches)) / passes
                if int(done * BLENDS) > blends:
                    blends = int(done * BLENDS)
                    self._optimizer.update_average(1 - AVERAGE_MEMORY ** (1 / BLENDS) if self._epochs else 1)
                yield Step(done)
        self._epochs += 1
        windows = passes * self._size
        yield Epoch(total / max(visited, 1), inside / windows, visited / windows, self._optimizer.averaged())

    def _batches(self) -> list[Ints]:
        chances = self._rates * self._examples.shares
        draws = self._rng.random(len(chances), np.float32)
        chosen = (draws < chances).nonzero()[0]
        chosen = chosen.repeat(
            np.ceil(chances[chosen] - draws[chosen]).astype(np.intp)
        )  # a chance may pass 1
        self._rng.shuffle(chosen)
        return np.array_split(chosen, -(-len(chosen) // self._batch_size)) if len(chosen) else []

    def _learn(self, batch: Ints) -> tuple[float, int]:
        """One step. Returns the batch's summed loss, and how many of its windows had a gradient."""
        examples, gold = self._examples, self._examples.gold.take(batch)
        windows = examples.windows.words(batch)
        forms, places = distinct(windows.ravel())
        dropout = self._input_masks.draw(len(batch), len(self._network.weights["W"]))
        scores, backward = self._network.forward(
            self._features.thinned(forms), places.reshape(windows.shape), dropout
        )
        if not np.abs(scores).max() < _DIVERGED * self._loss.target_margin:
            raise TrainingError(
                f"training diverged in epoch {self._epochs + 1}; lower training.learning_rate, or remove it"
            )
        barred = None
        if self._unlabelled:
            barred = self._unlabelled.labels(examples.tokens[batch])
            scores[barred] = _BARRED * self._loss.target_margin
        if self._soft and isinstance(self._loss, CrossEntropy):
            targets = self._soft.targets(examples.tokens[batch], scores.shape[1])
            values, d_scores = self._loss.against(scores, targets)
        else:
            values, d_scores = self._loss(scores, gold, self._rng)
        if barred is not None:
            d_scores[barred] = 0

        _, leads = runner_ups(scores, gold)
        rates = np.exp(np.minimum(1 - leads / self._loss.target_margin, 0) / COOLING)
        if self._epochs:  # one lucky dropout mask should not retire a window
            rates = np.maximum(rates, self._rates.take(batch) / 2)
        self._rates[batch] = np.maximum(rates, LEAST_RATE)

        violators = (np.einsum("ij,ij->i", d_scores, d_scores) > SMALLEST_GRADIENT**2).nonzero()[0]
        if len(violators):
            self._optimizer.step(backward(violators, d_scores.take(violators, axis=0) / self._batch_size))
        return float(values.sum()), len(violators)
