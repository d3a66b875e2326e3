"""Reads Label Studio's CoNLL export. It separates columns by spaces, although a type may hold spaces too."""

from collections.abc import Iterator

from nerwin.errors import excerpt
from nerwin.io.annotated.examples import Findings, TaggedSentence
from nerwin.io.formats.rows import sentences
from nerwin.io.source import Source

_BETWEEN = " -X- _ "  # the two columns that it leaves empty


def read(source: Source, findings: Findings) -> Iterator[TaggedSentence]:
    findings.may_lack_breaks = True  # its blank lines are between tasks
    for sentence in sentences(source, lambda line: line.startswith("-DOCSTART-"), lambda line: False):
        with findings.record():
            words = []
            tags = []
            for number, row in enumerate(sentence.rows):
                word, between, tag = row.rpartition(_BETWEEN)
                if not between:
                    message = f"{excerpt(row)}: is not a token, -X- _ and a tag; fix the line"
                    raise sentence.location(number).error(message)
                if " " in word.strip():
                    findings.fixes["tokens that hold a space"] += 1
                    message = f"{excerpt(word)} holds a space, and is read as one token"
                    findings.problems.append(sentence.location(number).problem("space-in-token", message))
                words.append(word.strip() or word)
                tags.append(tag.strip())
            yield TaggedSentence(sentence.location(), words, tags, sentence.document, sentence.lines)
