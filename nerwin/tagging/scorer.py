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
from nerwin.features.forms import MARK_SHIFT, Forms
from nerwin.features.subwords import SPREAD
from nerwin.model.network import ACTIVATIONS, PAD, Network, Windows
from nerwin.model.quantization import from_steps, step_for

_BLOCK_BYTES = 1 << 18  # of gathered terms, so that they stay in the second-level cache
_BLOCK_WORDS = 256
_TYPICAL_FEATURES = 4  # a word vector is seldom longer than this many of the longest embedding row
_LARGEST_INT16 = 2**15 - 1
_LARGEST_PRETRAINED = 2**7  # of an int8 entry


class Lookup:
    def __init__(self, network: Network) -> None:
        self._network = network
        weights, self.window = network.weights, network.window
        self.width, self.labels = len(weights["b"]), len(weights.get("c", weights["b"]))
        by_position = weights["W"].reshape(self.window, -1, self.width)
        W = np.concatenate(by_position, axis=1)  # (dimensions, window * width)
        embedding, projection = weights["embedding"], weights["projection"]
        longest_row = np.sqrt(np.einsum("ij,ij->i", embedding, embedding).max())
        longest_column = np.linalg.norm(by_position, axis=1).max()
        largest_bias = np.abs(weights["b"]).max()

        usual_length = _TYPICAL_FEATURES * longest_row + SPREAD * np.linalg.norm(projection)
        usual_term = usual_length * longest_column + largest_bias
        self._vector_step = step_for(float(usual_length), 12)
        self._limit = _LARGEST_INT16 // self.window  # of terms whose sum fits into int16
        step = step_for(float(usual_term), self._limit.bit_length())
        if not network.clips_terms:
            rounding_error = self._vector_step * np.sqrt(len(W))
            from_features = (FEATURES_PER_WORD * longest_row + rounding_error) * longest_column
            from_pretrained = _LARGEST_PRETRAINED * np.abs(projection @ W).sum(axis=0).max()
            largest_term = from_features + from_pretrained + largest_bias
            step = max(step, step_for(float(largest_term), 15))
        self._step = np.float32(step)
        self._sum_type: type[np.integer] = np.int16

        self._W = W * np.float32(self._vector_step / self._step)
        self._b = np.zeros((self.window, self.width), np.float32)
        self._b[self.window // 2] = weights["b"] / self._step
        self._activation = ACTIVATIONS[network.activation]
        self._U = (
            None if network.is_linear else weights["U"] * (self._step if self._activation.scale_free else 1)
        )
        self._positions = np.arange(self.window)[:, None]
        self._block = max(1, _BLOCK_BYTES // (2 * self.window * self.width))

    def empty_table(self, words: int) -> Ints:
        return np.empty((words, self.window, self.width), np.int16)

    def fill(self, table: Ints, features: Features) -> None:
        """Write what each word adds to the hidden layer from each place in a window."""
        for start in range(0, len(table), _BLOCK_WORDS):
            block = slice(start, start + _BLOCK_WORDS)
            vectors = self._network.vectors(Features(features.rows[block], features.pretrained[block]))
            terms = np.rint(vectors / self._vector_step) @ self._W
            terms += self._b.ravel()
            np.rint(terms, out=terms)
            if max(terms.max(), -terms.min()) > self._limit:
                if self._network.clips_terms:
                    terms.clip(-self._limit, self._limit, out=terms)
                else:
                    self._sum_type = np.int32
            table[block] = terms.reshape(-1, self.window, self.width)

    def score(self, table: Ints, windows: Windows, scores: Floats) -> None:
        """Write the label scores of `windows`, whose words are rows of `table`."""
        terms, activation = table.reshape(-1, self.width), self._activation
        # (window, tokens): where each term is
        cells = (windows.padded * self.window).take(windows.firsts + self._positions) + self._positions
        for start in range(0, len(scores), self._block):
            block = slice(start, start + self._block)
            z = np.add.reduce(terms.take(cells[:, block], axis=0), axis=0, dtype=self._sum_type)
            if self._U is None:
                scores[block] = from_steps(z, self._step)
            else:
                h = activation.apply(z if activation.scale_free else from_steps(z, self._step))
                np.matmul(h.astype(np.float32, copy=False), self._U, out=scores[block])
        if self._U is not None:
            scores += self._network.weights["c"]


# MERGED: A bounded cache of what each form adds to the hidden layer.

TABLE_BYTES = 80 << 20
_FILL_WORDS = 4096
_MOST_MARKED = 200_000


class WordTable:
    """When full it gives up its later half: the words that came first are the common ones."""

    def __init__(self, featurizer: Featurizer, lookup: Lookup) -> None:
        self._featurizer, self._lookup = featurizer, lookup
        self._terms = lookup.empty_table(TABLE_BYTES // (2 * lookup.window * lookup.width))
        # Windows of so many tokens cannot hold more forms than half the table.
        self._stretch = len(self._terms) // 2 - lookup.window
        lookup.fill(self._terms[: PAD + 1], featurizer.padding())
        self._rows = np.full(1024, -1, np.int32)  # by slot
        self._rows[PAD] = PAD
        self._used = PAD + 1
        self._marked: defaultdict[int, int] = defaultdict(count(1, 2).__next__)

    def scores(self, windows: Windows, forms: Forms) -> Floats:
        """(tokens, labels) for windows of form numbers."""
        padded, firsts, size = windows
        scores = np.empty((len(firsts), self._lookup.labels), np.float32)
        for start in range(0, len(firsts), self._stretch):
            part = firsts[start : start + self._stretch]
            rows = self._rows_of(padded[part[0] : part[-1] + size], forms)
            shifted = Windows(rows, part - part[0] if start else part, size)
            self._lookup.score(self._terms, shifted, scores[start : start + self._stretch])
        return scores

    def _rows_of(self, numbers: Ints, forms: Forms) -> Ints:
        slots = self._slots_of(numbers, forms)
        rows = self._rows.take(slots)
        missing = (rows < 0).nonzero()[0]
        if not len(missing):
            return rows
        # One token of each missing form: of those that write to a slot, one is left standing.
        self._rows[slots[missing]] = claims = -2 - missing
        new = missing[self._rows[slots[missing]] == claims]
        if self._used + len(new) > len(self._terms):
            self._used = len(self._terms) // 2
            self._rows[self._rows >= self._used] = -1
            return self._rows_of(numbers, forms)
        for start in range(0, len(new), _FILL_WORDS):
            part = new[start : start + _FILL_WORDS]
            free = self._terms[self._used : self._used + len(part)]
            self._lookup.fill(free, self._featurizer.features(*forms.parts(numbers[part])))
            self._rows[slots[part]] = np.arange(self._used, self._used + len(part))
            self._used += len(part)
        rows[missing] = self._rows[slots[missing]]
        return rows

    def _slots_of(self, numbers: Ints, forms: Forms) -> Ints:
        """Places in `_rows`: even for plain forms, and odd for marked ones, whose numbers are too large."""
        slots = numbers << 1
        if forms.has_marks:
            if len(self._marked) > _MOST_MARKED:
                self._marked, self._rows[1::2] = defaultdict(count(1, 2).__next__), -1
            at = (numbers >> MARK_SHIFT).nonzero()[0]
            slots[at] = np.fromiter(map(self._marked.__getitem__, numbers[at].tolist()), np.int64, len(at))
        if (needed := 4 * len(forms.cases) + 2 * len(self._marked) + 4) > len(self._rows):
            self._rows = np.concatenate([self._rows, np.full(needed, -1, np.int32)])
        return slots
