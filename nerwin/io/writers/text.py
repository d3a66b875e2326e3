"""The text, with each entity as `[Paris LOC]`."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from nerwin.data.documents import Documents
from nerwin.data.entities import Explanation
from nerwin.data.string_column import StringColumn, concatenated
from nerwin.data.tokens import Tagged
from nerwin.io.input_files import with_line_feeds
from nerwin.io.writers import BaseWriter, Rendered, without_surrogates
from nerwin.io.writers.records import Records, records_of, score_texts
from nerwin.terminal import printable

# ANSI codes for cyan, magenta, green, yellow, blue and red, which the types take in turn.
_COLOURS = tuple(f"\x1b[{code}m" for code in (36, 35, 32, 33, 34, 31))
_RESET_COLOUR = "\x1b[0m"


class TextWriter(BaseWriter):
    """It escapes the user's text for a terminal before it adds colour codes, which `encode` would escape."""

    def render(self, documents: Documents, tagged: Tagged) -> Rendered:
        records = records_of(documents, tagged)
        if not documents.are_passages:  # passages have their own line ends
            records = records._replace(texts=concatenated(records.texts, "\n"))
        return Rendered(without_surrogates(self._with_brackets(records, tagged.spans.names).data))

    def render_explained(
        self, documents: Documents, tagged: Tagged, explanations: Iterator[Explanation]
    ) -> Rendered:
        """Each sentence or record, followed by a table for each of its entities."""
        from nerwin.io.writers.explained import as_table

        records = records_of(documents, tagged, by_sentence=True)
        names = tagged.spans.names
        entities = records.entities
        rows = zip(
            records.entity_texts(), entities.types.tolist(), score_texts(entities.scores), explanations
        )
        lines = []
        for text, count in zip(self._with_brackets(records, names), np.diff(records.entity_bounds).tolist()):
            lines.append(text)
            for entity_text, type_id, score, explanation in islice(rows, count):
                on_one_line = " ".join(entity_text.split())
                table = as_table(f"[{on_one_line} {names[type_id]}] {score}", explanation)
                lines.append("")
                lines += map(printable, table)
            if count:
                lines.append("")
        return Rendered("\n".join([*lines, ""]).encode("utf-8", "backslashreplace"))

    def _with_brackets(self, records: Records, names: Sequence[str]) -> StringColumn:
        if self.terminal:
            names = _for_terminal(names)
        openers = ["["] * len(names)
        closers = [f" {name}]" for name in names]
        if self.colour:
            openers = [_COLOURS[type_id % len(_COLOURS)] + "[" for type_id in range(len(names))]
            closers = [closer + _RESET_COLOUR for closer in closers]
        types = records.entities.types
        escape = _for_terminal if self.terminal else None
        return records.marked_texts(StringColumn.of(openers)[types], StringColumn.of(closers)[types], escape)


def _for_terminal(texts: Sequence[str]) -> StringColumn:
    return StringColumn.of([printable(with_line_feeds(text)) for text in texts])
