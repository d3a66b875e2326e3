"""Reads the TSV of the HIPE shared tasks, which marks sentences in a column and documents in comments."""

import re
from collections.abc import Iterator

from nerwin.errors import DataError
from nerwin.io.annotated.examples import Findings, TaggedSentence
from nerwin.io.formats.rows import Sentence, joined_where, sentences
from nerwin.io.reading import MOST_LAYERS
from nerwin.io.source import Source

_HEADER = re.compile(r"^(?!# ).*?\bNE-COARSE-LIT\b.*", re.IGNORECASE | re.MULTILINE)
_DOCUMENT_ID = re.compile(r"# (?:\w++:)?document_id *=")
_MAIN_LAYER = "NE-COARSE-LIT"


def _is_comment(line: str) -> bool:
    """A token may start with `#`, but then a tab follows it."""
    return line.startswith("# ") or (line.startswith("#") and "\t" not in line)


def read(source: Source, findings: Findings) -> Iterator[TaggedSentence]:
    header = _HEADER.search(source.head)
    names = [name.strip().upper() for name in header[0].split("\t")] if header else []
    if not header or "TOKEN" not in names or _MAIN_LAYER not in names:
        raise DataError(
            f"{source.path}: HIPE needs tabs, no quotes, and a header with TOKEN and {_MAIN_LAYER}"
        )
    token = names.index("TOKEN")
    layers = [column for column, name in enumerate(names) if name.startswith("NE-")][:MOST_LAYERS]
    used = source.options.tag_column - 1 if source.options.tag_column else names.index(_MAIN_LAYER)
    if used not in layers:
        raise DataError(f"{source.path}: its header does not name column {used + 1} as entities, with NE-")
    findings.layout.append(f"tags in {names[used]}")
    findings.may_lack_breaks = True
    header_line = header[0]

    def starts_document(line: str) -> bool:
        return line == header_line or bool(_DOCUMENT_ID.match(line))

    def continues(previous: Sentence, sentence: Sentence) -> bool:
        return previous.cell(-1, used) != "O" and sentence.cell(0, used).startswith("I-")

    titles = source.head.count("\n", 0, header.start())
    marked = sentences(source, starts_document, _is_comment, lambda row: "EndOfSentence" in row)
    for sentence in joined_where(continues, (one for one in marked if one.lines[0] > titles)):
        with findings.record():
            rows = sentence.cells("\t", max(token, *layers) + 1)
            for column in layers:
                if column != used:
                    tags = ["O" if cells[column] in ("_", "-") else cells[column] for cells in rows]
                    findings.unused_layers[f"{names[column]} (column {column + 1})"] += tags
            words = [cells[token].strip() for cells in rows]
            tags = [cells[used] for cells in rows]
            yield TaggedSentence(sentence.location(), words, tags, sentence.document, sentence.lines)
