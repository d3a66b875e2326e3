import re
from itertools import product
from math import exp, log

import numpy as np
import pytest

from nerwin.data.arrays import bounds_of
from nerwin.data.labels import LabelSet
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
    ("name", "value"),
    [
        ("max_margin", lambda margin: max(0, 1 - margin)),
        ("ranking_log", lambda margin: log(1 + exp(-margin))),
    ],
)
def test_both_sources_add_up_with_a_weight(name, value):
    scores, gold = np.array([[0.2, 0.7], [0.9, 0.1]]), np.array([0, 1])
    values, _ = LOSSES[name](negatives=Negatives(("both",), window_weight=0.5))(
        scores, gold, np.random.default_rng(0)
    )
    expected = [value(0.2 - 0.7) + 0.5 * value(0.2 - 0.9), value(0.1 - 0.9) + 0.5 * value(0.1 - 0.7)]
    assert values.tolist() == pytest.approx(expected)


@pytest.mark.parametrize("name", LOSSES)
def test_extreme_scores_stay_finite(name):
    scores = np.array([[900, 0, 0, 0, -900], [900, 0, 0, 0, -900]], np.float32)
    with np.errstate(over="raise", invalid="raise"):
        values, gradient = LOSSES[name]()(scores, np.array([0, 4]), np.random.default_rng(0), np.arange(3))
    assert np.isfinite(values).all() and np.isfinite(gradient).all()
    assert values[1] > 800


def test_a_window_past_the_margin_has_no_gradient():
    values, gradient = MaxMargin()(np.array([[2.0, 0], [0, 2.0]]), np.array([0, 1]), np.random.default_rng(0))
    assert not values.any() and not gradient.any()


@pytest.mark.parametrize(("sampler", "shares"), [("uniform", [0, 0.5, 0.5]), ("hard", [0, 0.75, 0.25])])
def test_samplers_draw_wrong_labels_in_proportion(sampler, shares):
    negatives = Negatives(source=("labels",), sampler=sampler, count=1000)
    [(cells, _)] = negatives.draw(np.log([[50.0, 3, 1]]), GOLD, np.random.default_rng(0))
    assert (np.bincount(cells[0], minlength=3) / 1000).tolist() == pytest.approx(shares, abs=0.04)
    assert 0 not in cells


def test_a_wrong_window_has_another_label_and_is_scored_on_the_gold_one():
    rng = np.random.default_rng(0)
    scores, gold = rng.normal(size=(40, 5)), rng.integers(0, 4, 40)
    [(cells, _)] = Negatives(source=("windows",), count=20).draw(scores, gold, rng)
    windows, labels = np.divmod(cells, 5)
    assert (labels == gold[:, None]).all()
    assert (gold[windows] != gold[:, None]).all()
    assert not list(Negatives(source=("windows",)).draw(scores, gold * 0, rng))


LABELS = LabelSet(["X"])
TAGS = LABELS.names()


def legal_sequences(length):
    for tags in product(TAGS, repeat=length):
        if re.fullmatch("(O|S|BI*E)*", "".join(tag[0] for tag in tags)):
            yield np.array(list(map(TAGS.index, tags)))


@pytest.mark.parametrize("seed", range(20))
def test_the_sequence_hinge_is_the_worst_violation_by_any_legal_sequence(seed):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(1, 5, 3)
    bounds = bounds_of(lengths)
    golds = [rng.choice(list(legal_sequences(length))) for length in lengths]
    scores = rng.normal(size=(bounds[-1], len(TAGS))) + seed % 4 * np.eye(len(TAGS))[np.concatenate(golds)]
    values, _ = MaxMargin(0.7, Negatives(("sequences",)))(scores, np.concatenate(golds), rng, bounds)
    for start, gold in zip(bounds, golds):
        rows = start + np.arange(len(gold))
        worst = max(
            0.7 * (other != gold).sum() + scores[rows, other].sum() - scores[rows, gold].sum()
            for other in legal_sequences(len(gold))
        )
        assert values[rows].sum() == pytest.approx(worst)


@pytest.mark.parametrize("name", ["max_margin", "ranking_log"])
def test_sequences_combine_with_the_other_sources(name):
    scores = np.random.default_rng(0).normal(size=(3, len(TAGS)))
    gold = np.array([TAGS.index(tag) for tag in ("B-X", "E-X", "O")])

    def values(*source):
        loss = LOSSES[name](negatives=Negatives(source, sampled_weight=0.25))
        return loss(scores, gold, np.random.default_rng(1), np.array([0, 3]))[0]

    assert values("sequences").any()
    assert values("both", "sequences") == pytest.approx(
        values("sequences") + 0.25 * values("labels", "windows")
    )
