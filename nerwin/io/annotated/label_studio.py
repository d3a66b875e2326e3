"""Reads Label Studio's JSON and JSON-MIN exports. `predictions` and `drafts` are never looked at."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from nerwin.errors import excerpt
from nerwin.io.annotated.examples import (
    Example,
    Json,
    Log,
    Mark,
    Record,
    Source,
    choose,
    example_of,
    marks_of,
    objects,
)
from nerwin.io.annotated.text_field import Marked, find_text_key

# The names in Label Studio's own template for named entities.
DEFAULT_FIELDS = {"from_name": "label", "to_name": "text", "data_key": "text"}

Control = tuple[str, str]  # from_name, to_name
UNNAMED = "$undefined$"  # the data key of tasks that were imported from a plain text file
ROW_DETAILS = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"}


class Annotation(NamedTuple):
    source: Source
    data: Json
    marks: dict[Control, list[Mark]]
    rank: tuple[bool, str]


def is_task(fields: Json) -> bool:
    return isinstance(fields.get("data"), dict)


def is_row(fields: Json) -> bool:
    """JSON-MIN: a task's data and one annotation, flattened."""
    return "annotation_id" in fields or any(map(is_regions, fields.values()))


def is_regions(value: Any) -> bool:
    """Whether it is a list with a labelled region in it."""
    return isinstance(value, list) and any(
        has_offsets(region) and any(key.endswith("labels") for key in region) for region in value
    )


def has_offsets(region: Any) -> bool:
    return isinstance(region, dict) and "start" in region


def read_label_studio(records: Sequence[Record], log: Log) -> Iterator[Example]:
    records = [
        Record(source._replace(task=task_name(fields, number)), fields)
        for number, (source, fields) in enumerate(records, 1)
    ]
    minimal = not all(is_task(fields) for _, fields in records)
    used = []
    for rivals in rows_by_task(records, log) if minimal else (submitted(task, log) for task in records):
        if rivals:
            ranked = [(one.rank, one.source, list(chain(*one.marks.values()))) for one in rivals]
            used.append(rivals[choose(ranked, log)])

    # An export names the controls but not the fields of `data` that they show.
    controls = Counter(control for annotation in used for control in annotation.marks)
    samples: defaultdict[Control, list[Marked]] = defaultdict(list)
    for annotation in used:
        for control, marks in annotation.marks.items():
            samples[control].append(Marked(annotation.source, annotation.data, marks))
    if not controls:
        controls[control := (DEFAULT_FIELDS["from_name"], DEFAULT_FIELDS["to_name"])] = 1
        samples[control] = [Marked(annotation.source, annotation.data, []) for annotation in used]
    keys = {control: find_text_key(samples[control], (control[1], "text")) for control in controls}
    main = controls.most_common(1)[0][0]
    log.fields = {"from_name": main[0], "to_name": main[1], "data_key": keys[main]}
    text_keys = list(dict.fromkeys(keys.values()))
    log.notes.append(f"{'JSON-MIN, ' * minimal}text in {' and '.join(map(excerpt, text_keys))}")

    for source, data, by_control, _ in used:
        for key in text_keys:
            marks = [mark for control in by_control if keys[control] == key for mark in by_control[control]]
            renamed = len(data) == 1 and UNNAMED in (key, *data)
            yield example_of(source, data, next(iter(data)) if renamed else key, marks)


def task_name(fields: Json, number: int) -> str:
    return f"task {excerpt(fields['id'])}: " if "id" in fields else f"item {number}: "


def rank(annotation: Json) -> tuple[bool, str]:
    changed = annotation.get("updated_at") or annotation.get("created_at") or ""
    return bool(annotation.get("ground_truth")), str(changed)


def verdict(annotation: Json, source: Source) -> str | None:
    """Why an annotation does not count, if it does not."""
    if annotation.get("was_cancelled") or annotation.get("skipped"):
        return "cancelled"
    if action := annotation.get("last_action"):
        return "rejected" if action == "rejected" else None
    reviews = sorted(objects(annotation.get("reviews"), "reviews", source), key=rank)
    return "rejected" if reviews and reviews[-1].get("accepted") is False else None


def submitted(task: Record, log: Log) -> list[Annotation]:
    source, fields = task
    kept, reason = [], "unannotated"
    for annotation in objects(fields.get("annotations", fields.get("completions")), "annotations", source):
        if against := verdict(annotation, source):
            reason = against
            continue
        marks: defaultdict[Control, list[Mark]] = defaultdict(list)
        for result in objects(annotation.get("result"), "result", source):
            value = result.get("value")
            if is_regions([value]) or (result.get("type") == "labels" and has_offsets(value)):
                marks[str(result.get("from_name")), str(result.get("to_name"))] += regions([value], source)
            elif result.get("type") == "labels":
                raise source.error(f"a span needs a start, an end and labels: {excerpt(value)}")
            else:
                log.losses["results other than spans left out"] += 1
        kept.append(Annotation(source, fields["data"], marks, rank(annotation)))
    if not kept:
        log.skip(reason)
    return kept


def rows_by_task(rows: Sequence[Record], log: Log) -> Iterator[list[Annotation]]:
    tasks: defaultdict[str, list[Annotation]] = defaultdict(list)
    # A row whose regions all lack a label shows its control only by the name.
    controls = {name for _, fields in rows for name, value in fields.items() if is_regions(value)}
    controls = controls or {DEFAULT_FIELDS["from_name"]}
    if any("agreement" in fields for _, fields in rows):  # written by the editions that have reviews
        logging.getLogger(__name__).warning(
            f"{rows[0].source.file}: JSON-MIN does not show which annotations a reviewer rejected; "
            "export as JSON to leave those out"
        )
    for source, fields in rows:
        if is_task(fields) and "annotations" in fields:
            raise source.error("the file mixes JSON and JSON-MIN exports; keep each in its own file")
        marks = {
            (name, DEFAULT_FIELDS["to_name"]): regions(value, source)
            for name, value in fields.items()
            if name in controls and isinstance(value, list) and any(map(has_offsets, value))
        }
        if reason := verdict(fields, source):
            log.skip(reason)
        elif not marks and fields.get("annotation_id") in (None, ""):
            log.skip("unannotated")
        else:
            data = {key: value for key, value in fields.items() if key not in ROW_DETAILS}
            texts = [value for value in data.values() if isinstance(value, str)]
            # Ids repeat when the exports of two projects are put together.
            tasks[f"{source.task}{max(texts, key=len, default='')}"].append(
                Annotation(source, data, marks, rank(fields))
            )
    return iter(tasks.values())


def regions(values: list[Any], source: Source) -> list[Mark]:
    """A region without a label gives a mark with an empty one, which is later listed and left out."""
    spans = []
    for region in objects(values, "regions", source):
        for key in region:
            if key.endswith("labels") and key != "labels":
                raise source.error(
                    f"{excerpt(key)} cannot be read; only spans made with <Labels> on <Text> can"
                )
        spans.append({**region, "labels": region.get("labels") or []})
    return marks_of(spans, source)
