import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from nerwin.data.arrays import bounds_of
from nerwin.data.corpus import Corpus
from nerwin.data.schemes import SCHEMES
from nerwin.data.tokens import Spans, Tokens, Vocab
from nerwin.io.corpora import LayoutOptions, read_corpus
from nerwin.io.formats import WRITTEN_KINDS
from nerwin.tools.convert import converted, merged_spans

TOOLS = ("jsonl", "label-studio", "doccano", "prodigy")
TYPES = ["Job Title", "LOC", "creative-work", "人名"]
COLUMN_WORDS = ["Ada", "O", "B-day", "#", '"', ",", "7", "U.S.", "😀", "中", "New York", "e\u0301"]
COLUMNS = "Ada\tB-PER\nBo\tB-PER\nleft\tO\n\nto\tO\nNew\tB-LOC\nYork\tI-LOC\n\n"


@pytest.fixture(scope="module")
def through(tmp_path_factory):
    def write_and_read(corpus, kind, scheme="iob2"):
        if kind == "docbin":
            pytest.importorskip("spacy")
        path = folder / {"conll": "corpus.conll", "docbin": "corpus.spacy"}.get(kind, "corpus.json")
        path.write_bytes(b"".join(converted(corpus, kind, scheme)))
        # In a few lines, bare types look as much like words as the tokens do.
        layout = LayoutOptions("tab", 1, 2, 0, 0, "bare") if scheme == "bare" else LayoutOptions()
        return read_corpus([str(path)], layout=layout).corpus

    folder = tmp_path_factory.mktemp("convert")
    return write_and_read


@st.composite
def tokenised(draw, words):
    """Documents of sentences of stretches, each stretch an entity or not."""
    stretch = st.tuples(st.lists(words, min_size=1, max_size=3), st.sampled_from([None, 0, 1, 2, 3]))
    sentence = st.lists(stretch, min_size=1, max_size=4)
    documents = draw(st.lists(st.lists(sentence, min_size=1, max_size=3), min_size=1, max_size=3))
    sentences = [sentence for document in documents for sentence in document]
    tokens = Tokens.of_sentences([[word for run, _ in one for word in run] for one in sentences], Vocab())
    tokens.document_bounds = bounds_of(list(map(len, documents)))
    stretches = [stretch for one in sentences for stretch in one]
    edges = pairwise(bounds_of([len(run) for run, _ in stretches]))
    rows = [(*edge, kind) for edge, (_, kind) in zip(edges, stretches) if kind is not None]
    spans = Spans(*np.array(rows, np.intp).reshape(-1, 3).T, TYPES)
    return Corpus(tokens, spans, np.arange(len(tokens)), ["made"] * len(documents))


def content(corpus):
    tokens, spans = corpus.tokens, corpus.spans
    return {
        "sentences": list(tokens.sentences()),
        "documents": tokens.document_bounds.tolist(),
        "spans": [(start, end, spans.names[kind]) for start, end, kind in zip(*spans[:3])],
        "texts": corpus.texts,
    }


@pytest.mark.parametrize("kind", [*TOOLS, "huggingface"])
@given(corpus=tokenised(st.sampled_from([*COLUMN_WORDS, "", " ", "\r\n"]) | st.text(max_size=3)))
def test_any_tokens_and_spans_survive_each_tool(through, kind, corpus):
    assert content(through(corpus, kind)) == content(corpus)


@given(corpus=tokenised(st.sampled_from([*COLUMN_WORDS, " ", "\r\n"])))
def test_any_tokens_and_spans_survive_a_docbin(through, corpus):
    assert content(through(corpus, "docbin")) == content(corpus)


@pytest.mark.parametrize("kind", ["conll", "huggingface"])
@pytest.mark.parametrize("scheme", SCHEMES)
@given(corpus=tokenised(st.sampled_from(COLUMN_WORDS)))
def test_any_spans_survive_each_scheme_or_are_listed(through, kind, scheme, corpus):
    # In a file this small, nothing else tells which column holds the tags.
    assume({"Ada", "中", "U.S."} & set(corpus.tokens.words()) and len(corpus.spans.starts))
    back, merged = through(corpus, kind, scheme), merged_spans(corpus, scheme)
    assert len(back.spans.starts) + len(merged) == len(corpus.spans.starts)
    assert merged or content(back) == content(corpus)


@pytest.mark.parametrize("kind", [*TOOLS, "docbin"])
@given(data=st.data(), texts=st.lists(st.text("ab Z.\r\n'中😀\ud83d"), min_size=1, max_size=3))
def test_raw_text_and_its_spans_survive_each_tool(through, tmp_path_factory, kind, data, texts):
    records = []
    for text in texts:
        if kind == "docbin":
            text = text.replace("\ud83d", "?")
        edges = pairwise(sorted(data.draw(st.sets(st.integers(0, len(text)), max_size=5))))
        spans = [(start, end) for start, end in edges if text[start:end] == text[start:end].strip()]
        entities = [{"start": a, "end": b, "text": text[a:b], "label": "X"} for a, b in spans]
        records.append({"text": text, "entities": entities})
    source = tmp_path_factory.getbasetemp() / "raw.jsonl"
    source.write_text("\n".join(map(json.dumps, records)))
    back = through(read_corpus([str(source)]).corpus, kind)
    assert list(map(json.loads, b"".join(converted(back, "jsonl")).splitlines())) == records


def test_hints_survive_a_data_frame_and_an_editor(run):
    record = {"text": "Ada\xa0left.", "entities": [], "nerwin": {"document": 1.0}}
    result = run("convert", "-", "--from", "jsonl", "--to", "conll", stdin=json.dumps(record))
    assert result.stdout == "Ada\tO\nleft.\tO\n\n"


def test_the_forms_that_the_tools_import(run):
    Path("a.jsonl").write_text(
        json.dumps({"text": "😀 Ada", "entities": [{"start": 2, "end": 5, "label": "PER"}]})
    )
    doccano, prodigy, (task,) = (
        json.loads(run("convert", "a.jsonl", "--to", kind).stdout)
        for kind in ("doccano", "prodigy", "label-studio")
    )
    assert doccano["label"] == [[3, 6, "PER"]]
    assert prodigy["tokens"][0] == {"text": "😀", "start": 0, "end": 1, "id": 0, "ws": True}
    assert prodigy["spans"] == [
        {"start": 2, "end": 5, "text": "Ada", "label": "PER", "token_start": 1, "token_end": 1}
    ]
    assert task["data"] == {"text": "😀 Ada"}
    assert task["annotations"][0]["result"][0]["value"] == {
        "start": 2,
        "end": 5,
        "text": "Ada",
        "labels": ["PER"],
    }


def test_spacy_reads_the_docbin(run):
    spacy = pytest.importorskip("spacy")
    record = {"text": " Ada  Byron\nleft Oslo.", "label": [[1, 11, "PER"], [17, 21, "LOC"]]}
    Path("a.jsonl").write_text(json.dumps(record) + '\n{"text": "No one.", "label": []}')
    assert run("convert", "a.jsonl", "--to", "docbin", "--output", "a.spacy").exit_code == 0
    first, second = (example.reference for example in spacy.training.Corpus("a.spacy")(spacy.blank("en")))
    assert first.text == record["text"]
    assert [[entity.start_char, entity.end_char, entity.label_] for entity in first.ents] == record["label"]
    assert [token.ent_iob_ for token in second] == ["O"] * 3


def test_datasets_reads_the_lists(run):
    datasets = pytest.importorskip("datasets")
    Path("a.conll").write_text(COLUMNS)
    run("convert", "a.conll", "--to", "huggingface", "--output", "a.jsonl")
    dataset = datasets.Dataset.from_json("a.jsonl", cache_dir="cache")
    assert dataset[1]["tokens"] == ["to", "New", "York"]
    assert dataset[1]["ner_tags"] == ["O", "B-LOC", "I-LOC"]


def test_types_are_renamed_and_filtered(run):
    Path("a.conll").write_text(COLUMNS)
    convert = ["convert", "a.conll", "--to", "conll"]
    assert run(*convert, "--map", "PER=NAME").stdout == COLUMNS.replace("PER", "NAME")
    assert run(*convert, "--map", "PER=O").stdout == COLUMNS.replace("B-PER", "O")
    assert run(*convert, "--map", "LOC=GPE", "--types", "GPE").stdout == (
        COLUMNS.replace("B-PER", "O").replace("LOC", "GPE")
    )
    refused = run(*convert, "--map", "per=NAME")
    assert refused.exit_code == 2 and "did you mean 'PER'" in refused.stderr


def test_schemes_and_what_they_lose(run):
    Path("a.conll").write_text(COLUMNS)
    assert run("convert", "a.conll", "--to", "conll").stdout == COLUMNS
    assert "York\tL-LOC" in run("convert", "a.conll", "--to", "conll", "--scheme", "BILOU").stdout
    assert (
        "a.conll:2: PER 'Bo' is merged" in run("convert", "a.conll", "--to", "conll", "--scheme", "io").stderr
    )
    assert run("convert", "a.conll", "--to", "jsonl", "--scheme", "io").exit_code == 2


def test_overlaps_are_listed(run):
    record = json.dumps({"text": "New York Times", "label": [[0, 8, "LOC"], [0, 14, "ORG"]]})
    result = run("convert", "-", "--from", "doccano", "--to", "conll", stdin=record)
    assert result.stdout == "New\tB-ORG\nYork\tI-ORG\nTimes\tI-ORG\n\n"
    assert "-:1: LOC 'New York' at 0-8 is left out: it overlaps ORG" in result.stderr


@pytest.mark.parametrize("source", ["in/a.conll", "in"])
def test_an_input_is_not_overwritten(run, source):
    Path("in").mkdir()
    Path("in/a.conll").write_text(COLUMNS)
    assert run("convert", source, "--to", "jsonl", "--output", "in/a.conll").exit_code == 2
    assert Path("in/a.conll").read_text() == COLUMNS


def test_a_token_that_columns_cannot_hold_leaves_the_old_output(run):
    Path("a.jsonl").write_text('{"text": "a \\ud83d", "entities": []}')
    Path("old.conll").write_text(COLUMNS)
    result = run("convert", "a.jsonl", "--to", "conll", "--output", "old.conll")
    assert result.exit_code == 1 and "a.jsonl:1: a column file cannot hold" in result.stderr
    assert Path("old.conll").read_text() == COLUMNS


@pytest.mark.parametrize("kind", WRITTEN_KINDS)
def test_real_tweets_survive(through, corpora, kind):
    corpus = read_corpus([str(corpora / "btc")]).corpus
    assert content(through(corpus, kind)) == content(corpus)
