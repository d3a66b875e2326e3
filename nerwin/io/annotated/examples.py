"""What every tool's export is reduced to: texts with character spans, and notes on what reading found."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from nerwin.errors import excerpt
from nerwin.io.annotated.records import Json, Location
from nerwin.io.reading import Problem, is_type_name

# The field in which `convert` writes what a tool's format has no place for. Tools pass it through.
HINTS = "nerwin"

# Units of offsets.
CODE_POINTS = "code points"
UTF16 = "UTF-16 units"

_WHOLE_NUMBER = re.compile(r"([0-9]{1,15})(?:\.0)?")


class CharSpan(NamedTuple):
    start: int
    end: int
    label: str
    quote: str | None = None  # the span's text, if the file has it

    def fits(self, text: str) -> bool:
        return 0 <= self.start <= self.end <= len(text)


@dataclass(slots=True)
class Example:
    location: Location
    text: str
    spans: list[CharSpan]
    unit: str | None = None  # of the offsets, if it is certain
    tokens: Sequence[Sequence[int]] | None = None  # the start and end of each, if the file has them
    document: int | None = None  # set if this is one sentence of a column file's document

    def describe(self, span: CharSpan) -> str:
        return f"{span.label} {excerpt(self.text[span.start : span.end])} at {span.start}-{span.end}"


@dataclass(slots=True)
class Findings:
    """What reading one file has found. The counters' keys are phrases that the user sees."""

    fixes: Counter[str] = field(default_factory=Counter)  # for the summary
    losses: Counter[str] = field(default_factory=Counter)  # what was left out or merged, for a warning
    problems: list[Problem] = field(default_factory=list)
    layout: list[str] = field(default_factory=list)  # phrases for the summary
    field_names: dict[str, str] = field(default_factory=dict)  # becomes `Corpus.fields`

    def skip(self, reason: str) -> None:
        self.losses[f"{reason} tasks skipped"] += 1

    def set_aside(self, key: str, used_key: str) -> None:
        self.losses[f"tasks whose {key!r} are set aside for their {used_key!r}"] += 1


def read_spans(values: Any, location: Location) -> list[CharSpan]:
    """A span with several labels gives one span for each. An empty list of labels gives the label ""."""
    if values is None:
        return []
    if not isinstance(values, list):
        raise location.error(f"expected a list of spans, not {excerpt(values)}")
    spans = []
    for value in values:
        start, end, labels, quote = _span_fields(value)
        if type(start) is not int or type(end) is not int:
            start = _whole_number(start)
            end = _whole_number(end)
        if start is None or end is None or labels is None:
            raise location.error(
                f"a span needs whole numbers as start and end, and a label: {excerpt(value)}"
            )
        if not isinstance(labels, list):
            labels = [labels]
        for label in labels or [""]:
            spans.append(CharSpan(start, end, _type_name(label, location), quote))
    return spans


def _span_fields(value: Any) -> tuple[Any, Any, Any, str | None]:
    """The start, end, labels and quote of `[start, end, label]`, or of an object in any tool's terms."""
    if isinstance(value, dict):
        start = value.get("start", value.get("start_offset"))
        end = value.get("end", value.get("end_offset"))
        labels = value.get("label", value.get("labels"))
        quote = value.get("text")
        return start, end, labels, quote if isinstance(quote, str) else None
    if isinstance(value, list) and len(value) == 3:
        start, end, labels = value
        return start, end, labels, None
    return None, None, None, None


def _type_name(label: Any, location: Location) -> str:
    if type(label) in (str, int):  # doccano before 1.3 exports a label's number in place of its name
        name = str(label).strip()
        if is_type_name(name):
            return name
    raise location.error(f"{excerpt(label)} cannot be the name of a type")


def _whole_number(value: object) -> int | None:
    """An offset that went through a data frame or a spreadsheet may be 12.0 or "12"."""
    match = _WHOLE_NUMBER.fullmatch(value if isinstance(value, str) else repr(value))
    return int(match[1]) if match else None


def read_example(location: Location, fields: Json, text_key: str, spans: list[CharSpan]) -> Example:
    text = fields.get(text_key)
    if text is None and not spans:
        text = ""
    if not isinstance(text, str):
        raise location.error(f"the field {excerpt(text_key)} should hold the text, not {excerpt(text)}")
    example = Example(location, text, spans)
    hints = fields.get(HINTS)
    if isinstance(hints, dict):
        _apply_hints(example, hints)
    return example


def _apply_hints(example: Example, hints: Json) -> None:
    example.unit = hints.get("offsets", CODE_POINTS)
    document = _whole_number(hints.get("document"))
    if document is None:
        return
    tokens = hints.get("tokens") or [word.span() for word in re.finditer(r"\S+", example.text)]
    if is_tokenization(tokens, example.text):
        example.document = document
        example.tokens = tokens


def is_tokenization(tokens: Any, text: str) -> bool:
    """Whether these are pairs of offsets, in order, that leave out nothing but white space."""
    previous_end = 0
    try:
        for start, end in tokens:
            if not previous_end <= start <= end <= len(text) or text[previous_end:start].strip():
                return False
            previous_end = end
        return not text[previous_end:].strip()
    except (TypeError, ValueError):
        return False


def note_unused_annotations(
    location: Location, used: Iterable[CharSpan], unused: Sequence[Iterable[CharSpan]], findings: Findings
) -> None:
    """Counts the annotations of a task that lost to another, and reports those that disagree with it."""
    if not unused:
        return
    findings.losses["further annotations of a task set aside"] += len(unused)
    expected = _without_quotes(used)
    differing = sum(_without_quotes(spans) != expected for spans in unused)
    if differing:
        message = f"{differing} of {len(unused) + 1} annotations differ from the one that is used"
        findings.problems.append(location.problem("annotators-disagree", message))


def _without_quotes(spans: Iterable[CharSpan]) -> set[tuple[int, int, str]]:
    return {(span.start, span.end, span.label) for span in spans}
