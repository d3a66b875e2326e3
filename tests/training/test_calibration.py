from dataclasses import replace

import numpy as np
import pytest
from conftest import ROOT

import nerwin
from nerwin.io.corpora import read_corpus
from nerwin.model.stages import Confidence
from nerwin.tagging.pipeline import Pipeline
from nerwin.training.calibration import Calibration, fit_calibration, fit_confidence
from nerwin.training.validation import Validation

DEV = Validation(read_corpus([str(ROOT / "data/dev.conll")]).corpus)


@pytest.fixture(scope="module")
def model(model_path):
    return nerwin.load(model_path).model


def test_a_network_that_finds_too_little_is_corrected(model):
    timid = Calibration(target_margin=1, outside_bias=-1.5).apply(model)
    fitted = fit_calibration([(timid, DEV)], target_margin=1)
    assert fitted.outside_bias >= 0.75
    assert DEV.score_model(fitted.apply(timid)).f1 > DEV.score_model(timid).f1 + 0.05
    assert fit_calibration([(timid, DEV)], target_margin=1, fits_biases=False).outside_bias == 0


def test_the_search_sees_what_the_finished_model_tags(model):
    """The biases come before the votes in both."""
    calibration = Calibration(target_margin=1, outside_bias=1.5, entity_cost=0.5, mention_weight=4)
    tokens = DEV.corpus.tokens
    pipeline = Pipeline(replace(model, stages=()), tokens.vocab)
    searched = pipeline.decode(pipeline.window_scores(tokens), tokens, calibration.score_stages()).spans
    np.testing.assert_equal(tuple(searched), tuple(DEV.predict(calibration.apply(model))))


def test_confidence_is_a_logistic_fit_that_falls_back_on_its_prior():
    rng = np.random.default_rng(0)
    margins = rng.uniform(0, 3, 20_000)
    right = rng.random(len(margins)) < Confidence(2.5, -1).probabilities(margins)
    fitted = fit_confidence(margins, right)
    assert (fitted.slope, fitted.offset) == pytest.approx((2.5, -1), abs=0.1)
    assert fit_confidence(margins[:0], right[:0]) == Calibration(1).confidence
