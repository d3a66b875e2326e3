"""The best of many noisy trials is partly luck, so it must beat the user's settings on fresh seeds too."""

from statistics import mean, variance
from typing import NamedTuple

from nerwin.tools.tune.trials import STOPPED, Trial, TrialRunner
from nerwin.training.options import Hyperparameters

FEWEST_SEEDS = 2
MOST_SEEDS = 10
# Fresh seeds cannot detect a lucky fit to the dev data itself, so a gain must also exceed this number
# divided by the square root of the number of dev entities.
DEV_NOISE = 0.1
# The 95% quantile of Student's t is close to that of the normal distribution plus a term that shrinks
# with the number of seeds.
_NORMAL_QUANTILE = 1.645
_SMALL_SAMPLE_TERM = 1.25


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
        standard_error = ((variance(self.own) + variance(self.winner)) / seeds) ** 0.5
        t_quantile = _NORMAL_QUANTILE + _SMALL_SAMPLE_TERM / (seeds - 1)
        return max(t_quantile * standard_error, DEV_NOISE / self.dev_entities**0.5)

    @property
    def holds(self) -> bool:
        return self.gain > self.needed


def confirm(
    runner: TrialRunner, winner: Hyperparameters, first_seed: int, deadline: float
) -> Confirmation | None:
    """Trains both on the same seeds. Returns None if time ran out before FEWEST_SEEDS were done."""
    trials = []
    for seed in range(first_seed, first_seed + MOST_SEEDS):
        trials.append(Trial(runner.task.hyperparameters, seed, deadline))
        trials.append(Trial(winner, seed, deadline))
    results = list(runner.results(trials))
    own_scores = []
    winner_scores = []
    for own_result, winner_result in zip(results[::2], results[1::2]):
        if STOPPED not in (own_result.status, winner_result.status):
            own_scores.append(own_result.f1)
            winner_scores.append(winner_result.f1)
    if len(own_scores) < FEWEST_SEEDS:
        return None
    return Confirmation(own_scores, winner_scores, len(runner.dev.corpus.gold.starts))
