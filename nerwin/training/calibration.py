"""Fits on dev the few numbers that act after the network: the lean against `O`, the weight of other
mentions, and the calibration of scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from nerwin.data.arrays import Bools, Floats, Ints
from nerwin.data.labels import BEGIN, OUTSIDE, ROLES, SINGLE, label_count
from nerwin.data.tokens import Spans
from nerwin.evaluation.scores import Scores, are_right
from nerwin.model.confidence import weakest_leads
from nerwin.model.mentions import mention_votes
from nerwin.model.model import Model
from nerwin.model.quantization import rounded
from nerwin.tagging.pipeline import Pipeline
from nerwin.training.validation import Validation

# In safe leads. The first of each is the default, which dev has to speak against.
CHOICES: dict[str, tuple[Any, ...]] = {
    "lean": (0.0, -0.5, -0.25, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0),
    "entity_cost": (0.0, -0.5, 0.5, 1.0, 1.5, 2.0),
    "mention_weight": (2.25, 0.0, 0.75, 1.5, 3.0, 4.0),
}
_DOUBT = 0.03  # F1 lost for each safe lead from the default, over the root of the number of entities
_CALIBRATION = (1.5, 0.0)
_MOST_SCORES = 1 << 24


@dataclass(frozen=True)
class Calibration:
    unit: float  # the loss's safe lead, the scale of its scores
    lean: float = CHOICES["lean"][0]
    entity_cost: float = CHOICES["entity_cost"][0]
    mention_weight: float = CHOICES["mention_weight"][0]
    calibration: tuple[float, float] = _CALIBRATION

    def biases(self, labels: int) -> Floats:
        biases = np.zeros(labels, np.float32)
        biases[OUTSIDE] = -self.lean
        for role in (BEGIN, SINGLE):
            biases[1 + role :: len(ROLES)] = -self.entity_cost
        return biases * self.unit

    def apply(self, model: Model) -> Model:
        weights, bias = model.network.weights, "b" if model.network.is_linear else "c"
        weights = rounded(weights | {bias: weights[bias] + self.biases(len(weights[bias]))})
        slope, offset = self.calibration
        return replace(
            model,
            network=replace(model.network, weights=weights),
            mention_weight=self.mention_weight * self.unit,
            calibration=(slope / self.unit, offset),
        )


def fit_calibration(
    trials: Sequence[tuple[Model, Validation]], unit: float, searches: bool = True
) -> Calibration:
    """The best for the models together, each on its own validation data. Unless it `searches`, it only
    calibrates."""
    decoders = [_Decodings(model, validation, unit) for model, validation in trials]

    @cache
    def merit(finish: Calibration) -> float:
        scores = Scores.total(decoder.scores(finish) for decoder in decoders)
        distance = sum(abs(getattr(finish, name) - values[0]) for name, values in CHOICES.items())
        return scores.f1 - _DOUBT * distance / (scores.support + 1) ** 0.5

    finish = Calibration(unit)
    for name in (*CHOICES, "lean") if searches else ():
        finish = max((replace(finish, **{name: value}) for value in CHOICES[name]), key=merit)
    leads, right = map(np.concatenate, zip(*(decoder.outcomes(finish) for decoder in decoders)))
    return replace(finish, calibration=_logistic_fit(leads, right))


class _Decodings:
    """Decodes one model's scores of its validation data under different biases."""

    def __init__(self, model: Model, validation: Validation, unit: float) -> None:
        most_tokens = _MOST_SCORES // label_count(len(model.types))
        sentences = validation.corpus.tokens.sentence_bounds[:-1].searchsorted(most_tokens)
        self._validation = validation.select(np.arange(sentences))
        self._tokens = self._validation.corpus.tokens
        self._unit = unit
        pipeline = Pipeline(model, self._tokens.vocab)
        self._decoder = pipeline.decoder
        self._plain = pipeline.window_scores(self._tokens)
        # Tagging takes the votes after the biases; taking them once, before, makes the search far quicker.
        self._voted, self._votes = mention_votes(self._plain, self._tokens, pipeline.forms)

    def scores(self, finish: Calibration) -> Scores:
        return self._validation.score(self._decode(finish)[2])

    def outcomes(self, finish: Calibration) -> tuple[Floats, Bools]:
        """The weakest lead of each entity, and whether the entity is right."""
        scores, labels, spans = self._decode(finish)
        leads = weakest_leads(scores, labels, spans) / self._unit
        checked = self._validation.checked(spans)
        return leads[np.isin(spans.starts, checked.starts)], are_right(checked, self._validation.corpus.gold)

    def _decode(self, finish: Calibration) -> tuple[Floats, Ints, Spans]:
        scores = self._plain + finish.biases(self._plain.shape[1])
        scores[self._voted] += finish.mention_weight * self._unit * self._votes
        labels = self._decoder.best_labels(scores, self._tokens.sentence_bounds)
        return scores, labels, self._decoder.spans(labels)


def _logistic_fit(leads: Floats, right: Bools) -> tuple[float, float]:
    """Slope and offset, drawn toward the default. Steps on a bound of the curvature cannot overshoot."""
    prior, inputs = np.array(_CALIBRATION), np.stack([leads, np.ones(len(leads))], axis=1)
    inverse, fitted = np.linalg.inv(inputs.T @ inputs / 4 + np.eye(2)), prior.copy()
    for _ in range(100):
        errors = np.tanh(inputs @ fitted / 2) / 2 + 0.5 - right
        fitted -= inverse @ (inputs.T @ errors + fitted - prior)
    return round(max(float(fitted[0]), 0.01), 4), round(float(fitted[1]), 4)
