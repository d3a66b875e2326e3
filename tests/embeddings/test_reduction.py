"""Pretrained vectors and gazetteers: what users bring beside a corpus."""

from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, write_corpus
from hypothesis import given
from hypothesis import strategies as st

import nerwin
from nerwin.embeddings import files
from nerwin.features.spelling import Spelling
from nerwin.features.subwords import SubwordTable

rng = np.random.default_rng(0)
WORDS = sorted({"".join(rng.choice(list("abcdefghiklmnoprstu"), 6)) for _ in range(900)})
rng.shuffle(WORDS)
FRUITS, OTHERS = WORDS[:300], WORDS[300:]


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    """Nothing in the spelling or the context says which words are fruits."""
    monkeypatch.chdir(tmp_path)
    sentences = [
        f"we saw {word}{tag} today"
        for pair in zip(FRUITS[:200], OTHERS)
        for word, tag in zip(pair, ("/FRUIT", ""))
    ]
    return {"data": {"train": write_corpus("train.conll", *sentences)}}


def accuracy_on_unseen_words(tagger):
    tags = tagger.tag_tokens([["we", "saw", word, "today"] for word in FRUITS[200:] + OTHERS[-100:]])
    return np.mean([sentence[2] for sentence in tags] == np.repeat(["B-FRUIT", "O"], 100))


def test_vectors_reach_unseen_words_and_travel_in_the_model(corpus, monkeypatch):
    rows = (
        np.random.default_rng(0).normal(size=(len(WORDS), 8))
        + 2 * (np.arange(len(WORDS)) < len(FRUITS))[:, None]
        - 1
    )
    Path("v.txt").write_text(
        "".join(f"{w} {' '.join(map(str, row))}\n" for w, row in zip([*WORDS[:-1], "яблоко"], rows)), "utf-8"
    )
    nerwin.train(corpus, ["embeddings=v.txt"]).save("first")
    monkeypatch.setattr(files, "read_file", lambda *_: None)  # the second run has only the cache
    nerwin.train(corpus, ["embeddings=v.txt"]).save("second")
    assert Path("first").read_bytes() == Path("second").read_bytes()
    others = [nerwin.train(corpus, ["embeddings=v.txt", f"training.seed={seed}"]) for seed in (1, 2)]
    Path("v.txt").unlink()
    tagger = nerwin.load("first")
    assert len(tagger.model.featurizer.tables[0].vectors) == len(WORDS) - 1  # the corpus has no Cyrillic
    with_vectors = np.mean([accuracy_on_unseen_words(one) for one in (tagger, *others)])
    assert with_vectors > 0.9 > 0.7 > accuracy_on_unseen_words(nerwin.train(corpus))


def test_a_gazetteer_helps_although_it_shares_no_name_with_the_corpus(corpus):
    Path("fruits.txt").write_text("\n".join(word.title() for word in FRUITS[200:]), "utf-8")
    nerwin.train(corpus, ["gazetteers.FRUIT=fruits.txt"]).save("m")
    Path("fruits.txt").unlink()
    tags = nerwin.load("m").tag_tokens([["we", "saw", word, "today"] for word in FRUITS[200:]])
    assert sum(sentence[2] == "B-FRUIT" for sentence in tags) > 90


PIECES = [" a", " ab", " abc", " B", " b", " Bc", "a", "b", "c", "bc", "cab", " -"]


def plainly(word):
    """Greedy longest match, a word at a time."""
    if " " + word in PIECES:
        return [PIECES.index(" " + word)]
    folded = [piece.lower() for piece in PIECES]
    if " " + word.lower() in folded:
        return [folded.index(" " + word.lower())]
    known, word, at, rows = (
        PIECES if word != word.upper() else folded,
        word.lower() if word == word.upper() else word,
        0,
        [],
    )
    for _ in range(6):
        lead = " " if at == 0 or word[at - 1 : at] == "-" else ""
        ends = [end for end in range(at + 1, len(word) + 1) if lead + word[at:end] in known]
        rows += [known.index(lead + word[at : ends[-1]])] if ends else []
        at = ends[-1] if ends else at + 1
    return rows


@given(st.lists(st.text("abcBx-", max_size=9), min_size=1))
def test_words_are_split_as_a_plain_loop_splits_them(words):
    vectors = np.random.default_rng(0).integers(-100, 100, (len(PIECES), 3), np.int8)
    starts = np.array([piece[0] == " " for piece in PIECES])
    table = SubwordTable.build([piece.strip() for piece in PIECES], starts, np.arange(len(PIECES)), vectors)
    found, *_ = table.look_up(Spelling(words), np.zeros(len(words), bool))
    expected = [vectors[rows].mean(axis=0) if (rows := plainly(word)) else np.zeros(3) for word in words]
    np.testing.assert_allclose(found, expected, atol=1.01)


def test_a_real_hub_table_beats_none(corpora, model_path):
    tagger = nerwin.train(
        ROOT / "configs/default.yaml",
        ["embeddings=hub:sentence-transformers/all-MiniLM-L6-v2"],
    )
    assert (
        nerwin.evaluate(tagger, ROOT / "data/dev.conll").f1
        > nerwin.evaluate(nerwin.load(model_path), ROOT / "data/dev.conll").f1 + 0.05
    )
