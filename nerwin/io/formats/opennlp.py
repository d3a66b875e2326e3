"""Reads OpenNLP's training data: a sentence on each line, with `<START:type> ... <END>` around entities."""

import re
from collections.abc import Iterator

from nerwin.io.annotated.examples import CharSpan, Example, Findings, example_of_tokens
from nerwin.io.annotated.records import Location
from nerwin.io.annotated.spans import type_name
from nerwin.io.columns.tags import UNTYPED
from nerwin.io.source import Source

_MARK = re.compile(r"(<START(?::[^<>]*+)?>|<END>)")


def read(source: Source, findings: Findings) -> Iterator[Example]:
    """Few files are tokenized as OpenNLP asks, so each line counts as a raw text."""
    for number, line in source.lines():
        if line.strip():
            with findings.record():
                yield _read_line(line, Location(source.path, number))


def _read_line(line: str, location: Location) -> Example:
    words: list[str] = []
    spans = []
    opened = None  # the first word and the type of the entity that has not ended yet
    for part in _MARK.split(line):
        if part == "<END>":
            if opened is None or opened[0] == len(words):
                raise location.error("an <END> has no <START> and words before it")
            spans.append(CharSpan(opened[0], len(words), opened[1]))
            opened = None
        elif _MARK.fullmatch(part):
            if opened:
                raise location.error("a <START> comes before the <END> of the entity before it")
            name = part.removeprefix("<START").removesuffix(">").removeprefix(":")
            opened = (len(words), type_name(name or UNTYPED, location))
        elif "<START:" in part or "<END" in part.split():
            raise location.error("a <START> or <END> lacks its closing >")
        else:
            words += part.split()
    if opened:
        raise location.error("a <START> has no <END>")
    tokenized = example_of_tokens(location, words, spans, document=0)
    return Example(location, tokenized.text, tokenized.spans, tokenized.unit)
