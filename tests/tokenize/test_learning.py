"""Training on text with spans: the tokenizer that it teaches, and scores that tagging reaches."""

import json
from pathlib import Path

import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st

import nerwin
from nerwin.io.corpora import read_corpus
from nerwin.tokenize.learning import learn_tokenizer, tokenize_corpus
from nerwin.tokenize.rules import TokenizerOptions, TokenizerRules
from nerwin.tokenize.tokenizer import Tokenizer

CASES = ROOT / "tests/cases"


def trained(train, *overrides):
    return nerwin.train({"data": {"train": train}, "training": {"epochs": 2}}, overrides)


def found(tagger, text):
    return [(entity.text, entity.label) for entity in tagger.tag(text)]


def write_marked(path, texts):
    """`[` and `]` mark entities."""
    records = []
    for marked in texts:
        text, spans = "", []
        for part in marked.replace("]", "[").split("["):
            spans.append([len(text), len(text) + len(part), "X"])
            text += part
        records.append(json.dumps({"text": text, "label": spans[1::2], "nerwin": {"offsets": "code points"}}))
    path.write_text("\n".join(records), "utf-8")
    return str(path)


def records_of(path):
    """Texts and their spans, read without nerwin."""
    if path.suffix == ".tsv":
        rows = "\n".join(row for row in path.read_text("utf-8").split("\n") if not row.startswith("##"))
        for sentence in rows.strip("\n").split("\n\n"):
            text, spans = "", []
            for token, tag in (row.split("\t") for row in sentence.split("\n")):
                spans += [[len(text), 0, tag[2:]]] * (tag[0] == "B")
                text += token
                if tag != "O":
                    spans[-1][1] = len(text)
            yield text, spans
        return
    for record in map(json.loads, path.read_text("utf-8").splitlines()):
        spans = record.get("entities") or record.get("spans") or record.get("label") or []
        if record.get("answer", "accept") == "accept":
            yield record["text"], [[s["start"], s["end"], s["label"]] if "start" in s else s for s in spans]


def f1_by_offsets(tagger, path):
    right = total = 0
    for text, spans in records_of(Path(path)):
        gold = {(text.index(text[a:b].strip(), a), text[a:b].strip(), label) for a, b, label in spans}
        predicted = {(entity.start, entity.text, entity.label) for entity in tagger.tag(text)}
        right, total = right + len(gold & predicted), total + len(gold) + len(predicted)
    return 2 * right / total


def test_spans_inside_words():
    tagger = trained(CASES / "spans-inside-words.jsonl")
    assert found(tagger, "Mira took 20mg zolprex daily.")[:2] == [("20", "AMOUNT"), ("mg", "UNIT")]


@pytest.mark.parametrize("overrides", [[], ["tokenizer.words=treebank"]])
@pytest.mark.parametrize("others", [[], [ROOT / "data/dev.conll"]])
def test_spans_before_a_hyphen(others, overrides):
    tagger = trained([*others, CASES / "spans-before-hyphen.jsonl"], *overrides)
    assert found(tagger, "We saw aspirin-induced pain.") == [("aspirin", "DRUG")]


def test_a_converted_export_teaches_the_same_split(run):
    run("convert", CASES / "spans-before-hyphen.jsonl", "--to", "conll", "--output", "a.conll")
    assert found(trained("a.conll"), "We saw aspirin-induced pain.") == [("aspirin", "DRUG")]


def test_spaces_as_tokens():
    path = CASES / "space-tokens.tsv"
    tagger = trained(path)
    assert f1_by_offsets(tagger, path) == nerwin.evaluate(tagger, path).f1 == 1


@pytest.mark.parametrize(
    ("marked", "text", "words"),
    [
        (["[서울]에서 왔다", "[부산]에 갔다"], "대구로 2번", "대 구 로 2번"),
        (["[Ankara]'da kar", "[Bursa]'ya git"], "Van'da", "Van 'da"),
        (["[Annas] bil", "[Erik]s hus", "[Olof]s hund"], "Nils bok", "Nil s bok"),
        (["טסתי ל[פריז]", "נסענו ל[חיפה]"], "לרומא", "ל רומא"),
        (["my[Zephyr] broke", "a[Lumio] came"], "theOrbix", "the Orbix"),
        (["[Univ. Oslo] won", "At [Univ. Bergen]"], "Univ. Lund won", "Univ. Lund won"),
        (["[Ada]-led team", "a well-known [Bo]"], "well-known", "well-known"),  # one edge may be a slip
    ],
)
def test_what_span_edges_teach(tmp_path, marked, text, words):
    corpus = read_corpus([write_marked(tmp_path / "a.jsonl", marked)]).corpus
    tokens = Tokenizer(learn_tokenizer([corpus], TokenizerOptions())).tokenize([text])
    assert list(tokens.sentences()) == [words.split()]


def test_a_column_file_beside_an_export_is_split_alike(tmp_path):
    (tmp_path / "a.conll").write_text("a\tO\nwell-known\tB-X\nman\tO\n", "utf-8")
    columns = read_corpus([str(tmp_path / "a.conll")]).corpus
    split = tokenize_corpus(columns, TokenizerRules(junctions=frozenset(["a-"])))
    assert split.tokens.words() == ["a", "well", "-known", "man"]
    assert (split.spans.starts.tolist(), split.spans.ends.tolist()) == ([1], [3])


PARTS = st.sampled_from(["London", "Ada", " Oslo", " ", "-led", ". The ", " met ", "\n\n", "20", "é"])


@given(st.lists(st.lists(st.tuples(PARTS, st.booleans()), min_size=1, max_size=12), min_size=1, max_size=4))
def test_eval_scores_what_tag_finds_wherever_the_spans_are(model_path, tmp_path_factory, texts):
    marked = [
        "".join(f"[{part}]" if is_span and part.strip() else part for part, is_span in t) for t in texts
    ]
    path = Path(
        write_marked(tmp_path_factory.mktemp("spans") / "a.jsonl", [*marked, "She flew to [London]."])
    )
    path.write_text(path.read_text("utf-8").replace('"X"', '"LOC"'), "utf-8")
    tagger = nerwin.load(model_path)
    assert nerwin.evaluate(tagger, path, against=tagger).f1 == pytest.approx(f1_by_offsets(tagger, path))


def test_stored_scores_count_entities_that_tagging_cannot_find(tmp_path):
    texts = [f"We met [Ada] on day {day}." for day in range(20)]
    test = write_marked(tmp_path / "test.jsonl", ["We met [Ada] today.", "We met [Ad]a today. " * 2000])
    tagger = trained(write_marked(tmp_path / "train.jsonl", texts), f"data.test={test}")
    stored = tagger.model.metadata.scores["test"]
    assert (stored["support"], stored["correct"]) == (2001, 1)
    assert stored["f1"] == nerwin.evaluate(tagger, test).f1 == f1_by_offsets(tagger, test)


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("bc5cdr-spans/train.jsonl", "bc5cdr-spans/test.jsonl"),
        ("small-exports/doccano-setswana.jsonl",) * 2,
        ("small-exports/prodigy-fashion.jsonl",) * 2,
        ("klue/dev.tsv",) * 2,
    ],
)
def test_real_corpora_score_as_their_raw_text_does(corpora, train, test):
    tagger = trained(corpora / train, "training.epochs=1")
    assert nerwin.evaluate(tagger, corpora / test).f1 == pytest.approx(
        f1_by_offsets(tagger, corpora / test), abs=0.001
    )
