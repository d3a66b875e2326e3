"""Reads Rasa's JSON training data, in which an example without entities may leave their list out."""

from collections.abc import Iterator, Mapping, Sequence

from nerwin.io.annotated.examples import Example, Findings, read_example
from nerwin.io.annotated.records import Json, JsonRecord, first_item
from nerwin.io.annotated.spans import read_spans


def recognises(fields: Json) -> bool:
    span = first_item(fields.get("entities"))
    return isinstance(span, dict) and span.keys() >= {"entity", "value", "start"} and "text" in fields


def read(records: Sequence[JsonRecord], findings: Findings, names: Mapping[str, str]) -> Iterator[Example]:
    """An entity's `value` may be a synonym, so it is not compared with the text."""
    for location, fields in records:
        with findings.record():
            spans = read_spans(fields.get("entities"), location, {"label": "entity", **names})
            yield read_example(location, fields, "text", spans)
