"""Trains one network an epoch at a time. Its caller scores it, and decides when to stop."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Floats, distinct
from nerwin.data.labels import LabelSet
from nerwin.errors import TrainingError
from nerwin.model.decoding import runner_ups
from nerwin.model.network import Network
from nerwin.training.batches import Batch, BatchSampler
from nerwin.training.dropout import FeatureDropout, Masks, default_dropout
from nerwin.training.examples import Examples
from nerwin.training.losses import CrossEntropy
from nerwin.training.optimizer import Optimizer
from nerwin.training.options import Hyperparameters
from nerwin.training.supervision import Supervision

SMALLEST_GRADIENT = 0.01  # below it a smooth loss counts as met
EPOCH_WINDOWS = 20_000  # an epoch passes over a smaller corpus several times
MOST_PASSES = 20
AVERAGE_UPDATES = 3  # times an epoch that the average of the weights is brought up to date
AVERAGE_MEMORY = 0.65  # how much of that average outlasts an epoch
_BATCHES_IN_CORPUS = 500
_SMALLEST_BATCH, _LARGEST_BATCH = 96, 512
# Scores, in target margins.
_DIVERGED = 1e4
_BARRED = -30.0


class EpochFigures(NamedTuple):
    loss: float  # the mean over the windows visited
    inside_margin: float  # the share of all windows that took a backward pass
    visited: float  # the share of all windows


class Trainer:
    """Changes the weights of `network` in place."""

    def __init__(
        self,
        network: Network,
        examples: Examples,
        labels: LabelSet,
        hyperparameters: Hyperparameters,
        supervision: Supervision,
        rng: np.random.Generator,
    ) -> None:
        options = hyperparameters.training
        self._network = network
        self._examples = examples
        self._loss = hyperparameters.loss
        self._supervision = supervision
        self._rng = rng
        self._epochs = 0
        self._size = float(examples.weights.sum(dtype=np.float64))
        usual_batch_size = int(np.clip(self._size // _BATCHES_IN_CORPUS, _SMALLEST_BATCH, _LARGEST_BATCH))
        self._batch_size = options.batch_size or usual_batch_size
        self._sampler = BatchSampler(examples, labels, self._batch_size)
        self._optimizer = Optimizer(network.weights, options, hyperparameters.regularizer)
        dropout = options.dropout
        if dropout is None:
            dropout = default_dropout(self._size, bool(examples.featurizer.tables))
        largest_batch = self._sampler.largest_batch
        self._input_masks = Masks(dropout, largest_batch * len(network.weights["W"]), rng)
        self._features = FeatureDropout(examples, largest_batch * network.window, rng)

    def averaged(self) -> Network:
        """The running average of the network, which tags better than its latest weights."""
        return Network(self._optimizer.averaged(), self._network.activation)

    def run_epoch(self, report: Callable[[float], None]) -> EpochFigures:
        """`report` is told the share of the epoch that is done."""
        passes = int(np.clip(round(EPOCH_WINDOWS / self._size), 1, MOST_PASSES))
        new_share = 1 - AVERAGE_MEMORY ** (1 / AVERAGE_UPDATES) if self._epochs else 1
        total_loss = 0.0
        violators = visited = average_updates = 0
        for passes_done in range(passes):
            batches = self._sampler.one_pass(self._rng)
            for count, batch in enumerate(batches, 1):
                loss, own_violators = self._learn(batch)
                total_loss += loss
                violators += own_violators
                visited += len(batch.windows)
                done = (passes_done + count / len(batches)) / passes
                if int(done * AVERAGE_UPDATES) > average_updates:
                    average_updates = int(done * AVERAGE_UPDATES)
                    self._optimizer.update_average(new_share)
                report(done)
        self._epochs += 1
        windows = passes * self._size
        return EpochFigures(total_loss / max(visited, 1), violators / windows, visited / windows)

    def _learn(self, batch: Batch) -> tuple[float, int]:
        """One step. Gives the batch's summed loss, and how many of its windows had a gradient."""
        words = self._examples.windows.words(batch.windows)
        forms, positions = distinct(words.ravel())
        features = self._features.thinned(forms)
        dropout = self._input_masks.draw(len(words), len(self._network.weights["W"]))
        scores, backward = self._network.forward(features, positions.reshape(words.shape), dropout)
        if not np.abs(scores).max() < _DIVERGED * self._loss.target_margin:
            raise TrainingError(
                f"training diverged in epoch {self._epochs + 1}; lower training.learning_rate, or remove it"
            )
        values, d_scores = self._loss_and_gradient(scores, batch)

        _, margins = runner_ups(scores, self._examples.gold.take(batch.windows))
        self._sampler.update(
            batch.windows, margins / self._loss.target_margin, is_first_epoch=not self._epochs
        )
        squared_lengths = np.einsum("ij,ij->i", d_scores, d_scores)
        violators = (squared_lengths > SMALLEST_GRADIENT**2).nonzero()[0]
        if len(violators):
            self._optimizer.step(backward(violators, d_scores.take(violators, axis=0) / self._batch_size))
        return float(values.sum()), len(violators)

    def _loss_and_gradient(self, scores: Floats, batch: Batch) -> tuple[Floats, Floats]:
        """Labels that a token was never checked for are barred in `scores`, and get no gradient."""
        unlabelled = self._supervision.unlabelled
        soft = self._supervision.soft
        tokens = self._examples.tokens.take(batch.windows)
        barred = unlabelled.labels(tokens) if unlabelled else None
        if barred is not None:
            scores[barred] = _BARRED * self._loss.target_margin
        if soft and isinstance(self._loss, CrossEntropy):
            values, d_scores = self._loss.against(scores, soft.targets(tokens, scores.shape[1]))
        else:
            gold = self._examples.gold.take(batch.windows)
            values, d_scores = self._loss(scores, gold, self._rng, batch.bounds)
        if barred is not None:
            d_scores[barred] = 0
        return values, d_scores
