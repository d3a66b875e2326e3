"""Reads CoNLL-U in which a word's tag is an attribute in MISC, as in `SpaceAfter=No|NE=B-PER`."""

import re
from collections import Counter
from collections.abc import Iterator

from nerwin.errors import DataError
from nerwin.io.annotated.examples import Findings, TaggedSentence
from nerwin.io.formats.rows import sentences
from nerwin.io.reading import MOST_LAYERS
from nerwin.io.source import Source

_COLUMNS = 10
_FORM = 1
_MISC = 9
_USUAL_NAME = re.compile("name|ner?|ner_?tag|ent_?type", re.IGNORECASE)
_TAG_ATTRIBUTE = re.compile(
    r"(?<![^\t| ])([\w:]++)=[BIUS]-|(?<![^\t| ])((?i:ner?|ner_?tag|ent_?type)|name(?==O\b))="
)


def read(source: Source, findings: Findings) -> Iterator[TaggedSentence]:
    """A word without the attribute is outside any entity."""
    misc_cells = "\t".join(line.rpartition("\t")[2] for line in source.head.split("\n") if "\t" in line)
    counts = Counter(prefixed or named for prefixed, named in _TAG_ATTRIBUTE.findall(misc_cells))
    if not counts:
        raise DataError(f"{source.path}: has no tag in its MISC column, such as NE=B-PER")
    name = source.options.field_names.get("tags")
    name = name or max(counts, key=lambda own: (bool(_USUAL_NAME.fullmatch(own)), counts[own]))
    findings.layout.append(f"tags in MISC under {name}")
    others = [other for other, _ in counts.most_common(MOST_LAYERS) if other != name]
    for sentence in sentences(source, lambda line: line.startswith(("# newdoc", "#newdoc"))):
        with findings.record():
            rows = zip(sentence.lines, sentence.cells("\t", _COLUMNS))
            # The other rows are multiword tokens (2-3) and empty nodes (2.1).
            words = {line: cells for line, cells in rows if not re.search("[-.]", cells[0])}
            attributes = [_attributes(cells[_MISC]) for cells in words.values()]
            for other in others:
                findings.unused_layers[other] += [own.get(other, "O") for own in attributes]
            if words:
                forms = [cells[_FORM] for cells in words.values()]
                tags = [own.get(name, "O") for own in attributes]
                yield TaggedSentence(sentence.location(), forms, tags, sentence.document, list(words))


def _attributes(misc: str) -> dict[str, str]:
    """Early releases of NorNE put a space before their own attribute, in place of `|`."""
    pairs = (attribute.partition("=") for attribute in re.split(r"\|| (?=\w++=)", misc.strip()))
    return {name: value for name, _, value in pairs if value not in ("", "_")}
