"""Reads the TSV of the HIPE shared tasks, which marks sentences in a column and documents in comments."""

import re
from collections.abc import Iterator

from nerwin.errors import DataError
from nerwin.io.annotated.examples import Findings, TaggedSentence
from nerwin.io.formats.rows import Sentence, joined_where, sentences
from nerwin.io.source import Source

_NEW_DOCUMENT = re.compile(r"TOKEN\tNE-|# (?:\w++:)?document_id *=")
_LITERAL_COARSE = 2  # the column of the task's main layer, counted from 1


def _is_comment(line: str) -> bool:
    """A token may start with `#`, but then a tab follows it."""
    return line.startswith("# ") or (line.startswith("#") and "\t" not in line)


def read(source: Source, findings: Findings) -> Iterator[TaggedSentence]:
    names = source.head.lstrip().partition("\n")[0].rstrip().split("\t")
    layers = [column for column, name in enumerate(names) if name.startswith("NE-")]
    used = (source.options.tag_column or _LITERAL_COARSE) - 1
    if used not in layers:
        raise DataError(f"{source.path}: its header does not name column {used + 1} as entities, with NE-")
    findings.layout.append(f"tags in {names[used]}")
    findings.may_lack_breaks = True

    def continues(previous: Sentence, sentence: Sentence) -> bool:
        return previous.cell(-1, used) != "O" and sentence.cell(0, used).startswith("I-")

    marked = sentences(source, _NEW_DOCUMENT.match, _is_comment, lambda row: "EndOfSentence" in row)
    for sentence in joined_where(continues, marked):
        with findings.record():
            rows = sentence.cells("\t", layers[-1] + 1)
            for column in layers:
                if column != used:
                    tags = ["O" if cells[column] in ("_", "-") else cells[column] for cells in rows]
                    findings.unused_layers[names[column]] += tags
            words = [cells[0] for cells in rows]
            tags = [cells[used] for cells in rows]
            yield TaggedSentence(sentence.location(), words, tags, sentence.document, sentence.lines)
