"""Cuts a decoded file between its records, without parsing them."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from nerwin.errors import DataError, place
from nerwin.io.input_files import UNDECODABLE, ZERO_BYTE, count_line_ends
from nerwin.io.reading import Problem
from nerwin.tokenize.passages import split_passages

if TYPE_CHECKING:
    from nerwin.io.columns import ColumnBlock
    from nerwin.io.tables import Table

RECORD_LIMIT = 5_000_000  # characters in a line or a row
RUN = 1 << 15  # characters in a part, unless a record is longer
NOT_TEXT = (
    "holds a zero byte or bytes that cannot be decoded; "
    "mend them, or name the file's encoding with --encoding, such as cp1252"
)
_OPENING = 8000  # characters of raw text, among which a zero byte shows the file to be binary
_ZERO_IN_LINE = re.compile(r"[^\r\n\0]*+\0")
_DAMAGED_LINE = re.compile(rf"(?<![^\r\n])[^\r\n{UNDECODABLE}]*+{UNDECODABLE}[^\r\n]*+")
_JSON_DOCUMENT = re.compile(r"\s*(?:[\[{] *[\r\n]|\[ *\{)")


class Part(NamedTuple):
    """Whole records of one file, or one passage of it. Records may hold `UNDECODABLE`."""

    file: str
    line: int
    text: str
    offset: int = 0  # of a passage
    table: "Table | None" = None
    columns: "ColumnBlock | None" = None  # in place of the text


Parts = Iterator[Part | Problem]


def skipped(file: str, line: int, cause: str) -> Problem:
    return Problem("skipped", file, line, cause)


def passage_parts(file: str, pieces: Iterable[str]) -> Parts:
    line, offset, passage = 1, 0, "\n"
    for passage in split_passages(_unless_binary(file, pieces)):
        part = Part(file, line, passage, offset)
        if UNDECODABLE in passage:
            yield from _around_damaged_lines(part)
        else:
            yield part
        line += count_line_ends(passage)
        offset += len(passage)
    if not passage.endswith(("\n", "\r")):
        yield Part(file, line, "\n", offset)  # no tokens: it only keeps the next file off this line


def _unless_binary(file: str, pieces: Iterable[str]) -> Iterator[str]:
    """The pieces. A zero byte near the start refuses the file; a later one counts as undecodable."""
    opening = ""
    for piece in pieces:
        opening += piece[: _OPENING - len(opening)]
        if "\0" in opening:
            line = 1 + count_line_ends(opening.partition("\0")[0])
            raise DataError(f"{place(file, line)}: {ZERO_BYTE}")
        yield piece.replace("\0", UNDECODABLE)


def _around_damaged_lines(passage: Part) -> Parts:
    """The stretches between the lines that could not be decoded. Those keep only their line ends."""
    file, line, text, offset, *_ = passage
    start = 0
    for damaged in _DAMAGED_LINE.finditer(text):
        if before := text[start : damaged.start()]:
            yield Part(file, line, before, offset + start)
            line += count_line_ends(before)
        yield skipped(file, line, NOT_TEXT)
        start = damaged.end()
    if start < len(text):
        yield Part(file, line, text[start:], offset + start)


def line_parts(file: str, pieces: Iterable[str]) -> Parts:
    """Runs of whole lines, each with its line end. A line past the limit is named, and left empty."""
    line, held, size = 1, list[str](), 0
    for run in _runs(pieces):
        if "\0" in run:
            if line == 1 and _ZERO_IN_LINE.match(run):
                raise DataError(f"{place(file, line)}: {ZERO_BYTE}")
            run = run.replace("\0", UNDECODABLE)
        end = max(run.rfind("\n"), run.rfind("\r")) + 1
        if not end:
            size += len(run)
            if size <= RECORD_LIMIT:
                held.append(run)
            continue
        start = 0
        if size + end > RECORD_LIMIT:
            length = min(at for at in (run.find("\n"), run.find("\r")) if at >= 0)
            if size + length > RECORD_LIMIT:
                cause = f"the line has over {RECORD_LIMIT:,} characters; `--from text` has no such limit"
                yield skipped(file, line, cause)
                held, start = [], length
        text = "".join([*held, run[start:end]])
        held, size = [run[end:]], len(run) - end
        yield Part(file, line, text)
        line += count_line_ends(text)


def _runs(pieces: Iterable[str]) -> Iterator[str]:
    """The text in short runs that part no CRLF, with a line end after its last line."""
    carried, last = "", "\n"
    for piece in pieces:
        for at in range(0, len(piece), RUN):
            run = carried + piece[at : at + RUN]
            last = run[-1]
            run, carried = (run[:-1], last) if last == "\r" else (run, "")
            yield run
    if last != "\n":
        yield carried or "\n"


def json_parts(file: str, pieces: Iterable[str]) -> Parts:
    has_begun = False
    for part in line_parts(file, pieces):
        if not has_begun and isinstance(part, Part) and not part.text.isspace():
            has_begun = True
            if _JSON_DOCUMENT.match(part.text):
                advice = "`jq -c '.[]'` turns an array into that"
                raise DataError(f"{file}: is one JSON document, not a record a line; {advice}")
        yield part
