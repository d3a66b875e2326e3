"""The look-up scorer, on words whose terms are as large as terms can be."""

import numpy as np
import pytest

from nerwin.features.featurizer import FEATURES_PER_WORD, Features
from nerwin.model.network import Network
from nerwin.tagging.scorer import Lookup

ORDINARY, EXTREME = 0, 1


def network_of(window, hidden, activation="relu", clips_terms=False):
    """All weights pull the same way, so the terms of a word with every feature add up."""
    shapes = {"embedding": (2, 4), "projection": (16, 4), "W": (4 * window, 3), "b": (3,)}
    if hidden:
        shapes |= {"U": (3, 3), "c": (3,)}
    weights = {name: np.full(shape, 1 / 8, np.float32) for name, shape in shapes.items()}
    weights["embedding"][0] = 0
    weights["projection"] /= 512
    return Network(weights, activation, clips_terms)


def features_of(words):
    rows = np.zeros((2, FEATURES_PER_WORD), int)
    rows[ORDINARY, 0] = rows[EXTREME] = 1
    pretrained = np.array([[3] * 16, [127] * 16], np.int8)
    return Features(rows[words], pretrained[words])


def scores_of(network, words):
    """For each word, the scores of a window that is filled with it."""
    lookup = Lookup(network)
    vectors = np.empty((len(words), lookup.dimensions), np.float32)
    lookup.fill_vectors(vectors, features_of(words))
    table = np.empty((len(words), network.window, lookup.width), np.int16)
    lookup.fill_terms(table, vectors)
    cells = np.arange(table.size // lookup.width).reshape(len(words), network.window).T
    return lookup.scores(table.reshape(-1, lookup.width), cells)


@pytest.mark.parametrize("window", [1, 3, 5, 21])
@pytest.mark.parametrize(("hidden", "activation"), [(False, "relu"), (True, "relu"), (True, "tanh")])
def test_no_term_is_clipped_and_no_word_changes_anothers_scores(window, hidden, activation):
    network = network_of(window, hidden, activation)
    words = [ORDINARY, EXTREME]
    expected, _ = network.forward(features_of(words), np.array([[word] * window for word in words]))
    scores = scores_of(network, words)
    np.testing.assert_allclose(scores, expected, rtol=0.01)
    assert (scores[ORDINARY] == scores_of(network, [ORDINARY])).all()


def test_a_format_1_network_still_clips():
    clipped = scores_of(network_of(5, hidden=False, clips_terms=True), [EXTREME])
    assert (clipped < 0.9 * scores_of(network_of(5, hidden=False), [EXTREME])).all()
