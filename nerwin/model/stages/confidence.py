"""Gives each entity the probability that it is right, from how narrowly its labels won."""

from dataclasses import dataclass

import numpy as np

from nerwin.data.arrays import Floats
from nerwin.model.decoding import runner_ups
from nerwin.model.stages.base import Context, Prediction, SpanStage


@dataclass(frozen=True)
class Confidence(SpanStage):
    slope: float = 1.0
    offset: float = 0.0

    def probabilities(self, margins: Floats) -> Floats:
        """The logistic function of `slope * margin + offset`, by way of tanh, which cannot overflow."""
        return np.tanh(margins * (self.slope / 2) + self.offset / 2) / 2 + 0.5

    def revise(self, prediction: Prediction, context: Context) -> Prediction:
        scores, labels, spans, _ = prediction
        if not len(spans.starts):
            return prediction
        return Prediction(scores, labels, spans, self.probabilities(smallest_margins(prediction)))


def smallest_margins(prediction: Prediction) -> Floats:
    """For each decoded span, the smallest margin among its tokens."""
    scores, labels, spans, _ = prediction
    inside = labels.nonzero()[0]
    if not len(inside):
        return np.zeros(0, np.float32)
    _, margins = runner_ups(scores.take(inside, axis=0), labels.take(inside))
    return np.minimum.reduceat(margins, inside.searchsorted(spans.starts))
