"""Precision, recall and F1 of whole entities, as conlleval computes them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from nerwin.data.arrays import Bools, Ints
from nerwin.data.corpus import renamed
from nerwin.data.tokens import Spans


@dataclass(frozen=True)
class Counts:
    """Entities in the gold data, in the prediction, and in both. A share of nothing is 0."""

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
        rows = stored["labels"].items()
        return cls.of_labels({name: Counts(r["support"], r["predicted"], r["correct"]) for name, r in rows})

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"labels": {name: row.to_json() for name, row in self.labels.items()}}

    def __repr__(self) -> str:
        shares = f"precision={self.precision:.4f}, recall={self.recall:.4f}, f1={self.f1:.4f}"
        return f"{type(self).__name__}({shares}, support={self.support})"


def pair_up(gold: Spans, predicted: Spans) -> tuple[Ints, Ints]:
    """The spans that have the same start and end: where each is in the one and in the other."""
    ours = np.flatnonzero(gold.starts < gold.ends)
    _, found, theirs = np.intersect1d(
        gold.starts[ours], predicted.starts, assume_unique=True, return_indices=True
    )
    same = gold.ends[ours[found]] == predicted.ends[theirs]
    return ours[found[same]], theirs[same]


def _numbered_alike(one: Spans, other: Spans) -> tuple[Spans, Spans]:
    names = sorted({*one.names, *other.names})
    return renamed(one, names), renamed(other, names)


def are_right(predicted: Spans, gold: Spans) -> Bools:
    """An entity is right if its start, end and type all are."""
    predicted, gold = _numbered_alike(predicted, gold)
    ours, theirs = pair_up(gold, predicted)
    right = np.zeros(len(predicted.starts), bool)
    right[theirs] = gold.types[ours] == predicted.types[theirs]
    return right


def score(gold: Spans, predicted: Spans) -> Scores:
    gold, predicted = _numbered_alike(gold, predicted)
    columns = (gold.types, predicted.types, predicted.types[are_right(predicted, gold)])
    rows = zip(*(np.bincount(types, minlength=len(gold.names)).tolist() for types in columns))
    return Scores.of_labels({name: Counts(*row) for name, row in zip(gold.names, rows) if any(row)})
