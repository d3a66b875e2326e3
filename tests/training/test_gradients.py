"""Central differences through the whole network, for every entry of every table."""

from dataclasses import fields, replace

import numpy as np
import pytest

from nerwin.features.featurizer import ABSENT, Features
from nerwin.model.network import ACTIVATIONS, Network
from nerwin.training.losses import LOSSES, CrossEntropy
from nerwin.training.negatives import SAMPLERS, Negatives
from nerwin.training.regularizers import L1, PENALISED, REGULARIZERS, Regularizer

WINDOWS, LABELS, DIMENSIONS, HIDDEN = 7, 5, 4, 3
GOLD = np.array([1, 2, 3, 0, 4, 0, 4])  # B I E O, S, O S
SEQUENCES = np.array([0, 4, 5, 7])
STEP = 1e-6


def strengthened(kind):
    return kind(**{field.name: 0.05 for field in fields(kind)})


def check(loss, regularizer=Regularizer(), activation="tanh", hidden=HIDDEN, dimensions=DIMENSIONS):  # noqa: B008
    rng = np.random.default_rng(1)
    width = hidden or LABELS
    shapes = {
        "embedding": (9, dimensions),
        "projection": (2, dimensions),
        "W": (3 * dimensions, width),
        "b": (width,),
    }
    if hidden:
        shapes |= {"U": (hidden, LABELS), "c": (LABELS,)}
    weights = {name: rng.normal(0, 0.5, shape) for name, shape in shapes.items()}
    weights["embedding"][ABSENT] = 0
    network = Network(weights, activation)
    features = Features(rng.integers(0, 8, (6, 3)), rng.normal(size=(6, 2)))  # row 8 is not in use
    windows, gold = rng.integers(0, 6, (WINDOWS, 3)), GOLD
    dropout = (rng.random((WINDOWS, 3 * dimensions)) > 0.2) / 0.8

    def run():
        scores, backward = network.forward(features, windows, dropout)
        return *loss(scores, gold, np.random.default_rng(2), SEQUENCES), backward

    _, d_scores, backward = run()
    violators = d_scores.any(axis=1).nonzero()[0]
    dense, rows, of_rows = backward(violators, d_scores[violators] / WINDOWS)
    analytic = dense | {"embedding": np.zeros_like(weights["embedding"])}
    analytic["embedding"][rows] = of_rows
    penalised = {name: rows if name == "embedding" else slice(None) for name in PENALISED if name in weights}
    for name, part in penalised.items():
        # Over a short step, the proximal move is the step times the penalty's gradient.
        shrunk = weights[name][part].copy()
        regularizer.shrink(shrunk, np.full(shrunk.shape, STEP))
        analytic[name][part] += (weights[name][part] - shrunk) / STEP

    def objective():
        return run()[0].mean() + sum(
            regularizer.value(weights[name][part]) for name, part in penalised.items()
        )

    for name, array in weights.items():
        numeric = np.zeros_like(array)
        for at in np.ndindex(array.shape):
            if name != "embedding" or at[0] != ABSENT:
                was = array[at]
                array[at] = was + STEP
                above = objective()
                array[at] = was - STEP
                numeric[at] = (above - objective()) / (2 * STEP)
                array[at] = was
        np.testing.assert_allclose(analytic[name], numeric, atol=1e-6, err_msg=name)
    assert np.abs(analytic["embedding"]).max() > 1e-3
    assert 8 not in rows


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("loss", LOSSES)
def test_each_loss_with_each_activation(loss, activation):
    check(LOSSES[loss](), activation=activation)


@pytest.mark.parametrize("regularizer", REGULARIZERS)
@pytest.mark.parametrize("hidden", [0, HIDDEN])
def test_each_regularizer(regularizer, hidden):
    check(LOSSES["max_margin"](), strengthened(REGULARIZERS[regularizer]), hidden=hidden)


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("source", ["labels", "windows", "sequences"])
def test_each_source_and_sampler(source, sampler):
    check(replace(LOSSES["max_margin"](), negatives=Negatives(source=(source,), sampler=sampler)))


def test_label_smoothing_and_a_vector_of_odd_length():
    check(CrossEntropy(smoothing=0.1), dimensions=3)


def test_l1_stops_at_zero():
    weights = np.array([0.3, -0.3, 0.05, -0.05])
    L1(strength=1).shrink(weights, np.full(4, 0.1))
    assert weights.tolist() == pytest.approx([0.2, -0.2, 0, 0], abs=1e-12)
    assert not weights[2:].any()
