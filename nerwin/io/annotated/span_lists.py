"""Reads records that are a text and a list of spans: doccano's JSONL and nerwin's own."""

from collections.abc import Iterator, Sequence
from typing import Any

from nerwin.io.annotated.examples import Example, Findings, read_example, read_spans
from nerwin.io.annotated.records import Json, JsonRecord
from nerwin.io.annotated.text_field import AnnotatedRecord, find_text_key

# doccano's name for the list has changed with its version, and depends on the kind of project.
# `entities` is last because `tag` writes it, and doccano exports it unchanged beside the corrections.
_SPAN_KEYS = ("label", "labels", "annotations", "entities")


def is_span_list(value: Any) -> bool:
    """Whether it could hold spans. A list of strings names categories."""
    return isinstance(value, list) and not (value and isinstance(value[0], str))


def has_span_list(fields: Json) -> bool:
    return any(is_span_list(fields.get(key)) for key in _SPAN_KEYS)


def is_doccano(fields: Json) -> bool:
    if _is_doccano_label(fields, "label"):
        return True
    lists = [fields[key] for key in _SPAN_KEYS if is_span_list(fields.get(key))]
    return any(_has_triples(spans) or _has_doccano_offsets(spans) for spans in lists)


def _is_doccano_label(fields: Json, key: str) -> bool:
    """Whether doccano wrote this list, which then counts even if the annotator has emptied it."""
    return key == "label" and "Comments" in fields and is_span_list(fields.get(key))


def _has_triples(spans: list[Any]) -> bool:
    """Whether the spans are written `[start, end, label]`."""
    return bool(spans) and isinstance(spans[0], list)


def _has_doccano_offsets(spans: list[Any]) -> bool:
    return bool(spans) and isinstance(spans[0], dict) and "start_offset" in spans[0]


def _span_keys(records: Sequence[JsonRecord]) -> list[str]:
    """The fields that hold spans in this file, with the annotator's before any that were imported."""
    ranks: dict[str, tuple[bool, bool]] = {}
    for _, fields in records:
        for key in _SPAN_KEYS:
            spans = fields.get(key)
            if spans is not None and is_span_list(spans):
                is_in_use = bool(spans) or _is_doccano_label(fields, key)
                rank = (_has_doccano_offsets(spans), is_in_use)
                ranks[key] = max(rank, ranks.get(key, rank))
    found = [key for key in _SPAN_KEYS if key in ranks]
    return sorted(found, key=lambda key: ranks[key], reverse=True)


def read_span_lists(records: Sequence[JsonRecord], findings: Findings) -> Iterator[Example]:
    keys = _span_keys(records)
    annotated = []
    for location, fields in records:
        present = [key for key in keys if key in fields]
        if not present or fields[present[0]] is None:
            findings.skip("unannotated")
        elif fields.get("answer") == "reject":
            findings.skip("rejected")
        elif fields.get("answer") == "ignore":
            findings.skip("ignored")
        else:
            used_key, *other_keys = present
            annotated.append(AnnotatedRecord(location, fields, read_spans(fields[used_key], location)))
            for key in other_keys:
                if fields[key] and is_span_list(fields[key]):
                    findings.set_aside(key, used_key)

    text_key = find_text_key(annotated, ("text", "data"))
    if text_key != "text":
        findings.layout.append(f"text in {text_key!r}")
    for location, fields, spans in annotated:
        yield read_example(location, fields, text_key, spans)
