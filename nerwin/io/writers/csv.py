"""CSV and TSV: a row for each entity, with where it came from and the other fields of its record."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from nerwin.data.arrays import Ints, bounds_of, code_points
from nerwin.data.documents import Documents, Fields
from nerwin.data.tokens import Tagged
from nerwin.io.documents.parts import skipped
from nerwin.io.json_values import to_json
from nerwin.io.reading import Problem
from nerwin.io.tables import cell
from nerwin.io.writers import BaseWriter, Rendered
from nerwin.io.writers.records import Entities, Records, records_of

COLUMNS = ("file", "line", "start", "end", "text", "label", "score")
# The header is written after the first record, so fields that it lacks go into this column, as JSON.
OTHER_FIELDS = "other_fields"
REPEAT_LIMIT = 50_000_000  # characters of one record's fields, times its entities


class CsvWriter(BaseWriter):
    delimiter: ClassVar[str] = ","

    field_names: tuple[str, ...] = ()  # the fields that have a column

    def begin(self, first: Fields | None) -> bytes:
        if first is not None:
            self.field_names = tuple(name for name in first.values[0] if name != first.text_field)
        reserved = {*COLUMNS, OTHER_FIELDS}
        taken = reserved.union(self.field_names)
        header = list(COLUMNS)
        for name in self.field_names:
            if name in reserved:
                while name in taken:
                    name = f"input_{name}"
            header.append(cell(name))
        if self.with_fields:
            header.append(OTHER_FIELDS)
        return self.encode(self.delimiter.join(header) + "\n")

    def render(self, documents: Documents, tagged: Tagged) -> Rendered:
        records = records_of(documents, tagged)
        entities = records.entities
        if documents.are_passages:
            lines, entities = _locate_in_file(documents, entities)
        else:
            lines = list(map(records.places.__getitem__, entities.records))
        labels = list(map(cell, tagged.spans.names))
        file_cells = {file: cell(file) for file in set(records.files)}
        files = list(map(file_cells.__getitem__, records.files))
        row_ends, problems = self._row_ends(records, documents.fields)
        sep = self.delimiter
        rows = [
            f"{files[record]}{sep}{line}{sep}{start}{sep}{end}{sep}{cell(text)}{sep}{labels[type_id]}{sep}"
            f"{score}{row_ends[record]}"
            for line, record, start, end, text, type_id, score in zip(lines, *entities)
            if row_ends[record] is not None
        ]
        return Rendered(self.encode("".join(rows)), problems)

    def _row_ends(self, records: Records, fields: Fields) -> tuple[list[str | None], list[Problem]]:
        """For each record, what follows the score in its rows. None if the record has to be skipped."""
        field_columns = len(self.field_names) + 1 if self.with_fields else 0
        empty_cells = self.delimiter * field_columns + "\n"
        row_ends: list[str | None] = [empty_cells] * len(records.files)
        problems: list[Problem] = []
        if not fields.values:
            return row_ends, problems
        for record in dict.fromkeys(records.entities.records):
            cells = self._field_cells(fields.values[record], fields.text_field)
            entity_count = records.entity_bounds[record + 1] - records.entity_bounds[record]
            if len(cells) * entity_count <= REPEAT_LIMIT:
                row_ends[record] = cells
            else:
                row_ends[record] = None
                cause = "its fields are too long to repeat for each entity; use --to jsonl"
                problems.append(skipped(records.files[record], records.places[record], cause))
        return row_ends, problems

    def _field_cells(self, values: Mapping[str, Any], text_field: str) -> str:
        others = dict(values)
        del others[text_field]
        columns = [others.pop(name, None) for name in self.field_names]
        columns.append(others if others else None)
        return self.delimiter + self.delimiter.join(map(_value_cell, columns)) + "\n"


class TsvWriter(CsvWriter):
    delimiter = "\t"


def _value_cell(value: Any) -> str:
    if value is None:
        return ""
    return cell(value if type(value) is str else to_json(value))


def _locate_in_file(passages: Documents, entities: Entities) -> tuple[list[int], Entities]:
    """The line of each entity, and the entities with offsets into their file instead of their passage."""
    owners = np.array(entities.records, np.intp)
    starts = np.array(entities.starts, np.intp)
    ends = np.array(entities.ends, np.intp)

    # Lines are counted in the passages laid end to end.
    line_ends = _line_ends("".join(passages.texts))
    passage_starts = bounds_of(list(map(len, passages.texts)))[owners]
    lines_above = line_ends.searchsorted(passage_starts + starts) - line_ends.searchsorted(passage_starts)
    lines = np.take(passages.origins.lines, owners) + lines_above

    offsets = np.take(passages.origins.offsets, owners)
    moved = entities._replace(starts=(offsets + starts).tolist(), ends=(offsets + ends).tolist())
    return lines.tolist(), moved


def _line_ends(text: str) -> Ints:
    if "\r" in text:
        text = text.replace("\r\n", " \n").replace("\r", "\n")  # keeps every offset
    return np.flatnonzero(code_points(text) == ord("\n"))
