import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, imported_by, write_corpus

import nerwin
from nerwin.data.documents import Documents
from nerwin.features.featurizer import Features
from nerwin.model.network import Network, windows_of
from nerwin.model.stages import MentionVotes
from nerwin.tagging.pipeline import Pipeline
from nerwin.tokenize.passages import LONGEST_PASSAGE
from nerwin.tokenize.tokenizer import Tokenizer

SAMPLE = (ROOT / "data/sample.txt").read_text("utf-8")
TEXT = f"{SAMPLE}\nBrandvik likes Oslo. LONDON CALLING"


def network_scores(model, tokens):
    """By the training path, in double precision."""
    forms = Pipeline(model, tokens.vocab).forms
    own = model.featurizer.features(*forms.parts(forms.of(tokens)))
    features = Features(*map(np.concatenate, zip(model.featurizer.padding(), own)))
    windows = windows_of(np.arange(len(tokens)) + 1, tokens.sentence_bounds, model.network.window)
    weights = {name: array.astype(float) for name, array in model.network.weights.items()}
    return Network(weights, model.network.activation).forward(features, windows.words(slice(None)))[0]


def check_sums(tagger):
    model = tagger.model
    [(_, decisions, _)] = tagger.session.decide(Documents([TEXT]))
    tokens = Tokenizer(model.rules).tokenize([TEXT])
    scores, (starts, ends, *_) = network_scores(model, tokens), decisions.tagged.spans
    explained = tagger.explain(TEXT)
    assert [entity for entity, _ in explained] == tagger.tag(TEXT) and len(explained) == len(starts) > 5
    assert decisions.tagged.scores == pytest.approx([entity.score for entity, _ in explained], abs=6e-4)
    for (entity, why), start, end in zip(explained, starts, ends):
        at = start + decisions.margins[start:end].argmin()
        parts = why.bias + sum(push for word in why.words for push in word.features.values())
        assert parts == pytest.approx(
            scores[at, decisions.labels[at]] - scores[at, decisions.runner_ups[at]], abs=1e-9
        )
        assert why.lead == pytest.approx(parts + why.mentions, abs=1e-9)
        assert why.lead == pytest.approx(decisions.margins[at], abs=0.1)  # tagging rounds its sums
        assert why.token == tokens.words(at, at + 1)[0] and why.label[2:] == entity.label
    return [why for _, why in explained]


@pytest.mark.parametrize(
    "setting", ["activation=relu", "activation=tanh", "activation=sigmoid", "hidden=0", "window=1"]
)
def test_the_parts_sum_to_the_score_difference(setting):
    tagger = nerwin.train(
        ROOT / "configs/default.yaml", ["training.epochs=1", "data.test=", f"model.{setting}"]
    )
    tagger = nerwin.Tagger(replace(tagger.model, stages=(MentionVotes(2.0), tagger.model.confidence)))
    explanations = check_sums(tagger)
    # With one word in the window, which token of a name is narrowest need not be one that recurs.
    assert setting == "window=1" or any(why.mentions for why in explanations)


def test_gazetteers_and_each_table_of_vectors_are_named(tmp_path):
    rng, words = np.random.default_rng(0), sorted({*TEXT.lower().replace(".", " ").split()})
    for name, size in (("a.txt", 4), ("b.txt", 6)):
        rows = (f"{word} {' '.join(map(str, rng.normal(size=size)))}\n" for word in words)
        (tmp_path / name).write_text("".join(rows), "utf-8")
    config = {
        "data": {split: str(ROOT / f"data/{split}.conll") for split in ("train", "dev")},
        "embeddings": [{"source": str(tmp_path / name)} for name in ("a.txt", "b.txt")],
        "gazetteers": {"CITY": {"names": ["Oslo", "London", "Paris", "Berlin", "Rome", "Tokyo"]}},
        "training": {"epochs": 1},
    }
    oslo = next(why for why in check_sums(nerwin.train(config)) if why.token == "Oslo").words[2]
    names = {
        "gazetteer=CITY",
        "vectors=a.txt",
        "vectors=b.txt",
        "shape=Xxx",
        "length=4",
        "prefix=o",
        "suffix=o",
    }
    assert (oslo.position, oslo.text) == (0, "Oslo") and names <= {*oslo.features}


def test_pairs_of_letters_are_named(tmp_path):
    train = write_corpus(tmp_path / "train.conll", *["他 在 京/LOC 城", "东 西 很 好"] * 10)
    [(_, why)] = nerwin.train({"data": {"train": train}, "training": {"epochs": 1}}).explain("他在京城")
    assert "pair=京城" in why.words[2].features


def test_a_part_is_what_its_own_feature_adds(model_path):
    """Zeroing the one row that two words share silences the feature of that name."""
    tagger = nerwin.load(model_path)
    featurizer, alone = tagger.model.featurizer, (np.zeros(2, bool), np.zeros(2, int))
    [shared] = np.intersect1d(*featurizer.features(["London", "in"], *alone).rows[:, 3:])
    tagger.model.network.weights["embedding"][shared] = 0
    [(_, why)] = tagger.explain("She flew to London.")
    assert [name for name, push in why.words[2].features.items() if push == 0] == ["suffix=n"]
    assert why.words[4].text is None and list(why.words[4].features) == ["sentence edge"]


def test_texts_that_are_empty_or_very_long(model_path):
    tagger = nerwin.load(model_path)
    assert tagger.explain("") == tagger.explain("it is so") == []
    explained = tagger.explain(text := SAMPLE * (LONGEST_PASSAGE // len(SAMPLE) + 9))
    assert [entity for entity, _ in explained] == tagger.tag(text)
    assert all(why.token in entity.text and why.label[2:] == entity.label for entity, why in explained)


@pytest.mark.parametrize("kind", ["text", "lines", "tokens", "conll", "jsonl"])
def test_jsonl_is_the_plain_output_with_an_explanation_for_each_entity(run, model_path, kind):
    inputs = {"jsonl": json.dumps({"text": TEXT}), "conll": "We\nmet\n\nHelena\nBrandvik\nleft\nOslo\n.\n"}
    Path("in").write_text(inputs.get(kind, TEXT), "utf-8")
    call = "tag", "in", "--model", model_path, "--from", kind, "--to", "jsonl", "--min-score", 0.8
    plain, explained = (
        list(map(json.loads, run(*call, *more).stdout.splitlines())) for more in ([], ["--explain"])
    )
    entities = [entity for record in explained for entity in record["entities"]]
    for entity in entities:
        why = entity.pop("explanation")
        assert why["token"] in entity["text"] and why["label"][2:] == entity["label"]
        total = why["bias"] + why["mentions"] + sum(word["push"] for word in why["words"])
        assert total == pytest.approx(why["lead"], abs=1e-3)
    assert entities and explained == plain


def test_text_shows_a_table_under_each_sentence(run, model_path):
    lines = run(
        "tag", "--model", model_path, "--explain", stdin="It is so. She flew to London."
    ).stdout.splitlines()
    assert (
        lines[:3] == ["It is so.", "She flew to [London LOC].", ""]
        and "London is S-LOC rather than" in lines[3]
    )
    assert [line[2:20].rstrip() for line in lines[4:10]] == [
        "  flew",
        "  to",
        "> London",
        "  .",
        "  (sentence edge)",
        "  (bias)",
    ]
    assert sum(float(line[20:26]) for line in lines[4:10]) == pytest.approx(
        float(lines[3].split()[-1]), abs=0.04
    )


@pytest.mark.parametrize(
    "more", [["--to", "conll"], ["--output", "a.csv"], ["--output", "a.html"], ["--uncertain", 3]]
)
def test_what_cannot_hold_explanations_is_refused(run, model_path, more):
    result = run("tag", "--model", model_path, "--explain", *more, stdin="Oslo")
    assert result.exit_code == 2 and "--explain" in result.stderr and not list(Path().glob("a.*"))


def test_plain_tagging_imports_none_of_this(model_path):
    names = ("explain", "explanations", "attribution", "decisions", "uncertain")
    assert not [
        module
        for module in imported_by("tag", "--model", model_path)
        if any(name in module for name in names)
    ]
