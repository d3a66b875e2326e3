"""The writers, which work on whole columns, against plain versions that take one record at a time."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerwin.data.documents import Documents, Fields, Origins
from nerwin.data.entities import entities_of
from nerwin.data.tokens import Spans, Tagged
from nerwin.io.documents.blocks import Block
from nerwin.io.documents.parsing import parse_block
from nerwin.io.documents.parts import Part
from nerwin.io.input_files import with_line_feeds
from nerwin.io.json_values import encode_json
from nerwin.io.pages import Highlighter, location
from nerwin.io.tables import cell
from nerwin.io.writers import writer_class
from nerwin.tokenize.rules import TokenizerRules
from nerwin.tokenize.tokenizer import Tokenizer

NAMES = ["PER", 'a,"<b>']
FILE = str(Path("a b", 'c"0,.txt'))
WORDS = ["Ada", "Paris", *' \n\r\t"\\,;<&=-＝\x1b\x7f\x85\x9b\u2028é’中😀\ud800']
texts = st.lists(st.sampled_from(WORDS), max_size=20).map("".join)
batches = st.lists(st.fixed_dictionaries({"text": texts, "note": texts}), min_size=1, max_size=5)


def rendered(kind, records):
    """The output if every third token is an entity, the entities of each record, and the tokens."""
    record_texts = [record["text"] for record in records]
    tokens = Tokenizer(TokenizerRules()).tokenize(record_texts)
    starts = np.arange(0, len(tokens), 3)
    tagged = Tagged(tokens, Spans(starts, starts + 1, starts % 2, NAMES), np.full(len(starts), 0.125))
    origins = Origins([FILE] * len(records), range(1, len(records) + 1))
    documents = Documents(record_texts, origins, Fields("text", records))
    writer = writer_class(kind)({}, with_fields=True, terminal=False, colour=False)
    writer.begin(documents.fields)
    return writer.render(documents, tagged).data, entities_of(tagged, record_texts), tokens


def encoded(lines):
    return "".join(lines).encode("utf-8", "backslashreplace")


@given(batches)
def test_jsonl(records):
    data, entities, _ = rendered("jsonl", records)
    objects = [
        {"file": FILE, "line": line, **record, "entities": [entity._asdict() for entity in found]}
        for line, (record, found) in enumerate(zip(records, entities), 1)
    ]
    assert data == encode_json("".join(json.dumps(one, ensure_ascii=False) + "\n" for one in objects))


@given(batches)
def test_label_studio(records):
    data, entities, _ = rendered("label-studio", records)
    tasks = []
    for line, (record, found) in enumerate(zip(records, entities), 1):
        control = {"from_name": "label", "to_name": "text", "type": "labels"}
        prediction = {"model_version": "nerwin", "result": []}
        for number, (start, end, text, label, score) in enumerate(found):
            value = {"start": start, "end": end, "text": text, "labels": [label]}
            prediction["result"].append({"id": f"e{number}", **control, "value": value, "score": score})
            prediction["score"] = score
        tasks.append({"data": {"file": FILE, "line": line, **record}, "predictions": [prediction]})
    assert data == encode_json(",".join("\n" + json.dumps(task, ensure_ascii=False) for task in tasks))


@given(batches)
def test_csv(records):
    data, entities, _ = rendered("csv", records)
    rows = [
        [FILE, line, *entity, record["note"], ""]
        for line, (record, found) in enumerate(zip(records, entities), 1)
        for entity in found
    ]
    assert data == encoded(",".join(cell(str(value)) for value in row) + "\n" for row in rows)


@given(batches)
def test_text(records):
    data, entities, _ = rendered("text", records)
    lines = []
    for record, found in zip(records, entities):
        text = record["text"]
        for entity in reversed(found):
            text = f"{text[: entity.start]}[{entity.text} {entity.label}]{text[entity.end :]}"
        lines.append(text + "\n")
    assert data == encoded(lines)


@given(batches)
def test_html(records):
    data, entities, _ = rendered("html", records)
    rows = []
    for line, (record, found) in enumerate(zip(records, entities), 1):
        spans = [(entity.start, entity.end, NAMES.index(entity.label), "0.125") for entity in found]
        if record["text"]:
            rows.append(
                f"<div>{location(FILE, line)}<p>{Highlighter(NAMES)(record['text'], spans)}</p></div>\n"
            )
    assert data == encoded(map(with_line_feeds, rows))


@given(batches)
def test_conll(records):
    data, _, tokens = rendered("conll", records)
    lines = []
    for position, word in enumerate(tokens.words()):
        tag = "O" if position % 3 else f"B-{NAMES[position % 2]}"
        lines.append(f"{word}\t{tag}\n" + "\n" * (position + 1 in tokens.sentence_bounds))
    assert data == encoded(lines)


@pytest.mark.parametrize("parts", [1, 2])
@given(st.lists(st.text("aé😀\x0c \t", max_size=9), min_size=1, max_size=6))
def test_lines_of_tokens_are_split_at_spaces_and_tabs(parts, lines):
    found = [Part(f"{part}.tok", 1, "".join(line + "\n" for line in lines)) for part in range(parts)]
    documents, _ = parse_block(Block("tokens", found, 0), "text")
    sentences = [
        (part.file, number, words)
        for part in found
        for number, line in enumerate(lines, 1)
        if (words := list(filter(None, line.replace("\t", " ").split(" "))))
    ]
    assert list(zip(*documents.origins[:2], documents.texts)) == [
        (f, n, " ".join(w)) for f, n, w in sentences
    ]
    assert list(documents.given_tokens.words) == [word for _, _, words in sentences for word in words]
    assert np.diff(documents.given_tokens.sentence_bounds).tolist() == [
        len(words) for _, _, words in sentences
    ]
