"""Reads the examples of Rasa's YAML training data: `[Oslo](city)` or `[Oslo]{"entity": "city"}`."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from nerwin.errors import excerpt
from nerwin.io.annotated.examples import CODE_POINTS, CharSpan, Example, Findings
from nerwin.io.annotated.records import Location
from nerwin.io.annotated.spans import type_name
from nerwin.io.source import Source

_ENTITY = re.compile(
    r"\[(?P<text>[^\[\]]++)\]"
    r"(?:\((?P<type>[^():]++)(?::[^()]*+)?\)|(?P<json>\{[^{}]*+\}|\[(?:\s*+\{[^{}]*+\}\s*+,?)++\]))"
)
_MAX_DEPTH = 20
_Path = tuple[object, ...]  # the keys that lead to a value; a list's items have numbers


def read(source: Source, findings: Findings) -> Iterator[Example]:
    """Only intents have examples. Synonyms, patterns and look-up tables use the same key for other things."""
    intents = set()
    marked = []
    for path, line, value in _scalars(source):
        match path:
            case ("nlu", item, "intent"):
                intents.add(item)
            case ("nlu", item, "examples"):
                for number, text in enumerate(value.split("\n"), line):
                    if text.lstrip().startswith("-"):
                        marked.append((item, number, text.lstrip()[1:]))
            case ("nlu", item, "examples", _) | ("nlu", item, "examples", _, "text"):
                marked.append((item, line, value))
    for item, line, text in marked:
        if item in intents and text.strip():
            with findings.record():
                yield _read_example(text.strip(), Location(source.path, line))


def _scalars(source: Source) -> Iterator[tuple[_Path, int, str]]:
    """Each plain value with its keys and its first line. Aliases are not followed, so they cannot expand."""
    path: list[object] = []  # for an open mapping: its current key, or None while a key is due
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        for event in yaml.parse(source.text(), loader):
            line = event.start_mark.line + 1 if event.start_mark else 0
            if isinstance(event, yaml.CollectionStartEvent):
                path.append(0 if isinstance(event, yaml.SequenceStartEvent) else None)
                if len(path) > _MAX_DEPTH:
                    raise Location(source.path, line).error(f"is nested more than {_MAX_DEPTH} deep")
                continue
            if isinstance(event, yaml.CollectionEndEvent):
                path.pop()
            elif isinstance(event, yaml.ScalarEvent):
                if path and path[-1] is None:
                    path[-1] = event.value
                    continue
                yield tuple(path), line + (event.style in ("|", ">")), event.value
            if path:
                path[-1] = path[-1] + 1 if isinstance(path[-1], int) else None
    except (yaml.YAMLError, UnicodeError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or getattr(error, "reason", "")
        raise Location(source.path, mark.line + 1 if mark else 0).error(f"not valid YAML: {cause}") from None


def _read_example(marked: str, location: Location) -> Example:
    parts = []
    spans = []
    size = 0
    position = 0
    for entity in _ENTITY.finditer(marked):
        parts += [marked[position : entity.start()], entity["text"]]
        start = size + entity.start() - position
        size = start + len(entity["text"])
        position = entity.end()
        labels = [entity["type"]] if entity["type"] else _types_in(entity["json"], location)
        spans += [CharSpan(start, size, type_name(label, location)) for label in labels]
    text = "".join(parts) + marked[position:]
    if "](" in text or "]{" in text:
        raise location.error(f"the marks of an entity are damaged in {excerpt(marked)}")
    return Example(location, text, spans, CODE_POINTS)


def _types_in(attributes: str, location: Location) -> list[Any]:
    """The types in an object, or in a list of them. Roles and groups are not part of a type."""
    try:
        value = json.loads(attributes)
        return [own["entity"] for own in (value if isinstance(value, list) else [value])]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise location.error(f"{excerpt(attributes)} is not JSON with an 'entity'") from None
