"""Turns several networks into one of the same size that scores as their mean does.

Networks that are trained apart on little data make different mistakes, so the mean of their scores is better
than any of them. Their weights cannot be averaged, and together they would tag slowly. So one network is
distilled from them. They all agree on the training text, so it sees windows with swapped or made-up words.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from nerwin.data.arrays import Floats, Ints, distinct
from nerwin.features.featurizer import (
    ABSENT,
    AFFIX_SIZES,
    CASED_WORD,
    CUE,
    PREFIXES,
    SHAPE,
    SUFFIXES,
    WORD,
    Features,
)
from nerwin.model.network import Network
from nerwin.training.batches import first_rates
from nerwin.training.dropout import Masks, rarities
from nerwin.training.examples import Examples
from nerwin.training.optimizer import Optimizer
from nerwin.training.options import Hyperparameters
from nerwin.training.regularizers import L2

BATCH_SIZE = 256
# It takes this many steps for each epoch that the networks were allowed, more for a larger corpus.
_FEWEST_STEPS, _MOST_STEPS = 60, 120
_WINDOWS_PER_STEP = 600
_FEWEST_EPOCHS, _MOST_EPOCHS = 2, 10
TEMPERATURE = 0.5  # in target margins
SWAPPED_SHARE = 0.35  # of the words in a window are swapped for another word of the same shape
MADE_UP_SHARE = 0.9  # of rare words are replaced by a word that no network has seen
DROPOUT = 0.05
_LEARNING_RATE = 0.003
_FEATURE_RATE = 0.05
_BLEND = 0.6  # the weight of each of the two pretrained vectors of a made-up word, which keeps its length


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
    inputs = _VariedWindows(examples, rng)
    masks = Masks(DROPOUT, BATCH_SIZE * len(student.weights["W"]), rng)
    steps = _step_count(int(examples.weights.sum()), options.epochs)
    for step in range(steps):
        features, windows = inputs.draw()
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


class _VariedWindows:
    """Draws training windows, mostly those at entities and rare words, and varies their words."""

    def __init__(self, examples: Examples, rng: np.random.Generator) -> None:
        self._examples = examples
        self._rng = rng
        self._total_chances = np.cumsum(first_rates(examples) * examples.weights, dtype=np.float64)
        self._made_up_chances = MADE_UP_SHARE * rarities(examples)
        shapes = examples.features.rows[:, SHAPE]
        self._by_shape = np.argsort(shapes, kind="stable")
        sorted_shapes = shapes[self._by_shape]
        self._shape_starts = sorted_shapes.searchsorted(shapes)
        self._shape_sizes = sorted_shapes.searchsorted(shapes, "right") - self._shape_starts

    def draw(self) -> tuple[Features, Ints]:
        """The arguments of `Network.forward` for one batch."""
        rng = self._rng
        chosen = self._total_chances.searchsorted(rng.random(BATCH_SIZE) * self._total_chances[-1])
        words = self._examples.windows.words(chosen)
        is_swapped = rng.random(words.shape) < SWAPPED_SHARE
        words[is_swapped] = self._of_same_shape(words[is_swapped])
        forms, positions = distinct(words.ravel())
        return self._with_made_up_words(forms), positions.reshape(words.shape)

    def _of_same_shape(self, forms: Ints) -> Ints:
        offsets = (self._rng.random(len(forms)) * self._shape_sizes[forms]).astype(np.intp)
        return self._by_shape[self._shape_starts[forms] + offsets]

    def _with_made_up_words(self, forms: Ints) -> Features:
        """A made-up word has the start of one word and the end of another. Its longer affixes are unknown."""
        every = self._examples.features
        rows = every.rows.take(forms, axis=0)
        pretrained = every.pretrained.take(forms, axis=0).astype(np.float32)
        made_up = np.flatnonzero(self._rng.random(len(forms)) < self._made_up_chances[forms])
        others = self._of_same_shape(forms[made_up])
        known_prefix = self._rng.integers(0, len(AFFIX_SIZES) + 1, (len(made_up), 1))
        known_suffix = self._rng.integers(1, len(AFFIX_SIZES) + 1, (len(made_up), 1))
        rows[made_up, PREFIXES] = every.rows[others, PREFIXES] * (known_prefix >= AFFIX_SIZES)
        rows[made_up, SUFFIXES] *= known_suffix >= AFFIX_SIZES
        rows[made_up[:, None], [WORD, CASED_WORD, CUE]] = ABSENT
        pretrained[made_up] = _BLEND * (pretrained[made_up] + every.pretrained[others])
        return Features(rows, pretrained)
