"""Reads spaCy's training pairs, `[text, {"entities": [[start, end, label]]}]`."""

from collections.abc import Iterator, Mapping, Sequence

from nerwin.io.annotated.examples import Example, Findings, read_example
from nerwin.io.annotated.records import Json, JsonRecord, Pair
from nerwin.io.annotated.spans import read_spans


def recognises(fields: Json) -> bool:
    return isinstance(fields, Pair) and "entities" in fields


def read(records: Sequence[JsonRecord], findings: Findings, names: Mapping[str, str]) -> Iterator[Example]:
    for location, fields in records:
        spans = fields.get(names.get("spans", "entities"))
        if spans is None:
            findings.skip("unannotated")
            continue
        with findings.record():
            yield read_example(location, fields, "text", read_spans(spans, location, names))
