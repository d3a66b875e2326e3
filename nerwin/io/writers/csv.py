"""CSV and TSV: a row for each entity, with where it came from and the other fields of its record."""

from typing import ClassVar

import numpy as np

from nerwin.data.arrays import Ints
from nerwin.data.documents import Documents, Fields
from nerwin.data.string_column import StringColumn, concatenated, grouped
from nerwin.data.tokens import Tagged
from nerwin.io.documents.parts import skipped
from nerwin.io.reading import Problem
from nerwin.io.tables import cell
from nerwin.io.writers import BaseWriter, Rendered
from nerwin.io.writers.field_columns import OTHER_FIELDS, column_names, field_texts
from nerwin.io.writers.records import Records, records_of, score_texts

COLUMNS = ("file", "line", "start", "end", "text", "label", "score")
REPEAT_LIMIT = 50_000_000  # characters of one record's fields, times its entities
# `cell` changes only a text that holds one of these. The last starts the full-width forms of the signs.
_SPECIAL_BYTES = b',;"\t\r\n-+=@\0\xef'


class CsvWriter(BaseWriter):
    delimiter: ClassVar[str] = ","

    field_names: tuple[str, ...] = ()  # the fields that have a column

    def begin(self, first: Fields | None) -> bytes:
        if first is not None:
            self.field_names = tuple(name for name in first.values[0] if name != first.text_field)
        header = [*COLUMNS, *map(cell, column_names(self.field_names, {*COLUMNS, OTHER_FIELDS}))]
        if self.with_fields:
            header.append(OTHER_FIELDS)
        return self.encode(self.delimiter.join(header) + "\n")

    def render(self, documents: Documents, tagged: Tagged) -> Rendered:
        records = records_of(documents, tagged)
        entities = records.entities
        lines = records.places[entities.records]
        offsets: Ints | int = 0
        if documents.are_passages:  # the place of an entity is then given within its file
            lines += _lines_above(records)
            offsets = np.take(documents.origins.offsets, entities.records)
        cells = [
            records.file_texts(cell)[entities.records],
            StringColumn.of_numbers(lines),
            StringColumn.of_numbers(offsets + entities.starts),
            StringColumn.of_numbers(offsets + entities.ends),
            _cells(records.entity_texts()),
            StringColumn.of(list(map(cell, tagged.spans.names)))[entities.types],
            score_texts(entities.scores),
        ]
        row_end = "\n"
        problems: list[Problem] = []
        if documents.fields.values:
            cells.append(self._field_cells(records, documents.fields))
            is_kept = cells[-1].lengths() * np.diff(records.entity_bounds)[entities.records] <= REPEAT_LIMIT
            cells = [column[is_kept] for column in cells]
            problems = [_too_long(records, record) for record in sorted(set(entities.records[~is_kept]))]
        elif self.with_fields:
            row_end = self.delimiter * (len(self.field_names) + 1) + row_end
        columns: list[StringColumn | str] = []
        for column in cells:
            columns += [column, self.delimiter]
        columns[-1] = row_end
        return Rendered(self.encode_rows(concatenated(*columns)), problems)

    def _field_cells(self, records: Records, fields: Fields) -> StringColumn:
        """For each entity, the cells of its record's fields."""
        entity_counts = np.diff(records.entity_bounds)
        with_entities = np.flatnonzero(entity_counts)
        values = map(fields.values.__getitem__, with_entities.tolist())
        texts = [text or "" for text in field_texts(values, self.field_names, fields.text_field)]
        row_bounds = np.arange(len(with_entities) + 1) * (len(self.field_names) + 1)
        rows = grouped(row_bounds, self.delimiter, _cells(StringColumn.of(texts)))
        return rows[np.arange(len(rows)).repeat(entity_counts[with_entities])]


class TsvWriter(CsvWriter):
    delimiter = "\t"


def _cells(texts: StringColumn) -> StringColumn:
    return texts.rewritten(texts.holding(_SPECIAL_BYTES), cell)


def _too_long(records: Records, record: int) -> Problem:
    cause = "its fields are too long to repeat for each entity; use --to jsonl"
    return skipped(records.file_names[records.files[record]], int(records.places[record]), cause)


def _lines_above(records: Records) -> Ints:
    """For each entity, the number of line ends before it in its record's text."""
    entities = records.entities
    before = records.texts.substrings(entities.records, np.zeros_like(entities.starts), entities.starts)
    data = before.data
    if b"\r" in data:
        data = data.replace(b"\r\n", b" \n").replace(b"\r", b"\n")  # keeps every offset
    line_ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    return line_ends.searchsorted(before.ends) - line_ends.searchsorted(before.starts)
