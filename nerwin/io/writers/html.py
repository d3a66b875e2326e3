"""A page to read: the text, with its entities coloured and named."""

from itertools import pairwise

from nerwin.data.documents import Documents, Fields, Origins
from nerwin.data.tokens import Tagged
from nerwin.io.input_files import with_line_feeds
from nerwin.io.pages import Highlighter, escaped, location, opening
from nerwin.io.writers import BaseWriter, Rendered
from nerwin.io.writers.records import records_of

# A browser lays out only the sections in view. One starts at each passage, and at each line whose number is
# a multiple of this, so a batch needs no state. It is prime so that evenly spaced records still hit it.
SECTION_LINES = 61
_NEXT_SECTION = "</section><section>"


class HtmlWriter(BaseWriter):
    closing = b"</section></main></body></html>\n"

    def begin(self, first: Fields | None) -> bytes:
        header = '<header><h1>Entities</h1><p id="legend"></p></header>\n<main class="tagged"><section>\n'
        return self.encode(opening("Entities", "tag.js") + header)

    def render(self, documents: Documents, tagged: Tagged) -> Rendered:
        records = records_of(documents, tagged)
        entities = records.entities
        spans = list(zip(entities.starts, entities.ends, entities.types, entities.scores))
        highlight = Highlighter(tagged.spans.names)
        texts = [
            highlight(text, spans[first:last])
            for text, (first, last) in zip(records.texts, pairwise(records.entity_bounds))
        ]
        if documents.are_passages:
            html = _passage_sections(documents.origins, texts)
        else:
            html = _record_rows(documents.origins, texts)
        return Rendered(with_line_feeds(html).encode())


def _passage_sections(origins: Origins, texts: list[str]) -> str:
    sections = []
    for file, offset, text in zip(origins.files, origins.offsets, texts):
        if text.strip():
            heading = f"<h2>{escaped(file)}</h2>" if offset == 0 else ""
            sections.append(f"{_NEXT_SECTION}{heading}<p>{text}</p>\n")
    return "".join(sections)


def _record_rows(origins: Origins, texts: list[str]) -> str:
    rows = []
    for file, line, text in zip(origins.files, origins.lines, texts):
        if text:
            if line % SECTION_LINES == 0:
                rows.append(_NEXT_SECTION)
            rows.append(f"<div>{location(file, line)}<p>{text}</p></div>\n")
    return "".join(rows)
