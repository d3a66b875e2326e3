"""Fits, on validation data, the few numbers of the stages that follow the network."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from nerwin.data.arrays import Bools, Floats
from nerwin.data.labels import LabelSet
from nerwin.evaluation.scores import Scores, are_right
from nerwin.model.model import Model
from nerwin.model.quantization import rounded
from nerwin.model.stages.base import Prediction
from nerwin.model.stages.bias import LabelBias
from nerwin.model.stages.confidence import Confidence, smallest_margins
from nerwin.model.stages.mentions import MentionVotes
from nerwin.tagging.pipeline import Pipeline
from nerwin.training.validation import Validation

# The values that are tried, in target margins. The first is the default.
CHOICES: dict[str, tuple[Any, ...]] = {
    "outside_bias": (0.0, -0.5, -0.25, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0),
    "entity_cost": (0.0, -0.5, 0.5, 1.0, 1.5, 2.0, 3.0),
    "mention_weight": (2.25, 0.0, 0.75, 1.5, 3.0, 4.0),
}
_PENALTY = 0.1  # F1 for each target margin from the default, over the root of the number of entities
_DEFAULT_CONFIDENCE = Confidence(slope=1.5, offset=0.0)
_MOST_SCORES = 1 << 24  # tokens times labels


@dataclass(frozen=True)
class Calibration:
    """Its numbers are in units of the loss's target margin, which sets the scale of the scores."""

    target_margin: float
    outside_bias: float = CHOICES["outside_bias"][0]
    entity_cost: float = CHOICES["entity_cost"][0]
    mention_weight: float = CHOICES["mention_weight"][0]
    confidence: Confidence = _DEFAULT_CONFIDENCE

    def score_stages(self) -> tuple[LabelBias, MentionVotes]:
        unit = self.target_margin
        return LabelBias(self.outside_bias * unit, self.entity_cost * unit), MentionVotes(
            self.mention_weight * unit
        )

    def apply(self, model: Model) -> Model:
        """The finished model. The bias is added to the network's own, where it costs no time."""
        bias, votes = self.score_stages()
        weights = model.network.weights
        name = "b" if model.network.is_linear else "c"
        weights = rounded(weights | {name: weights[name] + bias.per_label(LabelSet(model.types))})
        confidence = replace(self.confidence, slope=self.confidence.slope / self.target_margin)
        network = replace(model.network, weights=weights)
        return replace(
            model, network=network, stages=(votes, confidence), gate=None
        )  # it fitted the old bias


def fit_calibration(
    trials: Sequence[tuple[Model, Validation]], target_margin: float, fits_biases: bool = True
) -> Calibration:
    """The calibration that is best for the models together, each on its own validation data."""
    scored = [_ScoredData(model, validation) for model, validation in trials]

    @cache
    def penalised_f1(calibration: Calibration) -> float:
        scores = Scores.total(data.scores(calibration) for data in scored)
        distance = sum(abs(getattr(calibration, name) - values[0]) for name, values in CHOICES.items())
        return scores.f1 - _PENALTY * distance / (scores.support + 1) ** 0.5

    best = Calibration(target_margin)
    if fits_biases:
        for name in (*CHOICES, "outside_bias"):  # one number at a time
            best = max((replace(best, **{name: value}) for value in CHOICES[name]), key=penalised_f1)
    margins, right = zip(*(data.outcomes(best) for data in scored))
    confidence = fit_confidence(np.concatenate(margins) / target_margin, np.concatenate(right))
    return replace(best, confidence=confidence)


class _ScoredData:
    """Validation data whose windows are scored once, and then decoded under many calibrations."""

    def __init__(self, model: Model, validation: Validation) -> None:
        most_tokens = _MOST_SCORES // len(LabelSet(model.types))
        sentences = validation.corpus.tokens.sentence_bounds[:-1].searchsorted(most_tokens)
        self._validation = validation.select(np.arange(sentences))
        self._tokens = self._validation.corpus.tokens
        self._pipeline = Pipeline(model, self._tokens.vocab)
        self._window_scores = self._pipeline.window_scores(self._tokens)

    def scores(self, calibration: Calibration) -> Scores:
        return self._validation.score(self._predict(calibration).spans)

    def outcomes(self, calibration: Calibration) -> tuple[Floats, Bools]:
        """The smallest margin of each predicted entity, and whether the entity is right."""
        prediction = self._predict(calibration)
        checked = self._validation.checked(prediction.spans)
        is_checked = np.isin(prediction.spans.starts, checked.starts)
        return smallest_margins(prediction)[is_checked], are_right(checked, self._validation.corpus.gold)

    def _predict(self, calibration: Calibration) -> Prediction:
        return self._pipeline.decode(self._window_scores.copy(), self._tokens, calibration.score_stages())


def fit_confidence(margins: Floats, right: Bools) -> Confidence:
    """Logistic regression with a prior at the default. Steps on a bound of the curvature cannot overshoot."""
    prior = np.array([_DEFAULT_CONFIDENCE.slope, _DEFAULT_CONFIDENCE.offset])
    inputs = np.column_stack([margins, np.ones(len(margins))])
    inverse_curvature = np.linalg.inv(inputs.T @ inputs / 4 + np.eye(2))
    fitted = prior.copy()
    for _ in range(100):
        errors = Confidence(*fitted).probabilities(margins) - right
        fitted -= inverse_curvature @ (inputs.T @ errors + fitted - prior)
    slope, offset = fitted.tolist()
    return Confidence(round(max(slope, 0.01), 4), round(offset, 4))
