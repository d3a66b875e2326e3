"""Sorts what a tagger got wrong into kinds, and shows each mistake where it was made."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from nerwin.data.arrays import Ints
from nerwin.data.corpus import Corpus, locations
from nerwin.data.tokens import Spans
from nerwin.evaluation.scores import pair_up

KINDS = ("wrong_type", "wrong_boundary", "missed", "spurious")
WRONG_TYPE, WRONG_BOUNDARY, MISSED, SPURIOUS, RIGHT = range(5)
CONTEXT_TOKENS = 6
MOST_OVERHANG = 30  # tokens shown on each side, however far a predicted entity runs on


class Mention(NamedTuple):
    start: int  # in the mistake's context
    end: int
    text: str
    label: str


class Mistake(NamedTuple):
    kind: str
    file: str
    line: int
    context: str  # the tokens around it, with a space between them
    gold: list[Mention]  # one, or none if it is spurious
    predicted: list[Mention]  # all that overlap the gold one

    def to_json(self) -> dict[str, Any]:
        sides = {"gold": self.gold, "predicted": self.predicted}
        return self._asdict() | {side: [one._asdict() for one in found] for side, found in sides.items()}


class Outcomes:
    """A gold entity is right or one mistake; a predicted one that overlaps none of them is one more.

    The gold and the predicted spans must number their types alike.
    """

    def __init__(self, corpus: Corpus, predicted: Spans) -> None:
        self.corpus, self.predicted, gold = corpus, predicted, corpus.spans
        self._paired = ours, theirs = pair_up(gold, predicted)
        self.of_gold = np.where(np.less(*overlapping(gold, predicted)), WRONG_BOUNDARY, MISSED)
        self.of_gold[ours] = np.where(gold.types[ours] == predicted.types[theirs], RIGHT, WRONG_TYPE)
        wrong, spurious = self.of_gold != RIGHT, np.equal(*overlapping(predicted, gold))
        starts, ends, self._types = (
            np.append(a[wrong], b[spurious]) for a, b in zip(gold[:3], predicted[:3])
        )
        self._spans = Spans(starts, ends, self._types, gold.names)
        self._kinds = np.append(self.of_gold[wrong], np.full(np.count_nonzero(spurious), SPURIOUS))

    def counts(self) -> dict[str, dict[str, int]]:
        """For each type, the mistakes of each kind."""
        names = self._spans.names
        table = np.bincount(self._types * len(KINDS) + self._kinds, minlength=len(names) * len(KINDS))
        return {
            name: dict(zip(KINDS, row)) for name, row in zip(names, table.reshape(-1, len(KINDS)).tolist())
        }

    def confusion(self) -> dict[str, dict[str, int]]:
        """Gold type, predicted type and count, of the entities whose start and end were both found."""
        (ours, theirs), names = self._paired, self._spans.names
        pairs = self.corpus.spans.types[ours].astype(np.int64) * len(names) + self.predicted.types[theirs]
        table: dict[str, dict[str, int]] = {}
        for pair, count in np.stack(np.unique(pairs, return_counts=True), 1).tolist():
            table.setdefault(names[pair // len(names)], {})[names[pair % len(names)]] = count
        return table

    def mistakes(self, most: int | None = None) -> Iterator[Mistake]:
        """In the order of the text. If there are more than `most`, that many, spread evenly."""
        order = self._spans.starts.argsort()
        if most is not None and len(order) > most:
            order = order[np.arange(most) * len(order) // max(most, 1)]
        tokens, names = self.corpus.tokens, self._spans.names
        spans = Spans(self._spans.starts[order], self._spans.ends[order], self._types[order], names)
        sentences = tokens.sentence_bounds.searchsorted(spans.starts, "right")
        lows = np.maximum(tokens.sentence_bounds[sentences - 1], spans.starts - MOST_OVERHANG)
        highs = np.minimum(tokens.sentence_bounds[sentences], spans.ends + MOST_OVERHANG)
        columns = self._kinds[order], lows, highs, *overlapping(spans, self.predicted), *spans[:3]
        predicted = np.stack(self.predicted[:3], 1)
        for (file, line), row in zip(locations(self.corpus, spans.starts), np.stack(columns, 1).tolist()):
            kind, low, high, first, last, *own = row
            sides = [own] * (kind != SPURIOUS), predicted[first:last].tolist()
            starts, ends, _ = zip(*sides[0], *sides[1])
            low, high = max(low, min(starts) - CONTEXT_TOKENS), min(high, max(ends) + CONTEXT_TOKENS)
            yield Mistake(KINDS[kind], file, line, *self._in_context(low, high, *sides))

    def _in_context(
        self, low: int, high: int, gold: list[list[int]], predicted: list[list[int]]
    ) -> tuple[str, list[Mention], list[Mention]]:
        words = self.corpus.tokens.words(low, high)
        context, offsets = " ".join(words), [0, *accumulate(len(word) + 1 for word in words)]

        def mention(span: list[int]) -> Mention:
            start, end = offsets[max(span[0], low) - low], offsets[min(span[1], high) - low] - 1
            return Mention(start, end, context[start:end], self._spans.names[span[2]])

        return context, list(map(mention, gold)), list(map(mention, predicted))


def overlapping(spans: Spans, others: Spans) -> tuple[Ints, Ints]:
    """For each span, the range of the others that share a token with it."""
    return others.ends.searchsorted(spans.starts, "right"), others.starts.searchsorted(spans.ends)
