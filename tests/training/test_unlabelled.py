"""`data.unlabelled`: reading it, the vectors and self-training that it gives, and what must not leak."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, write_corpus

import nerwin
from nerwin.config import load_config
from nerwin.data.tokens import Tokens, Vocab
from nerwin.embeddings.counts import learn_vectors
from nerwin.features.spelling import Spelling
from nerwin.io.corpora import read_corpus
from nerwin.tools.train import unlabelled
from nerwin.tools.train.preparation import prepare
from nerwin.training import fitting
from nerwin.training.progress import Listener

DEV = ROOT / "data/dev.conll"
SENTENCES = [
    " ".join(words) for words in read_corpus([str(ROOT / "data/train.conll")]).corpus.tokens.sentences()
]


def config(text, train=DEV, **data):
    return {"data": {"train": train, "unlabelled": text, **data}, "training": {"epochs": 2}}


def prepared_text(*arguments, **data):
    return prepare(load_config(config(*arguments, **data)), Listener()).task.text


def written(path, lines, encoding="utf-8"):
    path.write_text("\n".join(lines), encoding)
    return str(path)


def test_init_leads_to_a_run_that_reports_both_scores_and_stores_no_word_of_the_text(run):
    Path("text").mkdir()
    written(Path("text/a.txt"), [*SENTENCES, *["Dr. Quorvexil-Zanth met Blorpington, Inc. there."] * 30])
    assert run("init", DEV, "--unlabelled", "nowhere").exit_code == 2
    assert run("init", DEV, "--unlabelled", "text").exit_code == 0
    result = run("train", "--config", "nerwin.yaml", "--set", "training.epochs=2")
    scores = re.search(r"F1 is ([\d.]+) with the unlabelled text and ([\d.]+) without it", result.stderr)
    assert result.stdout.startswith(f"cross-validated F1 {max(scores.groups(), key=float)} ")
    assert not re.search(b"(?i)quorvexil|blorpington", Path("model.nerwin").read_bytes().replace(b"\0", b""))
    assert "[Oslo LOC]" in run("tag", stdin="She flew to Oslo on Monday.").stdout
    assert run("train", "--config", "nerwin.yaml", "--output", "text/a.txt").exit_code == 2


@pytest.mark.parametrize(("f1", "tables"), [(0.0, 0), (1.0, 1)])
def test_the_better_model_is_kept(tmp_path, monkeypatch, f1, tables):
    scored = fitting._scored

    def rigged(task, folds, ensemble, uses_text):
        trial = scored(task, folds, ensemble, uses_text)
        return trial._replace(scores=trial.scores | {"f1": f1}) if uses_text else trial

    monkeypatch.setattr(fitting, "_scored", rigged)
    text = written(tmp_path / "a.lines", SENTENCES)
    tagger = nerwin.train(config(text, dev=ROOT / "data/test.conll"), ["training.networks=1"])
    assert len(tagger.model.featurizer.tables) == tables


def test_labelled_sentences_are_left_out_however_they_were_split(tmp_path):
    labelled = [" ".join(words) for words in read_corpus([str(DEV)]).corpus.tokens.sentences()]
    as_prose = [re.sub(r" ([,.])", r"\1", sentence).upper() for sentence in labelled[:80]]
    text = prepared_text(written(tmp_path / "a.lines", [*as_prose, "Nothing like this was ever labelled."]))
    assert [" ".join(words) for words in text.tokens.sentences()] == ["Nothing like this was ever labelled ."]
    with pytest.warns(nerwin.NerwinWarning, match="every sentence is in the labelled data"):
        nerwin.train(config(DEV), ["training.epochs=1"])


def test_much_text_is_sampled_from_every_file(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(unlabelled, "MOST_TOKENS", 60_000)
    monkeypatch.setattr(unlabelled, "SELF_TRAINING_TOKENS", 2000)
    files = [
        written(tmp_path / f"{name}.tokens", [f"{name} number {at} is one of many" for at in range(60_000)])
        for name in ("Alpha", "Beta")
    ]
    nerwin.train(config(files), ["training.epochs=1"], verbose=True)
    read = re.search(r"unlabelled text: ([\d,]+) tokens, a sample", capsys.readouterr().err)
    assert 60_000 <= int(read[1].replace(",", "")) < 160_000
    tokens = prepared_text(files).tokens
    assert len(tokens) < 2100 and {"Alpha", "Beta"} <= set(tokens.vocab.words)


def test_records_name_their_text_field_and_bad_ones_are_counted(tmp_path, caplog):
    path = written(tmp_path / "a.jsonl", [json.dumps({"body": "A fine new sentence."}), "{broken"])
    assert len(prepared_text({"file": path, "text_field": "body"}).tokens) == 5
    assert "a.jsonl:2" in caplog.text and "1 records or files skipped" in caplog.text
    with pytest.raises(nerwin.NerwinError, match=r"a\.jsonl:1: .*'body'"):
        prepared_text(path)


def test_the_corpus_s_encoding_does_not_garble_the_text(tmp_path):
    train = write_corpus(tmp_path / "a.conll", "Ada/PER ran")
    text = written(tmp_path / "a.txt", ["Málaga es bonita."])
    with pytest.raises(nerwin.NerwinError, match="is UTF-8, not latin-1"):
        prepared_text(text, train, encoding="latin-1")
    for entry in ({"file": text, "encoding": "utf-8"}, written(tmp_path / "b.txt", ["Málaga es"], "latin-1")):
        assert prepared_text(entry, train, encoding="latin-1").tokens.words()[0] == "Málaga"


def test_words_with_the_same_neighbours_get_similar_vectors():
    rng = np.random.default_rng(0)
    names = ["".join(rng.choice(list("abcdefgh"), 7)) for _ in range(300)]
    frames = [["we flew to {} today", "the city of {} is far"], ["ask {} about it", "and then {} said no"]]
    sentences = [
        rng.choice(frames[at % 2]).format(name).split() for at, name in enumerate(names) for _ in range(6)
    ]
    table = learn_vectors(Tokens.of_sentences(sentences, Vocab()))
    vectors = table.look_up(Spelling(names), np.zeros(len(names), bool))[0].astype(float)
    similarities = vectors @ vectors.T
    assert similarities[::2, ::2].mean() > 0 > similarities[::2, 1::2].mean()
    assert learn_vectors(Tokens.of_sentences(sentences[:20], Vocab())) is None


def test_text_helps_a_few_labels_on_real_news(corpora, tmp_path):
    sentences = (corpora / "conll2003/train.txt").read_text("utf-8").split("\n\n")
    (tmp_path / "few.conll").write_text("\n\n".join(sentences[::50]), "utf-8")
    data = {"train": tmp_path / "few.conll", "test": corpora / "conll2003/dev.txt"}
    (tmp_path / "text.conll").write_text("\n\n".join(sentences), "utf-8")
    plain, with_text = (
        nerwin.train({"data": data | more}).model.metadata.scores["test"]["f1"]
        for more in ({}, {"unlabelled": tmp_path / "text.conll"})
    )
    assert with_text > plain + 0.04
