"""What `tune` prints and writes."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from nerwin.config import Config
from nerwin.config.description import describe
from nerwin.config.validation import NAMED_SOURCES
from nerwin.evaluation.report import format_table, percent
from nerwin.options import name_of
from nerwin.tools.tune.trials import FINISHED, Result
from nerwin.training.losses import LOSSES
from nerwin.training.options import Hyperparameters
from nerwin.training.regularizers import REGULARIZERS

HEADING = "# Written by nerwin tune."
_COLUMNS = ("loss", "regularizer", "strength", "hidden", "dimensions", "dropout")


class Row(NamedTuple):
    """The runs of one hyperparameters."""

    hyperparameters: Hyperparameters
    status: str  # finished, if any run did
    f1: float  # the mean, as are the seconds
    seconds: float
    runs: int


def ranked(results: Iterable[Result]) -> list[Row]:
    groups: dict[Hyperparameters, list[Result]] = {}
    for result in results:
        groups.setdefault(result.hyperparameters, []).append(result)
    rows = []
    for hyperparameters, runs in groups.items():
        _, statuses, scores, seconds = zip(*runs)
        status = FINISHED if FINISHED in statuses else statuses[0]
        rows.append(Row(hyperparameters, status, mean(scores), mean(seconds), len(runs)))
    return sorted(rows, key=lambda row: (row.status != FINISHED, -row.f1))


def settings_of(hyperparameters: Hyperparameters) -> list[str]:
    dropout = hyperparameters.training.dropout
    return [
        name_of(hyperparameters.loss, LOSSES),
        name_of(hyperparameters.regularizer, REGULARIZERS),
        ", ".join(f"{value:g}" for value in asdict(hyperparameters.regularizer).values()) or "-",
        str(hyperparameters.model.hidden),
        str(hyperparameters.model.dimensions),
        "default" if dropout is None else f"{dropout:g}",
    ]


def changes(own: Hyperparameters, other: Hyperparameters) -> str:
    columns = zip(_COLUMNS, settings_of(own), settings_of(other))
    return "; ".join(f"{name} {new}" for name, old, new in columns if old != new)


def progress_line(result: Result, own: Hyperparameters, scored_on: str) -> str:
    outcome = f"{scored_on} F1 {percent(result.f1)}" if result.status == FINISHED else result.status
    return f"{outcome}  {changes(own, result.hyperparameters) or 'your settings'}"


def format_ranking(rows: Sequence[Row], own: Hyperparameters, scored_on: str, most: int | None = None) -> str:
    """The best rows, and the user's own wherever it stands."""
    table = [["rank", f"{scored_on} F1", *_COLUMNS, "runs", "seconds"]]
    for rank, row in enumerate(rows, 1):
        if most is None or rank <= most or row.hyperparameters == own:
            name = f"{rank} (yours)" if row.hyperparameters == own else str(rank)
            f1 = percent(row.f1) if row.status == FINISHED else row.status
            table.append([name, f1, *settings_of(row.hyperparameters), str(row.runs), f"{row.seconds:.1f}"])
    return format_table(table)


def portable(config: Config) -> dict[str, Any]:
    """The config as plain data whose paths work from any folder."""
    return describe(config, _absolute) | ({"output": _absolute(config.output)} if config.output else {})


def _absolute(source: str) -> str:
    if not source.startswith(NAMED_SOURCES):
        return str(Path(source).absolute())
    prefix, _, name = source.partition(":")
    return f"{prefix}:{Path(name).absolute()}" if prefix != "nltk" and Path(name).is_dir() else source


def config_text(config: dict[str, Any], verdict: str) -> str:
    import yaml

    return f"{HEADING}\n# {verdict}\n\n" + yaml.safe_dump(
        config, sort_keys=False, allow_unicode=True, width=10**6
    )
