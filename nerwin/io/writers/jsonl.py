"""A JSON object on each line: a sentence or an input record, with its entities.

It is written as text, because dumping dicts would take as long as tagging.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from json.encoder import encode_basestring as quote

from nerwin.data.documents import Documents
from nerwin.data.entities import Explanation
from nerwin.data.tokens import Tagged
from nerwin.io.json_values import encode_json, members
from nerwin.io.writers import BaseWriter, Rendered, refuse_overwriting
from nerwin.io.writers.records import Records, records_of


class JsonlWriter(BaseWriter):
    def render(self, documents: Documents, tagged: Tagged) -> Rendered:
        records = records_of(documents, tagged, by_sentence=True)
        return _render_lines(documents, records, _entity_objects(records, tagged))

    def render_explained(
        self, documents: Documents, tagged: Tagged, explanations: Iterator[Explanation]
    ) -> Rendered:
        from nerwin.io.writers.explained import as_json

        records = records_of(documents, tagged, by_sentence=True)
        entities = [
            f'{entity.removesuffix("}")}, "explanation": {as_json(explanation)}}}'
            for entity, explanation in zip(_entity_objects(records, tagged), explanations)
        ]
        return _render_lines(documents, records, entities)


def _entity_objects(records: Records, tagged: Tagged) -> list[str]:
    labels = list(map(quote, tagged.spans.names))
    return [
        f'{{"start": {start}, "end": {end}, "text": {quote(text)}, "label": {labels[type_id]}, '
        f'"score": {score}}}'
        for _, start, end, text, type_id, score in zip(*records.entities)
    ]


def _render_lines(documents: Documents, records: Records, entities: list[str]) -> Rendered:
    entity_lists = [", ".join(entities[first:last]) for first, last in pairwise(records.entity_bounds)]
    quoted_files = {file: quote(file) for file in set(records.files)}
    files = map(quoted_files.__getitem__, records.files)
    if documents.fields.values:
        lines = _lines_with_fields(documents, files, entity_lists)
    else:
        place_name = records.place_name
        lines = [
            f'{{"file": {file}, "{place_name}": {place}, "text": {quote(text)}, "entities": [{found}]}}\n'
            for file, place, text, found in zip(files, records.places, records.texts, entity_lists)
        ]
    return Rendered(encode_json("".join(lines)))


def _lines_with_fields(documents: Documents, files: Iterable[str], entity_lists: list[str]) -> list[str]:
    """Each record's origin (unless it has its own), its fields as they came, and its entities."""
    fields = documents.fields
    refuse_overwriting(documents, "entities")
    if fields.raw_json:
        bodies = [record[1:-1] for record in fields.raw_json]  # without the braces
    else:
        bodies = list(map(members, fields.values))
    if fields.text_field != "text":
        refuse_overwriting(documents, "text")
        bodies = [f'{body}, "text": {quote(text)}' for body, text in zip(bodies, documents.texts)]
    rows = zip(files, documents.origins.lines, fields.values, bodies, entity_lists)
    lines = []
    for file, line, values, body, found in rows:
        has_own_origin = "file" in values or "line" in values
        origin = "" if has_own_origin else f'"file": {file}, "line": {line}, '
        lines.append(f'{{{origin}{body}, "entities": [{found}]}}\n')
    return lines
