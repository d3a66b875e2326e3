"""The best of many noisy trials is partly luck, so it meets the user's own recipe again on fresh seeds."""

from statistics import mean, variance
from typing import NamedTuple

from nerwin.tools.tune.trials import STOPPED, Trial, TrialRunner
from nerwin.training.options import Hyperparameters

FEWEST_SEEDS, MOST_SEEDS = 2, 10
# Fresh seeds do not undo a lucky fit to dev itself: a gain must pass this over the root of its entities.
DEV_NOISE = 0.1


class Confirmation(NamedTuple):
    own: list[float]  # F1 on each seed
    winner: list[float]
    dev_entities: int

    @property
    def gain(self) -> float:
        return mean(self.winner) - mean(self.own)

    @property
    def needed(self) -> float:
        """The gain that chance would explain, by a one-sided t test at about 95%."""
        seeds = len(self.own)
        error = ((variance(self.own) + variance(self.winner)) / seeds) ** 0.5
        return max((1.645 + 1.25 / (seeds - 1)) * error, DEV_NOISE / self.dev_entities**0.5)

    @property
    def holds(self) -> bool:
        return self.gain > self.needed


def confirm(
    bench: TrialRunner, winner: Hyperparameters, first_seed: int, deadline: float
) -> Confirmation | None:
    """None if time ran out before the fewest seeds."""
    seeds, recipes = range(first_seed, first_seed + MOST_SEEDS), (bench.task.hyperparameters, winner)
    results = list(
        bench.results(Trial(hyperparameters, seed, deadline) for seed in seeds for hyperparameters in recipes)
    )
    pairs = [
        (own.f1, other.f1)
        for own, other in zip(results[::2], results[1::2])
        if STOPPED not in (own.status, other.status)
    ]
    if len(pairs) < FEWEST_SEEDS:
        return None
    own, other = map(list, zip(*pairs))
    return Confirmation(own, other, len(bench.dev.corpus.gold.starts))
