"""The data of an evaluation. `analysis` computes it, and `report` and `page` show it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from nerwin.data.tokens import Spans
from nerwin.evaluation.mistakes import KINDS, Mistake, Outcomes, grouped
from nerwin.evaluation.resampling import Difference, Interval
from nerwin.evaluation.scores import Scores
from nerwin.model.model import Model


class System(NamedTuple):
    """The predictions that are scored. `model` is None if they were read from a file."""

    name: str
    spans: Spans
    model: Model | None = None


class Recall(NamedTuple):
    """Recall on a part of the gold entities, and the size of that part."""

    recall: float
    support: int


class Comparison(NamedTuple):
    """A second system's name and scores, and how far the first system's F1 is above its own."""

    name: str
    scores: Scores
    difference: Difference

    def to_json(self) -> dict[str, Any]:
        return {
            "model": self.name,
            **self.scores.to_json(),
            "difference": self.difference.f1,
            "difference_interval": self.difference.interval,
            "p_value": self.difference.p_value,
        }


@dataclass(frozen=True, repr=False)
class Results(Scores):
    """Scores with their confidence interval, the errors, and warnings about what may distort them."""

    f1_interval: Interval | None  # 95%; None with too few entities
    resampled: str  # "document" or "sentence"
    errors_by_label: dict[str, dict[str, int]]
    confusion: dict[str, dict[str, int]]
    seen: Recall | None  # on names that occur exactly in the training data; None without a model
    unseen: Recall | None
    overlap: float | None  # the share of tokens in sentences that are also in the training data
    against: Comparison | None
    notices: list[str]
    system: System = field(compare=False)
    outcomes: Outcomes = field(compare=False)

    @property
    def errors(self) -> dict[str, int]:
        """The number of errors of each kind."""
        return {kind: sum(row[kind] for row in self.errors_by_label.values()) for kind in KINDS}

    def mistakes(self) -> Iterator[Mistake]:
        """Each error in its context, with its file and line."""
        return self.outcomes.mistakes()

    def mistake_groups(self) -> list[list[Mistake]]:
        """The repeats of each error, the most frequent error first."""
        return grouped(self.mistakes())

    def to_json(self) -> dict[str, Any]:
        report = super().to_json()
        for name, row in report["labels"].items():
            row["errors"] = self.errors_by_label[name]
        return report | {
            "f1_interval": self.f1_interval,
            "resampled": self.resampled,
            "errors": self.errors,
            "confusion": self.confusion,
            "seen": self.seen._asdict() if self.seen else None,
            "unseen": self.unseen._asdict() if self.unseen else None,
            "overlap": self.overlap,
            "against": self.against.to_json() if self.against else None,
            "notices": self.notices,
        }
