"""The text, with each entity as `[Paris LOC]`."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

import numpy as np

from nerwin.data.arrays import bounds_of
from nerwin.data.documents import Documents
from nerwin.data.entities import Explanation
from nerwin.data.tokens import Tagged
from nerwin.io.input_files import with_line_feeds
from nerwin.io.writers import BaseWriter, Rendered
from nerwin.io.writers.records import Entities, records_of
from nerwin.terminal import printable

# ANSI codes for cyan, magenta, green, yellow, blue and red, which the types take in turn.
_COLOURS = tuple(f"\x1b[{code}m" for code in (36, 35, 32, 33, 34, 31))
_RESET_COLOUR = "\x1b[0m"


class TextWriter(BaseWriter):
    def render(self, documents: Documents, tagged: Tagged) -> Rendered:
        records = records_of(documents, tagged)
        entities = records.entities
        ending = "" if documents.are_passages else "\n"  # passages have their own line ends
        text = ending.join([*records.texts, ""])
        record_starts = bounds_of([len(record) + len(ending) for record in records.texts])
        shifts = record_starts[entities.records]
        starts = shifts + np.array(entities.starts, np.intp)
        ends = shifts + np.array(entities.ends, np.intp)
        in_text = entities._replace(starts=starts.tolist(), ends=ends.tolist())
        return _encoded(self._with_brackets(text, in_text, tagged.spans.names))

    def render_explained(
        self, documents: Documents, tagged: Tagged, explanations: Iterator[Explanation]
    ) -> Rendered:
        """Each sentence or record, followed by a table for each of its entities."""
        from nerwin.io.writers.explained import as_table

        records = records_of(documents, tagged, by_sentence=True)
        names = tagged.spans.names
        lines = []
        for text, (first, last) in zip(records.texts, pairwise(records.entity_bounds)):
            entities = Entities._make(column[first:last] for column in records.entities)
            lines.append(self._with_brackets(text, entities, names))
            for entity_text, type_id, score in zip(entities.texts, entities.types, entities.scores):
                on_one_line = " ".join(entity_text.split())
                table = as_table(f"[{on_one_line} {names[type_id]}] {score}", next(explanations))
                lines.append("")
                lines += map(printable, table)
            if last > first:
                lines.append("")
        return _encoded("\n".join([*lines, ""]))

    def _with_brackets(self, text: str, entities: Entities, names: Sequence[str]) -> str:
        """The text with brackets around the entities, whose offsets are into that text."""
        gaps = [text[start:end] for start, end in zip([0, *entities.ends], [*entities.starts, len(text)])]
        entity_texts = entities.texts
        if self.terminal:
            names = _for_terminal(names)
            gaps = _for_terminal(gaps)
            entity_texts = _for_terminal(entity_texts)
        openers = ["["] * len(names)
        closers = [f" {name}]" for name in names]
        if self.colour:
            openers = [_COLOURS[type_id % len(_COLOURS)] + "[" for type_id in range(len(names))]
            closers = [closer + _RESET_COLOUR for closer in closers]
        before = map(openers.__getitem__, entities.types)
        after = map(closers.__getitem__, entities.types)
        strings = chain.from_iterable(zip(gaps, before, entity_texts, after))
        return "".join([*strings, gaps[-1]])


def _for_terminal(texts: Sequence[str]) -> list[str]:
    return [printable(with_line_feeds(text)) for text in texts]


def _encoded(text: str) -> Rendered:
    """Unlike `BaseWriter.encode`, this keeps the colour codes. The user's text is escaped before."""
    return Rendered(text.encode("utf-8", "backslashreplace"))
