"""A JSON object on each line: a sentence or an input record, with its entities."""

from collections.abc import Iterator

from nerwin.data.documents import Documents
from nerwin.data.entities import Explanation
from nerwin.data.string_column import StringColumn, concatenated, grouped
from nerwin.data.tokens import Tagged
from nerwin.io.writers import BaseWriter, Rendered, refuse_overwriting
from nerwin.io.writers.json_columns import (
    escape,
    field_members,
    label_texts,
    origin_members,
    without_controls,
)
from nerwin.io.writers.records import Records, records_of, score_texts


class JsonlWriter(BaseWriter):
    def render(self, documents: Documents, tagged: Tagged) -> Rendered:
        return _render_lines(documents, tagged, "}")

    def render_explained(
        self, documents: Documents, tagged: Tagged, explanations: Iterator[Explanation]
    ) -> Rendered:
        from nerwin.io.writers.explained import as_json

        endings = [f', "explanation": {without_controls(as_json(one))}}}' for one in explanations]
        return _render_lines(documents, tagged, StringColumn.of(endings))


def _render_lines(documents: Documents, tagged: Tagged, entity_endings: StringColumn | str) -> Rendered:
    records = records_of(documents, tagged, by_sentence=True)
    entities = records.entities
    entity_lists = grouped(
        records.entity_bounds, ", ",
        '{"start": ', StringColumn.of_numbers(entities.starts),
        ', "end": ', StringColumn.of_numbers(entities.ends),
        ', "text": "', records.entity_texts().escaped(escape),
        '", "label": ', label_texts(records, tagged.spans.names),
        ', "score": ', score_texts(entities.scores),
        entity_endings,
    )  # fmt: skip
    origins = origin_members(records, documents.fields.values)
    lines = concatenated("{", origins, *_body(documents, records), ', "entities": [', entity_lists, "]}\n")
    return Rendered(lines.data)


def _body(documents: Documents, records: Records) -> list[StringColumn | str]:
    """The columns of each record's fields as they came, and of its text unless that is among them."""
    fields = documents.fields
    if not fields.values:
        return ['"text": "', records.texts.escaped(escape), '"']
    refuse_overwriting(documents, "entities")
    if fields.raw_json:
        objects = StringColumn.of(fields.raw_json).escaped(without_controls)
        members = StringColumn(objects.data, objects.starts + 1, objects.ends - 1)  # without the braces
    else:
        members = field_members(fields.values)
    if fields.text_field == "text":
        return [members]
    refuse_overwriting(documents, "text")
    return [members, ', "text": "', records.texts.escaped(escape), '"']
