"""Where a ranking loss finds the scores that the gold score has to beat."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from nerwin.data.arrays import Floats, Ints
from nerwin.options import option

# Each gives the weights with which the cells of a row are drawn; barred cells are -inf.
SAMPLERS: dict[str, Callable[[Floats], Floats]] = {
    "hard": lambda scores: np.exp(scores - scores.max(axis=1, keepdims=True)),
    "uniform": lambda scores: (scores > -np.inf).astype(scores.dtype),
}


@dataclass(frozen=True)
class Negatives:
    source: str = option(
        "both",
        "`labels`: a wrong label on the same window. `windows`: the gold label on another window "
        "of the batch whose centre has a different label. `both` adds the two.",
        choices=("both", "labels", "windows"),
    )
    count: int = option(4, "Negatives drawn for a window from each source.", minimum=1, maximum=1000)
    sampler: str = option(
        "hard", "`hard` draws in proportion to exp(score), `uniform` evenly.", choices=SAMPLERS
    )
    window_weight: float = option(0.1, "With `both`, the weight of the windows' term.", minimum=0)

    def draw(self, scores: Floats, gold: Ints, rng: np.random.Generator) -> Iterator[tuple[Ints, Floats]]:
        """For each source, cells of the flattened scores, (windows, count), and each window's weight."""
        windows, labels = scores.shape
        everyone = np.arange(windows)
        wrong = scores.copy()
        wrong[everyone, gold] = -np.inf
        if self.source != "windows":
            drawn = self._draw_columns(wrong, everyone, rng)
            yield everyone[:, None] * labels + drawn, np.ones(windows, scores.dtype)
        if self.source != "labels" and (gold != gold[0]).any():
            drawn = self._draw_columns(np.ascontiguousarray(wrong.T), gold, rng)
            weight = self.window_weight if self.source == "both" else 1
            yield drawn * labels + gold[:, None], np.full(windows, weight, scores.dtype)

    def _draw_columns(self, scores: Floats, rows: Ints, rng: np.random.Generator) -> Ints:
        """`count` columns from each of `rows`, by one search of the whole table's running total."""
        width = scores.shape[1]
        totals = np.add.accumulate(SAMPLERS[self.sampler](scores).ravel(), dtype=np.float64)
        edges = np.concatenate([[0], totals[width - 1 :: width]])
        low, high = edges[rows, None], edges[rows + 1, None]
        points = low + (high - low) * rng.random((len(rows), self.count))
        return np.minimum(totals.searchsorted(points, "right") - rows[:, None] * width, width - 1)
