"""Reads CLUENER's records: `{"text": ..., "label": {type: {name: [[first, last]]}}}`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from nerwin.errors import excerpt
from nerwin.io.annotated.examples import CharSpan, Example, Findings, read_example
from nerwin.io.annotated.records import Json, JsonRecord, Location
from nerwin.io.annotated.spans import read_spans


def _is_object_of(value: Any, kind: type) -> bool:
    return isinstance(value, dict) and all(isinstance(inner, kind) for inner in value.values())


def _is_label(value: Any) -> bool:
    return _is_object_of(value, dict) and all(_is_object_of(names, list) for names in value.values())


def recognises(fields: Json) -> bool:
    return bool(fields.get("label")) and _is_label(fields["label"])


def read(records: Sequence[JsonRecord], findings: Findings, names: Mapping[str, str]) -> Iterator[Example]:
    for location, fields in records:
        if fields.get("label") is None:
            findings.skip("unannotated")
            continue
        with findings.record():
            yield read_example(location, fields, names.get("text", "text"), _spans(fields["label"], location))


def _spans(label: Any, location: Location) -> list[CharSpan]:
    if not _is_label(label):
        raise location.error(f"'label' should map each type to names and their places, not {excerpt(label)}")
    values = [
        {"span": place, "label": kind, "text": name}
        for kind, places_by_name in label.items()
        for name, places in places_by_name.items()
        for place in places
    ]
    return [span._replace(end=span.end + 1) for span in read_spans(values, location)]
