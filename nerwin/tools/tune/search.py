"""Optuna proposes recipes until only the time to confirm the best one is left."""

from collections import deque
from collections.abc import Iterator
from importlib.util import find_spec
from math import inf
from time import monotonic
from typing import Any

from nerwin.errors import ConfigError, install_advice
from nerwin.tools.tune.confirmation import FEWEST_SEEDS, MOST_SEEDS
from nerwin.tools.tune.space import FIRST_STEPS, axes_around, varied
from nerwin.tools.tune.trials import FINISHED, STOPPED, Result, Trial, TrialRunner

MOST_TRIALS = 1000
CONFIRMING_SHARE, MOST_CONFIRMING_SHARE = 0.35, 0.6  # of the time
SLOWEST = 5  # a trial is stopped at this many times the length of the user's own
PAIR_COST = 3  # of a run of the user's recipe and one of a larger winner, in runs of the first


def check_optuna() -> None:
    if not find_spec("optuna"):
        raise ConfigError(f"tune needs Optuna, unless given --grid; {install_advice('tune')}")


def run_search(bench: TrialRunner, deadline: float) -> Iterator[Result]:
    """The first result is that of the user's own hyperparameters. Each trial has a seed of its own."""
    own = bench.task.hyperparameters
    axes = axes_around(own, resizable=not bench.task.base)
    study, left = _study(axes, own.training.seed), deadline - monotonic()
    end, longest = deadline - CONFIRMING_SHARE * left, inf  # until it is known how long a run takes
    running = deque[Any]()

    def trials() -> Iterator[Trial]:
        for number in range(MOST_TRIALS):
            if number and monotonic() > end:
                return
            running.append(asked := study.ask())
            hyperparameters = varied(
                own, {name: asked.suggest_categorical(name, axes[name]) for name in axes}
            )
            yield Trial(hyperparameters, own.training.seed + number, end if number else deadline, longest)

    for number, result in enumerate(bench.results(trials())):
        if not number and result.status == FINISHED:
            end = deadline - _time_to_confirm(PAIR_COST * result.seconds / bench.workers, left)
            longest = SLOWEST * result.seconds + 1
        study.tell(running.popleft(), result.f1)
        if result.status != STOPPED or result.seconds >= longest or not number:
            yield result


def _time_to_confirm(pair: float, left: float) -> float:
    wanted = max(CONFIRMING_SHARE * left, (FEWEST_SEEDS + 1) * pair)
    return min(wanted, MOST_SEEDS * pair + 1, MOST_CONFIRMING_SHARE * left)


def _study(axes: dict[str, list[Any]], seed: int) -> Any:
    import optuna

    steps = [step for step in FIRST_STEPS if all(value in axes[name][1:] for name, value in step.items())]
    sampler = optuna.samplers.TPESampler(n_startup_trials=len(steps), seed=seed % 2**32)
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)  # or it announces the study
    study = optuna.create_study(direction="maximize", sampler=sampler)
    optuna.logging.set_verbosity(verbosity)
    for step in [{}, *steps]:
        study.enqueue_trial({name: step.get(name, values[0]) for name, values in axes.items()})
    return study
