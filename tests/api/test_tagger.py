import multiprocessing
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import count, islice

import numpy as np
import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st

import nerwin
from nerwin.data.documents import Documents
from nerwin.data.entities import entities_of
from nerwin.integrations.nltk import Chunker
from nerwin.io.corpora import read_corpus
from nerwin.tagging import pipeline, session, word_table

TEST = read_corpus([str(ROOT / "data/test.conll")]).corpus
TEXTS = [" ".join(words) for words in TEST.tokens.sentences()]
TEXTS[::9] = [text.replace(" ", f" 北京{chr(0x4E00 + at)}人 ", 1) for at, text in enumerate(TEXTS[::9])]


@pytest.fixture(scope="module")
def tagger(model_path):
    return nerwin.load(model_path)


def test_results_do_not_depend_on_batches_or_caches(tagger, model_path, monkeypatch):
    together, whole = list(tagger.tag_many(TEXTS)), tagger.predict(TEST.tokens)
    assert sum(map(len, together)) > 100
    monkeypatch.setattr(word_table, "TERM_BYTES", 100_000)
    monkeypatch.setattr(word_table, "_MOST_CUED_FORMS", 10)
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
    monkeypatch.setattr(word_table, "TERM_BYTES", 100_000)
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


# What the methods that take several texts do with frames and mappings.
CALLS = {
    "tag_many": lambda tagger, given: tagger.tag_many(given),
    "uncertain": lambda tagger, given: tagger.uncertain(given, 1),
    "tag_tokens": lambda tagger, given: tagger.tag_tokens(given),
    "a sentence of tag_tokens": lambda tagger, given: tagger.tag_tokens([given]),
    "parse": lambda tagger, given: Chunker(tagger).parse(given),
    "parse_sents": lambda tagger, given: list(Chunker(tagger).parse_sents(given)),
}
COLUMNS = {"text": ["She flew to London."]}


@pytest.mark.parametrize("call", CALLS)
def test_a_mapping_is_refused(model_path, call):
    with pytest.raises(TypeError, match="only the keys of a dict"):
        CALLS[call](nerwin.load(model_path), COLUMNS)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(("library", "maker"), [("pandas", "DataFrame"), ("pyarrow", "table")])
def test_a_frame_is_refused(model_path, call, library, maker):
    frame = getattr(pytest.importorskip(library), maker)(COLUMNS)
    with pytest.raises(TypeError, match="takes one column"):
        CALLS[call](nerwin.load(model_path), frame)


def test_a_column_is_tagged(model_path):
    column = pytest.importorskip("pandas").Series(COLUMNS["text"], index=["columns"])
    ((entity,),) = nerwin.load(model_path).tag_many(column)
    assert entity.text == "London"


@pytest.mark.parametrize(
    ("library", "make"),
    [
        ("pandas", lambda pandas, cells: pandas.Series(cells, dtype=object)),
        ("pandas", lambda pandas, cells: pandas.Series(cells, dtype="string")),
        ("pandas", lambda pandas, cells: pandas.Series(cells, dtype="category")),
        ("pandas", lambda pandas, cells: pandas.Series(cells).to_numpy()),
        ("polars", lambda polars, cells: polars.Series(cells)),
        ("pyarrow", lambda pyarrow, cells: pyarrow.chunked_array([cells])),
        ("datasets", lambda datasets, cells: datasets.Dataset.from_dict({"text": cells})["text"]),
    ],
)
def test_a_null_has_no_entities_and_keeps_its_place(tagger, library, make):
    text = "She flew to London."
    column = make(pytest.importorskip(library), [None, text, None, ""])
    assert list(tagger.tag_many(column)) == [[], tagger.tag(text), [], []]
    assert len(tagger.uncertain(column, 5)) == 1


def test_a_number_is_no_null(tagger):
    with pytest.raises(TypeError, match="not float"):
        list(tagger.tag_many([float("nan"), 1.5]))


def test_min_score_keeps_the_entities_that_show_that_score(tagger):
    every = list(tagger.tag_many(TEXTS))
    scores = sorted(entity.score for entities in every for entity in entities)
    least = scores[len(scores) // 2]
    expected = [[entity for entity in entities if entity.score >= least] for entities in every]
    assert expected != every
    assert list(tagger.tag_many(TEXTS, min_score=least)) == expected
    assert [tagger.tag(text, min_score=least) for text in TEXTS] == expected
    for call in (lambda: tagger.tag("Ada", min_score=50), lambda: tagger.tag_many([], min_score=-1)):
        with pytest.raises(nerwin.NerwinError, match="from 0 to 1"):
            call()
