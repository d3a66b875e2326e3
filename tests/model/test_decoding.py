from functools import cache
from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nerwin.data.arrays import bounds_of
from nerwin.data.labels import LabelSet
from nerwin.model.decoding import Decoder

LABELS = LabelSet(["X", "Y"])
TAGS = ["O", *(f"{role}-{name}" for name in "XY" for role in "BIES")]


def is_legal(path):
    tags = ["O", *(TAGS[label] for label in path), "O"]
    return all(
        (after[0] in "IE" and after[2:] == before[2:]) if before[0] in "BI" else after[0] in "OBS"
        for before, after in zip(tags, tags[1:])  # noqa: RUF007
    )


@cache
def legal_paths(length):
    return np.array([path for path in product(range(len(TAGS)), repeat=length) if is_legal(path)])


@given(st.lists(st.integers(1, 5), min_size=1, max_size=8), st.integers(0, 10**6), st.sampled_from([0, 2]))
def test_the_best_legal_path_by_brute_force(lengths, seed, lean):
    scores = np.random.default_rng(seed).normal(size=(sum(lengths), len(TAGS))).astype(np.float32)
    scores[:, 0] += lean
    bounds, before, decoder = bounds_of(lengths), scores.copy(), Decoder(LABELS)
    labels = decoder.best_labels(scores, bounds)
    for start, length in zip(bounds, lengths):
        paths = legal_paths(length)
        best = paths[scores[start + np.arange(length), paths].sum(axis=1).argmax()]
        assert labels[start : start + length].tolist() == best.tolist()
    assert (scores == before).all()
    assert (LabelSet.encode(LABELS.decode(labels), len(labels)) == labels).all()


def test_an_entity_never_runs_over_a_sentence_break():
    scores = np.eye(len(TAGS), dtype=np.float32)[[TAGS.index("B-X"), TAGS.index("E-X")]]
    decoder = Decoder(LABELS)
    assert LABELS.decode(decoder.best_labels(scores, np.array([0, 2]))).ends.tolist() == [2]
    assert not len(LABELS.decode(decoder.best_labels(scores, np.array([0, 1, 2]))).starts)
