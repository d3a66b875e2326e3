"""Reads Dataturks' export. The `end` of a span is its last character."""

from collections.abc import Iterator, Mapping, Sequence

from nerwin.io.annotated.examples import Example, Findings, read_example
from nerwin.io.annotated.records import Json, JsonRecord, first_item, objects
from nerwin.io.annotated.spans import read_spans


def recognises(fields: Json) -> bool:
    annotation = first_item(fields.get("annotation"))
    return isinstance(annotation, dict) and "points" in annotation


def read(records: Sequence[JsonRecord], findings: Findings, names: Mapping[str, str]) -> Iterator[Example]:
    for location, fields in records:
        if fields.get("annotation") is None:
            findings.skip("unannotated")
            continue
        with findings.record():
            points = [
                {**point, "label": annotation.get("label")}
                for annotation in objects(fields["annotation"], "annotation", location)
                for point in objects(annotation.get("points"), "points", location)
            ]
            spans = [span._replace(end=span.end + 1) for span in read_spans(points, location)]
            yield read_example(location, fields, names.get("text", "content"), spans)
