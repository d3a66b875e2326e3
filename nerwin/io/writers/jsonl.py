"""A JSON object a line: a sentence or an input record, with its entities."""

from collections.abc import Iterable
from itertools import pairwise
from json.encoder import encode_basestring as quote

from nerwin.data.tokens import Tagged
from nerwin.io.documents.parsing import Documents
from nerwin.io.json_values import encode_json, members
from nerwin.io.writers import BaseWriter, refuse_overwriting
from nerwin.io.writers.records import Records, records_of


class Writer(BaseWriter):
    def render(self, documents: Documents, tagged: Tagged, extras: Iterable[str] | None = None) -> bytes:
        """`extras` are further members for each entity's object."""
        records = records_of(documents, tagged, by_sentence=True)
        labels = list(map(quote, tagged.spans.names))
        entities = [
            f'{{"start": {start}, "end": {end}, "text": {quote(text)}, "label": {labels[kind]}, '
            f'"score": {score}}}'
            for _, start, end, text, kind, score in zip(*records.entities)
        ]
        if extras is not None:
            entities = [f"{entity[:-1]}{extra}}}" for entity, extra in zip(entities, extras)]
        lists = [", ".join(entities[start:end]) for start, end in pairwise(records.entity_bounds)]
        files = {file: f'"file": {quote(file)}, ' for file in set(records.files)}
        origins = map(files.__getitem__, records.files)
        if documents.fields:
            return encode_json("".join(_passed_through(documents, records, origins, lists)))
        name = records.place_name
        lines = [
            f'{{{origin}"{name}": {place}, "text": {quote(text)}, "entities": [{found}]}}\n'
            for origin, place, text, found in zip(origins, records.places, records.texts, lists)
        ]
        return encode_json("".join(lines))


def _passed_through(
    documents: Documents, records: Records, origins: Iterable[str], lists: list[str]
) -> list[str]:
    """Each record as it came, between where it came from (unless it says so itself) and its entities."""
    refuse_overwriting(documents, "entities")
    bodies = [source[1:-1] for source in documents.sources] or list(map(members, documents.fields))
    if documents.text_field != "text":
        refuse_overwriting(documents, "text")
        bodies = [f'{body}, "text": {quote(text)}' for body, text in zip(bodies, records.texts)]
    lines = []
    for origin, line, fields, body, found in zip(origins, records.places, documents.fields, bodies, lists):
        where = "" if "file" in fields or "line" in fields else f'{origin}"line": {line}, '
        lines.append(f'{{{where}{body}, "entities": [{found}]}}\n')
    return lines
