"""The gate: its look-ups against the plain test, its fitting, and all that must hold beside it."""

from dataclasses import replace

import numpy as np
import pytest
from conftest import ROOT

import nerwin
from nerwin.data.labels import OUTSIDE, LabelSet
from nerwin.errors import ModelError
from nerwin.io.corpora import read_corpus
from nerwin.model.gate import Gate
from nerwin.model.network import windows_of
from nerwin.model.stages import LabelBias
from nerwin.tagging import word_table
from nerwin.tagging.pipeline import Pipeline
from nerwin.tagging.scorer import Lookup

TEST = read_corpus([str(ROOT / "data/test.conll")]).corpus.tokens


@pytest.fixture
def model(model_path):
    return nerwin.load(model_path).model


@pytest.fixture
def hasty(model):
    """A gate that skips many entity tokens too, so that its effect shows."""
    scores = plain_gate_scores(model)
    return replace(model, gate=model.gate._replace(threshold=float(np.quantile(scores, 0.9)) + 1e-3))


def plain_gate_scores(model):
    forms = Pipeline(model, TEST.vocab).forms
    own = model.network.vectors(model.featurizer.features(*forms.parts(forms.of(TEST))))
    step = Lookup(model.network).vector_step
    vectors = np.rint(np.vstack([model.network.vectors(model.featurizer.padding()), own]) / step) * step
    windows = windows_of(np.arange(len(TEST)) + 1, TEST.sentence_bounds, 5).words(slice(None))
    return (vectors[windows].astype(float) * model.gate.weights).sum(axis=(1, 2))


def entities(model, tokens=TEST):
    tagged = Pipeline(model, tokens.vocab).predict(tokens)
    return list(zip(*(column.tolist() for column in tagged.spans[:3])))


def test_training_fits_a_gate_that_skips_most_windows_and_keeps_the_entities(model):
    assert Pipeline(model, TEST.vocab).skipped_share(TEST) > 0.5
    assert len(set(entities(model)) ^ set(entities(replace(model, gate=None)))) <= 2


@pytest.mark.parametrize("table_bytes", [word_table.TERM_BYTES, 100_000])
def test_gated_tags_are_the_best_sequence_in_which_skipped_windows_are_outside(
    hasty, table_bytes, monkeypatch
):
    monkeypatch.setattr(word_table, "TERM_BYTES", table_bytes)
    monkeypatch.setattr(word_table, "VECTOR_BYTES", table_bytes // 4)
    hasty = replace(hasty, stages=())
    pipeline = Pipeline(hasty, TEST.vocab)
    scores = pipeline.window_scores(TEST)
    scores[plain_gate_scores(hasty) <= hasty.gate.threshold, OUTSIDE + 1 :] = -1e4
    expected = pipeline.decode(scores, TEST).spans
    assert entities(hasty) == list(zip(*(column.tolist() for column in expected[:3])))
    assert entities(hasty) != entities(replace(hasty, gate=None))


def test_decisions_have_the_gated_tags_and_the_true_margins(hasty):
    decisions = Pipeline(hasty, TEST.vocab).decide(TEST)
    tagged = Pipeline(hasty, TEST.vocab).predict(TEST)
    assert (decisions.labels == LabelSet.encode(tagged.spans, len(TEST))).all()
    assert (decisions.tagged.scores == tagged.scores).all()
    is_skipped = plain_gate_scores(hasty) <= hasty.gate.threshold
    assert (decisions.margins[is_skipped] < 0).any() and np.isfinite(decisions.margins).all()


def test_a_bias_toward_recall_opens_the_gate(hasty):
    leaning = replace(hasty, stages=(LabelBias(outside_bias=2, entity_cost=0), *hasty.stages))
    assert entities(leaning) == entities(replace(leaning, gate=None))


def test_a_text_in_which_no_window_passes_has_no_entities(model):
    tagger = nerwin.Tagger(replace(model, gate=model.gate._replace(threshold=1e9)))
    assert tagger.tag("She flew to London.") == tagger.explain("She flew to London.") == []


def test_a_corpus_that_is_mostly_entities_gets_no_gate(tmp_path):
    rng = np.random.default_rng(0)
    rows = (
        f"w{rng.integers(50)} B-A\nv{rng.integers(50)} B-B\nu{rng.integers(9)} B-A\n. O\n"
        for _ in range(1000)
    )
    (tmp_path / "dense.conll").write_text("\n".join(rows))
    tagger = nerwin.train({"data": {"train": tmp_path / "dense.conll"}, "training": {"epochs": 2}})
    assert tagger.model.gate is None


def test_a_format_1_model_has_no_gate():
    assert nerwin.load(ROOT / "tests/models/format-1.nerwin").model.gate is None


def test_a_gate_of_the_wrong_shape_is_damage(model, tmp_path):
    nerwin.Tagger(replace(model, gate=Gate(model.gate.weights[1:], 0.0))).save(tmp_path / "model")
    with pytest.raises(ModelError, match="its gate has the wrong shape"):
        nerwin.load(tmp_path / "model")
