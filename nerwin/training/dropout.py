"""What the network has to do without in training, so that it relies on no single clue."""

import numpy as np

from nerwin.data.arrays import Floats, Ints
from nerwin.features.featurizer import CUE, FEATURES_PER_WORD, LENGTH, PADDING, SHAPE, WORD, Features
from nerwin.training.examples import Examples

FEATURE_DROPOUT = 0.05
RARE = 1.5  # a feature seen this often is dropped half the time, so that unseen words look familiar
CUE_DROPOUT = 0.4
PRETRAINED_DROPOUT = 0.45
# A word may lose all of its spelling but its shape and length, so that the network learns from its context.
SPELLING_DROPOUT = 0.15  # for a rare word
SPELLING_DROPOUT_WITH_VECTORS = 0.3  # more for every word, where it keeps its pretrained vector
_HALF_RARE = 10  # a word seen this often is half rare

_IS_OUTLINE = np.isin(np.arange(FEATURES_PER_WORD), [SHAPE, LENGTH])
_SPARE_MASK_VALUES = 4096


def default_dropout(windows: float, pretrained: bool) -> float:
    """More for a small corpus; less so beside pretrained vectors, which have their own."""
    if_small = 0.4 if pretrained else 0.5
    return float(np.interp(np.log10(windows), [4, 5], [if_small, 0.35]))


def feature_counts(examples: Examples) -> Floats:
    """How often the corpus has each row of the embedding table."""
    rows = examples.features.rows
    return np.bincount(rows.ravel(), examples.form_counts.repeat(rows.shape[1])).astype(float)


def rarities(examples: Examples) -> Floats:
    """For each form, from 1 for a word that the corpus lacks down to 0 for the commonest, and for padding."""
    word_counts = feature_counts(examples)[examples.features.rows[:, WORD]]
    rarity = (_HALF_RARE / (_HALF_RARE + word_counts)).astype(np.float32)
    rarity[0] = 0
    return rarity


class Masks:
    """Dropout masks as slices of one pool, which is far quicker than drawing each anew."""

    def __init__(self, dropout: float, largest: int, rng: np.random.Generator) -> None:
        is_kept = rng.random(2 * largest + _SPARE_MASK_VALUES, np.float32) >= dropout
        self._pool = is_kept / np.float32(1 - dropout)
        self._rng = rng

    def draw(self, rows: int, columns: int) -> Floats:
        start = self._rng.integers(len(self._pool) - rows * columns)
        return self._pool[start : start + rows * columns].reshape(rows, columns)


class FeatureDropout:
    def __init__(self, examples: Examples, most_forms: int, rng: np.random.Generator) -> None:
        """`most_forms` bounds the distinct forms of a batch."""
        self._features = examples.features
        self._rng = rng
        rows, pretrained = examples.features
        counts = feature_counts(examples)
        # A caseless shape may occur only in the copies, and is no rarer for that.
        keep_chances = (1 - FEATURE_DROPOUT) / (1 + RARE / np.where(counts, counts, np.inf))
        keep_chances[PADDING] = 1
        self._keep_chances = keep_chances.astype(np.float32)[rows]
        self._keep_chances[:, CUE] *= 1 - CUE_DROPOUT
        self._spelling_dropout = SPELLING_DROPOUT * rarities(examples)
        if pretrained.size:
            self._spelling_dropout += SPELLING_DROPOUT_WITH_VECTORS
        self._masks = Masks(PRETRAINED_DROPOUT, min(most_forms, len(rows)) * pretrained.shape[1], rng)

    def thinned(self, forms: Ints) -> Features:
        rows = self._features.rows.take(forms, axis=0)
        rows *= self._rng.random(rows.shape, np.float32) < self._keep_chances.take(forms, axis=0)
        rows[self._rng.random(len(forms)) < self._spelling_dropout.take(forms)] *= _IS_OUTLINE
        pretrained = self._features.pretrained.take(forms, axis=0).astype(np.float32)
        if pretrained.size:
            pretrained *= self._masks.draw(*pretrained.shape)
        return Features(rows, pretrained)
