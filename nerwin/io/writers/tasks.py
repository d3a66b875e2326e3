"""Writes a corpus as texts with character spans, in the forms that annotation tools import."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from nerwin.data.arrays import owners
from nerwin.data.corpus import Corpus
from nerwin.io.annotated.examples import HINTS, UTF16
from nerwin.io.annotated.label_studio import DEFAULT_FIELDS
from nerwin.io.annotated.offsets import COUNTED_DIFFERENTLY, offsets_in


class Task(NamedTuple):
    text: str
    starts: list[int]  # of its tokens
    ends: list[int]
    spans: list[tuple[int, int, str]]  # first token, last token, label
    hints: dict[str, Any]

    def entities(self) -> list[dict[str, Any]]:
        offsets = ((self.starts[first], self.ends[last], label) for first, last, label in self.spans)
        return [
            {"start": start, "end": end, "text": self.text[start:end], "label": label}
            for start, end, label in offsets
        ]

    def extras(self, **hints: str) -> dict[str, Any]:
        return {HINTS: self.hints | hints} if self.hints or hints else {}


def tasks_of(corpus: Corpus) -> Iterator[Task]:
    """A task for each raw text; without raw text, one for each sentence, its tokens apart by spaces."""
    tokens, spans = corpus.tokens, corpus.spans
    bounds = (
        tokens.sentence_bounds if corpus.texts is None else tokens.sentence_bounds[tokens.document_bounds]
    )
    span_bounds = spans.starts.searchsorted(bounds)
    shifts = bounds[owners(span_bounds)]
    labels = map(spans.names.__getitem__, spans.types.tolist())
    placed = list(zip((spans.starts - shifts).tolist(), (spans.ends - 1 - shifts).tolist(), labels))
    own_spans = (placed[first:last] for first, last in pairwise(span_bounds.tolist()))
    if corpus.texts is not None:
        assert tokens.starts is not None and tokens.ends is not None
        for text, (first, last), own in zip(corpus.texts, pairwise(bounds.tolist()), own_spans):
            yield Task(text, tokens.starts[first:last].tolist(), tokens.ends[first:last].tolist(), own, {})
        return
    for words, document, own in zip(tokens.sentences(), owners(tokens.document_bounds).tolist(), own_spans):
        text = " ".join(words)
        following = list(accumulate([len(word) + 1 for word in words], initial=0))
        starts, ends = following[:-1], [start - 1 for start in following[1:]]
        hints: dict[str, Any] = {"document": document + 1}
        if text.split() != words:
            hints["tokens"] = list(zip(starts, ends))
        yield Task(text, starts, ends, own, hints)


def as_jsonl(task: Task, fields: Mapping[str, str]) -> dict[str, Any]:
    return {"text": task.text, "entities": task.entities(), **task.extras()}


def as_label_studio(task: Task, fields: Mapping[str, str]) -> dict[str, Any]:
    names = {**DEFAULT_FIELDS, **fields}
    control = {"from_name": names["from_name"], "to_name": names["to_name"], "type": "labels"}
    regions = []
    for number, entity in enumerate(task.entities()):
        entity["labels"] = [entity.pop("label")]
        regions.append({"id": f"e{number}", **control, "value": entity})
    return {"data": {**task.extras(), names["data_key"]: task.text}, "annotations": [{"result": regions}]}


def as_doccano(task: Task, fields: Mapping[str, str]) -> dict[str, Any]:
    spans = [[task.starts[first], task.ends[last], label] for first, last, label in task.spans]
    if not COUNTED_DIFFERENTLY.search(task.text):
        return {"text": task.text, "label": spans, **task.extras()}
    # doccano's editor counts UTF-16 units, and its spans have no text that would show it to a reader.
    units = offsets_in(UTF16, task.text).tolist()
    spans = [[units[task.starts[first]], units[task.ends[last]], label] for first, last, label in task.spans]
    return {"text": task.text, "label": spans, **task.extras(offsets=UTF16)}


def as_prodigy(task: Task, fields: Mapping[str, str]) -> dict[str, Any]:
    text = task.text
    tokens = [
        {"text": text[start:end], "start": start, "end": end, "id": at, "ws": text[end : end + 1].isspace()}
        for at, (start, end) in enumerate(zip(task.starts, task.ends))
    ]
    spans = [
        entity | {"token_start": first, "token_end": last}
        for entity, (first, last, _) in zip(task.entities(), task.spans)
    ]
    return {"text": text, "tokens": tokens, "spans": spans, "answer": "accept", **task.extras()}


SHAPES: dict[str, Callable[[Task, Mapping[str, str]], dict[str, Any]]] = {
    "jsonl": as_jsonl,
    "label-studio": as_label_studio,
    "doccano": as_doccano,
    "prodigy": as_prodigy,
}


def task_lines(corpus: Corpus, kind: str) -> Iterator[str]:
    """A line for each task. Label Studio wants them in one array."""
    shape, encode = SHAPES[kind], json.JSONEncoder(ensure_ascii=False).encode
    records = (encode(shape(task, corpus.fields)) for task in tasks_of(corpus))
    return array_lines(records) if kind == "label-studio" else (record + "\n" for record in records)


def array_lines(records: Iterable[str]) -> Iterator[str]:
    yield "["
    for at, record in enumerate(records):
        yield (",\n" if at else "\n") + record
    yield "\n]\n"
