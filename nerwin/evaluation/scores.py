"""Precision, recall and F1 of whole entities, as conlleval computes them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from nerwin.data.arrays import Bools, Ints
from nerwin.data.tokens import Spans, renamed


@dataclass(frozen=True)
class Counts:
    """The numbers of entities in the gold data, in the prediction, and in both. 0 out of 0 scores 0."""

    support: int
    predicted: int
    correct: int

    @property
    def precision(self) -> float:
        return self.correct / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return self.correct / max(self.support, 1)

    @property
    def f1(self) -> float:
        return 2 * self.correct / max(self.support + self.predicted, 1)

    def to_json(self) -> dict[str, Any]:
        names = ("precision", "recall", "f1", "support", "predicted", "correct")
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True)
class Scores(Counts):
    """The counts over all types, and in `labels` for each."""

    labels: dict[str, Counts]

    @classmethod
    def of_labels(cls, labels: dict[str, Counts]) -> "Scores":
        return cls(
            sum(counts.support for counts in labels.values()),
            sum(counts.predicted for counts in labels.values()),
            sum(counts.correct for counts in labels.values()),
            labels,
        )

    @classmethod
    def total(cls, parts: Iterable["Scores"]) -> "Scores":
        """The scores of several data sets taken as one."""
        sums: defaultdict[str, Ints] = defaultdict(lambda: np.zeros(3, np.intp))
        for part in parts:
            for name, counts in part.labels.items():
                sums[name] += counts.support, counts.predicted, counts.correct
        return cls.of_labels({name: Counts(*sums[name].tolist()) for name in sorted(sums)})

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Scores":
        labels = {
            name: Counts(row["support"], row["predicted"], row["correct"])
            for name, row in stored["labels"].items()
        }
        return cls.of_labels(labels)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"labels": {name: row.to_json() for name, row in self.labels.items()}}

    def __repr__(self) -> str:
        shares = f"precision={self.precision:.4f}, recall={self.recall:.4f}, f1={self.f1:.4f}"
        return f"{type(self).__name__}({shares}, support={self.support})"


def pair_up(gold: Spans, predicted: Spans) -> tuple[Ints, Ints]:
    """The spans that have the same start and end on both sides: their positions in each of the two."""
    nonempty = np.flatnonzero(gold.starts < gold.ends)
    _, in_nonempty, in_predicted = np.intersect1d(
        gold.starts[nonempty], predicted.starts, assume_unique=True, return_indices=True
    )
    in_gold = nonempty[in_nonempty]
    same_end = gold.ends[in_gold] == predicted.ends[in_predicted]
    return in_gold[same_end], in_predicted[same_end]


def are_right(predicted: Spans, gold: Spans) -> Bools:
    """For each predicted entity, whether a gold one has the same start, end and type."""
    predicted, gold = _with_shared_types(predicted, gold)
    in_gold, in_predicted = pair_up(gold, predicted)
    is_right = np.zeros(len(predicted.starts), bool)
    is_right[in_predicted] = gold.types[in_gold] == predicted.types[in_predicted]
    return is_right


def score(gold: Spans, predicted: Spans) -> Scores:
    """A type that occurs on neither side is left out."""
    gold, predicted = _with_shared_types(gold, predicted)

    def count_by_type(types: Ints) -> list[int]:
        return np.bincount(types, minlength=len(gold.names)).tolist()

    support = count_by_type(gold.types)
    found = count_by_type(predicted.types)
    correct = count_by_type(predicted.types[are_right(predicted, gold)])
    rows = zip(gold.names, map(Counts, support, found, correct))
    return Scores.of_labels({name: counts for name, counts in rows if counts.support or counts.predicted})


def _with_shared_types(one: Spans, other: Spans) -> tuple[Spans, Spans]:
    """The same spans, with their types numbered by one list of names."""
    names = sorted({*one.names, *other.names})
    return renamed(one, names), renamed(other, names)
