import json
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

import nerwin
from nerwin.data.documents import Documents
from nerwin.io.corpora import read_corpus
from nerwin.io.writers import OUTPUT_KINDS
from nerwin.tokenize.passages import LONGEST_PASSAGE
from nerwin.tools.active_learning import UncertaintySampler

SAMPLE = (ROOT / "data/sample.txt").read_text("utf-8")
TRAIN, TEST = (ROOT / f"data/{split}.conll" for split in ("train", "test"))


@pytest.fixture(scope="module")
def tagger(model_path):
    return nerwin.load(model_path)


@pytest.fixture(scope="module")
def texts():
    return list(map(" ".join, read_corpus([str(TEST)]).corpus.tokens.sentences()))


def records(result):
    assert result.exit_code == 0, result.stderr
    return list(map(json.loads, result.stdout.splitlines()))


def test_the_chosen_sentences_are_where_the_mistakes_are(run, model_path, tagger):
    corpus = read_corpus([str(TEST)]).corpus
    found, gold = (
        {(start, end, spans.names[kind]) for start, end, kind in zip(*spans[:3])}
        for spans in (tagger.predict(corpus.tokens).spans, corpus.spans)
    )
    bounds = corpus.tokens.sentence_bounds
    wrong = {int(corpus.lines[bounds[bounds.searchsorted(start, "right") - 1]]) for start, *_ in found ^ gold}
    chosen = records(run("tag", TEST, "--model", model_path, "--uncertain", 15, "--to", "jsonl"))
    assert len(chosen) == 15
    assert np.mean([record["line"] in wrong for record in chosen]) > 1.5 * len(wrong) / (len(bounds) - 1)


def test_a_narrowly_missed_entity_counts(model_path):
    tagger, missed = nerwin.load(model_path), "He was in London."
    [(_, why)] = tagger.explain(missed)
    while tagger.tag(missed):  # lean toward O until it only just wins
        tagger.model.network.weights["c"][0] += why.lead / 20
    [first] = tagger.uncertain(["It was in the room, and she said that it was so.", missed], 1)
    assert first == (1, 0, missed, [])


def test_near_duplicates_and_training_sentences_are_passed_over(tagger):
    form = "{} told Zorblat Quux on {} May that the plan was late again."
    twins = [form.format(name, day) for name in ("Wibble", "Plugh", "WIBBLE") for day in range(1, 300)]
    known = [" ".join(words) for words in islice(read_corpus([str(TRAIN)]).corpus.tokens.sentences(), 3)]
    chosen = tagger.uncertain([*twins, *known, "", "It is so."], 5)
    assert ["Zorblat" in sentence.text for sentence in chosen] == [True, False]


def test_the_sampler_is_bounded_and_finds_most_of_what_an_unbounded_one_does(tagger, texts):
    sampler, most = UncertaintySampler(tagger.session, 5), 0
    for first in range(0, len(texts), 7):
        sampler.offer(Documents.numbered(texts[first : first + 7] * 3))
        most = max(most, len(sampler._candidates))
    assert most <= 20
    unbounded = [each.text for each in tagger.uncertain(texts, 1000)[:5]]
    assert len({each.sentence().text for each in sampler.best()} & {*unbounded}) >= 4


def test_a_word_that_is_often_in_doubt_comes_first(tagger):
    sentences = {name: f"They spoke of {name} all day." for name in ("Zorblat", "Wibblen")}
    for name, sentence in sentences.items():
        [first] = tagger.uncertain([*sentences.values(), *[sentence] * 50], 1)
        assert name in first.text


def test_sentences_keep_their_place_and_the_tags_of_their_context(tagger):
    texts = ["", "It is so. " * (LONGEST_PASSAGE // 5) + SAMPLE, "😀 Ada flew to Paris. Then Ada left."]
    tags, chosen = list(tagger.tag_many(texts)), tagger.uncertain(iter(texts), 50)
    assert {sentence.document for sentence in chosen} == {1, 2}
    for document, start, text, entities in chosen:
        assert texts[document][start : start + len(text)] == text
        moved = [entity._replace(start=entity.start + start, end=entity.end + start) for entity in entities]
        assert moved == [entity for entity in tags[document] if start <= entity.start < start + len(text)]


def test_records_say_where_they_came_from(run, model_path):
    Path("a.txt").write_bytes(b"It is so.\r\n\r\nWe met Zorblat\r\nand Quux.")
    Path("b.jsonl").write_text('{"id": 1.50, "body": "It is so. Ada flew to Plugh."}\nbroken\n')
    call = "tag", "a.txt", "b.jsonl", "--text-field", "body", "--model", model_path
    result = run(*call, "--uncertain", 2, "--to", "jsonl")
    assert result.exit_code == 1 and "b.jsonl:2" in result.stderr and '"id": 1.50' in result.stdout
    assert {(r["file"], r["line"], r["text"]) for r in map(json.loads, result.stdout.splitlines())} == {
        ("a.txt", 3, "We met Zorblat\r\nand Quux."),
        ("b.jsonl", 1, "Ada flew to Plugh."),
    }


@pytest.mark.parametrize("output", [kind for kind in OUTPUT_KINDS if kind != "parquet"])
@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("text", "It is so. We flew to Zorblat ."),
        ("tokens", "It is so\nWe flew to Zorblat"),
        ("conll", "It\nis\nso\n\nWe\nflew\nto\nZorblat\n"),
        ("csv", "id,text\n7,It is so. We flew to Zorblat ."),
    ],
)
def test_every_kind_of_output(run, model_path, kind, text, output):
    result = run("tag", "--model", model_path, "--uncertain", 1, "--from", kind, "--to", output, stdin=text)
    assert result.exit_code == 0 and "Zorblat" in result.stdout and "It is" not in result.stdout


def test_no_text_and_wrong_calls(run, model_path, tagger):
    assert (
        json.loads(
            run("tag", "--model", model_path, "--uncertain", 1, "--to", "label-studio", stdin="").stdout
        )
        == []
    )
    with pytest.raises(nerwin.NerwinError, match="1 uncertain sentence or more"):
        tagger.uncertain(["Oslo"], 0)
    with pytest.raises(TypeError, match="several texts"):
        tagger.uncertain("Oslo", 1)


def test_the_loop_of_tag_correct_and_retrain(run, model_path):
    lines = [
        "We sell the Zorblax in every shop.",
        "Her old Zorblax broke after a week.",
        "Nobody wants a Zorblax for Christmas, he said.",
        "A cheaper Zorblax is due soon.",
    ]
    Path("new.lines").write_text("\n".join([*lines, "It is so.", "She said that it was."]))
    assert (
        run("tag", "new.lines", "--model", model_path, "--uncertain", 5, "--output", "tasks.json").exit_code
        == 0
    )
    tasks = json.loads(Path("tasks.json").read_text())
    for task in tasks:  # as Label Studio exports them, once corrected
        start = task["data"]["text"].find("Zorblax")
        value = {"start": start, "end": start + 7, "text": "Zorblax", "labels": ["PRODUCT"]}
        region = {"from_name": "label", "to_name": "text", "type": "labels", "value": value}
        task["annotations"] = [{"result": [region] * (start >= 0)}]
    Path("corrected.json").write_text(json.dumps(tasks))
    data = {"train": [str(TRAIN), "corrected.json"], "dev": str(ROOT / "data/dev.conll")}
    nerwin.train({"data": data}).save("second.nerwin")

    assert [entity[2:4] for entity in nerwin.load("second.nerwin").tag(lines[1])] == [("Zorblax", "PRODUCT")]
    again = records(run("tag", "new.lines", "--model", "second.nerwin", "--uncertain", 5, "--to", "jsonl"))
    assert sorted(record["line"] for record in [*again, *(task["data"] for task in tasks)]) == [
        1,
        2,
        3,
        4,
        5,
        6,
    ]
