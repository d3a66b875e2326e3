import pickle
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

import nerwin

spacy = pytest.importorskip("spacy")

TEXT = "She flew to London with Maria Okafor."
FOUND = [("London", "LOC"), ("Maria Okafor", "PER")]
TEXTS = [*(ROOT / "data/sample.txt").read_text("utf-8").split("\n\n"), "", " \n ", f"  😀 {TEXT}\r\n"]


def found(doc):
    return [(span.text, span.label_) for span in doc.ents]


def pipeline(model):
    nlp = spacy.blank("en")
    nlp.add_pipe("nerwin", config={"model": str(model)})
    return nlp


@pytest.fixture(scope="module")
def nlp(model_path):
    return pipeline(model_path)


@pytest.mark.parametrize("way", ["call", "pipe", "processes", "pickle"])
def test_entities_are_the_taggers(nlp, model_path, way):
    docs = {
        "call": lambda: map(nlp, TEXTS),
        "pipe": lambda: nlp.pipe(TEXTS, batch_size=2),
        "processes": lambda: nlp.pipe(TEXTS, batch_size=2, n_process=2),
        "pickle": lambda: pickle.loads(pickle.dumps(nlp)).pipe(TEXTS),
    }[way]()
    assert [
        [(span.start_char, span.end_char, span.text, span.label_, span._.nerwin_score) for span in doc.ents]
        for doc in docs
    ] == list(nerwin.load(model_path).tag_many(TEXTS))


def test_pipe_tags_a_batch_at_once(nlp, monkeypatch):
    tagger, calls = nlp.get_pipe("nerwin").tagger, []
    tag = tagger.session.tag
    monkeypatch.setattr(tagger.session, "tag", lambda documents: calls.append(1) or tag(documents))
    assert list(map(found, nlp.pipe([TEXT] * 20, batch_size=10))) == [FOUND] * 20
    assert len(calls) == 2


def test_a_document_without_entities_counts_as_annotated(nlp):
    assert [token.ent_iob_ for token in nlp("It was raining.")] == ["O"] * 4


def test_earlier_entities_and_blocked_tokens_stay(model_path):
    nlp = pipeline(model_path)
    ruler = nlp.add_pipe("entity_ruler", first=True)
    ruler.add_patterns([{"label": "SURNAME", "pattern": "Okafor", "id": "okafor"}])
    doc = nlp(TEXT)
    assert found(doc) == [("London", "LOC"), ("Okafor", "SURNAME")]
    assert (doc.ents[1].id_, doc.ents[1]._.nerwin_score) == ("okafor", None)

    doc = nlp.make_doc(TEXT)
    doc.set_ents([], blocked=[doc[3:4]], default="unmodified")
    assert found(nlp.get_pipe("nerwin")(doc)) == FOUND[1:]
    assert doc[3].ent_iob_ == "B"


def test_entities_grow_to_whole_tokens(nlp):
    def tagged(*words):
        return found(nlp(spacy.tokens.Doc(nlp.vocab, list(words))))

    assert tagged("She", "flew", "to", "London", "with", "Maria", "Okafor.")[1] == ("Maria Okafor.", "PER")
    assert tagged("She", "flew", "to", "London with Maria Okafor", ".") == [
        ("London with Maria Okafor", "LOC")
    ]


def test_spacy_can_list_and_score_it(nlp):
    gold = {"entities": [(12, 18, "ORG"), (24, 36, "PER")]}
    assert nlp.evaluate([spacy.training.Example.from_dict(nlp.make_doc(TEXT), gold)])[
        "ents_f"
    ] == pytest.approx(0.5)
    assert nlp.pipe_labels["nerwin"] == ["LOC", "MISC", "ORG", "PER"]


def test_a_saved_pipeline_needs_no_model_file(model_path, tmp_path):
    nlp = pipeline(shutil.copy(model_path, tmp_path / "gone.nerwin"))
    (tmp_path / "gone.nerwin").unlink()
    nlp.to_disk(tmp_path / "saved")
    assert found(spacy.blank("en").from_config(nlp.config).from_bytes(nlp.to_bytes())(TEXT)) == FOUND
    assert b"data/dev.conll" not in nlp.to_bytes()

    # A new process imports nothing of ours by itself, and starts its workers as Windows and macOS do.
    script = (
        "import multiprocessing, sys, spacy; multiprocessing.set_start_method('spawn');"
        "print([[(e.text, e.label_) for e in doc.ents]"
        " for doc in spacy.load(sys.argv[1]).pipe(sys.argv[2:], n_process=2, batch_size=1)])"
    )
    command = [sys.executable, "-c", script, tmp_path / "saved", TEXT, TEXT]
    assert subprocess.check_output(command, encoding="utf-8", timeout=300).strip() == repr([FOUND] * 2)


def test_the_saved_model_wins_over_the_configured_file(model_path, tmp_path):
    pipeline(shutil.copy(model_path, tmp_path / "reused.nerwin")).to_disk(tmp_path / "saved")
    shutil.copy(ROOT / "tests/models/format-1.nerwin", tmp_path / "reused.nerwin")
    loaded = spacy.load(tmp_path / "saved").get_pipe("nerwin").tagger
    assert loaded.tag(TEXTS[0]) == nerwin.load(model_path).tag(TEXTS[0])


def test_a_missing_model_is_named_at_first_use(tmp_path):
    with pytest.raises(nerwin.NerwinError, match=r"none\.nerwin: no such model"):
        pipeline(tmp_path / "none.nerwin")(TEXT)
