"""One JSON array of Label Studio tasks with pre-annotations, with a task on each line.

It is written as text, because dumping dicts would take as long as tagging.
"""

from collections.abc import Mapping
from itertools import pairwise
from json.encoder import encode_basestring as quote

from nerwin.data.documents import Documents, Fields
from nerwin.data.tokens import Tagged
from nerwin.io.annotated import DEFAULT_FIELDS
from nerwin.io.json_values import encode_json, members
from nerwin.io.writers import BaseWriter, Rendered, refuse_overwriting
from nerwin.io.writers.records import Records, records_of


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
        regions = _regions(records, tagged, names)
        data_members = _data_members(records, documents.fields, text_key)
        scores = records.entities.scores
        tasks = []
        for data, (first, last) in zip(data_members, pairwise(records.entity_bounds)):
            lowest_score = f', "score": {min(scores[first:last])}' if last > first else ""
            tasks.append(
                f'\n{{"data": {{{data}}}, "predictions": [{{"model_version": "nerwin", '
                f'"result": [{", ".join(regions[first:last])}]{lowest_score}}}]}}'
            )
        return Rendered(encode_json(",".join(tasks)))


def _regions(records: Records, tagged: Tagged, names: Mapping[str, str]) -> list[str]:
    """A JSON object for each entity. Ids count from 0 in each task."""
    labels = list(map(quote, tagged.spans.names))
    bounds = records.entity_bounds
    control = members({"from_name": names["from_name"], "to_name": names["to_name"], "type": "labels"})
    return [
        f'{{"id": "e{index - bounds[record]}", {control}, "value": {{"start": {start}, "end": {end}, '
        f'"text": {quote(text)}, "labels": [{labels[type_id]}]}}, "score": {score}}}'
        for index, (record, start, end, text, type_id, score) in enumerate(zip(*records.entities))
    ]


def _data_members(records: Records, fields: Fields, text_key: str) -> list[str]:
    """For each task: its origin (unless it has its own), its record's fields and its text."""
    origins = [
        f'"file": {quote(file)}, "{records.place_name}": {place}, '
        for file, place in zip(records.files, records.places)
    ]
    if not fields.values:
        quoted_key = quote(text_key)
        return [f"{origin}{quoted_key}: {quote(text)}" for origin, text in zip(origins, records.texts)]
    data = []
    for origin, values, text in zip(origins, fields.values, records.texts):
        body = members({**values, text_key: text})
        has_own_origin = "file" in values or "line" in values
        data.append(body if has_own_origin else origin + body)
    return data
