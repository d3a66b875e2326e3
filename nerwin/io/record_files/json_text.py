"""Reads the records of a JSON array or of JSON Lines, each with its place in the file."""

import json
import re
from collections.abc import Iterator
from typing import Any

from nerwin.errors import excerpt
from nerwin.io.annotated.examples import Findings
from nerwin.io.annotated.records import BadRecord, JsonRecord, Location
from nerwin.io.input_files import with_line_feeds
from nerwin.io.record_files.nesting import records_in

_SHOWN_CHARACTERS = 20  # of invalid JSON
_SEPARATORS = re.compile(r"[\s,\ufeff]*")  # concatenated files have a byte-order mark between records
_PAIR_START = re.compile(r'\[\s*+(?:"|\[\s*+"(?:[^"\\]|\\.)*+"\s*+(?:\]|,\s*+"))')  # a text, or tokens
_NEXT_RECORD = re.compile(r"\n(?:[ \t]*+\n)*+[\[{]")
_decode = json.JSONDecoder(strict=False).raw_decode  # a raw tab in a string can only mean a tab


def read_json(text: str, path: str, findings: Findings) -> list[JsonRecord]:
    return records_in(list(_values(with_line_feeds(text), path, findings)), findings)


def _values(text: str, path: str, findings: Findings) -> Iterator[tuple[Location, Any]]:
    position = 0
    line = 1
    counted = 0  # `line` is the line of this position
    is_in_array = False
    is_in_lines = None  # each record has a line of its own; the first two lines decide
    while True:
        separators = _SEPARATORS.match(text, position)
        assert separators
        position = separators.end()
        line += text.count("\n", counted, position)
        counted = position
        location = Location(path, line)
        if position == len(text):
            break
        opens_array = not is_in_array and text[position] == "[" and not _PAIR_START.match(text, position)
        if opens_array or (is_in_array and text[position] == "]"):
            is_in_array = opens_array
            position += 1
            continue
        if is_in_lines is None:
            line_end = _line_end(text, position)
            is_in_lines = not is_in_array and _starts_lines(text, position, line_end)
        if is_in_lines and not is_in_array:
            line_end = _line_end(text, position)
            yield from _values_of_line(text[position:line_end], location, findings)
            position = line_end
        else:
            value, position = _read_value(text, position, location)
            yield location, value
    if is_in_array:
        raise location.error("ends before its closing ']'; was it cut short?")


def _line_end(text: str, position: int) -> int:
    end = text.find("\n", position)
    return len(text) if end < 0 else end


def _starts_lines(text: str, start: int, line_end: int) -> bool:
    """Whether the first record is not spread over lines: more than its bracket is on the first."""
    return len(text[start:line_end].strip()) > 1 and bool(_NEXT_RECORD.match(text, line_end))


def _values_of_line(line: str, location: Location, findings: Findings) -> Iterator[tuple[Location, Any]]:
    """In JSON Lines a damaged line costs only its own record."""
    position = 0
    while position < len(line):
        try:
            value, position = _read_value(line, position, location)
        except BadRecord as error:
            findings.bad_records.append(error.problem)
            return
        yield location, value
        separators = _SEPARATORS.match(line, position)
        assert separators
        position = separators.end()


def _read_value(text: str, start: int, location: Location) -> tuple[Any, int]:
    """The value that starts at `start`, and where it ends."""
    try:
        return _decode(text, start)
    except json.JSONDecodeError as error:
        # A record that lacks its end is noticed only on the next line, so trailing line ends do not count.
        line = location.line + text[start : error.pos].rstrip().count("\n")
        cause = error.msg.removesuffix(" at")
        shown = excerpt(text[error.pos : error.pos + _SHOWN_CHARACTERS])
        raise Location(location.file, line).error(f"not valid JSON: {cause} at {shown}") from None
    except (RecursionError, ValueError):
        raise location.error("the JSON is nested too deeply, or has too long a number") from None
