"""Classifies a tagger's errors, and shows each one in its context."""

from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from nerwin.data.arrays import Bools, Ints
from nerwin.data.corpus import Corpus, locations
from nerwin.data.tokens import Spans
from nerwin.evaluation.scores import pair_up

KINDS = ("wrong_type", "wrong_boundary", "missed", "spurious")
WRONG_TYPE, WRONG_BOUNDARY, MISSED, SPURIOUS, RIGHT = range(5)  # the first four are positions in KINDS
CONTEXT_TOKENS = 6  # shown on each side of the entities
MOST_OVERHANG = 30  # the limit on tokens shown on each side, however long a predicted entity is

_Span = tuple[int, int, int]  # start, end and type


class Mention(NamedTuple):
    start: int  # in characters of the mistake's context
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
        return self._asdict() | {
            "gold": [mention._asdict() for mention in self.gold],
            "predicted": [mention._asdict() for mention in self.predicted],
        }


class Outcomes:
    """What became of each entity.

    A gold entity is either right or one mistake. A predicted entity that overlaps no gold one is a spurious
    mistake. The gold and the predicted spans must number their types in the same way.
    """

    def __init__(self, corpus: Corpus, predicted: Spans) -> None:
        self.corpus = corpus
        self.predicted = predicted
        gold = corpus.spans
        in_gold, in_predicted = pair_up(gold, predicted)
        # The two types of each entity whose start and end were both found.
        self._gold_types = gold.types[in_gold]
        self._predicted_types = predicted.types[in_predicted]
        # (gold entities,): RIGHT, or the kind of mistake
        self.of_gold = np.where(_overlaps_any(gold, predicted), WRONG_BOUNDARY, MISSED)
        self.of_gold[in_gold] = np.where(self._gold_types == self._predicted_types, RIGHT, WRONG_TYPE)

        is_wrong = self.of_gold != RIGHT
        wrong = gold.only(is_wrong)
        spurious = predicted.only(~_overlaps_any(predicted, gold))
        kinds = np.append(self.of_gold[is_wrong], np.full(len(spurious.starts), SPURIOUS))
        starts = np.append(wrong.starts, spurious.starts)
        ends = np.append(wrong.ends, spurious.ends)
        types = np.append(wrong.types, spurious.types)
        order = starts.argsort()
        self._kinds = kinds[order]
        # For each mistake, in text order: the gold entity, or the spurious one.
        self.mistake_spans = Spans(starts[order], ends[order], types[order], gold.names)

    def counts(self) -> dict[str, dict[str, int]]:
        """For each type, the number of mistakes of each kind."""
        names = self.mistake_spans.names
        cells = self.mistake_spans.types * len(KINDS) + self._kinds
        table = np.bincount(cells, minlength=len(names) * len(KINDS)).reshape(-1, len(KINDS))
        return {name: dict(zip(KINDS, row)) for name, row in zip(names, table.tolist())}

    def confusion(self) -> dict[str, dict[str, int]]:
        """Gold type -> predicted type -> count, for the entities whose start and end were both found."""
        names = self.mistake_spans.names
        cells = self._gold_types.astype(np.int64) * len(names) + self._predicted_types
        cells, counts = np.unique(cells, return_counts=True)
        table: dict[str, dict[str, int]] = {}
        for cell, count in zip(cells.tolist(), counts.tolist()):
            gold_type, predicted_type = divmod(cell, len(names))
            row = table.setdefault(names[gold_type], {})
            row[names[predicted_type]] = count
        return table

    def mistakes(self) -> Iterator[Mistake]:
        """In text order."""
        spans = self.mistake_spans
        bounds = self.corpus.tokens.sentence_bounds
        sentences = bounds.searchsorted(spans.starts, "right") - 1
        lows = np.maximum(bounds[sentences], spans.starts - MOST_OVERHANG)
        highs = np.minimum(bounds[sentences + 1], spans.ends + MOST_OVERHANG)
        firsts, lasts = overlapping(spans, self.predicted)
        rows = np.stack([self._kinds, lows, highs, firsts, lasts], axis=1).tolist()
        places = locations(self.corpus, spans.starts)
        all_predicted = np.stack([self.predicted.starts, self.predicted.ends, self.predicted.types], axis=1)
        own_spans = zip(spans.starts.tolist(), spans.ends.tolist(), spans.types.tolist())
        for (file, line), span, (kind, low, high, first, last) in zip(places, own_spans, rows):
            gold = [] if kind == SPURIOUS else [span]
            predicted = all_predicted[first:last].tolist()
            yield Mistake(KINDS[kind], file, line, *self._in_context(gold, predicted, low, high))

    def _in_context(
        self, gold: list[_Span], predicted: list[_Span], low: int, high: int
    ) -> tuple[str, list[Mention], list[Mention]]:
        """The text around these spans, within the tokens from `low` to `high`, and their places in it."""
        starts, ends, _ = zip(*gold, *predicted)
        low = max(low, min(starts) - CONTEXT_TOKENS)
        high = min(high, max(ends) + CONTEXT_TOKENS)
        words = self.corpus.tokens.words(low, high)
        context = " ".join(words)
        word_starts = [0, *accumulate(len(word) + 1 for word in words)]

        def mention(span: _Span) -> Mention:
            first_token, end_token, entity_type = span
            start = word_starts[max(first_token, low) - low]
            end = word_starts[min(end_token, high) - low] - 1  # without the space that follows
            return Mention(start, end, context[start:end], self.mistake_spans.names[entity_type])

        return context, list(map(mention, gold)), list(map(mention, predicted))


def grouped(mistakes: Iterable[Mistake]) -> list[list[Mistake]]:
    """The repeats of each mistake: those with the same words and types, in the gold and in the prediction.

    The largest group comes first. Groups of one size, and the mistakes of a group, keep their order.
    """
    groups: dict[object, list[Mistake]] = {}
    for mistake in mistakes:
        key = (mistake.kind, _without_places(mistake.gold), _without_places(mistake.predicted))
        groups.setdefault(key, []).append(mistake)
    return sorted(groups.values(), key=len, reverse=True)


def _without_places(mentions: list[Mention]) -> tuple[tuple[str, str], ...]:
    return tuple((mention.text, mention.label) for mention in mentions)


def overlapping(spans: Spans, others: Spans) -> tuple[Ints, Ints]:
    """For each span, the range of the others that share a token with it: the first, and one past the last."""
    return others.ends.searchsorted(spans.starts, "right"), others.starts.searchsorted(spans.ends)


def _overlaps_any(spans: Spans, others: Spans) -> Bools:
    firsts, lasts = overlapping(spans, others)
    return firsts < lasts
