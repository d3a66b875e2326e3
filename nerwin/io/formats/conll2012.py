"""Reads the columns of CoNLL-2012 and OntoNotes, which put brackets around entities: `(ORG*`, `*`, `*)`."""

import re
from collections.abc import Iterator

from nerwin.errors import excerpt
from nerwin.io.annotated.examples import CharSpan, Example, Findings, example_of_tokens
from nerwin.io.annotated.spans import type_name
from nerwin.io.formats.rows import Sentence, sentences
from nerwin.io.source import Source

_WORD = 3
_ENTITIES = 10
_BRACKETS = re.compile(r"(?P<opened>(?:\([^()*]++)*+)\*?(?P<closed>\)*+)")
# The Penn Treebank's escapes, which raw text does not have.
_PLAIN_WORDS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_PLAIN_WORDS |= {"/.": ".", "/?": "?", "/-": "-"}


def read(source: Source, findings: Findings) -> Iterator[Example]:
    for sentence in sentences(source, lambda line: line.startswith("#begin document")):
        with findings.record():
            rows = sentence.cells(None, _ENTITIES + 1)
            words = [_PLAIN_WORDS.get(cells[_WORD], cells[_WORD]) for cells in rows]
            if words[0] == "[WORD]":
                raise sentence.location().error("is a skeleton without words; fill them in from OntoNotes")
            spans = _spans([cells[_ENTITIES] for cells in rows], sentence)
            yield example_of_tokens(sentence.location(), words, spans, sentence.document)


def _spans(cells: list[str], sentence: Sentence) -> list[CharSpan]:
    spans = []
    open_spans = []
    for row, cell in enumerate(cells):
        if cell in ("*", "-"):
            continue
        location = sentence.location(row)
        brackets = _BRACKETS.fullmatch(cell)
        if not brackets:
            raise location.error(f"{excerpt(cell)} is not a bracket of an entity, such as (ORG* or *)")
        open_spans += [(row, type_name(name, location)) for name in brackets["opened"].split("(")[1:]]
        for _ in brackets["closed"]:
            if not open_spans:
                raise location.error("an entity ends here that has not started")
            start, label = open_spans.pop()
            spans.append(CharSpan(start, row + 1, label))
    if open_spans:
        start, label = open_spans[0]
        raise sentence.location(start).error(f"the {label} entity that starts here does not end")
    return spans
