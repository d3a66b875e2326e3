"""Reads the objects of a JSON array or of JSON Lines, each with its place in the file."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from nerwin.errors import DataError, excerpt, place
from nerwin.io.input_files import count_line_ends, read_chunks
from nerwin.io.reading import Problem

Json = Mapping[str, Any]

MAX_CHARACTERS = 1 << 30
_SHOWN_CHARACTERS = 20  # of invalid JSON
_SEPARATORS = re.compile(r"[\s,\ufeff]*")  # concatenated files have a byte-order mark between records
_decode = json.JSONDecoder().raw_decode


class Location(NamedTuple):
    """Where a record is. Label Studio writes all tasks on one line, so the task is named too."""

    file: str
    line: int
    task: str = ""  # a prefix for messages, such as "task 7: "

    def error(self, message: str) -> DataError:
        return DataError(f"{place(self.file, self.line)}: {self.task}{message}")

    def problem(self, kind: str, message: str) -> Problem:
        return Problem(kind, self.file, self.line, self.task + message)


class JsonRecord(NamedTuple):
    location: Location
    fields: Json


def read_records(path: str, encoding: str) -> Iterator[JsonRecord]:
    text = _read_text(path, encoding)
    position = 0
    line = 1
    counted = 0  # `line` is the line of this position
    is_in_array = False
    while True:
        separators = _SEPARATORS.match(text, position)
        assert separators
        position = separators.end()
        line += count_line_ends(text[counted:position])
        counted = position
        location = Location(path, line)
        if position == len(text):
            break
        if text[position] == ("]" if is_in_array else "["):
            is_in_array = not is_in_array
            position += 1
        else:
            fields, position = _read_object(text, position, location)
            yield JsonRecord(location, fields)
    if is_in_array:
        raise location.error("ends before its closing ']'; was it cut short?")


def _read_text(path: str, encoding: str) -> str:
    chunks = []
    size = 0
    for chunk in read_chunks(path, encoding):
        chunks.append(chunk)
        size += len(chunk)
        if size > MAX_CHARACTERS:
            raise DataError(f"{path}: has over {MAX_CHARACTERS:,} characters; export it in parts")
    return "".join(chunks)


def _read_object(text: str, start: int, location: Location) -> tuple[Json, int]:
    """The object that starts at `start`, and where it ends."""
    try:
        fields, end = _decode(text, start)
    except json.JSONDecodeError as error:
        # A record that lacks its end is noticed only on the next line, so trailing line ends do not count.
        line = location.line + count_line_ends(text[start : error.pos].rstrip())
        cause = error.msg.removesuffix(" at")
        shown = excerpt(text[error.pos : error.pos + _SHOWN_CHARACTERS])
        raise Location(location.file, line).error(f"not valid JSON: {cause} at {shown}") from None
    except (RecursionError, ValueError):
        raise location.error("the JSON is nested too deeply, or has too long a number") from None
    if not isinstance(fields, dict):
        raise location.error(f"expected a JSON object with a text and its spans, not {excerpt(fields)}")
    return fields, end


def objects(value: Any, name: str, location: Location) -> list[Json]:
    """The value of the field `name`, which must be a list of objects or null."""
    if value is None:
        return []
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise location.error(f"{name!r} should be a list of objects, not {excerpt(value)}")
    return value
