import json
import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st

import nerwin
from nerwin.data.corpus import Corpus
from nerwin.data.tokens import Spans, Tokens, Vocab
from nerwin.evaluation.analysis import analyse
from nerwin.evaluation.report import error_table
from nerwin.evaluation.resampling import Resampler
from nerwin.evaluation.results import System
from nerwin.io.corpora import read_corpus
from nerwin.model import training_hashes as memory

TRAIN, DEV, TEST = (ROOT / f"data/{split}.conll" for split in ("train", "dev", "test"))
TYPES = "ABC"


def spans_of(triples):
    return Spans(*np.array(triples, int).reshape(-1, 3).T, TYPES)


def corpus_of(sentences, triples):
    tokens = Tokens.of_sentences(sentences, Vocab())
    return Corpus(tokens, spans_of(triples), np.arange(len(tokens)) + 1, ["gold"] * len(sentences))


def read(path):
    return read_corpus([str(path)]).corpus


def names_in(corpus):
    return [tuple(corpus.tokens.words(start, end)) for start, end in zip(*corpus.spans[:2])]


@st.composite
def taggings(draw):
    cuts = sorted(draw(st.sets(st.integers(0, 12))))
    return [(start, end, kind) for start, end in pairwise(cuts) if (kind := draw(st.integers(-1, 2))) >= 0]


@given(taggings(), taggings())
def test_errors_are_those_of_a_plain_loop(gold, predicted):
    def touching(span, others):
        return [other for other in others if other[0] < span[1] and span[0] < other[1]]

    def shown(spans):
        return [(" ".join(words[start:end]), TYPES[kind]) for start, end, kind in spans]

    words = [f"w{number}" for number in range(12)]
    expected = [
        (span[0] + 1, "spurious", [], shown([span])) for span in predicted if not touching(span, gold)
    ]
    for span in {*gold} - {*predicted}:
        found = touching(span, predicted)
        kind = "missed" if not found else "wrong_type" if found[0][:2] == span[:2] else "wrong_boundary"
        expected.append((span[0] + 1, kind, shown([span]), shown(found)))
    result = analyse(corpus_of([words], gold), System("theirs", spans_of(predicted)), None)
    assert [
        (one.line, one.kind, *([mention[2:] for mention in side] for side in (one.gold, one.predicted)))
        for one in result.mistakes()
    ] == sorted(expected)
    assert +Counter(result.errors) == Counter(kind for _, kind, _, _ in expected)
    assert {(a, b): count for a, row in result.confusion.items() for b, count in row.items()} == Counter(
        (TYPES[ours[2]], TYPES[theirs[2]]) for ours in gold for theirs in predicted if ours[:2] == theirs[:2]
    )
    for most_types in (1, 3):
        for row, counts in zip(error_table(result, most_types)[1:], [*result.labels.values(), result]):
            assert sum(int(str(cell)) for cell in row[1:-1]) == counts.support


def test_a_runaway_prediction_is_cut_from_the_context():
    gold = corpus_of([["w"] * 2000], [(at, at + 1, 0) for at in range(0, 2000, 2)])
    mistakes = list(analyse(gold, System("theirs", spans_of([(0, 2000, 0)])), None).mistakes())
    assert len(mistakes) == 1000
    assert max(len(mistake.context.split()) for mistake in mistakes) == 61


def one_name_a_sentence(*hits):
    """The corpus, and for each array a tagger that gets the type right where it is true."""
    gold = corpus_of([["name"]] * len(hits[0]), [(at, at + 1, 0) for at in range(len(hits[0]))])
    return gold, *(gold.spans._replace(types=1 - np.array(right, int)) for right in hits)


@pytest.mark.parametrize("size", [500, 20_000])
def test_the_interval_is_the_binomial_one_where_that_applies(size):
    gold, predicted = one_name_a_sentence(np.arange(size) < 0.8 * size)
    low, high = Resampler(gold).interval(predicted)
    assert (0.8 - low, high - 0.8) == pytest.approx([1.96 * (0.8 * 0.2 / size) ** 0.5] * 2, rel=0.12)
    assert Resampler(gold).interval(predicted) == (low, high)


def test_mistakes_that_come_by_the_document_widen_the_interval():
    gold, predicted = one_name_a_sentence(np.arange(500) < 400)
    widths = {}
    for size in (500, 20):
        resampler = Resampler(
            replace(gold, tokens=replace(gold.tokens, document_bounds=np.arange(0, 501, size)))
        )
        widths[resampler.unit] = np.ptp(resampler.interval(predicted))
    assert widths["document"] > 3 * widths["sentence"]


@pytest.mark.parametrize(
    ("wins", "losses", "sign_test"), [(0, 0, 1), (2, 0, 0.5), (9, 3, 0.146), (5, 20, 0.004)]
)
def test_the_paired_test_is_the_sign_test_where_that_applies(wins, losses, sign_test):
    gold, ours, theirs = one_name_a_sentence(
        [1] * wins + [0] * losses + [0, 1] * 50, [0] * wins + [1] * losses + [0, 1] * 50
    )
    difference, (low, high), p_value = Resampler(gold).compare(ours, theirs)
    assert low <= difference <= high
    assert difference == pytest.approx((wins - losses) / len(gold.tokens))
    assert p_value == pytest.approx(sign_test, rel=0.15, abs=0.003)


def test_a_few_sentences_prove_nothing():
    gold, ours, theirs = one_name_a_sentence([1, 1], [0, 0])
    result = analyse(gold, System("ours", ours), System("theirs", theirs))
    assert result.f1_interval is None
    assert "that may be chance" in str(result)


def test_seen_names_are_those_of_the_training_data(model_path):
    tagger, test, known = nerwin.load(model_path), read(TEST), set(names_in(read(TRAIN)))
    result = nerwin.evaluate(tagger, TEST)
    wrong = {mistake.line for mistake in result.mistakes() if mistake.gold}
    for recall, seen in ((result.seen, True), (result.unseen, False)):
        lines = [
            line
            for line, name in zip(test.lines[test.spans.starts], names_in(test))
            if (name in known) == seen
        ]
        assert recall == (len({*lines} - wrong) / len(lines), len(lines))
    assert result.overlap < 0.05 and not result.notices


def remembering(*corpora):
    kept = memory.TrainingHashes()
    for corpus in corpora:
        kept = kept.extended(corpus, np.ones(corpus.tokens.sentence_count, bool))
    return kept


def test_a_full_memory_is_a_sample_that_is_never_wrong(monkeypatch):
    monkeypatch.setattr(memory, "MOST_KEYS", 200)
    train, dev, test = map(read, (TRAIN, DEV, TEST))
    kept = remembering(train, dev)
    assert len(kept.names) == len(kept.sentences) == 200
    known = {*names_in(train), *names_in(dev)}
    for corpus in (train, dev, test):
        (seen, unseen), _ = kept.recall(corpus)
        truth = np.array([name in known for name in names_in(corpus)])
        assert truth[seen].all() and not truth[unseen].any()
        assert 0.05 < (seen | unseen).mean() < 0.35


def test_the_hashes_in_saved_models_stay_valid():
    kept = remembering(corpus_of([["Ada", "Byron", "left"]], [(0, 2, 0)]))
    assert (kept.names.tolist(), kept.sentences.tolist()) == ([-1722766869], [-574508415])


def test_training_that_goes_on_remembers_both_corpora(model_path):
    tagger = nerwin.train(
        {
            "data": {"train": str(DEV)},
            "training": {"start_from": str(model_path), "old_types": "drop", "epochs": 1},
        }
    )
    with pytest.warns(UserWarning, match="100% of the text"):
        result = nerwin.evaluate(tagger, [TRAIN, DEV])
    assert (result.overlap, result.unseen.support) == (1, 0)


def test_the_command_and_python_agree(run, model_path):
    nerwin.train({"data": {"train": str(TEST)}, "training": {"epochs": 8}}).save("leaky")
    arguments = ("eval", TEST, "--model", model_path, "--against", "leaky", "--errors")
    printed, text = json.loads(run(*arguments, "--json").stdout), run(*arguments)
    with pytest.warns(UserWarning, match="the other model was trained on"):
        result = nerwin.evaluate(nerwin.load(model_path), TEST, against=nerwin.load("leaky"))
    assert printed.pop("mistakes") == [mistake.to_json() for mistake in result.mistakes()]
    assert printed.pop("notices")[0] in text.stderr
    expected = json.loads(json.dumps(result.to_json()).replace("the other model", "leaky"))
    assert printed == {key: value for key, value in expected.items() if key != "notices"}
    assert printed["against"]["difference"] == pytest.approx(printed["f1"] - printed["against"]["f1"])
    assert "leaky is better on this data" in text.stdout
    lines = [line for line in text.stdout.splitlines() if line.startswith(f"{TEST}:")]
    counts = [int(times[1]) if (times := re.search(r"\((\d+) times", line)) else 1 for line in lines]
    assert counts == list(map(len, result.mistake_groups())) == sorted(counts, reverse=True)
    assert sum(counts) == sum(printed["errors"].values())


def test_a_models_own_tags_score_as_it_does(run, model_path):
    run("tag", TEST, "--model", model_path, "--output", "tags.conll")
    given = run("eval", TEST, "--predictions", "tags.conll", "--against", model_path, "--errors", "--json")
    theirs, ours = (
        json.loads(result.stdout)
        for result in (given, run("eval", TEST, "--model", model_path, "--errors", "--json"))
    )
    assert {key for key in ours if ours[key] != theirs[key]} == {"seen", "unseen", "overlap", "against"}
    assert (theirs["against"]["difference"], theirs["against"]["p_value"]) == (0, 1)


def test_python_takes_strict_and_kind_and_warns_of_types(run, model_path):
    Path("gold.json").write_text("She O\nsaw O\nParis B-CITY\nand O\nRome I-CITY\nor O\nOslo B-CITY\n")
    with pytest.warns(UserWarning) as warned:
        supports = [
            nerwin.evaluate(nerwin.load(model_path), "gold.json", kind="conll", strict=strict).support
            for strict in (False, True)
        ]
    assert supports == [3, 2]
    assert "not trained on CITY" in str(warned[0].message)
    assert "the gold data has no LOC" in str(warned[1].message)
