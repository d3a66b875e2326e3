"""Shifts the balance between precision and recall."""

from dataclasses import dataclass

import numpy as np

from nerwin.data.arrays import Floats
from nerwin.data.labels import OUTSIDE, LabelSet
from nerwin.model.stages.base import Context, ScoreStage


@dataclass(frozen=True)
class LabelBias(ScoreStage):
    outside_bias: float  # taken from the score of `O`: more and longer entities
    entity_cost: float  # taken from the score of each entity's first label: fewer entities

    @property
    def allows_gate(self) -> bool:
        return self.outside_bias <= 0 <= self.entity_cost

    def per_label(self, labels: LabelSet) -> Floats:
        biases = np.zeros(len(labels), np.float32)
        biases[OUTSIDE] = -self.outside_bias
        biases[labels.starts_entity] = -self.entity_cost
        return biases

    def adjust(self, scores: Floats, context: Context) -> None:
        scores += self.per_label(context.labels)
