import json
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nerwin
from nerwin.data.tokens import Tokens, Vocab
from nerwin.io.corpora import read_corpus
from nerwin.tools import label_errors
from nerwin.tools.label_errors import PhraseCounter

PEOPLE = ["Ada Byron", "Omar Haddad", "Mei Chen", "Lars Berg", "Ines Costa", "Raj Patel"]
PLACES = ["Lima", "Oslo", "Accra", "Quito", "Hanoi", "Perth"]
DAYS = ["today", "yesterday", "twice", "again", "alone", "early", "late", "once"]
PLANTED = {
    "wrong_type": "Ada/B-PER Byron/I-PER never/O flew/O to/O Lima/B-PER ./O",
    "missing": "Mei/B-PER Chen/I-PER never/O flew/O to/O Oslo/O ./O",
    "wrong_boundary": "Omar/B-PER Haddad/O never/O flew/O to/O Accra/B-LOC ./O",
    "spurious": "Raj/B-PER Patel/I-PER never/O flew/B-LOC to/O Quito/B-LOC ./O",
}


def write(path, sentences):
    path.write_text("".join(s.replace(" ", "\n").replace("/", "\t") + "\n\n" for s in sentences), "utf-8")
    return path


@pytest.fixture(scope="module", autouse=True)
def few_folds():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(label_errors, "FOLDS", 2)
        yield


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    clean = [
        "{}/B-PER {}/I-PER {}/O flew/O to/O {}/B-LOC ./O".format(*person.split(), day, place)
        for person in PEOPLE
        for place in PLACES
        for day in DAYS
    ]
    random.Random(0).shuffle(clean)
    return write(tmp_path_factory.mktemp("suspects") / "train.conll", [*PLANTED.values(), *clean])


def test_each_kind_of_planted_error_comes_first_with_its_line_and_proposal(corpus, run):
    suspects = json.loads(run("check", corpus, "--suspects", "--json", "--workers", 1).stdout)["suspects"]
    seen = {
        one["kind"]: (one["line"], [(mention["text"], mention["label"]) for mention in one["proposed"]])
        for one in suspects[:4]
    }
    assert seen == {
        "wrong_type": (6, [("Lima", "LOC")]),
        "missing": (14, [("Oslo", "LOC")]),
        "wrong_boundary": (17, [("Omar Haddad", "PER")]),
        "spurious": (28, []),
    }
    scores = [one["score"] for one in suspects]
    assert scores == sorted(scores, reverse=True) and suspects[0]["file"] == str(corpus)
    assert [one.to_json() for one in nerwin.find_suspects(corpus, workers=2)] == suspects


def test_the_report_shows_context_and_precedents(corpus, run):
    shown = run("check", corpus, "--suspects", "--top", 4, "--workers", 1).stdout
    line = "wrong type: Ada Byron never flew to [Lima PER] .  -> [Lima LOC]"
    assert f"{corpus}:6: {line}  (elsewhere 48 as proposed, 0 as here)" in shown


def test_copies_of_a_sentence_share_a_fold(tmp_path):
    sentences = [f"w{number % 20}/B-X went/O" for number in range(100)]
    assigned = label_errors.assign_folds(read_corpus([str(write(tmp_path / "a.conll", sentences))]).corpus)
    assert (assigned.reshape(5, 20) == assigned[:20]).all() and len({*assigned}) == label_errors.FOLDS


@pytest.mark.parametrize(
    "sentences",
    [
        ["Ada/B-PER flew/O"],
        ["Ada/B-PER flew/O"] * 3,
        ["it/O flew/O", "it/O fell/O"],
        ["Ada/B-PER flew/O to/O it/O", "it/O fell/O on/O us/O"],
    ],
)
def test_a_corpus_too_small_to_judge_has_no_suspects(tmp_path, run, sentences):
    result = run("check", write(tmp_path / "a.conll", sentences), "--suspects", "--workers", 1)
    assert result.exit_code == 0 and "No suspects found." in result.stdout


@given(st.lists(st.lists(st.tuples(*[st.integers(0, 1)] * 3), min_size=1, max_size=4), min_size=1))
def test_precedents_match_a_plain_count(sentences):
    tokens = Tokens.of_sentences([[str(word) for word, _, _ in s] for s in sentences], Vocab())
    _, own, proposed = np.array([token for s in sentences for token in s]).T
    stretches = [
        (int(first) + start, s[start:end])
        for first, s in zip(tokens.sentence_bounds, sentences)
        for end in range(len(s) + 1)
        for start in range(end)
    ]
    distinct = {tuple(token[:2] for token in s) for s in sentences}
    uses = Counter(s[start:end] for s in distinct for end in range(len(s) + 1) for start in range(end))
    starts, lengths = np.array([(start, len(stretch)) for start, stretch in stretches]).T
    counts = PhraseCounter(tokens, own, proposed).count(starts, starts + lengths)
    assert counts.as_given.tolist() == [uses[tuple(t[:2] for t in s)] - 1 for _, s in stretches]
    assert counts.as_proposed.tolist() == [uses[tuple(t[::2] for t in s)] for _, s in stretches]
