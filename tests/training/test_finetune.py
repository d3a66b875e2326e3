from dataclasses import replace

import numpy as np
import pytest
from conftest import ROOT

import nerwin
from nerwin.errors import ConfigError
from nerwin.io.corpora import read_corpus
from nerwin.tools.convert import column_text

PRODUCTS = ROOT / "tests/cases/new-type-erases-old.jsonl"
TRAIN, DEV = ROOT / "data/train.conll", ROOT / "data/dev.conll"


def fine_tuning(base, train, old=(), **training):
    return {
        "data": {"train": train, "old": list(old)},
        "training": {"start_from": base, "epochs": 3, **training},
    }


def f1_of_types(tagger, corpus, types):
    rows = [row for name, row in nerwin.evaluate(tagger, corpus).labels.items() if name in types]
    return 2 * sum(row.correct for row in rows) / sum(row.support + row.predicted for row in rows)


def write_part(path, types, sentences):
    """Some sentences of the demo corpus, labelled for some of its types."""
    corpus = read_corpus([str(TRAIN)]).corpus
    corpus = corpus.select(np.arange(corpus.tokens.sentence_count)[sentences])
    spans = corpus.spans.only(np.isin(corpus.spans.names, types)[corpus.spans.types])
    path.write_text(column_text(replace(corpus, spans=spans), "iob2"), "utf-8")
    return str(path)


def test_a_new_type_is_learned_and_the_old_ones_go_on_working(model_path, capsys):
    base = nerwin.load(model_path)
    tagger = nerwin.train(fine_tuning(model_path, PRODUCTS, [TRAIN]), verbose=True)
    assert f"F1 of the old types on {DEV}" in capsys.readouterr().err
    assert tagger.labels == [*base.labels, "PRODUCT"]
    assert f1_of_types(tagger, DEV, base.labels) > f1_of_types(base, DEV, base.labels) - 0.03
    found = tagger.tag("We ordered a Zephyr for the office. She flew to London.")
    assert [(entity.text, entity.label) for entity in found] == [("Zephyr", "PRODUCT"), ("London", "LOC")]
    assert tagger.model.metadata.sizes["sentences"] == base.model.metadata.sizes["sentences"] + 32


def test_without_the_old_corpus_the_run_is_refused_and_says_what_to_supply(model_path):
    with pytest.raises(ConfigError, match=r"would forget LOC, MISC.*train\.conll\) in data\.old"):
        nerwin.train(fine_tuning(model_path, PRODUCTS))


def test_the_old_types_are_dropped_on_request(model_path):
    tagger = nerwin.train(fine_tuning(model_path, PRODUCTS, old_types="drop"))
    assert tagger.labels == ["PRODUCT"]
    assert [entity.text for entity in tagger.tag("My Lumio stopped working.")] == ["Lumio"]


def test_the_base_model_labels_an_old_corpus_that_lacks_its_types(model_path, tmp_path):
    base = nerwin.load(model_path)
    tagger = nerwin.train(
        fine_tuning(model_path, PRODUCTS, [write_part(tmp_path / "a", ["PER"], slice(None))])
    )
    assert f1_of_types(tagger, TRAIN, ["LOC", "ORG"]) > f1_of_types(base, TRAIN, ["LOC", "ORG"]) - 0.03


def test_no_table_is_printed_without_held_out_data(tmp_path, capsys):
    nerwin.train({"data": {"train": DEV, "dev": DEV}, "training": {"epochs": 1}}).save(tmp_path / "base")
    nerwin.train(fine_tuning(tmp_path / "base", PRODUCTS, [DEV], epochs=1), verbose=True)
    said = capsys.readouterr().err
    assert "F1 of the old types" not in said and "were not scored" in said


def test_another_network_is_refused(model_path):
    with pytest.raises(ConfigError, match="differs from that of"):
        nerwin.train(fine_tuning(model_path, DEV, [DEV]), ["model.hidden=7"])


def test_an_entry_says_nothing_about_a_type_that_it_never_labels(tmp_path):
    places = write_part(tmp_path / "places", ["LOC"], slice(300))
    people = write_part(tmp_path / "people", ["PER"], slice(300, None))

    def recall_of_places(second):
        config = {"data": {"train": [places, second]}, "training": {"epochs": 5}}
        return nerwin.evaluate(nerwin.train(config), TRAIN).labels["LOC"].recall

    assert recall_of_places(people) > 0.7 > 0.5 > recall_of_places({"file": people, "types": ["LOC", "PER"]})
    with pytest.raises(ConfigError, match="no entry has 'LOK'"):
        recall_of_places({"file": people, "types": ["LOK"]})


def test_a_news_model_keeps_its_types(corpora, tmp_path):
    train, dev, test = (corpora / f"conll2003/{split}.txt" for split in ("train", "dev", "test"))
    base = nerwin.train({"data": {"train": train, "dev": dev}})
    base.save(tmp_path / "base")
    tagger = nerwin.train(fine_tuning(tmp_path / "base", PRODUCTS, [train], epochs=10))
    assert f1_of_types(tagger, test, base.labels) > f1_of_types(base, test, base.labels) - 0.02
    assert nerwin.evaluate(tagger, PRODUCTS).labels["PRODUCT"].f1 > 0.95
