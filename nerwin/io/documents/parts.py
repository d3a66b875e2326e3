"""Splits a decoded file into parts that hold whole records, without parsing the records."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from nerwin.errors import DataError, excerpt, place
from nerwin.io.input_files import UNDECODABLE, ZERO_BYTE, count_line_ends
from nerwin.io.reading import Problem
from nerwin.tokenize.documents import passages_with_offsets

if TYPE_CHECKING:
    from nerwin.io.columns.stream import ColumnBlock
    from nerwin.io.tables import Table

RECORD_LIMIT = 5_000_000  # characters in a line or a row
RUN = 1 << 15  # characters in a part, unless a record is longer
NOT_TEXT = (
    "holds a zero byte or bytes that cannot be decoded; "
    "fix them, or name the file's encoding with --encoding, such as cp1252"
)
_MOST_SUGGESTED_FIELDS = 8
_BINARY_SAMPLE = 8000  # a zero byte within this many characters of the start shows that a file is binary
_ZERO_IN_FIRST_LINE = re.compile(r"[^\r\n\0]*+\0")
_DAMAGED_LINE = re.compile(rf"(?<![^\r\n])[^\r\n{UNDECODABLE}]*+{UNDECODABLE}[^\r\n]*+")
# A bracket alone on its line, or an array of objects.
_JSON_DOCUMENT = re.compile(r"\s*(?:[\[{] *[\r\n]|\[ *\{)")


class Part(NamedTuple):
    """Whole records of one file, or one passage of it. Records may hold `UNDECODABLE`."""

    file: str
    line: int
    text: str
    offset: int = 0  # of a passage
    table: "Table | None" = None
    columns: "ColumnBlock | None" = None  # in place of the text
    rows: Any = None  # an Arrow record batch, in place of the text


Parts = Iterator[Part | Problem]


def skipped(file: str, line: int, cause: str) -> Problem:
    return Problem("skipped", file, line, cause)


def advice_on_text_field(candidates: Sequence[str]) -> str:
    """The end of a message about a missing text field."""
    suggested = ", ".join(excerpt(name, 30) for name in candidates[:_MOST_SUGGESTED_FIELDS])
    return f"; name one of {suggested} with --text-field" if candidates else ""


def passage_parts(file: str, text_chunks: Iterable[str]) -> Parts:
    """A part for each passage of raw text."""
    line = 1
    length = 0
    ends_with_line_end = True
    for offset, passage in passages_with_offsets(_refuse_binary(file, text_chunks)):
        part = Part(file, line, passage, offset)
        if UNDECODABLE in passage:
            yield from _around_damaged_lines(part)
        else:
            yield part
        line += count_line_ends(passage)
        length = offset + len(passage)
        ends_with_line_end = passage.endswith(("\n", "\r"))
    if not ends_with_line_end:
        yield Part(file, line, "\n", length)  # has no tokens, but starts the next file on a new line


def _refuse_binary(file: str, text_chunks: Iterable[str]) -> Iterator[str]:
    """The chunks. A zero byte near the start is an error; a later one counts as undecodable."""
    sample = ""
    for chunk in text_chunks:
        sample += chunk[: _BINARY_SAMPLE - len(sample)]
        if "\0" in sample:
            line = 1 + count_line_ends(sample[: sample.index("\0")])
            raise DataError(f"{place(file, line)}: {ZERO_BYTE}")
        yield chunk.replace("\0", UNDECODABLE)


def _around_damaged_lines(passage: Part) -> Parts:
    """The text between the lines that could not be decoded. Only their line ends are kept."""
    text = passage.text
    line = passage.line
    start = 0
    for damaged in _DAMAGED_LINE.finditer(text):
        before = text[start : damaged.start()]
        if before:
            yield Part(passage.file, line, before, passage.offset + start)
            line += count_line_ends(before)
        yield skipped(passage.file, line, NOT_TEXT)
        start = damaged.end()
    if start < len(text):
        yield Part(passage.file, line, text[start:], passage.offset + start)


def line_parts(file: str, text_chunks: Iterable[str]) -> Parts:
    """Runs of whole lines, each with its line end. A line past the limit is reported and left empty."""
    line = 1
    unfinished: list[str] = []  # the start of a line whose end has not come yet
    unfinished_length = 0
    for run in _short_runs(text_chunks):
        if "\0" in run:
            if line == 1 and _ZERO_IN_FIRST_LINE.match(run):
                raise DataError(f"{place(file, line)}: {ZERO_BYTE}")
            run = run.replace("\0", UNDECODABLE)
        end = max(run.rfind("\n"), run.rfind("\r")) + 1
        if end == 0:
            unfinished_length += len(run)
            if unfinished_length <= RECORD_LIMIT:
                unfinished.append(run)
            continue
        start = 0
        if unfinished_length + end > RECORD_LIMIT:
            first_line_end = min(found for found in (run.find("\n"), run.find("\r")) if found >= 0)
            if unfinished_length + first_line_end > RECORD_LIMIT:
                cause = f"the line has over {RECORD_LIMIT:,} characters; `--from text` has no such limit"
                yield skipped(file, line, cause)
                unfinished = []
                start = first_line_end
        text = "".join([*unfinished, run[start:end]])
        unfinished = [run[end:]]
        unfinished_length = len(run) - end
        yield Part(file, line, text)
        line += count_line_ends(text)


def _short_runs(text_chunks: Iterable[str]) -> Iterator[str]:
    """The text in short runs that never split a CRLF, with a line end after its last line."""
    last_character = "\n"
    for chunk in text_chunks:
        for start in range(0, len(chunk), RUN):
            run = chunk[start : start + RUN]
            if last_character == "\r":  # it was held back, in case a line feed follows
                run = "\r" + run
            last_character = run[-1]
            yield run.removesuffix("\r")
    if last_character == "\r":
        yield "\r"
    elif last_character != "\n":
        yield "\n"


def json_parts(file: str, text_chunks: Iterable[str]) -> Parts:
    """As `line_parts`, but a file that is one JSON document is refused."""
    has_begun = False
    for part in line_parts(file, text_chunks):
        if not has_begun and isinstance(part, Part) and not part.text.isspace():
            has_begun = True
            if _JSON_DOCUMENT.match(part.text):
                advice = "`jq -c '.[]'` converts an array"
                raise DataError(f"{file}: is one JSON document, not one record per line; {advice}")
        yield part
