"""Reads BRAT's standoff format: a `.ann` file of annotations beside each `.txt` file."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path

from nerwin.errors import DataError, excerpt
from nerwin.io.annotated.examples import CharSpan, Example, Findings
from nerwin.io.annotated.records import Location
from nerwin.io.annotated.spans import type_name
from nerwin.io.source import Source

_RANGE = "[0-9]{1,15} [0-9]{1,15}"
_ENTITY = re.compile(
    rf"T\S*+[\t ]++(?P<type>\S++)[\t ](?P<ranges>{_RANGE}(?:;{_RANGE})*+)(?:[\t ](?P<quote>.*))?"
)


def read(source: Source, findings: Findings) -> Iterator[Example]:
    for file in source.members:
        text_path = Path(file).with_suffix(".txt")
        if str(text_path) != str(Path(file)):
            annotations = source if file == source.path else Source(file, source.encoding, source.options)
        elif text_path.with_suffix(".ann").is_file():
            annotations = Source(str(text_path.with_suffix(".ann")), source.encoding, source.options)
        else:
            raise DataError(f"{file}: BRAT keeps its annotations in a .ann file beside the .txt file")
        location = Location(annotations.path, 1)
        with findings.record():
            if not text_path.is_file():
                raise location.error(f"holds BRAT's annotations, but their text, {text_path}, is missing")
            text = _read_text(Source(str(text_path), source.encoding, source.options))
            spans = [
                span
                for number, line in annotations.lines()
                if line.startswith("T")  # other lines are relations, events, attributes and notes
                for span in _spans(line, text, location._replace(line=number), findings)
            ]
            yield Example(location, text, spans)


def _read_text(source: Source) -> str:
    """BRAT counts a byte-order mark as a character."""
    return " " * source.magic.startswith(BOM_UTF8) + source.text()


def _spans(line: str, text: str, location: Location, findings: Findings) -> list[CharSpan]:
    """BRAT splits an entity at a line break. Fragments with words between them stay separate entities."""
    entity = _ENTITY.fullmatch(line)
    if not entity:
        raise location.error(f"{excerpt(line)} is not an id, a type, offsets and a text")
    label = type_name(entity["type"], location)
    ranges = sorted(tuple(map(int, fragment.split())) for fragment in entity["ranges"].split(";"))
    spans = [CharSpan(ranges[0][0], ranges[0][1], label)]
    for start, end in ranges[1:]:
        if text[spans[-1].end : start].strip():
            spans.append(CharSpan(start, end, label))
        else:
            spans[-1] = spans[-1]._replace(end=max(end, spans[-1].end))
    if len(spans) > 1:
        findings.losses["discontinuous entities read as their fragments"] += 1
        return spans
    return [spans[0]._replace(quote=entity["quote"] or None)]
