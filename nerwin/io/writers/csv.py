"""A row an entity, with where it came from and its record's other fields."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from nerwin.data.arrays import Ints, bounds_of, code_points
from nerwin.data.tokens import Tagged
from nerwin.io.documents.parsing import Documents
from nerwin.io.documents.parts import skipped
from nerwin.io.json_values import to_json
from nerwin.io.tables import cell
from nerwin.io.writers import BaseWriter
from nerwin.io.writers.records import Entities, records_of

COLUMNS = ("file", "line", "start", "end", "text", "label", "score")
OTHER_FIELDS = "other_fields"  # as JSON, those that the first record lacked: the header cannot wait for them
REPEAT_LIMIT = 50_000_000  # characters of one record's fields, times its entities


class Writer(BaseWriter):
    delimiter: ClassVar[str] = ","

    names: tuple[str, ...] = ()  # the fields that have a column

    def begin(self, first: Documents | None) -> bytes:
        if first:
            self.names = tuple(name for name in first.fields[0] if name != first.text_field)
        header, taken = list(COLUMNS), {*COLUMNS, OTHER_FIELDS, *self.names}
        for name in self.names:
            if name in (*COLUMNS, OTHER_FIELDS):
                while name in taken:
                    name = f"input_{name}"
            header.append(cell(name))
        return self.encode(
            self.delimiter.join([*header, OTHER_FIELDS] if self.with_fields else header) + "\n"
        )

    def render(self, documents: Documents, tagged: Tagged) -> bytes:
        records = records_of(documents, tagged)
        entities, labels = records.entities, list(map(cell, tagged.spans.names))
        if documents.offsets:
            lines, entities = _in_file(documents, entities)
        else:
            lines = list(map(records.places.__getitem__, entities.records))
        files = {file: cell(file) for file in set(records.files)}
        origins = list(map(files.__getitem__, records.files))
        sep = self.delimiter
        tails = [sep * (len(self.names) + self.with_fields) + "\n"] * len(origins)
        if documents.fields:
            bounds = records.entity_bounds
            for at in dict.fromkeys(entities.records):
                tails[at] = self._cells(documents.fields[at], documents.text_field)
                if len(tails[at]) * (bounds[at + 1] - bounds[at]) > REPEAT_LIMIT:
                    tails[at] = ""
                    cause = "its fields are too long to repeat for each entity; use --to jsonl"
                    documents.problems.append(skipped(records.files[at], records.places[at], cause))
        rows = [
            f"{origins[at]}{sep}{line}{sep}{start}{sep}{end}{sep}{cell(text)}{sep}{labels[kind]}{sep}"
            f"{score}{tails[at]}"
            for line, at, start, end, text, kind, score in zip(lines, *entities)
            if tails[at]
        ]
        return self.encode("".join(rows))

    def _cells(self, fields: Mapping[str, Any], text_field: str) -> str:
        others = dict(fields)
        del others[text_field]
        values = [*[others.pop(name, None) for name in self.names], others or None]
        texts = [value if type(value) is str else "" if value is None else to_json(value) for value in values]
        return self.delimiter + self.delimiter.join(map(cell, texts)) + "\n"


def _in_file(documents: Documents, entities: Entities) -> tuple[list[int], Entities]:
    """The line of each entity of some passages, and its offsets in the whole file."""
    passages, starts, ends = (np.array(column, np.intp) for column in entities[:3])
    firsts = bounds_of(list(map(len, documents.texts)))[passages]
    breaks = _line_ends("".join(documents.texts))
    lines = np.array(documents.lines)[passages] + breaks.searchsorted(firsts + starts)
    lines -= breaks.searchsorted(firsts)
    offsets = np.array(documents.offsets)[passages]
    return lines.tolist(), entities._replace(
        starts=(offsets + starts).tolist(), ends=(offsets + ends).tolist()
    )


def _line_ends(text: str) -> Ints:
    if "\r" in text:
        text = text.replace("\r\n", " \n").replace("\r", "\n")
    return np.flatnonzero(code_points(text) == ord("\n"))
