"""A page to read: the text, with its entities coloured and named."""

from itertools import pairwise

from nerwin.data.tokens import Tagged
from nerwin.io.documents.parsing import Documents
from nerwin.io.input_files import with_line_feeds
from nerwin.io.pages import Marker, escaped, location, opening
from nerwin.io.writers import BaseWriter
from nerwin.io.writers.records import records_of

# A browser lays out only the sections in view. They start at passages and at lines with such a number,
# which any block can tell by itself; a prime, so that regular gaps between records do not miss them all.
SECTION_LINES = 61
_NEXT_SECTION = "</section><section>"


class Writer(BaseWriter):
    closing = b"</section></main></body></html>\n"

    def begin(self, first: Documents | None) -> bytes:
        header = '<header><h1>Entities</h1><p id="legend"></p></header>\n<main class="tagged"><section>\n'
        return self.encode(opening("Entities", "tag.js") + header)

    def render(self, documents: Documents, tagged: Tagged) -> bytes:
        records, marker = records_of(documents, tagged), Marker(tagged.spans.names)
        _, starts, ends, _, types, scores = records.entities
        entities = list(zip(starts, ends, types, scores))
        texts = [
            marker(text, entities[first:last])
            for text, (first, last) in zip(records.texts, pairwise(records.entity_bounds))
        ]
        if documents.offsets:
            rows = [
                f"{_NEXT_SECTION}{'' if offset else f'<h2>{escaped(file)}</h2>'}<p>{text}</p>\n"
                for file, offset, text in zip(records.files, documents.offsets, texts)
                if text.strip()
            ]
        else:
            rows = [
                f"{'' if line % SECTION_LINES else _NEXT_SECTION}"
                f"<div>{location(file, line)}<p>{text}</p></div>\n"
                for file, line, text in zip(records.files, records.places, texts)
                if text
            ]
        return with_line_feeds("".join(rows)).encode()
