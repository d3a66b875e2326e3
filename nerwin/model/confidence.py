"""The probability that an entity is right, from how narrowly its labels won."""

import numpy as np

from nerwin.data.arrays import Floats, Ints
from nerwin.data.tokens import Spans


def runner_ups(scores: Floats, labels: Ints) -> tuple[Ints, Floats]:
    """For each row, the best-scoring other label, and the given label's lead over it."""
    starts = np.arange(0, scores.size, scores.shape[1])
    cells, others = starts + labels, scores.copy()
    others.put(cells, -np.inf)
    rivals = others.argmax(axis=1)
    return rivals, scores.take(cells) - scores.take(starts + rivals)


def weakest_leads(scores: Floats, labels: Ints, spans: Spans) -> Floats:
    """For each span, the smallest lead among its tokens."""
    inside = labels.nonzero()[0]
    if not len(inside):
        return np.zeros(0, np.float32)
    _, leads = runner_ups(scores.take(inside, axis=0), labels.take(inside))
    return np.minimum.reduceat(leads, inside.searchsorted(spans.starts))


def probabilities(leads: Floats, calibration: tuple[float, float]) -> Floats:
    """The logistic function of `slope * lead + offset`."""
    slope, offset = calibration
    return np.tanh(leads * (slope / 2) + offset / 2) / 2 + 0.5
