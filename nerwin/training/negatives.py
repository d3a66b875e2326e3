"""Where a ranking loss finds the scores that the gold score has to beat."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from nerwin.data.arrays import Floats, Ints
from nerwin.data.labels import LabelSet
from nerwin.model.decoding import Decoder
from nerwin.options import option

# Each gives the weights with which the cells of a row are drawn. Cells that may not be drawn are -inf.
SAMPLERS: dict[str, Callable[[Floats], Floats]] = {
    "hard": lambda scores: np.exp(scores - scores.max(axis=1, keepdims=True)),
    "uniform": lambda scores: (scores > -np.inf).astype(scores.dtype),
}


@dataclass(frozen=True)
class Negatives:
    source: tuple[str, ...] = option(
        ("labels", "sequences"),
        "One source or a list. `labels`: a wrong label on the same window. `windows`: the gold label on "
        "another window of the batch whose centre has a different label. `both`: those two. `sequences`: "
        "the best wrong label sequence.",
        choices=("labels", "windows", "both", "sequences"),
    )
    count: int = option(
        4, "Negatives drawn for a window from `labels` and from `windows`.", minimum=1, maximum=1000
    )
    sampler: str = option(
        "hard", "`hard` draws in proportion to exp(score), `uniform` evenly.", choices=SAMPLERS
    )
    window_weight: float = option(0.1, "The weight of `windows` beside another source.", minimum=0)
    sampled_weight: float = option(0.3, "The weight of `labels` and `windows` beside `sequences`.", minimum=0)

    @property
    def uses_sequences(self) -> bool:
        return "sequences" in self.source

    def draw(self, scores: Floats, gold: Ints, rng: np.random.Generator) -> Iterator[tuple[Ints, float]]:
        """For `labels` and `windows`: cells of the flattened scores, (windows, count), and their weight."""
        uses_labels = "labels" in self.source or "both" in self.source
        uses_windows = "windows" in self.source or "both" in self.source
        weight = self.sampled_weight if self.uses_sequences else 1.0
        window_count, label_count = scores.shape
        windows = np.arange(window_count)
        wrong = scores.copy()
        wrong[windows, gold] = -np.inf
        if uses_labels:
            labels = self._draw_columns(wrong, windows, rng)
            yield windows[:, None] * label_count + labels, weight
        if uses_windows and (gold != gold[0]).any():
            if uses_labels or self.uses_sequences:
                weight *= self.window_weight
            others = self._draw_columns(np.ascontiguousarray(wrong.T), gold, rng)
            yield others * label_count + gold[:, None], weight

    def _draw_columns(self, scores: Floats, rows: Ints, rng: np.random.Generator) -> Ints:
        """`count` columns from each of `rows`, by one search of the whole table's running total."""
        width = scores.shape[1]
        totals = np.add.accumulate(SAMPLERS[self.sampler](scores).ravel(), dtype=np.float64)
        row_edges = np.concatenate([[0], totals[width - 1 :: width]])
        low = row_edges[rows, None]
        high = row_edges[rows + 1, None]
        points = low + (high - low) * rng.random((len(rows), self.count))
        columns = totals.searchsorted(points, "right") - rows[:, None] * width
        return np.minimum(columns, width - 1)


def best_wrong_sequences(scores: Floats, gold: Ints, bounds: Ints, margin: float) -> Ints:
    """For each sequence, the best legal labels once every wrong label has gained the margin.

    That is the sequence that violates the margin most, or the gold one if none does.
    """
    handicapped = scores.copy()
    handicapped[np.arange(len(gold)), gold] -= margin
    return _decoder(scores.shape[1]).best_labels(handicapped, bounds)


@cache
def _decoder(label_count: int) -> Decoder:
    type_count = LabelSet.type_of(label_count - 1) + 1
    return Decoder(LabelSet([""] * type_count))
