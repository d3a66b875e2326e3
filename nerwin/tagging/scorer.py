"""The network as it runs once trained.

`Wx` is a sum of terms that each depend on one word, so they are computed once for each distinct word,
and a window is then a look-up for each of its words. The gate's score is such a sum too, of single numbers.

Terms are int16 counts of a step, which is coarse enough for every possible term to fit. Usual terms are so
much smaller that a window's sum fits into int16 too. Once a word has a larger term, sums are taken in int32,
which is slower and gives the same scores for all other words.
"""

import numpy as np

from nerwin.data.arrays import Bools, Floats, Ints
from nerwin.features.featurizer import FEATURES_PER_WORD, Features
from nerwin.features.subwords import SPREAD
from nerwin.model.gate import Gate
from nerwin.model.network import ACTIVATIONS, Network
from nerwin.model.quantization import from_steps, step_for

_BLOCK_BYTES = 1 << 19  # of gathered terms, so that they stay in the second-level cache
_BLOCK_WORDS = 256
_TYPICAL_FEATURES = 4  # a word vector is seldom longer than this many of the longest embedding row
_LARGEST_INT16 = 2**15 - 1
_LARGEST_PRETRAINED = 2**7  # of an int8 entry
_VECTOR_BITS = 12


class Lookup:
    """Computes the vectors of words, from those their terms, and from those the scores of windows."""

    def __init__(self, network: Network) -> None:
        weights = network.weights
        self.window = network.window
        self.dimensions = weights["embedding"].shape[1]
        self.width = len(weights["b"])
        self.labels = self.width if network.is_linear else len(weights["c"])
        self._network = network
        self._activation = ACTIVATIONS[network.activation]
        self._largest_small_term = _LARGEST_INT16 // self.window  # a window of such terms fits into int16
        self._sum_type: type[np.integer] = np.int16

        # (dimensions, window * width): gives a word's terms for every place in the window at once.
        W = np.concatenate(weights["W"].reshape(self.window, -1, self.width), axis=1)
        self.vector_step, self._step = self._steps(W)
        self._W = W * np.float32(self.vector_step / self._step)
        self._longest_column = np.linalg.norm(self._W, axis=0).max()
        self._b = weights["b"] / self._step  # goes into the terms of the centre word
        self._U = weights.get("U")
        if self._U is not None and self._activation.scale_free:
            self._U = self._U * self._step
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

    def fill_vectors(self, vectors: Floats, features: Features) -> None:
        """Writes each word's vector, as whole numbers of `vector_step`."""
        for start in range(0, len(vectors), _BLOCK_WORDS):
            block = slice(start, start + _BLOCK_WORDS)
            exact = self._network.vectors(Features(features.rows[block], features.pretrained[block]))
            np.rint(exact / self.vector_step, out=vectors[block])

    def fill_terms(self, table: Ints, vectors: Floats) -> None:
        """Writes what each word adds to the hidden layer from each place, as (words, window, width)."""
        limit = self._largest_small_term
        # By Cauchy and Schwarz, short vectors have only small terms, and those need not be searched.
        longest_vector = np.sqrt(np.einsum("ij,ij->i", vectors, vectors).max())
        may_be_large = longest_vector * self._longest_column + np.abs(self._b).max() >= limit - 1
        for start in range(0, len(table), _BLOCK_WORDS):
            block = slice(start, start + _BLOCK_WORDS)
            terms = (vectors[block] @ self._W).reshape(-1, self.window, self.width)
            terms[:, self.window // 2] += self._b
            np.rint(terms, out=terms)
            if may_be_large and max(terms.max(), -terms.min()) > limit:
                if self._network.clips_terms:
                    terms.clip(-limit, limit, out=terms)
                else:
                    self._sum_type = np.int32
            table[block] = terms

    def scores(self, terms: Ints, cells: Ints) -> Floats:
        """(windows, labels). `cells` is (window, windows): the row of `terms` for each word of each."""
        scores = np.empty((cells.shape[1], self.labels), np.float32)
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
        return scores


class GateLookup:
    """The same for the gate. Its terms are whole numbers, so a window's test is the same in every batch."""

    def __init__(self, gate: Gate, vector_step: float) -> None:
        self._weights = gate.weights.astype(np.float32)
        self._threshold = np.float32(gate.threshold / vector_step)

    def terms(self, vectors: Floats) -> Floats:
        """(window, words): what each word adds to the gate's score from each place in a window."""
        return self._weights @ vectors.T

    def passes(self, terms: Floats) -> Bools:
        """For the terms of a run of words, whether the window that starts at each word needs the network."""
        window, words = terms.shape
        row_bytes, column_bytes = terms.strides
        # A skewed view, in which each row starts one word later than the row above. A column is a window.
        shape = (window, words - window + 1)
        skewed = np.ndarray(shape, terms.dtype, terms, strides=(row_bytes + column_bytes, column_bytes))
        return np.add.reduce(skewed, axis=0) > self._threshold
