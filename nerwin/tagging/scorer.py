"""The network as it runs once trained.

`Wx` is a sum of terms that each depend on one word, so they are computed once for each distinct word,
and a window is then a look-up for each of its words.

Terms are int16 counts of a step, which is coarse enough for every possible term to fit. Usual terms are so
much smaller that a window's sum fits into int16 too. Once a word has a larger term, sums are taken in int32,
which is slower and gives the same scores for all other words.
"""

from collections import defaultdict
from itertools import count

import numpy as np

from nerwin.data.arrays import Floats, Ints
from nerwin.features.featurizer import FEATURES_PER_WORD, Features, Featurizer
from nerwin.features.forms import CUE_SHIFT, WORD_SHIFT, Forms
from nerwin.features.subwords import SPREAD
from nerwin.model.network import ACTIVATIONS, PAD, Network, Windows
from nerwin.model.quantization import from_steps, step_for

_BLOCK_BYTES = 1 << 18  # of gathered terms, so that they stay in the second-level cache
_BLOCK_WORDS = 256
_TYPICAL_FEATURES = 4  # a word vector is seldom longer than this many of the longest embedding row
_LARGEST_INT16 = 2**15 - 1
_LARGEST_PRETRAINED = 2**7  # of an int8 entry
_VECTOR_BITS = 12

TABLE_BYTES = 80 << 20
_FILL_WORDS = 4096
_MOST_CUED_FORMS = 200_000
_NO_ROW = -1


class Lookup:
    """Computes the terms of words, and from those the scores of windows."""

    def __init__(self, network: Network) -> None:
        weights = network.weights
        self.window = network.window
        self.width = len(weights["b"])
        self.labels = self.width if network.is_linear else len(weights["c"])
        self._network = network
        self._activation = ACTIVATIONS[network.activation]
        self._largest_small_term = _LARGEST_INT16 // self.window  # a window of such terms fits into int16
        self._sum_type: type[np.integer] = np.int16

        # (dimensions, window * width): gives a word's terms for every place in the window at once.
        W = np.concatenate(weights["W"].reshape(self.window, -1, self.width), axis=1)
        self._vector_step, self._step = self._steps(W)
        self._W = W * np.float32(self._vector_step / self._step)
        self._b = np.zeros((self.window, self.width), np.float32)
        self._b[self.window // 2] = weights["b"] / self._step
        self._U = weights.get("U")
        if self._U is not None and self._activation.scale_free:
            self._U = self._U * self._step
        self._positions = np.arange(self.window)[:, None]
        self.bytes_per_word = np.dtype(np.int16).itemsize * self.window * self.width
        self._block_windows = max(1, _BLOCK_BYTES // self.bytes_per_word)

    def _steps(self, W: Floats) -> tuple[float, np.float32]:
        """The quantization steps of word vectors and of terms."""
        weights = self._network.weights
        embedding = weights["embedding"]
        longest_row = np.sqrt(np.einsum("ij,ij->i", embedding, embedding).max())
        longest_column = np.linalg.norm(weights["W"].reshape(self.window, -1, self.width), axis=1).max()
        largest_bias = np.abs(weights["b"]).max()
        usual_length = _TYPICAL_FEATURES * longest_row + SPREAD * np.linalg.norm(weights["projection"])
        usual_term = usual_length * longest_column + largest_bias
        vector_step = step_for(float(usual_length), _VECTOR_BITS)
        step = step_for(float(usual_term), self._largest_small_term.bit_length())
        if not self._network.clips_terms:
            rounding_error = vector_step * np.sqrt(len(W))
            from_features = (FEATURES_PER_WORD * longest_row + rounding_error) * longest_column
            from_pretrained = _LARGEST_PRETRAINED * np.abs(weights["projection"] @ W).sum(axis=0).max()
            largest_term = from_features + from_pretrained + largest_bias
            step = max(step, step_for(float(largest_term), _LARGEST_INT16.bit_length()))
        return vector_step, np.float32(step)

    def empty_table(self, words: int) -> Ints:
        return np.empty((words, self.window, self.width), np.int16)

    def fill(self, table: Ints, features: Features) -> None:
        """Writes what each word adds to the hidden layer from each place in a window."""
        limit = self._largest_small_term
        for start in range(0, len(table), _BLOCK_WORDS):
            block = slice(start, start + _BLOCK_WORDS)
            vectors = self._network.vectors(Features(features.rows[block], features.pretrained[block]))
            terms = np.rint(vectors / self._vector_step) @ self._W
            terms += self._b.ravel()
            np.rint(terms, out=terms)
            if max(terms.max(), -terms.min()) > limit:
                if self._network.clips_terms:
                    terms.clip(-limit, limit, out=terms)
                else:
                    self._sum_type = np.int32
            table[block] = terms.reshape(-1, self.window, self.width)

    def score(self, table: Ints, windows: Windows, scores: Floats) -> None:
        """Writes the label scores of `windows`, whose words are rows of `table`."""
        terms = table.reshape(-1, self.width)
        # (window, tokens): the row of `terms` for each word of each window
        cells = (windows.padded * self.window).take(windows.firsts + self._positions) + self._positions
        for start in range(0, len(scores), self._block_windows):
            block = slice(start, start + self._block_windows)
            z = np.add.reduce(terms.take(cells[:, block], axis=0), axis=0, dtype=self._sum_type)
            if self._U is None:
                scores[block] = from_steps(z, self._step)
            else:
                h = self._activation.apply(z if self._activation.scale_free else from_steps(z, self._step))
                np.matmul(h.astype(np.float32, copy=False), self._U, out=scores[block])
        if self._U is not None:
            scores += self._network.weights["c"]


class WordTable:
    """A bounded cache of each form's terms. When full it drops its later half, since common words come first.

    A form is found by its slot in `_rows`. A form without a cue has the even slot at twice its number. The
    numbers of the others are too large for that, so they get odd slots as they come.
    """

    def __init__(self, featurizer: Featurizer, lookup: Lookup) -> None:
        self._featurizer = featurizer
        self._lookup = lookup
        self._terms = lookup.empty_table(TABLE_BYTES // lookup.bytes_per_word)
        # The windows of so many tokens cannot hold more forms than half the table.
        self._tokens_at_once = len(self._terms) // 2 - lookup.window
        lookup.fill(self._terms[: PAD + 1], featurizer.padding())
        self._rows = np.full(1024, _NO_ROW, np.int32)  # by slot
        self._rows[PAD] = PAD
        self._used_rows = PAD + 1
        self._odd_slots = _new_odd_slots()

    def scores(self, windows: Windows, forms: Forms) -> Floats:
        """(tokens, labels) for windows of form numbers."""
        padded, firsts, size = windows
        scores = np.empty((len(firsts), self._lookup.labels), np.float32)
        if len(firsts) <= self._tokens_at_once:
            self._lookup.score(self._terms, Windows(self._rows_of(padded, forms), firsts, size), scores)
            return scores
        for start in range(0, len(firsts), self._tokens_at_once):
            block = slice(start, start + self._tokens_at_once)
            own_firsts = firsts[block]
            own_padded = padded[own_firsts[0] : own_firsts[-1] + size]
            scores[block] = self.scores(Windows(own_padded, own_firsts - own_firsts[0], size), forms)
        return scores

    def _rows_of(self, numbers: Ints, forms: Forms) -> Ints:
        """The row of each form, which is filled if it is new."""
        slots = self._slots_of(numbers, forms)
        rows = self._rows.take(slots)
        missing = (rows < 0).nonzero()[0]
        if not len(missing):
            return rows
        # This finds one token of each missing form without a sort: of the claims on a slot, one remains.
        claims = _NO_ROW - 1 - missing
        self._rows[slots[missing]] = claims
        new = missing[self._rows[slots[missing]] == claims]
        if self._used_rows + len(new) > len(self._terms):
            self._used_rows = len(self._terms) // 2
            self._rows[self._rows >= self._used_rows] = _NO_ROW
            return self._rows_of(numbers, forms)
        for start in range(0, len(new), _FILL_WORDS):
            part = new[start : start + _FILL_WORDS]
            end = self._used_rows + len(part)
            features = self._featurizer.features(*forms.parts(numbers[part]))
            self._lookup.fill(self._terms[self._used_rows : end], features)
            self._rows[slots[part]] = np.arange(self._used_rows, end)
            self._used_rows = end
        rows[missing] = self._rows[slots[missing]]
        return rows

    def _slots_of(self, numbers: Ints, forms: Forms) -> Ints:
        slots = numbers << 1
        if forms.has_cues:
            if len(self._odd_slots) > _MOST_CUED_FORMS:
                self._odd_slots = _new_odd_slots()
                self._rows[1::2] = _NO_ROW
            cued = (numbers >> CUE_SHIFT).nonzero()[0]
            slots[cued] = np.fromiter(
                map(self._odd_slots.__getitem__, numbers[cued].tolist()), np.int64, len(cued)
            )
        plain_forms = (len(forms.cases) + 1) << WORD_SHIFT
        needed = 2 * (plain_forms + len(self._odd_slots))
        if needed > len(self._rows):
            self._rows = np.concatenate([self._rows, np.full(needed, _NO_ROW, np.int32)])
        return slots


def _new_odd_slots() -> defaultdict[int, int]:
    return defaultdict(count(1, 2).__next__)
