"""Reads Label Studio's JSON, JSON-MIN, CSV and TSV exports. Their `predictions` and `drafts` are ignored."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from nerwin.errors import excerpt
from nerwin.io.annotated import DEFAULT_FIELDS
from nerwin.io.annotated.examples import (
    CharSpan,
    Example,
    Findings,
    note_unused_annotations,
    read_example,
)
from nerwin.io.annotated.records import Json, JsonRecord, Location, flattened, objects
from nerwin.io.annotated.spans import read_spans
from nerwin.io.annotated.text_field import AnnotatedRecord, find_text_key
from nerwin.io.formats import prodigy
from nerwin.io.formats.span_lists import is_span_list

logger = logging.getLogger(__name__)


_UNNAMED_KEY = "$undefined$"  # the data key of tasks that were imported from a plain text file
# The fields of a JSON-MIN row that are not the task's data.
_ROW_METADATA = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"}
_ROW_METADATA |= {"was_cancelled"}


class _Control(NamedTuple):
    """A <Labels> element of the labelling interface, and the <Text> element that it labels."""

    from_name: str
    to_name: str


_DEFAULT_CONTROL = _Control(DEFAULT_FIELDS["from_name"], DEFAULT_FIELDS["to_name"])


class _Annotation(NamedTuple):
    location: Location
    data: Json
    spans: dict[_Control, list[CharSpan]]
    rank: tuple[bool, str]

    def all_spans(self) -> Iterable[CharSpan]:
        return chain.from_iterable(self.spans.values())


def recognises(fields: Json) -> bool:
    """`tag` and the tools pass each other's fields through, so next to `entities` only annotations count."""
    if prodigy.has_prodigy_answer(fields):
        return False
    if is_task(fields) and (fields.get("annotations") or not is_span_list(fields.get("entities"))):
        return True
    return is_json_min_row(fields) and not prodigy.recognises(fields)


def is_task(fields: Json) -> bool:
    return isinstance(fields.get("data"), dict)


def is_json_min_row(fields: Json) -> bool:
    """A row of JSON-MIN is a task's data and one annotation, flattened. So is a row of CSV."""
    return "annotation_id" in fields or any(map(_has_labelled_region, fields.values()))


def _has_labelled_region(value: Any) -> bool:
    return isinstance(value, list) and any(map(_is_labelled_region, value))


def _is_labelled_region(value: Any) -> bool:
    return _has_offsets(value) and any(str(key).endswith("labels") for key in value)


def _has_offsets(value: Any) -> bool:
    return isinstance(value, dict) and "start" in value


def read(records: Sequence[JsonRecord], findings: Findings, names: Mapping[str, str]) -> Iterator[Example]:
    """One example for each annotated task and each text that it shows."""
    if findings.layout:  # the header of a table may have been retyped
        records = [JsonRecord(location, _with_usual_names(fields)) for location, fields in records]
    records = [_with_task_name(record, number) for number, record in enumerate(records, 1)]
    tasks: Iterable[list[_Annotation]]
    if all(is_task(record.fields) for record in records):
        tasks = (_annotations_of_task(record, findings) for record in records)
    else:
        if not findings.layout:  # otherwise they are the rows of a table
            findings.layout.append("JSON-MIN")
        tasks = _annotations_by_task(records, findings)
    used = [_best_annotation(annotations, findings) for annotations in tasks if annotations]

    # An export names the controls, but not the fields of `data` that they show.
    samples = _samples_by_control(used)
    keys = {
        control: names.get("text") or find_text_key(own, (control.to_name, "text"))
        for control, own in samples.items()
    }
    commonest = max(samples, key=lambda control: len(samples[control]))
    findings.field_names = {**commonest._asdict(), "data_key": keys[commonest]}
    text_keys = list(dict.fromkeys(keys.values()))
    findings.layout.append(f"text in {' and '.join(map(excerpt, text_keys))}")

    for annotation in used:
        for key in text_keys:
            spans = [
                span for control, own in annotation.spans.items() if keys[control] == key for span in own
            ]
            with findings.record():
                yield read_example(annotation.location, annotation.data, _key_in(annotation.data, key), spans)


def _with_usual_names(fields: Json) -> Json:
    """`Annotation ID` -> `annotation_id`"""
    usual = {name: name.lower().replace(" ", "_") for name in fields}
    return {usual[name] if usual[name] in _ROW_METADATA else name: value for name, value in fields.items()}


def _with_task_name(record: JsonRecord, number: int) -> JsonRecord:
    location, fields = record
    name = f"task {excerpt(fields['id'])}: " if "id" in fields else f"item {number}: "
    return JsonRecord(location._replace(task=name), fields)


def _key_in(data: Json, key: str) -> str:
    """A project may mix tasks whose only field has a name with tasks whose only field has none."""
    if len(data) == 1 and (key == _UNNAMED_KEY or _UNNAMED_KEY in data):
        return next(iter(data))
    return key


def _samples_by_control(annotations: Sequence[_Annotation]) -> dict[_Control, list[AnnotatedRecord]]:
    samples: defaultdict[_Control, list[AnnotatedRecord]] = defaultdict(list)
    for annotation in annotations:
        for control, spans in annotation.spans.items():
            samples[control].append(AnnotatedRecord(annotation.location, annotation.data, spans))
    if not samples:
        samples[_DEFAULT_CONTROL] = [AnnotatedRecord(one.location, one.data, []) for one in annotations]
    return samples


def _best_annotation(annotations: list[_Annotation], findings: Findings) -> _Annotation:
    """The one with the highest rank, and of those the last in the file."""
    *others, best = sorted(annotations, key=lambda annotation: annotation.rank)
    unused = [other.all_spans() for other in others]
    note_unused_annotations(best.location, best.all_spans(), unused, findings)
    return best


def _rank(annotation: Json) -> tuple[bool, str]:
    """Ground truth ranks highest, then the latest."""
    changed = annotation.get("updated_at") or annotation.get("created_at") or ""
    return bool(annotation.get("ground_truth")), str(changed)


def _reason_to_skip(annotation: Json, location: Location) -> str | None:
    flags = (annotation.get("was_cancelled"), annotation.get("skipped"))
    if any(flag and str(flag).lower() not in ("false", "0") for flag in flags):  # in CSV they are text
        return "cancelled"
    last_action = annotation.get("last_action")
    if last_action:
        return "rejected" if last_action == "rejected" else None
    reviews = sorted(objects(annotation.get("reviews"), "reviews", location), key=_rank)
    if reviews and reviews[-1].get("accepted") is False:
        return "rejected"
    return None


def _annotations_of_task(task: JsonRecord, findings: Findings) -> list[_Annotation]:
    """The annotations that count, of a task in a JSON export."""
    location, fields = task
    listed = fields.get("annotations", fields.get("completions"))
    kept = []
    last_reason = "unannotated"
    with findings.record():
        for annotation in objects(listed, "annotations", location):
            reason = _reason_to_skip(annotation, location)
            if reason is None:
                spans = _spans_by_control(annotation, location, findings)
                kept.append(_Annotation(location, flattened(fields["data"]), spans, _rank(annotation)))
            else:
                last_reason = reason
        if not kept:
            findings.skip(last_reason)
        return kept
    return []  # the task is bad


def _spans_by_control(
    annotation: Json, location: Location, findings: Findings
) -> dict[_Control, list[CharSpan]]:
    spans: defaultdict[_Control, list[CharSpan]] = defaultdict(list)
    for result in objects(annotation.get("result"), "result", location):
        value = result.get("value")
        should_be_span = result.get("type") == "labels"
        if _is_labelled_region(value) or (should_be_span and _has_offsets(value)):
            control = _Control(str(result.get("from_name")), str(result.get("to_name")))
            spans[control] += _read_regions([value], location)
        elif should_be_span:
            raise location.error(f"a span needs a start, an end and labels: {excerpt(value)}")
        else:
            findings.losses["results other than spans left out"] += 1
    return spans


def _annotations_by_task(rows: Sequence[JsonRecord], findings: Findings) -> list[list[_Annotation]]:
    """The annotations that count, of each task in a JSON-MIN export."""
    if any("agreement" in row.fields for row in rows):  # written by the editions that have reviews
        logger.warning(
            f"{rows[0].location.file}: JSON-MIN does not show which annotations a reviewer rejected; "
            "export as JSON to leave those out"
        )
    # In a row whose regions all lack a label, only the field's name shows that it is a control.
    control_names = {
        name for row in rows for name, value in row.fields.items() if _has_labelled_region(value)
    }
    if not control_names:
        control_names = {_DEFAULT_CONTROL.from_name}

    tasks: defaultdict[str, list[_Annotation]] = defaultdict(list)
    for location, fields in rows:
        if is_task(fields) and "annotations" in fields:
            raise location.error("the file mixes JSON and JSON-MIN exports; keep each in its own file")
        with findings.record():
            annotation = _annotation_of_row(location, fields, control_names, findings)
            if annotation:
                # Ids repeat when the exports of two projects are joined, so the text is part of the key.
                texts = (value for value in annotation.data.values() if isinstance(value, str))
                tasks[location.task + max(texts, key=len, default="")].append(annotation)
    return list(tasks.values())


def _annotation_of_row(
    location: Location, fields: Json, control_names: set[str], findings: Findings
) -> _Annotation | None:
    spans = {
        _Control(name, _DEFAULT_CONTROL.to_name): _read_regions(value, location)
        for name, value in fields.items()
        if name in control_names and isinstance(value, list) and any(map(_has_offsets, value))
    }
    reason = _reason_to_skip(fields, location)
    if reason is None and not spans and fields.get("annotation_id") in (None, ""):
        reason = "unannotated"
    if reason is not None:
        findings.skip(reason)
        return None
    data = {key: value for key, value in fields.items() if key not in _ROW_METADATA}
    return _Annotation(location, flattened(data), spans, _rank(fields))


def _read_regions(regions: list[Any], location: Location) -> list[CharSpan]:
    """A region without a label gives a span with an empty one, which is later reported and left out."""
    spans = []
    for region in objects(regions, "regions", location):
        for key in region:
            if str(key).endswith("labels") and key != "labels":
                raise location.error(
                    f"{excerpt(key)} cannot be read; only spans made with <Labels> on <Text> can"
                )
        spans.append({**region, "labels": region.get("labels") or []})
    return read_spans(spans, location)
