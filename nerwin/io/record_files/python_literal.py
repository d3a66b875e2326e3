"""Reads records that are written in Python, as spaCy's tutorials have them. The file is never run.

The lists may be part of a script. Each record is parsed alone, because a syntax tree of a whole corpus needs
hundreds of times its size, and so that a typo costs one record.
"""

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping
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
# An assignment to a variable, or else any statement that is not indented.
_STATEMENT = r"^[ \t]*+(?P<name>\w++)(?: *+\+?=(?!=)|\.append\b|\.extend\b)|^(?P<other>\w\w)"
_CONSTANT = rf"(?P<constant> *+(?>{_STRING}))?"
_OUTSIDE_RECORD = re.compile(
    rf"(?:{_STATEMENT}){_CONSTANT}|(?P<record>(?={_PAIR}|{_OBJECT}).)|{_SKIPPED}", re.MULTILINE
)
_INSIDE_RECORD = re.compile(rf"(?P<comma>,{_GAP})?(?P<open>[(\[{{])|(?P<close>[)\]}}])|{_SKIPPED}")
_RECORD_START = re.compile(f"{_PAIR}|{_OBJECT}")
_OPENING = {")": "(", "]": "[", "}": "{"}


def read_python(text: str, path: str, findings: Findings) -> list[JsonRecord]:
    values: defaultdict[str, list[Placed]] = defaultdict(list)  # by variable
    faults: defaultdict[str, list[Location]] = defaultdict(list)
    for name, location, value in _literals(with_line_feeds(text), path):
        if value is None:
            faults[name].append(location)
        else:
            values[name].append((location, value))

    # Code elsewhere in a script may resemble a record, so only the corpus's own variables count.
    corpus_names = [name for name, own in values.items() if holds_corpus(own)]
    message = f"not a Python literal of at most {MAX_LITERAL_CHARACTERS:,} characters; code is not run"
    for name in corpus_names or faults:
        findings.bad_records += [location.error(message).problem for location in faults[name]]
    if corpus_names:
        return records_of_lists(values, findings)
    return records_in([placed for own in values.values() for placed in own], findings)


class _WithConstants(ast.NodeTransformer):
    """Puts strings in place of their names, for spans such as `(0, 6, LABEL)`."""

    def __init__(self, constants: Mapping[str, Any]) -> None:
        self.constants = constants

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(self.constants[node.id]) if node.id in self.constants else node


def parse_literal(literal: str, constants: Mapping[str, Any] | None = None) -> Any:
    """The value of a Python literal, or None if it is not one."""
    if len(literal) > MAX_LITERAL_CHARACTERS:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # of unknown escapes, such as `\d`
            tree = ast.parse(literal.strip(), mode="eval")
        return ast.literal_eval(_WithConstants(constants).visit(tree) if constants else tree)
    except (SyntaxError, ValueError, TypeError, OverflowError, RecursionError, MemoryError):
        return None


def _literals(text: str, path: str) -> Iterator[tuple[str, Location, Any]]:
    """The value of each pair or object, or None if it is damaged, with the variable that it belongs to."""
    name = ""
    constants = {}
    position = 0
    line = 1
    counted = 0  # `line` is the line of this position
    while found := _OUTSIDE_RECORD.search(text, position):
        position = found.end()
        if found["name"] or found["other"]:
            name = found["name"] or ""
            if found["constant"] and name:
                constants[name] = parse_literal(found["constant"])
        elif found["record"]:
            line += text.count("\n", counted, found.start())
            counted = found.start()
            position = _end_of_record(text, found.start())
            yield name, Location(path, line), parse_literal(text[found.start() : position], constants)


def _end_of_record(text: str, start: int) -> int:
    """Where its brackets close. One that lacks a bracket ends early, so that it does not take in the next."""
    brackets: list[str] = []
    for found in _INSIDE_RECORD.finditer(text, start):
        if found["open"]:
            is_sibling = found["comma"] and brackets == [found["open"]]
            if is_sibling and _RECORD_START.match(text, found.start("open")):
                return found.start()
            brackets.append(found["open"])
        elif found["close"]:
            while brackets and brackets.pop() != _OPENING[found["close"]]:
                pass
            if not brackets:
                return found.end()
    return len(text)
