"""One JSON array of Label Studio tasks with pre-annotations, a task a line.

It is written as text, because dumping dicts would take as long as tagging.
"""

from itertools import pairwise, repeat
from json.encoder import encode_basestring as quote

from nerwin.data.tokens import Tagged
from nerwin.io.annotated.label_studio import DEFAULT_FIELDS
from nerwin.io.documents.parsing import Documents
from nerwin.io.json_values import encode_json, members
from nerwin.io.writers import BaseWriter, refuse_overwriting
from nerwin.io.writers.records import records_of


class Writer(BaseWriter):
    separator = b","
    closing = b"\n]\n"

    def begin(self, first: Documents | None) -> bytes:
        return b"["

    def render(self, documents: Documents, tagged: Tagged) -> bytes:
        names = {**DEFAULT_FIELDS, **self.model_fields}
        if (key := names["data_key"]) != documents.text_field:
            refuse_overwriting(documents, key)
        records = records_of(documents, tagged, by_sentence=True)
        labels, bounds = list(map(quote, tagged.spans.names)), records.entity_bounds
        control = members({"from_name": names["from_name"], "to_name": names["to_name"], "type": "labels"})
        regions = [
            f'{{"id": "e{number - bounds[record]}", {control}, "value": {{"start": {start}, "end": {end}, '
            f'"text": {quote(text)}, "labels": [{labels[kind]}]}}, "score": {score}}}'
            for number, (record, start, end, text, kind, score) in enumerate(zip(*records.entities))
        ]
        tasks, scores = [], records.entities.scores
        for file, place, text, fields, (first, last) in zip(
            records.files, records.places, records.texts, documents.fields or repeat({}), pairwise(bounds)
        ):
            own = "file" in fields or "line" in fields
            origin = "" if own else f'"file": {quote(file)}, "{records.place_name}": {place}, '
            data = members({**fields, key: text}) if fields else f"{quote(key)}: {quote(text)}"
            lowest = f', "score": {min(scores[first:last])}' if last > first else ""
            tasks.append(
                f'\n{{"data": {{{origin}{data}}}, "predictions": [{{"model_version": "nerwin", '
                f'"result": [{", ".join(regions[first:last])}]{lowest}}}]}}'
            )
        return encode_json(",".join(tasks))
