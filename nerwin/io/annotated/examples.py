"""What every format is reduced to: texts with spans or tokens with tags, and notes on what reading found."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, NamedTuple

from nerwin.errors import excerpt
from nerwin.io.annotated.records import BadRecord, Json, Location
from nerwin.io.reading import Problem

# The field in which `convert` writes what a tool's format has no place for. Tools pass it through.
HINTS = "nerwin"

# Units of offsets.
CODE_POINTS = "code points"
UTF16 = "UTF-16 units"

_WHOLE_NUMBER = re.compile(r"([0-9]{1,15})(?:\.0)?")


class UnsureQuote(str):
    """A field of a span that may be its text, or else a normalised name."""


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
    doubtful: Sequence[CharSpan] = ()  # where the entity of a bad span may be; those sentences are left out

    def describe(self, span: CharSpan) -> str:
        return f"{span.label} {excerpt(self.text[span.start : span.end])} at {span.start}-{span.end}"


class TaggedSentence(NamedTuple):
    location: Location
    words: list[str]  # at least one
    tags: list[str]  # one for each word, in any scheme and style
    document: int | None = None  # neighbours with the same number share a document; None stands alone
    lines: Sequence[int] = ()  # of each word, if they differ


@dataclass(slots=True)
class Findings:
    """What reading one file has found. The counters' keys are phrases that the user sees."""

    fixes: Counter[str] = field(default_factory=Counter)  # for the summary
    losses: Counter[str] = field(default_factory=Counter)  # what was left out or merged, for a warning
    problems: list[Problem] = field(default_factory=list)
    layout: list[str] = field(default_factory=list)  # phrases for the summary
    field_names: dict[str, str] = field(default_factory=dict)  # becomes `Corpus.fields`
    bad_records: list[Problem] = field(default_factory=list)
    # For tokens with tags: other tags of all the tokens by their name, and whether to split at the stops.
    unused_layers: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    may_lack_breaks: bool = False

    @contextmanager
    def record(self) -> Iterator[None]:
        """Reads one record. If it is bad, it is noted, and reading goes on after the block."""
        try:
            yield
        except BadRecord as error:
            self.bad_records.append(error.problem)

    def skip(self, reason: str) -> None:
        self.losses[f"{reason} tasks skipped"] += 1

    def set_aside(self, key: str, used_key: str) -> None:
        self.losses[f"tasks whose {key!r} are set aside for their {used_key!r}"] += 1


def whole_number(value: object) -> int | None:
    """An offset that went through a data frame or a spreadsheet may be 12.0 or "12"."""
    match = _WHOLE_NUMBER.fullmatch(value if isinstance(value, str) else repr(value))
    return int(match[1]) if match else None


def read_example(location: Location, fields: Json, text_key: str, spans: list[CharSpan]) -> Example:
    text = fields.get(text_key)
    if text is None and not spans:
        text = ""
    if not isinstance(text, str):
        raise location.error(f"the field {excerpt(text_key)} should hold the text, not {excerpt(text)}")
    example = Example(location, text, [_without_wrong_guess(span, text) for span in spans])
    hints = fields.get(HINTS)
    if isinstance(hints, dict):
        _apply_hints(example, hints)
    return example


def _without_wrong_guess(span: CharSpan, text: str) -> CharSpan:
    """An unsure quote is kept if it is the span's text, whether the end is exclusive or inclusive."""
    if not isinstance(span.quote, UnsureQuote):
        return span
    is_text = span.quote in (text[span.start : span.end], text[span.start : span.end + 1])
    return span if is_text else span._replace(quote=None)


def words_of(tokens: Any, location: Location) -> list[str]:
    if not isinstance(tokens, list | tuple) or not all(isinstance(token, str) for token in tokens):
        raise location.error(f"the tokens should be a list of strings, not {excerpt(tokens)}")
    return list(tokens)


def tagged_sentence(
    location: Location, tokens: Any, tags: Any, document: int | None = None
) -> TaggedSentence:
    """Checks the lists of a record. A tag may be a number."""
    words = words_of(tokens, location)
    if not isinstance(tags, list | tuple) or not all(isinstance(tag, str | int | float) for tag in tags):
        raise location.error(f"the tags should be a list of strings or numbers, not {excerpt(tags)}")
    if len(words) != len(tags) or not words:
        raise location.error(f"has {len(words):,} tokens but {len(tags):,} tags")
    return TaggedSentence(location, words, list(map(str, tags)), document)


def example_of_tokens(location: Location, words: list[str], spans: list[CharSpan], document: int) -> Example:
    """A sentence whose spans count tokens, not characters. They may overlap, which tags cannot show."""
    bounds = list(accumulate([len(word) + 1 for word in words], initial=0))
    in_characters = []
    for start, end, label, _ in spans:
        if not 0 <= start < end <= len(words):
            raise location.error(
                f"the {label} span from token {start} does not fit the {len(words):,} tokens"
            )
        in_characters.append(CharSpan(bounds[start], bounds[end] - 1, label))
    tokens = [(start, start + len(word)) for start, word in zip(bounds, words)]
    return Example(location, " ".join(words), in_characters, CODE_POINTS, tokens, document)


def _apply_hints(example: Example, hints: Json) -> None:
    example.unit = hints.get("offsets", CODE_POINTS)
    document = whole_number(hints.get("document"))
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
