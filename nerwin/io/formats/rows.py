"""Groups lines into sentences, for the formats that have a token on each row and rules of their own."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from nerwin.errors import excerpt
from nerwin.io.annotated.records import Location
from nerwin.io.columns.layout import count
from nerwin.io.source import Source


class Sentence(NamedTuple):
    path: str
    document: int
    lines: list[int]
    rows: list[str]

    def location(self, row: int = 0) -> Location:
        return Location(self.path, self.lines[row])

    def cell(self, row: int, column: int) -> str:
        """A cell of a tab-separated row. It is empty if the row is too short."""
        cells = self.rows[row].split("\t")
        return cells[column] if column < len(cells) else ""

    def cells(self, separator: str | None, width: int) -> list[list[str]]:
        """The cells of each row, which must be at least `width`."""
        table = [row.split(separator) for row in self.rows]
        for number, cells in enumerate(table):
            if len(cells) < width:
                fault = f"has {count(len(cells), 'column')} where {width} are needed; fix the line"
                raise self.location(number).error(f"{excerpt(self.rows[number])}: {fault}")
        return table


def joined_where(
    continues: Callable[[Sentence, Sentence], bool], found: Iterable[Sentence]
) -> Iterator[Sentence]:
    """Joins each sentence to the one before it if an entity goes on there, as after a wrong break at `Dr.`"""
    current = None
    for sentence in found:
        if current and current.document == sentence.document and continues(current, sentence):
            current.lines.extend(sentence.lines)
            current.rows.extend(sentence.rows)
            continue
        if current:
            yield current
        current = sentence
    if current:
        yield current


def sentences(
    source: Source,
    starts_document: Callable[[str], object],
    is_comment: Callable[[str], object] = lambda line: line.startswith("#"),
    ends_sentence: Callable[[str], object] = lambda row: False,
) -> Iterator[Sentence]:
    """A blank line ends a sentence, and so does the start of a document."""
    sentence = Sentence(source.path, 0, [], [])
    for number, line in source.lines():
        opens_document = bool(starts_document(line))
        is_break = opens_document or not line.strip()
        if not is_break and not is_comment(line):
            sentence.lines.append(number)
            sentence.rows.append(line)
            is_break = bool(ends_sentence(line))
        if is_break:
            if sentence.rows:
                yield sentence
            sentence = Sentence(source.path, sentence.document + opens_document, [], [])
    if sentence.rows:
        yield sentence
