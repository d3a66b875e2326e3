"""Reads PubTator: for each article a title, an abstract, and a row for each mention."""

import re
from collections.abc import Iterator

from nerwin.errors import excerpt
from nerwin.io.annotated.examples import CharSpan, Example, Findings, whole_number
from nerwin.io.annotated.records import Location
from nerwin.io.annotated.spans import type_name
from nerwin.io.source import Source

_PASSAGE = re.compile(r"(?P<id>[^\s|]++)\|(?P<kind>\w++)\|(?P<text>.*)")

_Lines = list[tuple[Location, str]]


def read(source: Source, findings: Findings) -> Iterator[Example]:
    for lines in _articles(source):
        with findings.record():
            yield _read_article(lines)


def _articles(source: Source) -> Iterator[_Lines]:
    lines: _Lines = []
    for number, line in source.lines():
        passage = _PASSAGE.match(line)
        if lines and passage and passage["kind"] == "t":
            yield lines
            lines = []
        if line.strip():
            lines.append((Location(source.path, number), line))
    if lines:
        yield lines


def _read_article(lines: _Lines) -> Example:
    """Offsets count one character between the title and the abstract."""
    passages = []
    spans = []
    for location, line in lines:
        passage = _PASSAGE.match(line)
        cells = line.split("\t")
        if passage:
            passages.append(passage["text"])
        elif len(cells) < 4:
            raise location.error(f"{excerpt(line)} is neither a passage, a mention nor a relation")
        elif (start := whole_number(cells[1])) is not None:  # a relation has its name here
            end = whole_number(cells[2])
            if end is None or len(cells) < 5:
                raise location.error(f"{excerpt(line)} is not an id, offsets, a text and a type")
            spans.append(CharSpan(start, end, type_name(cells[4], location), cells[3]))
    first_location, _ = lines[0]
    return Example(first_location, "\n".join(passages), spans)
