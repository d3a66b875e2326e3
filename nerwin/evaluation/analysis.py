"""Scores with what lies behind them: how sure they are, what went wrong, and what makes them misleading."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from nerwin.data.arrays import Bools
from nerwin.data.corpus import Corpus, renamed
from nerwin.data.tokens import Spans
from nerwin.evaluation.mistakes import KINDS, RIGHT, Mistake, Outcomes
from nerwin.evaluation.resampling import Difference, Interval, Resampler
from nerwin.evaluation.scores import Scores, score
from nerwin.model.model import Model
from nerwin.tools.check import SERIOUS_SHARING


class System(NamedTuple):
    """What is scored. Another system's tags have no model."""

    name: str
    spans: Spans
    model: Model | None = None


class Recall(NamedTuple):
    recall: float
    support: int


class Rival(NamedTuple):
    name: str
    scores: Scores
    difference: Difference

    def to_json(self) -> dict[str, Any]:
        f1, interval, p_value = self.difference
        test = {"difference": f1, "difference_interval": interval, "p_value": p_value}
        return {"model": self.name, **self.scores.to_json(), **test}


@dataclass(frozen=True, repr=False)
class Evaluation(Scores):
    """What `nerwin eval` reports. `print` it for the tables."""

    f1_interval: Interval | None  # 95%; None with too few entities
    resampled: str  # "document" or "sentence"
    errors_by_label: dict[str, dict[str, int]]
    confusion: dict[str, dict[str, int]]
    seen: Recall | None  # on names that the training data has, letter for letter; None without a model
    unseen: Recall | None
    overlap: float | None  # the share of tokens in sentences that the training data has too
    against: Rival | None
    notices: list[str]
    system: System = field(compare=False)
    outcomes: Outcomes = field(compare=False)

    @property
    def errors(self) -> dict[str, int]:
        return {kind: sum(row[kind] for row in self.errors_by_label.values()) for kind in KINDS}

    def mistakes(self) -> Iterator[Mistake]:
        """Each error in its context, with its file and line."""
        return self.outcomes.mistakes()

    def to_json(self) -> dict[str, Any]:
        report = super().to_json()
        for name, row in report["labels"].items():
            row["errors"] = self.errors_by_label[name]
        return report | {
            "f1_interval": self.f1_interval,
            "resampled": self.resampled,
            "errors": self.errors,
            "confusion": self.confusion,
            "seen": self.seen and self.seen._asdict(),
            "unseen": self.unseen and self.unseen._asdict(),
            "overlap": self.overlap,
            "against": self.against and self.against.to_json(),
            "notices": self.notices,
        }

    def to_html(self) -> str:
        """The page that `eval --html` writes."""
        from nerwin.evaluation.page import evaluation_page

        return evaluation_page(self)

    def __str__(self) -> str:
        from nerwin.evaluation.report import format_evaluation

        return format_evaluation(self)


def analyse(gold: Corpus, system: System, rival: System | None, notices: Sequence[str] = ()) -> Evaluation:
    systems = [system, rival] if rival else [system]
    names = sorted({*gold.spans.names, *(name for one in systems for name in one.spans.names)})
    gold, predicted = replace(gold, spans=renamed(gold.spans, names)), renamed(system.spans, names)
    scores, outcomes, resampler = score(gold.spans, predicted), Outcomes(gold, predicted), Resampler(gold)
    memory = system.model and system.model.hashes
    overlaps = [
        one.model.hashes.share_seen(gold) if one.model and one.model.hashes else None for one in systems
    ]
    seen, unseen = (_recall(outcomes, among) for among in memory.recall(gold)[0]) if memory else (None, None)
    against = None
    if rival:
        theirs = renamed(rival.spans, names)
        against = Rival(rival.name, score(gold.spans, theirs), resampler.compare(predicted, theirs))
    labelled = [name for name, row in scores.labels.items() if row.support]
    if not labelled:
        notices = [*notices, "the gold data has no entities, so every score is 0"]
    return Evaluation(
        **vars(scores),
        f1_interval=resampler.interval(predicted),
        resampled=resampler.unit,
        errors_by_label={name: row for name, row in outcomes.counts().items() if name in scores.labels},
        confusion=outcomes.confusion(),
        seen=seen,
        unseen=unseen,
        overlap=overlaps[0],
        against=against,
        notices=[*notices, *(line for pair in zip(systems, overlaps) for line in _notices(*pair, labelled))],
        system=system,
        outcomes=outcomes,
    )


def _recall(outcomes: Outcomes, among: Bools) -> Recall:
    support = int(np.count_nonzero(among))
    return Recall(int(np.count_nonzero(outcomes.of_gold[among] == RIGHT)) / max(support, 1), support)


def _notices(system: System, overlap: float | None, labelled: list[str]) -> Iterator[str]:
    if not system.model:
        return
    if overlap and overlap >= SERIOUS_SHARING:
        yield (
            f"{overlap:.0%} of the text is in sentences that {system.name} was trained on, "
            "so its scores are too high"
        )
    if unknown := {*labelled} - {*system.model.types}:
        yield f"{system.name} was not trained on {_listed(unknown)}; all of those count as errors"
    found = {name for name, count in zip(system.spans.names, np.bincount(system.spans.types)) if count}
    if unlabelled := found - {*labelled}:
        yield f"the gold data has no {_listed(unlabelled)}; all that {system.name} finds count as errors"


def _listed(names: set[str], most: int = 10) -> str:
    return ", ".join(sorted(names)[:most]) + f" and {len(names) - most} more" * (len(names) > most)
