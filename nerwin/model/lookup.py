"""The network as it runs once trained.

`Wx` is a sum of terms that each depend on one word, so they are computed once for each distinct word,
and a window is then a look-up for each of its words.

Terms are int16 counts of a step, which is coarse enough for every possible term to fit. Usual terms are so
much smaller that a window's sum fits into int16 too. Once a word has a larger term, sums are taken in int32,
which is slower and gives the same scores for all other words.
"""

import numpy as np

from nerwin.model.activations import ACTIVATIONS
from nerwin.model.features import FEATURES_PER_WORD, Features
from nerwin.model.fixed_point import from_steps, step_for
from nerwin.model.network import Network
from nerwin.model.pieces import SPREAD
from nerwin.model.windows import Windows
from nerwin.text.arrays import Floats, Ints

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
