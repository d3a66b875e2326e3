"""Reads records that are a text and a list of spans: doccano's JSONL and nerwin's own."""

from collections.abc import Iterator, Sequence
from typing import Any

from nerwin.io.annotated.examples import Example, Json, Log, Record, example_of, marks_of
from nerwin.io.annotated.text_field import Marked, find_text_key

# doccano's name for the list has changed with its version, and depends on the kind of project.
# `entities` is last because `tag` writes it, and doccano exports it unchanged beside the corrections.
SPAN_KEYS = ("label", "labels", "annotations", "entities")


def is_span_list(value: Any) -> bool:
    """Whether it could hold spans. A list of strings names categories."""
    return isinstance(value, list) and not (value and isinstance(value[0], str))


def has_span_list(fields: Json) -> bool:
    return any(is_span_list(fields.get(key)) for key in SPAN_KEYS)


def is_doccano(fields: Json) -> bool:
    lists = [fields[key] for key in SPAN_KEYS if is_span_list(fields.get(key))]
    if is_doccano_label(fields, "label"):
        return True
    return any(spans and (isinstance(spans[0], list) or has_doccano_offsets(spans)) for spans in lists)


def is_doccano_label(fields: Json, key: str) -> bool:
    """Whether doccano wrote this list, which then counts even if the annotator has emptied it."""
    return key == "label" and "Comments" in fields and is_span_list(fields.get(key))


def has_doccano_offsets(spans: list[Any]) -> bool:
    return bool(spans) and isinstance(spans[0], dict) and "start_offset" in spans[0]


def span_keys(records: Sequence[Record]) -> list[str]:
    """The fields that hold spans in this file, with the annotator's before any that were imported."""
    ranks: dict[str, tuple[bool, bool]] = {}
    for _, fields in records:
        for key in SPAN_KEYS:
            spans = fields.get(key)
            if spans is not None and is_span_list(spans):
                rank = has_doccano_offsets(spans), bool(spans) or is_doccano_label(fields, key)
                ranks[key] = max(rank, ranks.get(key, rank))
    return sorted((key for key in SPAN_KEYS if key in ranks), key=ranks.__getitem__, reverse=True)


def read_span_lists(records: Sequence[Record], log: Log) -> Iterator[Example]:
    keys = span_keys(records)
    marked = []
    for source, fields in records:
        present = [key for key in keys if key in fields]
        if not present or fields[present[0]] is None:
            log.skip("unannotated")
        elif fields.get("answer") in ("reject", "ignore"):
            log.skip("rejected" if fields["answer"] == "reject" else "ignored")
        else:
            marked.append(Marked(source, fields, marks_of(fields[present[0]], source)))
            for key in present[1:]:
                if fields[key] and is_span_list(fields[key]):
                    log.set_aside(key, present[0])
    key = find_text_key(marked, ("text", "data"))
    if key != "text":
        log.notes.append(f"text in {key!r}")
    return (example_of(source, fields, key, list(marks)) for source, fields, marks in marked)
