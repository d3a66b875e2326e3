"""The optimizer against the textbook forms of Adam and AdaGrad."""

import numpy as np

from nerwin.model.network import Gradient
from nerwin.training.optimizer import ROW_DAMPING, Optimizer
from nerwin.training.options import TrainingOptions
from nerwin.training.regularizers import L1, L2, Regularizer

OPTIONS = TrainingOptions(learning_rate=0.01, feature_rate=0.1)
ROWS = np.array([1, 3])


def random_weights(rng):
    shapes = {"embedding": (5, 4), "W": (4, 3), "b": (3,)}
    return {name: rng.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}


def step(optimizer, gradient):
    dense = {name: gradient[name].copy() for name in ("W", "b")}
    optimizer.step(Gradient(dense, ROWS, gradient["embedding"][ROWS]))


def test_layers_follow_adam_and_rows_follow_adagrad():
    rng = np.random.default_rng(0)
    weights = random_weights(rng)
    optimizer = Optimizer(weights, OPTIONS, Regularizer())
    layer, table = weights["W"].astype(float), weights["embedding"].astype(float)
    mean, square, row_squares = 0, 0, ROW_DAMPING
    for number in range(1, 8):
        gradient = random_weights(rng)
        step(optimizer, gradient)
        mean = 0.9 * mean + 0.1 * gradient["W"]
        square = 0.999 * square + 0.001 * gradient["W"] ** 2
        layer -= 0.01 * (mean / (1 - 0.9**number)) / np.sqrt(square / (1 - 0.999**number))
        row_squares += (gradient["embedding"][ROWS] ** 2).mean(axis=1, keepdims=True)
        table[ROWS] -= 0.1 * gradient["embedding"][ROWS] / np.sqrt(row_squares)
    np.testing.assert_allclose(weights["W"], layer, atol=1e-5)
    np.testing.assert_allclose(weights["embedding"], table, atol=1e-5)


def test_the_penalty_spares_biases_and_unused_rows():
    gradient = random_weights(np.random.default_rng(1))
    plain, penalised = (random_weights(np.random.default_rng(0)) for _ in range(2))
    step(Optimizer(plain, OPTIONS, Regularizer()), gradient)
    step(Optimizer(penalised, OPTIONS, L2(strength=1)), gradient)
    assert (np.abs(penalised["W"]) < np.abs(plain["W"])).all()
    assert (penalised["b"] == plain["b"]).all()
    assert (penalised["embedding"] != plain["embedding"]).any(axis=1).nonzero()[0].tolist() == ROWS.tolist()


def test_the_average_moves_by_its_share_and_keeps_exact_zeros():
    rng = np.random.default_rng(0)
    weights = random_weights(rng)
    before = weights["b"].copy()
    optimizer = Optimizer(weights, OPTIONS, L1(strength=1000))
    step(optimizer, random_weights(rng))
    optimizer.update_average(0.25)
    np.testing.assert_allclose(optimizer.averaged()["b"], 0.75 * before + 0.25 * weights["b"], atol=1e-6)
    assert not optimizer.averaged()["W"].any()
