"""Reads records that are written in Python, as spaCy's tutorials have them. The file is never run.

The lists may be part of a script. Each record is parsed alone, because a syntax tree of a whole corpus needs
hundreds of times its size, and so that a typo costs one record.
"""

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from nerwin.io.annotated.examples import Findings
from nerwin.io.annotated.records import JsonRecord, Location
from nerwin.io.input_files import with_line_feeds
from nerwin.io.record_files.nesting import Placed, holds_corpus, records_in, records_of_lists

MAX_LITERAL_CHARACTERS = 1 << 22

# A string that is never closed runs to the end of its line, or of the file, so no text is scanned twice.
_STRING = "|".join(
    [rf"{quote * 3}(?:[^{quote}\\]++|\\(?s:.)?|{quote}(?!{quote * 2}))*+(?:{quote * 3})?" for quote in "\"'"]
    + [rf"{quote}(?:[^{quote}\\\n]++|\\(?s:.)?)*+{quote}?" for quote in "\"'"]
)
_SKIPPED = rf"#.*+|{_STRING}"
_GAP = r"(?:\s++|#.*+)*+"
_TEXT = rf"(?:[uUrR]?(?>{_STRING}){_GAP})++"  # adjacent strings are one
_PAIR = rf"[(\[]{_GAP}(?:{_TEXT}|\[{_GAP}{_TEXT}(?:,{_GAP}(?:{_TEXT})?)*+\]{_GAP}),{_GAP}[{{\[]"
_OBJECT = rf"\{{{_GAP}{_TEXT}:"
_ASSIGNMENT = r"^[ \t]*+(?P<name>\w++)(?: *+\+?=(?!=)|\.append\b|\.extend\b)"
_OUTSIDE_RECORD = re.compile(rf"{_ASSIGNMENT}|(?P<record>(?={_PAIR}|{_OBJECT}).)|{_SKIPPED}", re.MULTILINE)
_INSIDE_RECORD = re.compile(rf"(?P<open>[(\[{{])|(?P<close>[)\]}}])|{_SKIPPED}")
_NOT_LITERAL = object()


def read_python(text: str, path: str, findings: Findings) -> list[JsonRecord]:
    values: defaultdict[str, list[Placed]] = defaultdict(list)  # by variable
    faults: defaultdict[str, list[Location]] = defaultdict(list)
    for name, location, literal in _literals(with_line_feeds(text), path):
        value = parse_literal(literal, _NOT_LITERAL)
        if value is _NOT_LITERAL:
            faults[name].append(location)
        else:
            values[name].append((location, value))

    # Code elsewhere in a script may resemble a record, so only the corpus's own variables count.
    corpus_names = [name for name, own in values.items() if holds_corpus(own)]
    for name in corpus_names or faults:
        message = (
            f"not a Python literal of at most {MAX_LITERAL_CHARACTERS:,} characters; code in it is not run"
        )
        findings.bad_records += [location.error(message).problem for location in faults[name]]
    if corpus_names:
        return records_of_lists(values, findings)
    return records_in([placed for own in values.values() for placed in own], findings)


def parse_literal(literal: str, default: Any = None) -> Any:
    """The value of a Python literal, or `default` if it is none."""
    if len(literal) > MAX_LITERAL_CHARACTERS:
        return default
    try:
        with warnings.catch_warnings(action="ignore"):  # of unknown escapes, such as `\d`
            return ast.literal_eval(literal)
    except (SyntaxError, ValueError, TypeError, OverflowError, RecursionError, MemoryError):
        return default


def _literals(text: str, path: str) -> Iterator[tuple[str, Location, str]]:
    """The source of each pair or object, with the variable that it belongs to."""
    name = ""
    position = 0
    line = 1
    counted = 0  # `line` is the line of this position
    while found := _OUTSIDE_RECORD.search(text, position):
        position = found.end()
        if found["name"]:
            name = found["name"]
        elif found["record"]:
            line += text.count("\n", counted, found.start())
            counted = found.start()
            location = Location(path, line)
            position = _end_of_brackets(text, found.start(), location)
            yield name, location, text[found.start() : position]


def _end_of_brackets(text: str, start: int, location: Location) -> int:
    depth = 0
    for found in _INSIDE_RECORD.finditer(text, start):
        if found["open"]:
            depth += 1
        elif found["close"]:
            depth -= 1
            if not depth:
                return found.end()
    raise location.error("a bracket that opens here is never closed; was the file cut short?")
