"""Searches for hyperparameters that beat the user's own on dev data, or compares a grid of choices."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import inf
from statistics import mean
from time import monotonic
from typing import Any

from nerwin.config import Config
from nerwin.errors import ConfigError, TrainingError, excerpt, suggest
from nerwin.evaluation.report import percent, signed_percent
from nerwin.files import STANDARD_STREAM
from nerwin.tools.tune.confirmation import Confirmation, confirm
from nerwin.tools.tune.report import Row, format_ranking, portable, progress_line, ranked
from nerwin.tools.tune.search import MOST_TRIALS, check_optuna, run_search
from nerwin.tools.tune.space import axes_around, varied
from nerwin.tools.tune.trials import DIVERGED, FINISHED, STOPPED, Result, Trial, TrialRunner
from nerwin.training.progress import Listener

SHOWN_ROWS = 15


@dataclass
class Tuning:
    config: dict[str, Any]  # to train with: the winner's if `improved`, else the user's own
    improved: bool
    verdict: str  # why, in a sentence
    table: str
    rows: list[Row]  # best first
    confirmation: Confirmation | None


def tune_config(config: Config, seconds: float, listener: Listener, workers: int = 1) -> Tuning:
    deadline = _deadline(seconds)
    check_optuna()
    if STANDARD_STREAM in config.data.files:
        raise ConfigError("a config cannot point to standard input; name a file")
    runner = TrialRunner.of(config, listener, workers)
    own = runner.task.hyperparameters
    rows = _rank_with_progress(run_search(runner, deadline), runner, listener)
    if all(row.status == DIVERGED for row in rows):
        raise TrainingError("every trial diverged; lower training.learning_rate, or remove it")
    # The best other row is confirmed even if the user's own ranks first: that may be one lucky seed.
    others = [row.hyperparameters for row in rows if row.status == FINISHED and row.hyperparameters != own]
    winner = others[0] if others else None
    confirmation = None
    if winner:
        listener.note("Confirming the best other settings against yours on fresh seeds.")
        first_fresh_seed = own.training.seed + MOST_TRIALS
        confirmation = confirm(runner, winner, first_fresh_seed, deadline)
    improved = confirmation is not None and confirmation.holds
    if winner and improved:
        config = replace(config, **vars(winner))
    table = format_ranking(rows, own, runner.scored_on, SHOWN_ROWS)
    return Tuning(portable(config), improved, _verdict(confirmation, runner), table, rows, confirmation)


def compare_choices(
    config: Config, names: Sequence[str], seconds: float | None, listener: Listener, workers: int = 1
) -> str:
    """A table of every combination of the named choices, each run once on the config's seed."""
    deadline = inf if seconds is None else _deadline(seconds)
    axes = axes_around(config.hyperparameters, resizable=not config.training.start_from)
    for name in names:
        if name not in axes:
            raise ConfigError(f"--grid: unknown choice {excerpt(name)}; {suggest(name, axes)}")
    names = list(dict.fromkeys(names))
    runner = TrialRunner.of(config, listener, workers)
    own = runner.task.hyperparameters
    combinations = product(*(axes[name] for name in names))
    variants = [varied(own, dict(zip(names, values))) for values in combinations]
    trials = [Trial(variant, own.training.seed, deadline) for variant in dict.fromkeys(variants)]
    rows = _rank_with_progress(runner.results(trials), runner, listener)
    return format_ranking(rows, own, runner.scored_on)


def _deadline(seconds: float) -> float:
    if not 0 < seconds < inf:
        raise ConfigError(f"the seconds must be a number above 0, not {seconds:g}")
    return monotonic() + seconds


def _rank_with_progress(results: Iterable[Result], runner: TrialRunner, listener: Listener) -> list[Row]:
    received = []
    for number, result in enumerate(results, 1):
        received.append(result)
        if result.status != STOPPED:
            line = progress_line(result, runner.task.hyperparameters, runner.scored_on)
            listener.note(f"trial {number:2}  {line}")
    return ranked(received)


def _verdict(confirmation: Confirmation | None, runner: TrialRunner) -> str:
    if not confirmation:
        return "Keeping your settings: there was too little time to confirm any other; allow more seconds."
    decision = "Taking the new settings" if confirmation.holds else "Keeping your settings"
    return (
        f"{decision}: on {len(confirmation.own)} fresh seeds the best others have {runner.scored_on} F1 "
        f"{percent(mean(confirmation.winner))} and yours {percent(mean(confirmation.own))} "
        f"({signed_percent(confirmation.gain)}; chance could give {signed_percent(confirmation.needed)})."
    )
