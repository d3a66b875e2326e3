"""Reads what Prodigy's `db-out` writes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nerwin.errors import excerpt
from nerwin.io.annotated.examples import (
    CODE_POINTS,
    Example,
    Json,
    Log,
    Record,
    Source,
    choose,
    example_of,
    is_cut_of,
    marks_of,
    objects,
)

ANSWERS = {"accept": "accepted", "reject": "rejected", "ignore": "ignored", "": "unannotated"}
# Interfaces in which all of a text's entities are marked, and those that show one span for a yes or no.
MANUAL_VIEWS = ("ner_manual", "spans_manual")
BINARY_VIEWS = ("ner", "spans")


class Answer(NamedTuple):
    """One accepted annotation of a text."""

    time: float
    example: Example
    types: set[str]  # those that the annotator is known to have looked at


def is_prodigy(fields: Json) -> bool:
    return "spans" in fields or "_input_hash" in fields


def has_prodigy_answer(fields: Json) -> bool:
    return "answer" in fields and "_input_hash" in fields


def read_prodigy(records: Sequence[Record], log: Log) -> Iterator[Example]:
    # A file with no answers at all is one made for `db-in`, which accepts every task.
    answered = any("answer" in fields for _, fields in records)
    texts: defaultdict[object, list[Answer]] = defaultdict(list)
    for number, record in enumerate(records):
        fields = record.fields
        status = status_of(fields, "" if answered or "spans" not in fields else "accept", record.source)
        if status != "accepted":
            log.skip(status)
        elif fields.get("_is_binary") or view_of(fields) in BINARY_VIEWS:
            log.skip("yes-or-no")  # they say nothing of the text's other entities
        elif not asks_for_entities(fields):
            log.skip("non-entity")
        else:
            example = read_task(record, log)
            time = fields.get("_timestamp")
            key = (str(fields["_input_hash"]), example.text) if "_input_hash" in fields else number
            texts[key].append(Answer(time if isinstance(time, int | float) else 0, example, types_of(record)))
    for answers in texts.values():
        yield merge_passes(answers, log)


def view_of(fields: Json) -> object:
    """The interface. A review names the one that it showed in `view_id`."""
    view = fields.get("_view_id")
    return fields.get("view_id") if view == "review" else view


def asks_for_entities(fields: Json) -> bool:
    view = view_of(fields)
    if view is None:  # old versions do not name the interface
        asks_for_category = "options" in fields or "accept" in fields or "label" in fields
        return "spans" in fields or "tokens" in fields or not asks_for_category
    if view == "blocks":  # any interfaces together; marking spans needs tokens
        return "tokens" in fields
    if view == "relations":  # which may or may not offer labels for spans
        return bool(fields.get("spans"))
    return view in MANUAL_VIEWS


def types_of(record: Record) -> set[str]:
    """The types of its spans, accepted or not, and of the versions that a reviewer was shown."""
    source, fields = record
    versions = objects(fields.get("versions"), "versions", source) if "view_id" in fields else []
    spans = [span for task in (fields, *versions) for span in objects(task.get("spans"), "spans", source)]
    return {str(span.get("label")) for span in spans}


def merge_passes(answers: Sequence[Answer], log: Log) -> Example:
    """Answers that share a type are rivals, and the latest is used. Passes for other types are added."""
    passes: list[list[Answer]] = []  # in each, the latest answer comes first
    in_order = sorted(answers, key=lambda answer: answer.time)
    for answer in reversed(in_order):
        rivals = next((rivals for rivals in passes if rivals[0].types & answer.types), None)
        if rivals is None:
            passes.append([answer])
        else:
            rivals.append(answer)
    marks = []
    for rivals in passes:
        ranked = [(-age, one.example.source, one.example.marks) for age, one in enumerate(rivals)]
        marks += rivals[choose(ranked, log)].example.marks
    log.losses["further passes over a text merged"] += len(passes) - 1
    merged = passes[0][0].example
    merged.marks = marks
    return merged


def status_of(fields: Json, default: str, source: Source) -> str:
    answer = fields.get("answer") or default
    if not (status := ANSWERS.get(str(answer).strip().lower())):
        raise source.error(f"the answer {excerpt(answer)} is none of accept, reject and ignore")
    return status


def read_task(record: Record, log: Log) -> Example:
    source, fields = record
    spans = objects(fields.get("spans"), "spans", source)
    accepted = [span for span in spans if status_of(span, "accept", source) == "accepted"]
    log.losses["rejected spans left out"] += len(spans) - len(accepted)
    if fields.get("entities"):
        log.set_aside("entities", "spans")
    example = example_of(source, fields, "text", marks_of(accepted, source))
    if example.tokens is None and (tokens := fields.get("tokens")):
        example.tokens = own_tokens(tokens, example.text)
        if example.tokens is None:
            log.counts["tasks cut anew as their tokens do not spell their text"] += 1
        else:
            example.unit = CODE_POINTS
    return example


def own_tokens(tokens: Sequence[Json], text: str) -> list[tuple[int, int]] | None:
    """The offsets of the tokens other than white space, unless they are word pieces or otherwise off."""
    try:
        words = [token for token in tokens if token["text"].strip()]
        if any(text[word["start"] : word["end"]] != word["text"] for word in words):
            return None
    except (AttributeError, KeyError, TypeError):
        return None
    offsets = [(word["start"], word["end"]) for word in words]
    return offsets if is_cut_of(offsets, text) else None
