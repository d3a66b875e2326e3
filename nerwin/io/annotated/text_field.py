"""Finds which field of an export's records holds the text that the spans refer to."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from nerwin.errors import excerpt
from nerwin.io.annotated.examples import HINTS, CharSpan
from nerwin.io.annotated.offsets import raggedness
from nerwin.io.annotated.records import Json, Location

_PERFECT_FIT = 9  # more than any span's raggedness, so that a span inside the text beats one past its end
_SAMPLED_SPANS = 3  # of each record, whose quotes are looked for
_URL = re.compile(r"(\w+://|www\.|/)\S*")


class AnnotatedRecord(NamedTuple):
    location: Location
    fields: Json
    spans: list[CharSpan]


def find_text_key(records: Sequence[AnnotatedRecord], likely: Sequence[str]) -> str:
    """The field that holds the spans' quotes, else one with a likely name, else the best fit.

    If that leaves several, the longest is used, provided that the choice does not change any span.
    """
    found: Counter[str] = Counter()  # quotes that are anywhere in the field
    placed: Counter[str] = Counter()  # quotes that are at their offsets
    sizes: Counter[str] = Counter()
    for _, fields, spans in records:
        for key, text in fields.items():
            if isinstance(text, str) and not str(key).startswith(f"{HINTS}."):
                sizes[key] += len(text)
                for start, end, _, quote in spans[:_SAMPLED_SPANS]:
                    if quote:
                        found[key] += quote in text
                        placed[key] += quote == text[start:end]
    if not sizes:
        return likely[0]
    keys = _best(list(sizes), lambda key: (found[key], placed[key]))
    keys = _best(keys, lambda key: [key == name for name in likely])
    keys = _best(keys, lambda key: _fit(records, key))
    keys = _best(keys, lambda key: not _has_url(records, key))
    longest = max(keys, key=sizes.__getitem__)
    for key in keys:
        if key != longest:
            _refuse_if_spans_differ(records, longest, key)
    return longest


def _best(keys: list[str], score: Callable[[str], Any]) -> list[str]:
    """The keys that tie for the highest score."""
    if len(keys) == 1:
        return keys
    scores = list(map(score, keys))
    highest = max(scores)
    return [key for key, own in zip(keys, scores) if own == highest]


def _text(record: AnnotatedRecord, key: str) -> str:
    text = record.fields.get(key)
    return text if isinstance(text, str) else ""


def _has_url(records: Sequence[AnnotatedRecord], key: str) -> bool:
    return any(_URL.fullmatch(_text(record, key)) for record in records)


def _fit(records: Sequence[AnnotatedRecord], key: str) -> int:
    """Highest for the field in which the spans start and end at the edges of words."""
    fit = 0
    for record in records:
        text = _text(record, key)
        for span in record.spans:
            if span.fits(text):
                fit += _PERFECT_FIT - raggedness(span, text)
    return fit


def _refuse_if_spans_differ(records: Sequence[AnnotatedRecord], key: str, other_key: str) -> None:
    for record in records:
        text = _text(record, key)
        other_text = _text(record, other_key)
        if any(text[start:end] != other_text[start:end] for start, end, _, _ in record.spans):
            raise record.location.error(
                f"cannot tell whether the spans are in the field {excerpt(key)} or {excerpt(other_key)}; "
                f"say which with --fields or data.layout.fields, as in text={key}"
            )
