from math import exp, log

import numpy as np
import pytest

from nerwin.training.losses import LOSSES, MaxMargin
from nerwin.training.negatives import Negatives

SCORES, GOLD = np.array([[0.5, 2.0, -1.0]]), np.array([0])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("hinge", 1 - (0.5 - 2)),
        ("log", log(1 + exp(1.5))),
        ("cross_entropy", -log(exp(0.5) / (exp(0.5) + exp(2) + exp(-1)))),
        ("binary_hinge", 0.5 + 3 + 0),
        ("logistic", log(1 + exp(-0.5)) + log(1 + exp(2)) + log(1 + exp(-1))),
    ],
)
def test_values_follow_the_formulas(name, expected):
    values, _ = LOSSES[name]()(SCORES, GOLD, np.random.default_rng(0))
    assert values.tolist() == pytest.approx([expected])


@pytest.mark.parametrize(
    ("name", "price"),
    [("max_margin", lambda lead: max(0, 1 - lead)), ("ranking_log", lambda lead: log(1 + exp(-lead)))],
)
def test_both_sources_add_up_with_a_weight(name, price):
    scores, gold = np.array([[0.2, 0.7], [0.9, 0.1]]), np.array([0, 1])
    values, _ = LOSSES[name](negatives=Negatives(window_weight=0.5))(scores, gold, np.random.default_rng(0))
    expected = [price(0.2 - 0.7) + 0.5 * price(0.2 - 0.9), price(0.1 - 0.9) + 0.5 * price(0.1 - 0.7)]
    assert values.tolist() == pytest.approx(expected)


@pytest.mark.parametrize("name", LOSSES)
def test_extreme_scores_stay_finite(name):
    scores = np.array([[900, -900, 0], [900, -900, 0]], np.float32)
    with np.errstate(over="raise", invalid="raise"):
        values, gradient = LOSSES[name]()(scores, np.array([0, 1]), np.random.default_rng(0))
    assert np.isfinite(values).all() and np.isfinite(gradient).all()
    assert values[1] > 800


def test_a_window_past_the_margin_has_no_gradient():
    values, gradient = MaxMargin()(np.array([[2.0, 0], [0, 2.0]]), np.array([0, 1]), np.random.default_rng(0))
    assert not values.any() and not gradient.any()


@pytest.mark.parametrize(("sampler", "shares"), [("uniform", [0, 0.5, 0.5]), ("hard", [0, 0.75, 0.25])])
def test_samplers_draw_wrong_labels_in_proportion(sampler, shares):
    negatives = Negatives(source="labels", sampler=sampler, count=1000)
    [(cells, _)] = negatives.draw(np.log([[50.0, 3, 1]]), GOLD, np.random.default_rng(0))
    assert (np.bincount(cells[0], minlength=3) / 1000).tolist() == pytest.approx(shares, abs=0.04)
    assert 0 not in cells


def test_a_wrong_window_has_another_label_and_is_scored_on_the_gold_one():
    rng = np.random.default_rng(0)
    scores, gold = rng.normal(size=(40, 5)), rng.integers(0, 4, 40)
    [(cells, _)] = Negatives(source="windows", count=20).draw(scores, gold, rng)
    windows, labels = np.divmod(cells, 5)
    assert (labels == gold[:, None]).all()
    assert (gold[windows] != gold[:, None]).all()
    assert not list(Negatives(source="windows").draw(scores, gold * 0, rng))
