import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerwin.errors import DataError
from nerwin.io.corpora import read_corpus

TEXT = "Ada Byron flew to Paris."
SPANS = [(0, 9, "PER"), (18, 23, "LOC")]
FOUND = [("Ada Byron", "PER"), ("Paris", "LOC")]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def read_content(content, kind=None, name="export.json"):
        if not isinstance(content, str | bytes):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path = folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_corpus([str(path)], kind=kind)

    folder = tmp_path_factory.mktemp("annotated")
    return read_content


def found(reading):
    corpus = reading.corpus
    tokens, spans = corpus.tokens, corpus.spans
    documents = tokens.sentence_bounds[tokens.document_bounds[1:]].searchsorted(spans.starts, "right")
    return [
        (corpus.texts[document][tokens.starts[start] : tokens.ends[end - 1]], spans.names[kind])
        for document, start, end, kind in zip(documents, *spans[:3])
    ]


def kinds(reading):
    return [problem.kind for problem in reading.problems]


def value(start, end, label, text=TEXT):
    return {"start": start, "end": end, "text": text[start:end], "labels": [label]}


def result(value, from_name="label", to_name="text"):
    return {"from_name": from_name, "to_name": to_name, "type": "labels", "value": value}


def annotation(spans, **details):
    return {"result": [result(value(*span)) for span in spans], **details}


def task(*annotations, text=TEXT, **details):
    return {"data": {"text": text}, "annotations": list(annotations), **details}


def objects(spans, start="start", end="end"):
    return [{start: span[0], end: span[1], "label": span[2]} for span in spans]


FORMS = {
    "label-studio": task(annotation(SPANS)),
    "label-studio before 1.0": {"data": {"text": TEXT}, "completions": [annotation(SPANS)]},
    "label-studio minimal": {"text": TEXT, "id": 1, "label": [value(*span) for span in SPANS]},
    "doccano": {"id": 1, "text": TEXT, "label": SPANS, "Comments": []},
    "doccano with data": {"id": 1, "data": TEXT, "label": SPANS},
    "doccano with labels": {"text": TEXT, "labels": SPANS, "meta": {}},
    "doccano with relations": {"text": TEXT, "entities": objects(SPANS, "start_offset", "end_offset")},
    "doccano with intents": {"text": TEXT, "cats": ["travel"], "entities": SPANS},
    "prodigy": {"text": TEXT, "spans": objects(SPANS), "answer": "accept", "_input_hash": 1},
    "prodigy before import": {"text": TEXT, "spans": objects(SPANS)},
    "jsonl": {"file": "a.txt", "offset": 0, "text": TEXT, "entities": objects(SPANS)},
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_is_recognised(read, name):
    reading = read([FORMS[name]])
    assert found(reading) == FOUND
    assert f": {name.split()[0]}," in reading.summaries[0]
    assert not reading.problems


@pytest.mark.parametrize(
    "save",
    [
        lambda lines: "\r\n".join(lines),
        lambda lines: "\r".join(lines) + "\r",
        lambda lines: "\ufeff" + "  \n\n".join(lines) + "\n\n",
        lambda lines: "\n".join("\ufeff" + line for line in lines),
        lambda lines: "\n".join(lines).encode("utf-16"),
        lambda lines: json.dumps([json.loads(line) for line in lines], indent=2),
    ],
)
@pytest.mark.parametrize("name", ["label-studio", "doccano"])
def test_files_as_people_save_them(read, name, save):
    assert found(read(save([json.dumps(FORMS[name])] * 2))) == FOUND * 2


def test_gzip_and_lines(read):
    line = json.dumps(FORMS["doccano"])
    reading = read(gzip.compress(f"\n{line}\r\n\r\n{line}".encode()), name="a.jsonl.gz")
    assert sorted(set(reading.corpus.lines.tolist())) == [2, 4]


def test_label_studio_skips_and_counts(read, caplog):
    reading = read(
        [
            task(annotation(SPANS)),
            task(annotation([])),
            task(annotation(SPANS, was_cancelled=True)),
            task(annotation(SPANS, reviews=[{"accepted": False}])),
            task(predictions=[annotation(SPANS)], drafts=[annotation(SPANS)]),
            task(),
        ]
    )
    assert found(reading) == FOUND
    assert "2 texts (1 with no entity)" in reading.summaries[0]
    [warning] = caplog.messages
    assert warning.endswith(
        "export.json: cancelled tasks skipped: 1, rejected tasks skipped: 1, unannotated tasks skipped: 2"
    )


def test_predictions_alone_are_refused(read):
    with pytest.raises(DataError, match="no annotated task"):
        read([task(predictions=[annotation([(0, 3, "PER")])])])


def test_ground_truth_wins_then_the_latest(read):
    old = annotation(SPANS[:1], updated_at="2024-01-01T00:00:00Z")
    new = annotation(SPANS[1:], updated_at="2024-02-01T00:00:00Z")
    cancelled = annotation([], updated_at="2024-03-01T00:00:00Z", was_cancelled=True)
    reading = read([task(new, old, cancelled, id=7)])
    assert found(reading) == FOUND[1:]
    assert reading.problems[0].message.startswith("task 7: 1 of 2 annotations differ")
    assert found(read([task(old | {"ground_truth": True}, new)])) == FOUND[:1]


def test_minimal_rows_of_one_task_give_one_example(read):
    row = {"body": TEXT, "title": "A long headline that names no one at all", "id": 1}
    reading = read(
        [
            row | {"id": 2, "annotation_id": None},
            row | {"ner": [value(*SPANS[1])], "annotation_id": 2, "updated_at": "2024-02"},
            row | {"ner": [value(*SPANS[0])], "annotation_id": 1, "updated_at": "2024-01"},
            row | {"id": 3, "annotation_id": 3},
        ]
    )
    assert found(reading) == FOUND[1:]
    assert reading.corpus.texts == [TEXT, TEXT]
    assert reading.corpus.fields == {"from_name": "ner", "to_name": "text", "data_key": "body"}


def test_field_names_are_kept_and_two_texts_stay_apart(read):
    results = [result(value(*span), "ner", "doc") for span in SPANS]
    results += [result(value(0, 5, "LOC", "Paris trip"), "head", "top"), {"type": "choices", "value": {}}]
    data = {"text": "unrelated", "title": "Paris trip", "body": TEXT}
    reading = read([{"data": data, "annotations": [{"result": results}]}])
    assert found(reading) == [*FOUND, ("Paris", "LOC")]
    assert reading.corpus.fields == {"from_name": "ner", "to_name": "doc", "data_key": "body"}


def test_tasks_imported_from_a_text_file(read):
    unnamed = {"data": {"$undefined$": TEXT}, "annotations": [annotation(SPANS)]}
    assert found(read([task(annotation(SPANS)), unnamed])) == FOUND * 2


def test_tagged_records_with_another_text_field(read):
    entities = [{"start": 18, "end": 23, "text": "Paris", "label": "LOC", "score": 0.9}]
    record = {"text": "a note", "label": "travel", "answer": "yes", "body": TEXT, "entities": entities}
    assert found(read([record | {"body": None, "entities": []}, record])) == FOUND[1:]


def test_prodigy_answers(read, caplog):
    base = {"text": TEXT, "spans": objects(SPANS), "answer": "accept"}
    refused = [objects(SPANS)[0], objects(SPANS)[1] | {"answer": "reject"}]
    reading = read(
        [
            base | {"_input_hash": 1, "_timestamp": 9, "spans": refused},
            base | {"_input_hash": 1, "_timestamp": 5},
            base | {"answer": "reject"},
            base | {"answer": "ignore"},
            base | {"_view_id": "ner"},
            {"text": TEXT, "spans": objects(SPANS)},
            {"text": "Nobody.", "answer": "accept"},
        ]
    )
    assert found(reading) == FOUND[:1]
    assert reading.corpus.texts == [TEXT, "Nobody."]
    for reason in ("rejected", "ignored", "yes-or-no", "unannotated"):
        assert f"{reason} tasks skipped: 1" in caplog.text


def test_prodigy_tokens_are_used_if_they_spell_the_text(read):
    def words(*tokens):
        given = [{"text": text, "start": start, "end": end} for text, start, end in tokens]
        return read([{"text": "Ada\nsaw  it", "tokens": given, "spans": []}]).corpus.tokens.words()

    assert words(("Ada", 0, 3), ("\n", 3, 4), ("saw  it", 4, 11)) == ["Ada", "saw  it"]
    assert words(("Ad", 0, 2), ("##a", 2, 3), ("saw", 4, 7), ("it", 9, 11)) == ["Ada", "saw", "it"]
    assert words(("Ada", 0, 3)) == ["Ada", "saw", "it"]


@pytest.mark.parametrize(("start", "end"), [(9, 12), (11, 14), (8, 11), (10, 13)])
def test_the_unit_of_offsets_is_verified_by_the_text(read, start, end):
    span = {"start": start, "end": end, "text": "Ada", "labels": ["PER"]}
    reading = read([task({"result": [result(span)]}, text="😀😀 hi\r\n, Ada flew home")])
    assert found(reading) == [("Ada", "PER")]
    assert not reading.problems


@pytest.mark.parametrize("span", [(4, 7, "PER"), (6, 9, "PER")])
def test_without_the_text_the_unit_is_inferred_and_listed(read, span):
    reading = read([{"text": "😀😀, Ada flew home", "label": [span]}])
    assert found(reading) == [("Ada", "PER")]
    assert kinds(reading) == ["unverified-offsets"]


def test_one_text_settles_the_unit_for_the_file(read):
    unclear = {"text": "😀他在北京工作", "label": [[3, 5, "LOC"]]}
    assert found(read([unclear]))[0] == ("在北", "LOC")
    assert found(read([unclear, {"text": "😀京", "label": [[1, 2, "LOC"]]}]))[0] == ("北京", "LOC")


def test_offsets_that_are_all_off_are_suspected(read):
    assert kinds(read([{"text": "A " + TEXT, "label": SPANS}] * 2)) == ["shifted-offsets"]


def test_offsets_from_a_data_frame(read):
    assert found(read([{"text": TEXT, "label": [[0.0, 9.0, "PER"], ["18", "23", "LOC"]]}])) == FOUND


def test_label_studio_escapes_line_breaks_in_a_span(read):
    span = {"start": 0, "end": 9, "text": "Ada\\nByron", "labels": ["PER"]}
    assert found(read([task({"result": [result(span)]}, text="Ada\nByron")])) == [("Ada\nByron", "PER")]


def test_spans_split_tokens_and_join_sentences(read):
    text = "The proMoscow band Wham! Go played. It rained."
    reading = read([{"text": text, "label": [[7, 13, "LOC"], [18, 28, "ORG"]]}])
    assert found(reading) == [("Moscow", "LOC"), ("Wham! Go", "ORG")]
    first, second = reading.corpus.tokens.sentences()
    assert first[:3] == ["The", "pro", "Moscow"] and second == ["It", "rained", "."]


def test_chinese_is_cut_by_character(read):
    reading = read([{"text": "张三在北京工作。", "label": [[0, 2, "PER"], [3, 5, "LOC"]]}])
    assert reading.corpus.tokens.words() == list("张三在北京工作。")


def test_what_is_left_out_is_listed(read, caplog):
    spans = [[0, 3, "FIRST"], [0, 9, "PER"], [0, 9, "PER"], [0, 9, "ORG"], [4, 13, "X"], [14, 15, "GAP"]]
    reading = read([{"text": TEXT, "label": [*spans, [18, 23, ""]]}])
    assert found(reading) == FOUND[:1]
    assert sorted(kinds(reading)) == ["empty-span"] * 2 + ["overlap"] * 3
    assert "repeated spans merged: 1" in caplog.text


@given(st.data(), st.text(st.sampled_from("ab Z.\n-'中😀\u200b\u0301"), max_size=30))
def test_every_span_is_kept_or_listed(read, data, text):
    edges = st.lists(st.integers(0, len(text)), min_size=2, max_size=2).map(sorted)
    pairs = data.draw(st.lists(edges, max_size=5))
    entities = [
        {"start": start, "end": end, "text": text[start:end], "label": f"T{number}"}
        for number, (start, end) in enumerate(pairs)
    ]
    reading = read([{"text": text, "entities": entities}] * 2)
    left_out = [problem for problem in reading.problems if problem.kind in ("overlap", "empty-span")]
    assert len(found(reading)) + len(left_out) == 2 * len(entities)
    visible = str.maketrans("", "", " \n\u200b")
    for words, label in found(reading):
        assert words.translate(visible) == entities[int(label[1:])]["text"].translate(visible)
    tokens, spans = reading.corpus.tokens, reading.corpus.spans
    assert tokens.words() == [text[start:end] for start, end in zip(tokens.starts, tokens.ends)]
    assert "".join(tokens.words()).translate(visible) == 2 * text.translate(visible)
    assert not any(start < bound < end for start, end in zip(*spans[:2]) for bound in tokens.sentence_bounds)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no records"),
        ('{"text": "a", "label": []}\n{"text": "a", \n', r"json:2: not valid JSON"),
        ('[{"text": "a", "label": []},\n', "cut short"),
        ('{"a":' * 100_000, "nested too deeply"),
        ("[1, 2]", "expected a JSON object"),
        ([{"text": "a", "stars": 5}], "found no spans"),
        ([{"text": "a", "label": ["positive"]}], "found no spans"),
        ([{"text": "a", "label": [[0, 5, "X"]]}], "does not fit the 1 characters"),
        ([{"text": "a", "label": [[0, 0.5, "X"]]}], "whole numbers"),
        ([{"text": "a", "spans": [], "answer": "yes"}], "none of accept"),
        ([{"text": 5, "label": [[0, 1, "X"]]}], "should hold the text"),
        ([task(annotation(SPANS), text="x" + TEXT, id=4)], "task 4: the PER span at 0-9 is said to be"),
        ([task({"result": [{"value": {"start": "/p[1]", "hypertextlabels": ["X"]}}]})], "<Labels> on <Text>"),
    ],
    ids=range(13),
)
def test_faults_get_one_line(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content)


NAMES = (
    "text data annotations result value start end labels label spans tokens answer entities nerwin document"
)
JUNK = st.recursive(
    st.sampled_from([None, True, -1, 0, 1, 10**30, 0.5, "", "a 😀", "accept"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(NAMES.split()), inner),
    max_leaves=6,
)


def damaged(data, whole):
    if not isinstance(whole, dict | list) or not whole or data.draw(st.integers(0, 5)) == 0:
        return data.draw(JUNK)
    key = data.draw(st.sampled_from(list(whole) if isinstance(whole, dict) else range(len(whole))))
    whole[key] = damaged(data, whole[key])
    return whole


@given(st.data(), st.sampled_from(list(FORMS)))
def test_damaged_records_never_crash(read, data, name):
    extras = {
        "nerwin": {"document": 1, "tokens": [[0, 24]]},
        "tokens": [{"text": TEXT, "start": 0, "end": 24}],
    }
    record = damaged(data, json.loads(json.dumps(FORMS[name] | extras)))
    try:
        assert read([FORMS[name], record]).corpus.tokens.sentence_count
    except DataError as error:
        assert "export.json" in str(error) and "\n" not in str(error)
