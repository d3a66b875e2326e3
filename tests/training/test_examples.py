"""The windows that training sees: those of the corpus, its variations, and the batches made of them."""

import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from conftest import ROOT

import nerwin
from nerwin.data.labels import LabelSet
from nerwin.data.tokens import Vocab
from nerwin.features.featurizer import CASED_WORD, WORD, Features, Featurizer
from nerwin.features.forms import Forms
from nerwin.features.hashing import KeyIndex
from nerwin.io.corpora import read_corpus
from nerwin.tagging.pipeline import Pipeline
from nerwin.training import augmentation
from nerwin.training.batches import BatchSampler
from nerwin.training.examples import make_examples

CORPUS = read_corpus([str(ROOT / "data/dev.conll")]).corpus
SIZE = len(CORPUS.tokens)
LABELS = LabelSet(CORPUS.spans.names)
GOLD = LABELS.encode(CORPUS.spans, SIZE)
UNTRAINED = Featurizer(KeyIndex(np.zeros(0, np.uint64)), [], None, cased=True)


@pytest.fixture(scope="module")
def examples():
    return make_examples(CORPUS, UNTRAINED, 5, 0.25, np.random.default_rng(0))


def plain_scores(model, sentence):
    """The network's scores, from features that are looked up for one word at a time."""
    text = "".join(sentence)
    caseless = np.array([text in (text.lower(), text.upper())])
    half = model.network.window // 2
    words = [model.featurizer.features([word], caseless, np.zeros(1, np.int64)) for word in sentence]
    padded = [model.featurizer.padding()] * half + words + [model.featurizer.padding()] * half
    windows = np.arange(len(sentence))[:, None] + np.arange(2 * half + 1)
    return model.network.forward(Features(*map(np.concatenate, zip(*padded))), windows)[0]


@pytest.mark.parametrize(
    "settings",
    [
        [],
        ["model.hidden=0"],
        ["model.activation=tanh", "model.window=3"],
        ["model.activation=sigmoid", "model.window=7", "gazetteers={LOC: {names: [London, New York, the]}}"],
    ],
)
def test_tagging_scores_the_windows_that_training_builds(settings, monkeypatch):
    model = nerwin.train(ROOT / "configs/fast.yaml", ["training.epochs=1", *settings]).model
    corpus = read_corpus([str(ROOT / "data/train.conll")]).corpus
    monkeypatch.setattr(augmentation, "STOPLESS_SHARE", 0)
    monkeypatch.setattr(augmentation, "PRETEND_LISTED", 0)
    built = make_examples(corpus, model.featurizer, model.network.window, 0, np.random.default_rng(0))
    rows = model.featurizer.vocabulary.find(built.featurizer.vocabulary.keys) + 2
    features = built.features._replace(rows=np.append([0, 1], rows * (rows > 1))[built.features.rows])
    in_training, _ = model.network.forward(features, built.windows.words(slice(len(corpus.tokens))))
    in_tagging = Pipeline(model, corpus.tokens.vocab).window_scores(corpus.tokens)
    np.testing.assert_allclose(in_tagging, in_training, atol=0.02 * in_training.std())
    if not model.featurizer.gazetteer:
        plain = np.concatenate([plain_scores(model, words) for words in list(corpus.tokens.sentences())[:40]])
        np.testing.assert_allclose(in_tagging[: len(plain)], plain, atol=0.02 * plain.std())


def test_the_corpus_comes_first_and_every_variation_keeps_its_tokens_label(examples):
    assert (examples.tokens[:SIZE] == np.arange(SIZE)).all()
    counted = examples.weights > 0
    assert (examples.gold[counted] == GOLD[examples.tokens[counted]]).all()
    assert set(examples.weights[:SIZE].tolist()) == {0, 1}
    stopless = np.flatnonzero(examples.weights[:SIZE] == 0)
    assert {CORPUS.tokens.words(at, at + 1)[0] for at in stopless} == {"."}
    assert not examples.windows.words(stopless)[:, 2].any()


def test_a_caseless_copy_has_the_same_word_without_its_case(examples):
    copies = np.flatnonzero(examples.weights == 0.25)
    copies = copies[GOLD[examples.tokens[copies]] > 0]
    copied, original = (
        examples.features.rows[examples.windows.words(at)[:, 2]] for at in (copies, examples.tokens[copies])
    )
    assert len(copies) > 200 and (copied[:, WORD] == original[:, WORD]).all()
    assert (copied[:, CASED_WORD] != original[:, CASED_WORD]).mean() > 0.95


def test_frames_put_common_words_and_other_marks_beside_whole_mentions(monkeypatch):
    monkeypatch.setattr(augmentation, "FRAMED_SHARES", (1, 1))
    vocab = Vocab(CORPUS.tokens.vocab.words)
    forms = Forms(vocab, True, None)
    original = augmentation.Sentences(
        forms.of(CORPUS.tokens), CORPUS.tokens.sentence_bounds, np.arange(SIZE), np.ones(SIZE)
    )
    frames = augmentation.reframed_mentions(original, CORPUS, GOLD, vocab, [], np.random.default_rng(0))
    words, _, _ = forms.parts(frames.forms)
    changed = np.flatnonzero(frames.forms != original.forms[frames.origins])
    assert not GOLD[frames.origins[changed]].any() and frames.weights[changed].all()
    openers = [at for at in changed if words[at] not in augmentation.PUNCTUATION]
    assert 20 < len(openers) < len(changed) - 10
    assert all(words[at].istitle() and at in frames.bounds and GOLD[frames.origins[at + 1]] for at in openers)


def test_frames_add_no_features(examples, monkeypatch):
    monkeypatch.setattr(augmentation, "FRAMED_SHARES", (0, 0))
    without = make_examples(CORPUS, UNTRAINED, 5, 0.25, np.random.default_rng(0))
    assert len(without.gold) < len(examples.gold)
    assert (without.featurizer.vocabulary.keys == examples.featurizer.vocabulary.keys).all()


def test_a_segment_is_a_legal_run_of_one_sentence_and_no_window_comes_twice(examples):
    sampler = BatchSampler(examples, LABELS, 50)
    batches = sampler.one_pass(np.random.default_rng(0))
    for windows, bounds in batches:
        assert len(windows) <= sampler.largest_batch
        for start, end in pairwise(bounds):
            segment = windows[start:end]
            assert (np.diff(segment) == 1).all() and not np.isin(segment[1:], examples.bounds).any()
            assert re.fullmatch(
                "(O|S|BI*E)+", "".join(LABELS.names()[label][0] for label in examples.gold[segment])
            )
    visited = np.concatenate([batch.windows for batch in batches])
    assert len(visited) == len(set(visited.tolist())) and examples.weights[visited].all()
    assert set(np.flatnonzero(GOLD).tolist()) <= set(visited.tolist())


def test_weights_and_margins_set_how_often_an_entity_is_visited(examples):
    weights = np.where(np.arange(len(examples.gold)) < SIZE, np.float32(3), np.float32(0))
    sampler = BatchSampler(replace(examples, weights=weights), LABELS, 50)
    rng = np.random.default_rng(0)

    def visits():
        counts = Counter(np.concatenate([batch.windows for batch in sampler.one_pass(rng)]).tolist())
        return np.mean([counts[at] for at in CORPUS.spans.starts.tolist()])

    assert visits() == 3
    sampler.update(np.arange(SIZE), np.full(SIZE, 10.0), is_first_epoch=True)
    assert visits() == pytest.approx(3 * 0.05, abs=0.07)
