"""Looks for settings that beat the user's own on dev, or compares given choices."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import inf
from statistics import mean
from time import monotonic
from typing import Any

from nerwin.config import Config
from nerwin.errors import ConfigError, TrainingError, excerpt, suggest
from nerwin.evaluation.report import percent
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
    bench = TrialRunner.of(config, listener, workers)
    own, rows = bench.task.hyperparameters, _ranked_aloud(run_search(bench, deadline), bench, listener)
    if all(row.status == DIVERGED for row in rows):
        raise TrainingError("every trial diverged; lower training.learning_rate, or remove it")
    # Even if the user's own ranks first: its score may be one lucky seed's.
    winner = next(
        (row.hyperparameters for row in rows if row.status == FINISHED and row.hyperparameters != own), None
    )
    confirmation = None
    if winner:
        listener.note("Confirming the best other settings against yours on fresh seeds.")
        confirmation = confirm(bench, winner, own.training.seed + MOST_TRIALS, deadline)
    improved = bool(confirmation and confirmation.holds)
    if winner and improved:
        config = replace(config, **vars(winner))
    table = format_ranking(rows, own, bench.scored_on, SHOWN_ROWS)
    return Tuning(portable(config), improved, _verdict(confirmation, bench), table, rows, confirmation)


def compare_choices(
    config: Config, names: Sequence[str], seconds: float | None, listener: Listener, workers: int = 1
) -> str:
    """A table of every combination of the named choices, each run once on the config's seed."""
    deadline = inf if seconds is None else _deadline(seconds)
    axes = axes_around(config.hyperparameters, resizable=not config.training.start_from)
    for name in names:
        if name not in axes:
            raise ConfigError(f"--grid: unknown choice {excerpt(name)}; {suggest(name, axes)}")
    bench, names = TrialRunner.of(config, listener, workers), list(dict.fromkeys(names))
    own = bench.task.hyperparameters
    recipes = dict.fromkeys(
        varied(own, dict(zip(names, values))) for values in product(*(axes[n] for n in names))
    )
    results = bench.results(
        Trial(hyperparameters, own.training.seed, deadline) for hyperparameters in recipes
    )
    return format_ranking(_ranked_aloud(results, bench, listener), own, bench.scored_on)


def _deadline(seconds: float) -> float:
    if not 0 < seconds < inf:
        raise ConfigError(f"the seconds must be a number above 0, not {seconds:g}")
    return monotonic() + seconds


def _ranked_aloud(results: Iterable[Result], bench: TrialRunner, listener: Listener) -> list[Row]:
    heard = []
    for result in results:
        heard.append(result)
        if result.status != STOPPED:
            listener.note(
                f"trial {len(heard):2}  {progress_line(result, bench.task.hyperparameters, bench.scored_on)}"
            )
    return ranked(heard)


def _verdict(confirmation: Confirmation | None, bench: TrialRunner) -> str:
    if not confirmation:
        return "Keeping your settings: there was too little time to confirm any other; allow more seconds."
    own, winner, _ = confirmation
    figures = (
        f"on {len(own)} fresh seeds the best others have {bench.scored_on} F1 {percent(mean(winner))} "
        f"and yours {percent(mean(own))} ({100 * confirmation.gain:+.2f}; "
        f"chance could give {100 * confirmation.needed:+.2f})."
    )
    return f"{'Taking the new' if confirmation.holds else 'Keeping your'} settings: {figures}"
