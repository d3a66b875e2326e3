"""Reads a record's spans, under whichever of the common names their parts have."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from nerwin.errors import excerpt
from nerwin.io.annotated.examples import CharSpan, UnsureQuote, whole_number
from nerwin.io.annotated.records import Location
from nerwin.io.reading import is_type_name

# For each part of a span, patterns for its name in lower case without underscores. The first is preferred.
_OFFSET = "(char)?{}(offset|idx|index|pos|position|char)?"
_PATTERNS = {
    "start": ("start", _OFFSET.format("(start|begin)"), "from"),
    "end": ("end", _OFFSET.format("(end|stop)"), "to"),
    "range": ("span|offsets?|position|pos|range",),
    "label": ("labels?", "(entity|ent)(type|group|label)", "type|tag|category|class", "entity"),
    "quote": ("text", "entity|mention|name|word"),
}
NO_NAMES: Mapping[str, str] = {}


class _Keys(NamedTuple):
    """The names of a span's parts, where it has them."""

    start: str | None
    end: str | None
    range: str | None  # of `[start, end]`
    label: str | None
    quote: str | None


@lru_cache(maxsize=256)
def _keys_among(keys: tuple[Any, ...]) -> _Keys:
    unused = {str(key).lower().replace("_", ""): key for key in keys}
    found = {}
    for part, patterns in _PATTERNS.items():
        matching = (name for pattern in patterns for name in unused if re.fullmatch(pattern, name))
        found[part] = unused.pop(next(matching, "_"), None)
    return _Keys(**found)


def _span_fields(value: Any, names: Mapping[str, str]) -> tuple[Any, Any, Any, str | None]:
    """The start, end, labels and quote of a triple or an object."""
    match value:
        case dict():
            keys = _keys_among(tuple(value))
            start = value.get(names.get("start", keys.start))
            end = value.get(names.get("end", keys.end))
            bounds = value.get(keys.range)
            if start is None and isinstance(bounds, list | tuple) and len(bounds) == 2:
                start, end = bounds
            label_key = names.get("label", keys.label)
            quote = value.get(keys.quote)
            if not isinstance(quote, str) or keys.quote == label_key:
                quote = None
            elif keys.quote != "text":
                quote = UnsureQuote(quote)
            return start, end, value.get(label_key), quote
        case [str(label), int(start), int(end)] if whole_number(label) is None:
            return start, end, label, None
        case [start, end, labels]:
            return start, end, labels, None
    return None, None, None, None


def is_span(value: Any) -> bool:
    start, end, labels, _ = _span_fields(value, NO_NAMES)
    is_named = isinstance(value, dict) or isinstance(labels, str)  # three numbers may be anything
    return is_named and None not in (whole_number(start), whole_number(end), labels)


def read_spans(values: Any, location: Location, names: Mapping[str, str] = NO_NAMES) -> list[CharSpan]:
    """A span with several labels gives one span for each. An empty list of labels gives the label "".

    `names` has the user's names for the start, the end and the label.
    """
    if values is None:
        return []
    if not isinstance(values, list | tuple):
        raise location.error(f"expected a list of spans, not {excerpt(values)}")
    spans = []
    for value in values:
        start, end, labels, quote = _span_fields(value, names)
        if type(start) is not int or type(end) is not int:
            start = whole_number(start)
            end = whole_number(end)
        if start is None or end is None or labels is None:
            raise location.error(
                f"a span needs whole numbers as start and end, and a label: {excerpt(value)}"
            )
        if not isinstance(labels, list):
            labels = [labels]
        for label in labels or [""]:
            spans.append(CharSpan(start, end, type_name(label, location), quote))
    return spans


def type_name(label: Any, location: Location) -> str:
    if isinstance(label, str) or type(label) is int:  # doccano before 1.3 exports a label's number
        name = str(label).strip()
        if is_type_name(name):
            return name
    raise location.error(f"{excerpt(label)} cannot be the name of a type")
