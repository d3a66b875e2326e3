"""Finds which field of an export's records holds the text that the spans were marked in."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from nerwin.errors import excerpt
from nerwin.io.annotated.examples import Json, Mark, Source
from nerwin.io.annotated.offsets import raggedness

_PERFECT_FIT = 9  # more than any span's raggedness, so that a span inside the text beats one past its end
_URL = re.compile(r"(\w+://|www\.|/)\S*")


class Marked(NamedTuple):
    source: Source
    fields: Json
    marks: Sequence[Mark]


def find_text_key(records: Sequence[Marked], likely: Sequence[str]) -> str:
    """The field that holds the spans' own texts, else one with a likely name, else the best fit."""
    found: Counter[str] = Counter()
    placed: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for _, fields, marks in records:
        for key, text in fields.items():
            if isinstance(text, str):
                sizes[key] += len(text)
                for start, end, _, quote in marks[:3]:
                    if quote:
                        found[key] += quote in text
                        placed[key] += quote == text[start:end]
    if not sizes:
        return likely[0]
    keys = _best(list(sizes), lambda key: (found[key], placed[key], [key == name for name in likely]))
    keys = _best(keys, lambda key: _fit(records, key))
    keys = _best(keys, lambda key: not any(_URL.fullmatch(_text(record, key)) for record in records))
    longest = max(keys, key=sizes.__getitem__)
    for key in keys:
        if key != longest:
            _refuse_if_spans_differ(records, longest, key)
    return longest


def _best(keys: list[str], score: Callable[[str], Any]) -> list[str]:
    if len(keys) == 1:
        return keys
    scores = list(map(score, keys))
    highest = max(scores)
    return [key for key, own in zip(keys, scores) if own == highest]


def _text(record: Marked, key: str) -> str:
    text = record.fields.get(key)
    return text if isinstance(text, str) else ""


def _fit(records: Sequence[Marked], key: str) -> int:
    """Highest for the field in which the spans start and end at the edges of words."""
    fit = 0
    for record in records:
        text = _text(record, key)
        for mark in record.marks:
            if 0 <= mark.start <= mark.end <= len(text):
                fit += _PERFECT_FIT - raggedness(mark, text)
    return fit


def _refuse_if_spans_differ(records: Sequence[Marked], key: str, other_key: str) -> None:
    for record in records:
        text = _text(record, key)
        other_text = _text(record, other_key)
        if any(text[start:end] != other_text[start:end] for start, end, _, _ in record.marks):
            raise record.source.error(
                f"cannot tell whether the spans are in the field {excerpt(key)} or {excerpt(other_key)}; "
                "rename the right one to 'text'"
            )
