"""Learns word vectors from text, by counting each word's neighbours and reducing the counts with an SVD."""

from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Floats, Ints
from nerwin.data.tokens import Tokens
from nerwin.embeddings.reduction import reduce
from nerwin.features.hashing import Keys
from nerwin.features.spelling import Spelling
from nerwin.features.subwords import SubwordTable
from nerwin.model.network import windows_of

DIMENSIONS = 64
FEWEST_USES = 2  # of a word that gets a vector
FEWEST_WORDS = 200  # with fewer, the text is too short to learn from
# A neighbour is one of the commonest words. Any other word counts as its shape.
_CONTEXT_WORDS = 1000
_CONTEXT_SHAPES = 100
_CONTEXTS = 1 + _CONTEXT_WORDS + _CONTEXT_SHAPES  # the first is the padding
_NEIGHBOURS = [0, 1, 3, 4]  # places in a window of five
_CONTEXT_DAMPING = 0.35  # a context weighs less by this power of its frequency
_SMOOTHING = 10
_BASIS_WORDS = 3000  # the SVD is taken of the commonest words, and the others are projected
_OVERSAMPLING = 16
_POWER_ITERATIONS = 2


class _SparseRows(NamedTuple):
    """A matrix of words by contexts, with its cells in the order of the rows."""

    rows: Ints
    columns: Ints
    values: Floats


def learn_vectors(tokens: Tokens) -> SubwordTable | None:
    """A table that holds hashes of the words, not the words. None if the text is too short."""
    spelling = Spelling(tokens.vocab.words)
    ranks = _frequency_ranks(spelling.written.whole(), tokens.ids)
    word_count = int((np.bincount(ranks[tokens.ids]) >= FEWEST_USES).sum())
    if word_count < FEWEST_WORDS:
        return None
    matrix = _weighted_counts(tokens, ranks, _contexts(spelling, tokens.ids), word_count)
    row_starts = matrix.rows.searchsorted(np.arange(word_count))
    components = [
        np.add.reduceat(axis[matrix.columns] * matrix.values, row_starts) for axis in _basis(matrix)
    ]
    vectors = reduce(np.stack(components, axis=1), DIMENSIONS)
    _, first_ids = np.unique(ranks, return_index=True)
    words = [tokens.vocab.words[at] for at in first_ids[:word_count].tolist()]
    return SubwordTable.build(words, np.ones(word_count, bool), np.arange(word_count), vectors)


def _frequency_ranks(keys: Keys, ids: Ints) -> Ints:
    """For each word of the vocabulary, the rank of its key in the text. The commonest key has rank 0."""
    distinct, groups = np.unique(keys, return_inverse=True)
    counts = np.bincount(groups[ids], minlength=len(distinct))
    return np.argsort(np.argsort(-counts, kind="stable"))[groups]


def _contexts(spelling: Spelling, ids: Ints) -> Ints:
    """The context that each word of the vocabulary gives to its neighbours."""
    words = spelling.normal.whole()
    word_ranks = _frequency_ranks(words, ids)
    shape_ranks = _frequency_ranks(spelling.shapes(np.zeros(len(words), bool)).whole(), ids)
    by_shape = _CONTEXT_WORDS + np.minimum(shape_ranks, _CONTEXT_SHAPES - 1)
    return 1 + np.where(word_ranks < _CONTEXT_WORDS, word_ranks, by_shape)


def _weighted_counts(tokens: Tokens, ranks: Ints, contexts: Ints, word_count: int) -> _SparseRows:
    """Square roots of the counts, with common contexts damped and each row at unit length."""
    width = len(_NEIGHBOURS) * _CONTEXTS
    token_ranks = ranks[tokens.ids]
    counted = np.flatnonzero(token_ranks < word_count)
    windows = windows_of(contexts[tokens.ids].astype(np.int16), tokens.sentence_bounds, size=5)
    neighbours = windows.words(counted)[:, _NEIGHBOURS] + np.arange(0, width, _CONTEXTS)
    cells, counts = np.unique(token_ranks[counted, None] * width + neighbours, return_counts=True)
    rows, columns = np.divmod(cells, width)
    context_counts = np.bincount(columns, counts, width)
    values = np.sqrt(counts) / (context_counts[columns] + _SMOOTHING) ** _CONTEXT_DAMPING
    values /= np.sqrt(np.bincount(rows, values**2))[rows]
    return _SparseRows(rows, columns, values.astype(np.float32))


def _basis(matrix: _SparseRows) -> Floats:
    """(DIMENSIONS, contexts): the first right singular vectors, by a randomized SVD."""
    cells = slice(matrix.rows.searchsorted(_BASIS_WORDS))
    dense = np.zeros((matrix.rows[cells][-1] + 1, len(_NEIGHBOURS) * _CONTEXTS), np.float32)
    dense[matrix.rows[cells], matrix.columns[cells]] = matrix.values[cells]
    subspace = np.random.default_rng(0).standard_normal((len(dense), DIMENSIONS + _OVERSAMPLING), np.float32)
    for _ in range(_POWER_ITERATIONS):
        subspace, _ = np.linalg.qr(dense @ (dense.T @ subspace))
    _, _, axes = np.linalg.svd(subspace.T @ dense, full_matrices=False)
    return axes[:DIMENSIONS]
