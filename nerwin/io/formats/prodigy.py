"""Reads what Prodigy's `db-out` writes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from nerwin.errors import excerpt
from nerwin.io.annotated.examples import (
    CODE_POINTS,
    Example,
    Findings,
    is_tokenization,
    note_unused_annotations,
    read_example,
)
from nerwin.io.annotated.records import Json, JsonRecord, Location, first_item, objects
from nerwin.io.annotated.spans import read_spans
from nerwin.io.formats.span_lists import is_span_list

_STATUS_OF_ANSWER = {"accept": "accepted", "reject": "rejected", "ignore": "ignored", "": "unannotated"}
# Interfaces in which all of a text's entities are annotated, and those that show one span for a yes or no.
_MANUAL_VIEWS = ("ner_manual", "spans_manual")
_BINARY_VIEWS = ("ner", "spans")


class _Answer(NamedTuple):
    """One accepted annotation of a text."""

    time: float
    example: Example
    types: set[str]  # those that the annotator is known to have looked at


def recognises(fields: Json) -> bool:
    """`tag` and the tools pass each other's fields through, so next to `entities` only annotations count."""
    if has_prodigy_answer(fields):
        return True
    spans = fields.get("spans")
    if is_span_list(fields.get("entities")) and not spans:
        return False
    has_own_spans = "spans" in fields and "text" in fields and not isinstance(first_item(spans), list | str)
    return has_own_spans or "_input_hash" in fields


def has_prodigy_answer(fields: Json) -> bool:
    return "answer" in fields and "_input_hash" in fields


def read(records: Sequence[JsonRecord], findings: Findings, names: Mapping[str, str]) -> Iterator[Example]:
    """One example for each text that has an accepted answer about all of its entities."""
    has_answers = any("answer" in record.fields for record in records)
    texts: defaultdict[object, list[_Answer]] = defaultdict(list)
    for number, record in enumerate(records):
        location, fields = record
        # A file with no answers at all was made for `db-in`, which accepts every task.
        default_answer = "accept" if not has_answers and "spans" in fields else ""
        with findings.record():
            status = _status_of(fields, default_answer, location)
            if status != "accepted":
                findings.skip(status)
            elif fields.get("_is_binary") or _view_of(fields) in _BINARY_VIEWS:
                findings.skip("yes-or-no")  # they say nothing about the text's other entities
            elif not _asks_for_entities(fields):
                findings.skip("non-entity")
            else:
                example = _read_task(record, findings)
                answer = _Answer(_time_of(fields), example, _types_of(record))
                key = (str(fields["_input_hash"]), example.text) if "_input_hash" in fields else number
                texts[key].append(answer)
    for answers in texts.values():
        yield _merge_passes(answers, findings)


def _time_of(fields: Json) -> float:
    time = fields.get("_timestamp")
    return time if isinstance(time, int | float) else 0


def _view_of(fields: Json) -> object:
    """The interface. A review names the one that it showed in `view_id`."""
    view = fields.get("_view_id")
    return fields.get("view_id") if view == "review" else view


def _asks_for_entities(fields: Json) -> bool:
    view = _view_of(fields)
    if view is None:  # old versions do not name the interface
        asks_for_category = "options" in fields or "accept" in fields or "label" in fields
        return "spans" in fields or "tokens" in fields or not asks_for_category
    if view == "blocks":  # any interfaces together; annotating spans needs tokens
        return "tokens" in fields
    if view == "relations":  # which may or may not offer labels for spans
        return bool(fields.get("spans"))
    return view in _MANUAL_VIEWS


def _types_of(record: JsonRecord) -> set[str]:
    """The types of its spans, accepted or not, and of the versions that a reviewer was shown."""
    location, fields = record
    versions = objects(fields.get("versions"), "versions", location) if "view_id" in fields else []
    spans = [span for task in (fields, *versions) for span in objects(task.get("spans"), "spans", location)]
    return {str(span.get("label")) for span in spans}


def _merge_passes(answers: Sequence[_Answer], findings: Findings) -> Example:
    """Merges the answers for one text.

    Answers that share a type belong to one annotation pass, of which only the latest answer is used.
    The spans of different passes are added together.
    """
    passes: list[list[_Answer]] = []  # in each, the latest answer comes first
    oldest_first = sorted(answers, key=lambda answer: answer.time)
    for answer in reversed(oldest_first):
        for same_pass in passes:
            if same_pass[0].types & answer.types:
                same_pass.append(answer)
                break
        else:
            passes.append([answer])

    spans = []
    for latest, *older in passes:
        unused = [answer.example.spans for answer in older]
        note_unused_annotations(latest.example.location, latest.example.spans, unused, findings)
        spans += latest.example.spans
    findings.losses["further passes over a text merged"] += len(passes) - 1
    merged = passes[0][0].example
    merged.spans = spans
    return merged


def _status_of(fields: Json, default: str, location: Location) -> str:
    answer = fields.get("answer") or default
    status = _STATUS_OF_ANSWER.get(str(answer).strip().lower())
    if status is None:
        raise location.error(f"the answer {excerpt(answer)} is none of accept, reject and ignore")
    return status


def _read_task(record: JsonRecord, findings: Findings) -> Example:
    location, fields = record
    spans = objects(fields.get("spans"), "spans", location)
    accepted = [span for span in spans if _status_of(span, "accept", location) == "accepted"]
    findings.losses["rejected spans left out"] += len(spans) - len(accepted)
    if fields.get("entities"):
        findings.set_aside("entities", "spans")
    example = read_example(location, fields, "text", read_spans(accepted, location))
    tokens = fields.get("tokens")
    if example.tokens is None and tokens:
        example.tokens = _own_tokens(tokens, example.text)
        if example.tokens is None:
            findings.fixes["tasks tokenized again because their tokens do not match their text"] += 1
        else:
            example.unit = CODE_POINTS
    return example


def _own_tokens(tokens: Sequence[Json], text: str) -> list[tuple[int, int]] | None:
    """The offsets of the tokens other than white space. None if they do not match, as word pieces do not."""
    try:
        words = [token for token in tokens if token["text"].strip()]
        if any(text[word["start"] : word["end"]] != word["text"] for word in words):
            return None
    except (AttributeError, KeyError, TypeError):
        return None
    offsets = [(word["start"], word["end"]) for word in words]
    return offsets if is_tokenization(offsets, text) else None
