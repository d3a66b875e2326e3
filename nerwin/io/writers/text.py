"""The text, with each entity as `[Paris LOC]`."""

from itertools import chain

import numpy as np

from nerwin.data.arrays import bounds_of
from nerwin.data.tokens import Tagged
from nerwin.io.documents.parsing import Documents
from nerwin.io.input_files import with_line_feeds
from nerwin.io.writers import BaseWriter
from nerwin.io.writers.records import records_of
from nerwin.terminal import printable

_COLOURS = (36, 35, 32, 33, 34, 31)


class Writer(BaseWriter):
    def render(self, documents: Documents, tagged: Tagged) -> bytes:
        records = records_of(documents, tagged)
        entities, ending = records.entities, "" if documents.offsets else "\n"
        text = ending.join([*records.texts, ""])
        shifts = bounds_of([len(record) + len(ending) for record in records.texts])[entities.records]
        starts = (shifts + np.array(entities.starts, np.intp)).tolist()
        ends = (shifts + np.array(entities.ends, np.intp)).tolist()
        marked = self.marked(text, starts, ends, entities.texts, entities.types, list(tagged.spans.names))
        return marked.encode("utf-8", "backslashreplace")

    def marked(
        self,
        text: str,
        starts: list[int],
        ends: list[int],
        inside: list[str],
        types: list[int],
        names: list[str],
    ) -> str:
        gaps = [text[start:end] for start, end in zip([0, *ends], [*starts, len(text)])]
        if self.terminal:
            names, gaps, inside = (list(map(_shown, texts)) for texts in (names, gaps, inside))
        opens, closes = ["["] * len(names), [f" {name}]" for name in names]
        if self.colour:
            opens = [f"\x1b[{_COLOURS[kind % len(_COLOURS)]}m[" for kind in range(len(names))]
            closes = [f"{close}\x1b[0m" for close in closes]
        pieces = zip(gaps, map(opens.__getitem__, types), inside, map(closes.__getitem__, types))
        return "".join([*chain.from_iterable(pieces), gaps[-1]])


def _shown(text: str) -> str:
    return printable(with_line_feeds(text))
