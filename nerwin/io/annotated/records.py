"""A record of a corpus file: its fields, and its place in the file."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from nerwin.errors import DataError, excerpt, place
from nerwin.io.reading import Problem

Json = Mapping[str, Any]


class BadRecord(DataError):
    """A record that cannot be read. The rest of its file may still be."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem

    def __str__(self) -> str:
        return f"{place(self.problem.file, self.problem.line)}: {self.problem.message}"


class Location(NamedTuple):
    """Where a record is. Label Studio writes all tasks on one line, so the task is named too."""

    file: str
    line: int
    task: str = ""  # a prefix for messages, such as "task 7: "

    def error(self, message: str) -> BadRecord:
        return BadRecord(self.problem("bad-record", message))

    def problem(self, kind: str, message: str) -> Problem:
        return Problem(kind, self.file, self.line, self.task + message)


class JsonRecord(NamedTuple):
    location: Location
    fields: Json


class Pair(dict[str, Any]):
    """The fields of a record that was written as a text and its annotations, as spaCy's examples are."""


def record_of(value: Any, location: Location) -> JsonRecord:
    """The record that an object or a pair stands for. A pair is a text and spans, or tokens and tags."""
    match value:
        case dict():
            return JsonRecord(location, value)
        case [str(text), dict(annotations)]:
            return JsonRecord(location, Pair(annotations, text=text))
        case [str(text), [str(), *_] as tags]:
            return JsonRecord(location, {"tokens": text, "tags": tags})
        case [str(text), [*spans]]:
            return JsonRecord(location, Pair(text=text, entities=spans))
        case [[*tokens], [*tags]]:
            return JsonRecord(location, {"tokens": tokens, "tags": tags})
    raise location.error(f"expected a JSON object or a pair with a text and its spans, not {excerpt(value)}")


def objects(value: Any, name: str, location: Location) -> list[Json]:
    """The value of the field `name`, which must be a list of objects or null."""
    if value is None:
        return []
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise location.error(f"{name!r} should be a list of objects, not {excerpt(value)}")
    return value


def first_item(value: Any) -> Any:
    """The first item, if the value is a list that has one. Otherwise None."""
    return value[0] if isinstance(value, list | tuple) and value else None


def flattened(fields: Json, depth: int = 4) -> Json:
    """The fields, and those of the objects among them under names such as `doc.text`."""
    if not depth or not any(isinstance(value, dict) for value in fields.values()):
        return fields
    flat = dict(fields)
    for key, value in fields.items():
        if _are_span_columns(value):
            flat[key] = [dict(zip(value, span)) for span in zip(*value.values())]
        elif isinstance(value, dict):
            flat.update({f"{key}.{name}": inner for name, inner in flattened(value, depth - 1).items()})
    return flat


def _are_span_columns(value: Any) -> bool:
    """Datasets often store a text's spans as a list of starts, one of ends and one of labels."""
    if not isinstance(value, dict) or not value.keys() >= {"start", "end"}:
        return False
    columns = value.values()
    return all(isinstance(column, list) for column in columns) and len(set(map(len, columns))) == 1
