"""Windows like those of unseen text, made from training windows by swapping and making up words."""

import numpy as np

from nerwin.data.arrays import Ints, distinct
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
from nerwin.training.batches import first_rates
from nerwin.training.dropout import rarities
from nerwin.training.examples import Examples

SWAPPED_SHARE = 0.35  # of the words in a window are swapped for another word of the same shape
MADE_UP_SHARE = 0.9  # of rare words are replaced by a word that no network has seen
_BLEND = 0.6  # the weight of each of the two pretrained vectors of a made-up word, which keeps its length


class VariedWindows:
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

    def draw(self, count: int) -> tuple[Features, Ints]:
        """The arguments of `Network.forward` for so many windows."""
        rng = self._rng
        chosen = self._total_chances.searchsorted(rng.random(count) * self._total_chances[-1])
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
