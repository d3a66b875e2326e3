"""One JSON array of Label Studio tasks with pre-annotations, with a task on each line."""

from collections.abc import Mapping

import numpy as np

from nerwin.data.documents import Documents, Fields
from nerwin.data.string_column import StringColumn, concatenated, grouped
from nerwin.data.tokens import Tagged
from nerwin.io.annotated import DEFAULT_FIELDS
from nerwin.io.json_values import members
from nerwin.io.writers import BaseWriter, Rendered, refuse_overwriting
from nerwin.io.writers.json_columns import (
    escape,
    field_members,
    label_texts,
    origin_members,
    quote,
    without_controls,
)
from nerwin.io.writers.records import Records, records_of, score_texts


class LabelStudioWriter(BaseWriter):
    separator = b","
    closing = b"\n]\n"

    def begin(self, first: Fields | None) -> bytes:
        return b"["

    def render(self, documents: Documents, tagged: Tagged) -> Rendered:
        names = {**DEFAULT_FIELDS, **self.model_fields}
        text_key = names["data_key"]
        if text_key != documents.fields.text_field:
            refuse_overwriting(documents, text_key)
        records = records_of(documents, tagged, by_sentence=True)
        tasks = concatenated(
            ',\n{"data": {', origin_members(records, documents.fields.values),
            *_data_members(documents, records, text_key),
            '}, "predictions": [{"model_version": "nerwin", "result": [', _regions(records, tagged, names),
            "]", _lowest_scores(records), "}]}",
        )  # fmt: skip
        return Rendered(tasks.data.removeprefix(b","))


def _data_members(documents: Documents, records: Records, text_key: str) -> list[StringColumn | str]:
    """The columns of each record's fields and its text."""
    if not documents.fields.values:
        return [f'{quote(text_key)}: "', records.texts.escaped(escape), '"']
    values = [{**fields, text_key: text} for fields, text in zip(documents.fields.values, documents.texts)]
    return [field_members(values)]


def _regions(records: Records, tagged: Tagged, names: Mapping[str, str]) -> StringColumn:
    """For each task, a JSON object for each of its entities. Ids count from 0 in each task."""
    entities = records.entities
    ids = np.arange(len(entities.records)) - records.entity_bounds[entities.records]
    control = members({"from_name": names["from_name"], "to_name": names["to_name"], "type": "labels"})
    return grouped(
        records.entity_bounds, ", ",
        '{"id": "e', StringColumn.of_numbers(ids),
        f'", {without_controls(control)}, "value": {{"start": ', StringColumn.of_numbers(entities.starts),
        ', "end": ', StringColumn.of_numbers(entities.ends),
        ', "text": "', records.entity_texts().escaped(escape),
        '", "labels": [', label_texts(records, tagged.spans.names),
        ']}, "score": ', score_texts(entities.scores), "}",
    )  # fmt: skip


def _lowest_scores(records: Records) -> StringColumn:
    """A task's score is that of its least certain entity. A task without entities has none."""
    has_entities = np.diff(records.entity_bounds) > 0
    lowest = np.zeros(len(has_entities), np.intp)
    lowest[has_entities] = np.minimum.reduceat(
        records.entities.scores, records.entity_bounds[:-1][has_entities]
    )
    return concatenated(', "score": ', score_texts(lowest)).emptied(~has_entities)
