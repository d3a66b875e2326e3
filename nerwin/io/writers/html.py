"""A page to read: the text, with its entities coloured and named."""

from collections.abc import Sequence

import numpy as np

from nerwin.data.documents import Documents, Fields
from nerwin.data.string_column import StringColumn, concatenated
from nerwin.data.tokens import Tagged
from nerwin.io.pages import Highlighter, escaped, location, opening
from nerwin.io.writers import BaseWriter, Rendered
from nerwin.io.writers.records import Records, records_of, score_texts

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
        texts = _highlighted(records, tagged.spans.names)
        if documents.are_passages:
            html = _passage_sections(documents, records, texts)
        else:
            html = _record_rows(records, texts)
        if b"\r" in html:
            html = html.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        return Rendered(html)


def _highlighted(records: Records, names: Sequence[str]) -> StringColumn:
    """The markup is taken from an entity of each type, with placeholders for its score and its text."""
    highlight = Highlighter(names)
    before_scores, after_scores, closers = [], [], []
    for type_id in range(len(names)):
        example = highlight("{text}", [(0, len("{text}"), type_id, "{score}")])
        opener, _, closer = example.partition("{text}")
        before_score, _, after_score = opener.partition("{score}")
        before_scores.append(before_score)
        after_scores.append(after_score)
        closers.append(closer)
    types = records.entities.types
    scores = score_texts(records.entities.scores)
    openers = concatenated(
        StringColumn.of(before_scores)[types], scores, StringColumn.of(after_scores)[types]
    )
    return records.marked_texts(
        openers, StringColumn.of(closers)[types], lambda texts: texts.escaped(escaped)
    )


def _passage_sections(documents: Documents, records: Records, texts: StringColumn) -> bytes:
    continues_file = np.array(documents.origins.offsets) > 0
    headings = records.file_texts(lambda file: f"<h2>{escaped(file)}</h2>").emptied(continues_file)
    is_shown = np.array([not text.isspace() or not escaped(text).isspace() for text in documents.texts])
    is_shown &= texts.ends > texts.starts
    return concatenated(_NEXT_SECTION, headings[is_shown], "<p>", texts[is_shown], "</p>\n").data


def _record_rows(records: Records, texts: StringColumn) -> bytes:
    is_shown = texts.ends > texts.starts
    lines = records.places[is_shown]
    sections = StringColumn.of(["", _NEXT_SECTION])[(lines % SECTION_LINES == 0).astype(np.intp)]
    before_lines = records.file_texts(lambda file: location(file, 0).rpartition("0")[0])[is_shown]
    after_line = location("", 0).rpartition("0")[2]
    return concatenated(
        sections,
        "<div>",
        before_lines,
        StringColumn.of_numbers(lines),
        after_line,
        "<p>",
        texts[is_shown],
        "</p></div>\n",
    ).data
