"""Reads records that are a text and a list of spans, under nerwin's own names or other common ones."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from nerwin.errors import excerpt
from nerwin.io.annotated.examples import Example, Findings, read_example
from nerwin.io.annotated.records import Json, JsonRecord, first_item, flattened
from nerwin.io.annotated.spans import is_span, read_spans
from nerwin.io.annotated.text_field import AnnotatedRecord, find_text_key

# doccano's name for the list has changed with its version, and depends on the kind of project.
# `entities` is last because `tag` writes it, and doccano exports it unchanged beside the corrections.
USUAL_SPAN_KEYS = ("label", "labels", "annotations", "entities")
_TEXT_KEYS = ("text", "data", "content", "sentence")
_NOT_GOLD = ("pred", "token", "word", "sentence", "relation")  # parts of the names of other lists of spans


def is_span_list(value: Any) -> bool:
    """Whether it could hold spans. A list of strings or numbers names categories."""
    return isinstance(value, list | tuple) and not isinstance(first_item(value), str | int)


def recognises(fields: Json) -> bool:
    return any(is_span_list(fields.get(key)) for key in USUAL_SPAN_KEYS) or bool(
        _other_keys(flattened(fields))
    )


def has_entities(fields: Json) -> bool:
    return is_span(first_item(fields.get("entities")))


def _other_keys(fields: Json) -> list[str]:
    """The fields that hold spans under any name."""
    keys = [key for key, value in fields.items() if is_span(first_item(value))]
    return [key for key in keys if not any(part in str(key).lower() for part in _NOT_GOLD)]


def is_doccano_label(fields: Json, key: str) -> bool:
    """Whether doccano wrote this list, which then counts even if the annotator has emptied it."""
    return key == "label" and "Comments" in fields and is_span_list(fields.get(key))


def _span_keys(records: Sequence[JsonRecord]) -> list[str]:
    """The fields that hold spans in this file, with the annotator's before any that were imported."""
    ranks: dict[str, tuple[bool, bool]] = {}
    for _, fields in records:
        for key in USUAL_SPAN_KEYS:
            spans = fields.get(key)
            if spans is not None and is_span_list(spans):
                first = first_item(spans)
                has_doccano_offsets = isinstance(first, dict) and "start_offset" in first
                rank = (has_doccano_offsets, bool(spans) or is_doccano_label(fields, key))
                ranks[key] = max(rank, ranks.get(key, rank))
    found = [key for key in USUAL_SPAN_KEYS if key in ranks]
    if any(is_in_use for _, is_in_use in ranks.values()):
        return sorted(found, key=lambda key: ranks[key], reverse=True)

    others = list(dict.fromkeys(key for _, fields in records for key in _other_keys(fields)))
    if len(others) > 1:
        raise records[0].location.error(
            f"cannot tell which of the fields {excerpt(others)} holds the spans; "
            f"say which with --fields or data.layout.fields, as in spans={others[0]}"
        )
    return others or found


def read(records: Sequence[JsonRecord], findings: Findings, names: Mapping[str, str]) -> Iterator[Example]:
    records = [JsonRecord(location, flattened(fields)) for location, fields in records]
    keys = [names["spans"]] if "spans" in names else _span_keys(records)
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
            with findings.record():
                spans = read_spans(fields[used_key], location, names)
                annotated.append(AnnotatedRecord(location, fields, spans))
            for key in other_keys:
                if fields[key] and is_span_list(fields[key]):
                    findings.set_aside(key, used_key)

    text_key = names.get("text") or find_text_key(annotated, _TEXT_KEYS)
    if text_key != "text":
        findings.layout.append(f"text in {excerpt(text_key)}")
    if keys and keys[0] not in USUAL_SPAN_KEYS:
        findings.layout.append(f"spans in {excerpt(keys[0])}")
    for location, fields, spans in annotated:
        with findings.record():
            yield read_example(location, fields, text_key, spans)
