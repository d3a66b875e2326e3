"""What the network is made to do without, so that it leans on no one clue."""

import numpy as np

from nerwin.data.arrays import Floats, Ints
from nerwin.features.featurizer import CUE, PADDING, SHAPE, Features

FEATURE_DROPOUT = 0.05
RARE = 1.5  # a feature seen this often is dropped half the time, so that unseen words look familiar
CUE_DROPOUT = 0.4
PRETRAINED_DROPOUT = 0.35
SPELLING_DROPOUT = 0.3  # of words keep only their shape and their pretrained vector, if they have one


def default_dropout(windows: float, pretrained: bool) -> float:
    """More for a small corpus; less beside pretrained vectors, which have their own."""
    return float(np.interp(np.log10(windows), [4, 5], [0.5, 0.3])) - 0.1 * pretrained


class Masks:
    """Dropout masks as slices of one pool, which is far quicker than drawing each anew."""

    def __init__(self, dropout: float, largest: int, rng: np.random.Generator) -> None:
        self._pool = (rng.random(2 * largest + 4096, np.float32) >= dropout) / np.float32(1 - dropout)
        self._rng = rng

    def draw(self, rows: int, columns: int) -> Floats:
        start = self._rng.integers(len(self._pool) - rows * columns)
        return self._pool[start : start + rows * columns].reshape(rows, columns)


class FeatureDropout:
    def __init__(
        self, features: Features, sightings: Ints, most_forms: int, rng: np.random.Generator
    ) -> None:
        """`sightings` counts each form in the corpus; `most_forms` bounds those of a batch."""
        rows, pretrained = self._features = features
        counts = np.bincount(rows.ravel(), sightings.repeat(rows.shape[1]))
        # Caseless shapes may be in the copies alone, and are no rarer for that.
        chances = (1 - FEATURE_DROPOUT) / (1 + RARE / np.where(counts, counts, np.inf))
        chances[PADDING] = 1
        self._chances = chances.astype(np.float32)[rows]
        self._chances[:, CUE] *= 1 - CUE_DROPOUT
        self._masks = Masks(PRETRAINED_DROPOUT, min(most_forms, len(rows)) * pretrained.shape[1], rng)
        self._rng = rng

    def thinned(self, forms: Ints) -> Features:
        rows = self._features.rows.take(forms, axis=0)
        pretrained = self._features.pretrained.take(forms, axis=0).astype(np.float32)
        rows *= self._rng.random(rows.shape, np.float32) < self._chances.take(forms, axis=0)
        if pretrained.size:
            rows[self._rng.random(len(rows)) < SPELLING_DROPOUT] *= np.arange(rows.shape[1]) == SHAPE
            pretrained *= self._masks.draw(*pretrained.shape)
        return Features(rows, pretrained)
