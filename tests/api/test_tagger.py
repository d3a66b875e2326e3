import multiprocessing
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import count, islice
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

import nerwin
from nerwin.api.drawing import Drawing
from nerwin.data.documents import Documents
from nerwin.data.entities import entities_of
from nerwin.io.corpora import read_corpus
from nerwin.tagging import pipeline, session
from nerwin.tagging import scorer as word_table
from nerwin.tagging.blas import one_blas_thread

TEST = read_corpus([str(ROOT / "data/test.conll")]).corpus
TEXTS = [" ".join(words) for words in TEST.tokens.sentences()]
TEXTS[::9] = [text.replace(" ", f" 北京{chr(0x4E00 + at)}人 ", 1) for at, text in enumerate(TEXTS[::9])]


@pytest.fixture(scope="module")
def tagger(model_path):
    return nerwin.load(model_path)


def test_results_do_not_depend_on_batches_or_caches(tagger, model_path, monkeypatch):
    together, whole = list(tagger.tag_many(TEXTS)), tagger.predict(TEST.tokens)
    assert sum(map(len, together)) > 100
    monkeypatch.setattr(word_table, "TABLE_BYTES", 100_000)
    monkeypatch.setattr(word_table, "_MOST_MARKED", 10)
    monkeypatch.setattr(session, "MOST_CACHED_WORDS", 200)
    monkeypatch.setattr(pipeline, "_BLOCK_SCORES", 5000)
    cramped = nerwin.load(model_path)
    assert [cramped.tag(text) for text in TEXTS] == together == list(cramped.tag_many(TEXTS))
    in_blocks = cramped.predict(TEST.tokens)
    for ours, theirs in zip((*whole.spans[:3], whole.scores), (*in_blocks.spans[:3], in_blocks.scores)):
        np.testing.assert_allclose(ours, theirs, atol=1e-6)


def test_a_long_text_keeps_its_words_when_the_caches_are_emptied(model_path, monkeypatch):
    texts = ["", "Paris", " ".join(TEXTS) * (400_000 // len(" ".join(TEXTS)) + 1), ""]
    expected = list(nerwin.load(model_path).tag_many(texts))
    monkeypatch.setattr(session, "MOST_CACHED_WORDS", 200)
    tagged = nerwin.load(model_path).session.tag(Documents(texts))
    tokens = tagged.tokens
    places = zip(tokens.token_documents(), tokens.starts, tokens.ends)
    assert tokens.words() == [texts[document][start:end] for document, start, end in places]
    assert entities_of(tagged, texts) == expected


def test_one_document_never_affects_another(tagger):
    documents = [" ".join(TEXTS[at : at + 7]) for at in range(0, 70, 7)] + ["", "Paris", " ".join(TEXTS) * 3]
    assert list(tagger.tag_many(documents)) == [tagger.tag(document) for document in documents]
    assert all(documents[-1][e.start : e.end] == e.text for e in tagger.tag(documents[-1]))
    assert tagger.tag(documents[-1])[-1].end > 0.9 * len(documents[-1])


@given(st.lists(st.one_of(st.text(), st.sampled_from([" in London ", " Mr. Okafor said"]))).map("".join))
def test_offsets_hold_for_any_text(tagger, text):
    for start, end, found, label, score in tagger.tag(text):
        assert text[start:end] == found
        assert label in tagger.labels and 0 <= score <= 1


def test_tag_tokens_gives_iob2(tagger):
    sentence = ["She", "flew", "to", "London", "with", "Maria", "Okafor", "."]
    tags = ["O", "O", "O", "B-LOC", "O", "B-PER", "I-PER", "O"]
    odd = ["", "a b", "\n", "x" * 10_000]
    first, empty, strange = tagger.tag_tokens(iter([sentence, [], odd]))
    assert (first, empty, len(strange)) == (tags, [], 4)
    assert tagger.tag_tokens([]) == [] and tagger.tag_tokens([[]]) == [[]]


def test_lower_case_and_capitals_get_the_same_tags(tagger):
    lower, upper = (
        [[change(word) for word in words] for words in TEST.tokens.sentences()]
        for change in (str.lower, str.upper)
    )
    tags = tagger.tag_tokens(lower)
    assert tags == tagger.tag_tokens(upper)
    assert sum(tag != "O" for sentence in tags for tag in sentence) > 100


def test_tag_many_is_lazy(tagger):
    assert len(list(islice(tagger.tag_many(f"Room {number} in London" for number in count()), 3))) == 3


def test_the_wrong_kind_of_argument_says_so(tagger):
    for call in (
        lambda: tagger.tag(None),
        lambda: tagger.tag_many("text"),
        lambda: tagger.tag_tokens(["a", "b"]),
    ):
        with pytest.raises(TypeError):
            call()
    with pytest.raises(TypeError):
        tagger.tag_tokens([["Ada", 1]])
    assert tagger.tag("She flew to London.")[0].text == "London"


def test_threads_share_a_tagger(tagger, model_path, monkeypatch):
    """They are switched often, while its caches fill and are emptied."""
    expected = list(tagger.tag_many(TEXTS))
    monkeypatch.setattr(word_table, "TABLE_BYTES", 100_000)
    monkeypatch.setattr(session, "MOST_CACHED_WORDS", 500)
    shared, interval = nerwin.load(model_path), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(shared.tag, TEXTS * 2)) == expected * 2
    finally:
        sys.setswitchinterval(interval)


def test_a_warm_tagger_goes_to_spawned_processes(tagger):
    expected = list(tagger.tag_many(TEXTS))
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert list(pool.map(tagger.tag, TEXTS, chunksize=50)) == expected


def test_a_notebook_gets_the_text_with_its_entities(tagger):
    text = 'She flew to London with Maria Okafor & <b>paid</b> $5, $6.\n<small> <mark class="c1">\x1b \ud800'
    drawing = tagger.render(text)
    frame = ElementTree.fromstring(drawing._repr_html_())
    marks = frame.findall("mark")
    assert (
        [(mark.text, mark[0].text) for mark in marks] == [(e.text, e.label) for e in tagger.tag(text)] != []
    )
    shown = frame.text + "".join(mark.text + mark.tail for mark in marks)
    assert shown == text.replace("\x1b", "\\u001b").replace("\ud800", "\\ud800")
    assert {element.tag for element in frame.iter()} == {"div", "mark", "small"}
    assert repr(drawing).startswith("She flew to [London LOC] with") and "\x1b" not in repr(drawing)
    assert repr(tagger.render("")) == ""


def test_each_type_is_drawn_in_a_colour_of_its_own():
    labels = [f"<T{number}>" for number in range(25)]
    entities = [nerwin.Entity(at, at + 1, "x", label, 0.5) for at, label in enumerate(labels)]
    marks = ElementTree.fromstring(Drawing("x" * 25, entities, labels)._repr_html_())
    assert [mark[0].text for mark in marks] == labels
    assert len({mark.get("style") for mark in marks[:10]}) == 10


def test_the_types_serve_a_users_script(tmp_path):
    """mypy finds an installed package only by its py.typed."""
    shutil.copytree(ROOT / "nerwin", tmp_path / "site/nerwin", ignore=shutil.ignore_patterns("*.pyc"))
    (tmp_path / "script.py").write_text(
        "import nerwin\n"
        "tagger: nerwin.Tagger = nerwin.load()\n"
        "start: str = tagger.tag('Ada')[0].start\n"
        "tagger.tag(['Ada'])\n"
        "f1: float = nerwin.evaluate(tagger, 'test.conll').f1\n",
        "utf-8",
    )
    command = [sys.executable, "-m", "mypy", "--strict", "script.py"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    said = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8"
    ).stdout
    assert re.findall(r"^(.*): error:", said, re.MULTILINE) == ["script.py:3", "script.py:4"]


def test_blas_has_one_thread_while_we_work_and_its_own_number_afterwards(monkeypatch):
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if "numpy" in pool["filepath"]}

    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # too late: numpy is imported
    with threadpool_limits(2):
        before = threads()
        with one_blas_thread:
            with one_blas_thread:
                pass
            assert threads() <= {1}
        assert threads() == before
