"""Evaluates predictions against gold data: the scores, their uncertainty, the errors, and warnings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nerwin.data.arrays import Bools
from nerwin.data.corpus import Corpus
from nerwin.data.tokens import renamed
from nerwin.evaluation.mistakes import RIGHT, Outcomes
from nerwin.evaluation.report import format_evaluation
from nerwin.evaluation.resampling import Resampler
from nerwin.evaluation.results import Comparison, Recall, Results, System
from nerwin.evaluation.scores import score

# The share of a file's tokens, in sentences that the training data also has, that earns a warning.
# Every real corpus repeats a few datelines.
SERIOUS_SHARING = 0.05
_MOST_LISTED_TYPES = 10


@dataclass(frozen=True, repr=False)
class Evaluation(Results):
    """What `nerwin eval` reports. `print` it for the tables."""

    def to_html(self) -> str:
        """The page that `eval --html` writes."""
        from nerwin.evaluation.page import evaluation_page

        return evaluation_page(self)

    def __str__(self) -> str:
        return format_evaluation(self)


def analyse(gold: Corpus, system: System, other: System | None, notices: Sequence[str] = ()) -> Evaluation:
    """Scores `system`, and compares it with `other`. `notices` are warnings that the caller already has."""
    types = sorted({*gold.spans.names, *system.spans.names, *(other.spans.names if other else ())})
    gold = replace(gold, spans=renamed(gold.spans, types))
    predicted = renamed(system.spans, types)
    scores = score(gold.spans, predicted)
    outcomes = Outcomes(gold, predicted)
    resampler = Resampler(gold)
    seen, unseen = _seen_and_unseen_recall(system, outcomes)
    overlap = _training_overlap(system, gold)

    notices = list(notices)
    gold_types = {name for name, counts in scores.labels.items() if counts.support}
    if not gold_types:
        notices.append("the gold data has no entities, so every score is 0")
    notices += _warnings(system, overlap, gold_types)

    against = None
    if other:
        other_predicted = renamed(other.spans, types)
        difference = resampler.compare(predicted, other_predicted)
        against = Comparison(other.name, score(gold.spans, other_predicted), difference)
        notices += _warnings(other, _training_overlap(other, gold), gold_types)

    return Evaluation(
        **vars(scores),
        f1_interval=resampler.interval(predicted),
        resampled=resampler.unit,
        errors_by_label={name: row for name, row in outcomes.counts().items() if name in scores.labels},
        confusion=outcomes.confusion(),
        seen=seen,
        unseen=unseen,
        overlap=overlap,
        against=against,
        notices=notices,
        system=system,
        outcomes=outcomes,
    )


def _training_overlap(system: System, gold: Corpus) -> float | None:
    if not system.model or not system.model.hashes:
        return None
    return system.model.hashes.share_seen(gold)


def _seen_and_unseen_recall(system: System, outcomes: Outcomes) -> tuple[Recall | None, Recall | None]:
    if not system.model or not system.model.hashes:
        return None, None
    of_entities, _ = system.model.hashes.recall(outcomes.corpus)
    is_seen, is_unseen = of_entities
    return _recall(outcomes, is_seen), _recall(outcomes, is_unseen)


def _recall(outcomes: Outcomes, among: Bools) -> Recall:
    support = int(np.count_nonzero(among))
    correct = int(np.count_nonzero(outcomes.of_gold[among] == RIGHT))
    return Recall(correct / max(support, 1), support)


def _warnings(system: System, overlap: float | None, gold_types: set[str]) -> Iterator[str]:
    """What makes a system's scores on this data misleading."""
    if not system.model:
        if gold_types and system.spans.names and gold_types.isdisjoint(system.spans.names):
            yield f"{system.name}: none of the predicted types is among the gold ones; pair them with --map"
        return
    if overlap is not None and overlap >= SERIOUS_SHARING:
        yield (
            f"{overlap:.0%} of the text is in sentences that {system.name} was trained on, "
            "so its scores are too high"
        )
    untrained = gold_types - set(system.spans.names)
    if untrained:
        yield f"{system.name} was not trained on {_listed(untrained)}; all of those count as errors"
    counts = np.bincount(system.spans.types)
    predicted_types = {name for name, count in zip(system.spans.names, counts) if count}
    unlabelled = predicted_types - gold_types
    if unlabelled:
        yield f"the gold data has no {_listed(unlabelled)}; all that {system.name} finds count as errors"


def _listed(types: set[str]) -> str:
    text = ", ".join(sorted(types)[:_MOST_LISTED_TYPES])
    if len(types) > _MOST_LISTED_TYPES:
        text += f" and {len(types) - _MOST_LISTED_TYPES} more"
    return text
