"""What every tool's export comes down to: texts with marked stretches, and a log of what was mended."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from nerwin.errors import DataError, excerpt, place
from nerwin.io.reading import Problem, is_type_name

Json = Mapping[str, Any]

# The field in which `convert` writes what a tool's format has no place for. Tools pass it through.
HINTS = "nerwin"
CODE_POINTS, UTF16 = "code points", "UTF-16 units"


class Source(NamedTuple):
    """Where a record stands. Label Studio writes all tasks on one line, so its id counts too."""

    file: str
    line: int
    task: str = ""

    def error(self, message: str) -> DataError:
        return DataError(f"{place(self.file, self.line)}: {self.task}{message}")

    def problem(self, kind: str, message: str) -> Problem:
        return Problem(kind, self.file, self.line, self.task + message)


class Record(NamedTuple):
    source: Source
    fields: Json


class Mark(NamedTuple):
    start: int
    end: int
    label: str
    quote: str | None = None  # the span's text, where the file has it


@dataclass(slots=True)
class Example:
    source: Source
    text: str
    marks: list[Mark]
    unit: str | None = None  # of the offsets, where it is certain
    tokens: Sequence[Sequence[int]] | None = None  # start and end of each, where the file has them
    document: int | None = None  # set if this is one sentence of a column file's document

    def describe(self, mark: Mark) -> str:
        return f"{mark.label} {excerpt(self.text[mark.start : mark.end])} at {mark.start}-{mark.end}"


@dataclass(slots=True)
class Log:
    counts: Counter[str] = field(default_factory=Counter)  # of what was mended, for the summary
    losses: Counter[str] = field(default_factory=Counter)  # of what was left out or merged, for a warning
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)

    def skip(self, reason: str) -> None:
        self.losses[f"{reason} tasks skipped"] += 1

    def set_aside(self, key: str, used_key: str) -> None:
        self.losses[f"tasks whose {key!r} are set aside for their {used_key!r}"] += 1


def objects(value: Any, name: str, source: Source) -> list[Json]:
    if value is None:
        return []
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise source.error(f"{name!r} should be a list of objects, not {excerpt(value)}")
    return value


def marks_of(spans: Any, source: Source) -> list[Mark]:
    """Reads `[start, end, label]`, or an object with those under any of the tools' names."""
    if not isinstance(spans, list | None):
        raise source.error(f"expected a list of spans, not {excerpt(spans)}")
    marks = []
    for span in spans or ():
        start = end = label = quote = None
        if isinstance(span, dict):
            start, end = span.get("start", span.get("start_offset")), span.get("end", span.get("end_offset"))
            label, quote = span.get("label", span.get("labels")), span.get("text")
        elif isinstance(span, list) and len(span) == 3:
            start, end, label = span
        if type(start) is not int or type(end) is not int:
            start, end = whole_number(start), whole_number(end)
        if start is None or end is None or label is None:
            raise source.error(f"a span needs whole numbers as start and end, and a label: {excerpt(span)}")
        for name in (label or [""]) if isinstance(label, list) else [label]:
            # doccano before 1.3 exports a label's number in place of its name.
            if type(name) not in (str, int) or not is_type_name(str(name).strip()):
                raise source.error(f"{excerpt(name)} cannot be the name of a type")
            marks.append(Mark(start, end, str(name).strip(), quote if isinstance(quote, str) else None))
    return marks


def whole_number(value: object) -> int | None:
    """An offset that went through a data frame or a spreadsheet may be 12.0 or "12"."""
    digits = re.fullmatch(r"([0-9]{1,15})(\.0)?", value if isinstance(value, str) else repr(value))
    return int(digits[1]) if digits else None


def example_of(source: Source, fields: Json, key: str, marks: list[Mark]) -> Example:
    text = fields.get(key)
    if text is None and not marks:
        text = ""
    if not isinstance(text, str):
        raise source.error(f"the field {excerpt(key)} should hold the text, not {excerpt(text)}")
    example = Example(source, text, marks)
    if isinstance(hints := fields.get(HINTS), dict):
        example.unit = hints.get("offsets", CODE_POINTS)
        if (document := whole_number(hints.get("document"))) is not None:
            tokens = hints.get("tokens") or [word.span() for word in re.finditer(r"\S+", text)]
            if is_cut_of(tokens, text):
                example.document, example.tokens = document, tokens
    return example


def is_cut_of(tokens: Any, text: str) -> bool:
    """Whether these are pairs of offsets, in order, that leave out nothing but white space."""
    reached = 0
    try:
        for start, end in tokens:
            if not reached <= start <= end <= len(text) or text[reached:start].strip():
                return False
            reached = end
        return not text[reached:].strip()
    except (TypeError, ValueError):
        return False


def choose(rivals: Sequence[tuple[Any, Source, Any]], log: Log) -> int:
    """Which of a task's annotations, each a rank, a source and its spans, is used: the last of the best."""
    best = max(range(len(rivals)), key=lambda at: (rivals[at][0], at))
    if len(rivals) > 1:
        log.losses["further annotations of a task set aside"] += len(rivals) - 1
        _, source, marks = rivals[best]
        kept = {mark[:3] for mark in marks}
        if differing := sum({mark[:3] for mark in others} != kept for _, _, others in rivals):
            message = f"{differing} of {len(rivals)} annotations differ from the one that is used"
            log.problems.append(source.problem("annotators-disagree", message))
    return best
