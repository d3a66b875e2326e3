"""Optuna proposes hyperparameters until only the time for confirming the best ones is left."""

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
CONFIRMING_SHARE = 0.35  # of the time
MOST_CONFIRMING_SHARE = 0.6
# These two are multiples of the time of one run with the user's own hyperparameters.
LONGEST_TRIAL = 5  # a trial is stopped after this long
PAIR_COST = 3  # one seed of the confirmation: the user's own run, and one of a winner that may be larger
_SLACK_SECONDS = 1
_OPTUNA_SEEDS = 2**32


def check_optuna() -> None:
    if not find_spec("optuna"):
        raise ConfigError(f"tune needs Optuna, unless given --grid; {install_advice('tune')}")


def run_search(runner: TrialRunner, deadline: float) -> Iterator[Result]:
    """The first result is that of the user's own hyperparameters. Each trial has a seed of its own."""
    own = runner.task.hyperparameters
    axes = axes_around(own, resizable=not runner.task.base)
    study = _study(axes, own.training.seed)
    seconds_left = deadline - monotonic()
    # Both are set again once the first trial has shown how long a run takes.
    search_end = deadline - CONFIRMING_SHARE * seconds_left
    time_limit = inf
    running = deque[Any]()  # Optuna's trials that have no result yet

    def trials() -> Iterator[Trial]:
        for number in range(MOST_TRIALS):
            is_own = number == 0
            if not is_own and monotonic() > search_end:
                return
            proposal = study.ask()
            running.append(proposal)
            choices = {name: proposal.suggest_categorical(name, values) for name, values in axes.items()}
            trial_deadline = deadline if is_own else search_end
            yield Trial(varied(own, choices), own.training.seed + number, trial_deadline, time_limit)

    for number, result in enumerate(runner.results(trials())):
        is_own = number == 0
        if is_own and result.status == FINISHED:
            pair_seconds = PAIR_COST * result.seconds / runner.workers
            search_end = deadline - _time_to_confirm(pair_seconds, seconds_left)
            time_limit = LONGEST_TRIAL * result.seconds + _SLACK_SECONDS
        study.tell(running.popleft(), result.f1)
        # A trial that the end of the search stopped says nothing about its hyperparameters.
        was_interrupted = result.status == STOPPED and result.seconds < time_limit
        if is_own or not was_interrupted:
            yield result


def _time_to_confirm(pair_seconds: float, seconds_left: float) -> float:
    wanted = max(CONFIRMING_SHARE * seconds_left, (FEWEST_SEEDS + 1) * pair_seconds)
    enough_for_all_seeds = MOST_SEEDS * pair_seconds + _SLACK_SECONDS
    return min(wanted, enough_for_all_seeds, MOST_CONFIRMING_SHARE * seconds_left)


def _study(axes: dict[str, list[Any]], seed: int) -> Any:
    """A study that first tries the user's own choices, and then the FIRST_STEPS that change them."""
    import optuna

    steps = [step for step in FIRST_STEPS if all(value in axes[name][1:] for name, value in step.items())]
    sampler = optuna.samplers.TPESampler(n_startup_trials=len(steps), seed=seed % _OPTUNA_SEEDS)
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)  # it would log the creation of the study
    study = optuna.create_study(direction="maximize", sampler=sampler)
    optuna.logging.set_verbosity(verbosity)
    for step in [{}, *steps]:
        study.enqueue_trial({name: step.get(name, values[0]) for name, values in axes.items()})
    return study
