"""Writes a corpus as texts with character spans, in the forms that annotation tools import."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from nerwin.data.arrays import Ints, owners
from nerwin.data.corpus import Corpus
from nerwin.data.tokens import Spans
from nerwin.io.annotated import DEFAULT_FIELDS
from nerwin.io.annotated.examples import HINTS, UTF16
from nerwin.io.annotated.offsets import COUNTED_DIFFERENTLY, offsets_in


class _TokenSpan(NamedTuple):
    first: int  # counted from the text's first token
    last: int  # inclusive, as in Prodigy
    label: str


class AnnotatedText(NamedTuple):
    """The content of one task of an annotation tool."""

    text: str
    starts: list[int]  # of its tokens
    ends: list[int]
    spans: list[_TokenSpan]
    hints: dict[str, Any]  # what the reader needs to restore the corpus exactly

    def char_spans(self) -> list[tuple[int, int, str]]:
        return [(self.starts[first], self.ends[last], label) for first, last, label in self.spans]

    def entities(self) -> list[dict[str, Any]]:
        return [
            {"start": start, "end": end, "text": self.text[start:end], "label": label}
            for start, end, label in self.char_spans()
        ]

    def hint_field(self, **more_hints: str) -> dict[str, Any]:
        hints = self.hints | more_hints
        return {HINTS: hints} if hints else {}


def _raw_texts(corpus: Corpus, texts: list[str]) -> Iterator[AnnotatedText]:
    tokens = corpus.tokens
    assert tokens.starts is not None and tokens.ends is not None
    bounds = tokens.sentence_bounds[tokens.document_bounds]
    for text, (start, end), spans in zip(texts, pairwise(bounds.tolist()), _grouped(corpus.spans, bounds)):
        yield AnnotatedText(
            text, tokens.starts[start:end].tolist(), tokens.ends[start:end].tolist(), spans, {}
        )


def _sentence_texts(corpus: Corpus) -> Iterator[AnnotatedText]:
    """For a corpus without raw text: each sentence, with spaces between its tokens."""
    tokens = corpus.tokens
    documents = owners(tokens.document_bounds).tolist()
    span_groups = _grouped(corpus.spans, tokens.sentence_bounds)
    for words, document, spans in zip(tokens.sentences(), documents, span_groups):
        text = " ".join(words)
        bounds = list(accumulate([len(word) + 1 for word in words], initial=0))
        starts = bounds[:-1]
        ends = [bound - 1 for bound in bounds[1:]]
        hints: dict[str, Any] = {"document": document + 1}
        if text.split() != words:
            hints["tokens"] = list(zip(starts, ends))
        yield AnnotatedText(text, starts, ends, spans, hints)


def _grouped(spans: Spans, bounds: Ints) -> Iterator[list[_TokenSpan]]:
    """The spans in each of the token ranges that `bounds` gives."""
    span_bounds = spans.starts.searchsorted(bounds)
    shifts = bounds[owners(span_bounds)]
    firsts = (spans.starts - shifts).tolist()
    lasts = (spans.ends - 1 - shifts).tolist()
    labels = [spans.names[number] for number in spans.types.tolist()]
    shifted = list(map(_TokenSpan, firsts, lasts, labels))
    for start, end in pairwise(span_bounds.tolist()):
        yield shifted[start:end]


def _as_jsonl(task: AnnotatedText, fields: Mapping[str, str]) -> dict[str, Any]:
    return {"text": task.text, "entities": task.entities(), **task.hint_field()}


def _as_label_studio(task: AnnotatedText, fields: Mapping[str, str]) -> dict[str, Any]:
    names = {**DEFAULT_FIELDS, **fields}
    control = {"from_name": names["from_name"], "to_name": names["to_name"], "type": "labels"}
    regions = []
    for number, entity in enumerate(task.entities()):
        entity["labels"] = [entity.pop("label")]
        regions.append({"id": f"e{number}", **control, "value": entity})
    return {"data": {**task.hint_field(), names["data_key"]: task.text}, "annotations": [{"result": regions}]}


def _as_doccano(task: AnnotatedText, fields: Mapping[str, str]) -> dict[str, Any]:
    spans = task.char_spans()
    if not COUNTED_DIFFERENTLY.search(task.text):
        return {"text": task.text, "label": spans, **task.hint_field()}
    # doccano's editor counts UTF-16 units, and its spans have no text that would show it to a reader.
    units = offsets_in(UTF16, task.text).tolist()
    spans = [(units[start], units[end], label) for start, end, label in spans]
    return {"text": task.text, "label": spans, **task.hint_field(offsets=UTF16)}


def _as_prodigy(task: AnnotatedText, fields: Mapping[str, str]) -> dict[str, Any]:
    text = task.text
    tokens = [
        {"text": text[start:end], "start": start, "end": end, "id": at, "ws": text[end : end + 1].isspace()}
        for at, (start, end) in enumerate(zip(task.starts, task.ends))
    ]
    spans = [
        entity | {"token_start": span.first, "token_end": span.last}
        for entity, span in zip(task.entities(), task.spans)
    ]
    return {"text": text, "tokens": tokens, "spans": spans, "answer": "accept", **task.hint_field()}


_FORMATS: dict[str, Callable[[AnnotatedText, Mapping[str, str]], dict[str, Any]]] = {
    "jsonl": _as_jsonl,
    "label-studio": _as_label_studio,
    "doccano": _as_doccano,
    "prodigy": _as_prodigy,
}


def task_lines(corpus: Corpus, kind: str) -> Iterator[str]:
    """One line for each raw text, or else for each sentence. Label Studio needs them in one array."""
    tasks = _sentence_texts(corpus) if corpus.texts is None else _raw_texts(corpus, corpus.texts)
    as_object = _FORMATS[kind]
    encoder = json.JSONEncoder(ensure_ascii=False)
    records = (encoder.encode(as_object(task, corpus.fields)) for task in tasks)
    if kind == "label-studio":
        return _array_lines(records)
    return (record + "\n" for record in records)


def _array_lines(records: Iterable[str]) -> Iterator[str]:
    yield "["
    separator = "\n"
    for record in records:
        yield separator + record
        separator = ",\n"
    yield "\n]\n"
