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
_NO_WRAPPING = 10**6  # a line width


class Row(NamedTuple):
    """The runs of one set of hyperparameters."""

    hyperparameters: Hyperparameters
    status: str  # finished, if any run did
    f1: float  # the mean over the runs
    seconds: float  # also the mean
    runs: int


def ranked(results: Iterable[Result]) -> list[Row]:
    """A row for each set of hyperparameters: those that finished first, by falling F1."""
    groups: dict[Hyperparameters, list[Result]] = {}
    for result in results:
        groups.setdefault(result.hyperparameters, []).append(result)
    rows = []
    for hyperparameters, runs in groups.items():
        has_finished = any(run.status == FINISHED for run in runs)
        status = FINISHED if has_finished else runs[0].status
        f1 = mean(run.f1 for run in runs)
        seconds = mean(run.seconds for run in runs)
        rows.append(Row(hyperparameters, status, f1, seconds, len(runs)))
    return sorted(rows, key=lambda row: (row.status != FINISHED, -row.f1))


def settings_of(hyperparameters: Hyperparameters) -> list[str]:
    """The cell for each of _COLUMNS."""
    strengths = [f"{value:g}" for value in asdict(hyperparameters.regularizer).values()]
    dropout = hyperparameters.training.dropout
    return [
        name_of(hyperparameters.loss, LOSSES),
        name_of(hyperparameters.regularizer, REGULARIZERS),
        ", ".join(strengths) if strengths else "-",
        str(hyperparameters.model.hidden),
        str(hyperparameters.model.dimensions),
        "default" if dropout is None else f"{dropout:g}",
    ]


def changes(own: Hyperparameters, other: Hyperparameters) -> str:
    """The settings in which `other` differs from the user's own."""
    columns = zip(_COLUMNS, settings_of(own), settings_of(other))
    return "; ".join(f"{name} {new}" for name, old, new in columns if old != new)


def progress_line(result: Result, own: Hyperparameters, scored_on: str) -> str:
    outcome = f"{scored_on} F1 {percent(result.f1)}" if result.status == FINISHED else result.status
    changed = changes(own, result.hyperparameters)
    return f"{outcome}  {changed}" if changed else f"{outcome}  your settings"


def format_ranking(rows: Sequence[Row], own: Hyperparameters, scored_on: str, most: int | None = None) -> str:
    """The best `most` rows, and the user's own whatever its rank."""
    table = [["rank", f"{scored_on} F1", *_COLUMNS, "runs", "seconds"]]
    for rank, row in enumerate(rows, 1):
        is_own = row.hyperparameters == own
        if most is None or rank <= most or is_own:
            name = f"{rank} (yours)" if is_own else str(rank)
            f1 = percent(row.f1) if row.status == FINISHED else row.status
            table.append([name, f1, *settings_of(row.hyperparameters), str(row.runs), f"{row.seconds:.1f}"])
    return format_table(table)


def portable(config: Config) -> dict[str, Any]:
    """The config as plain data whose paths work from any folder."""
    described = describe(config, _absolute)
    if config.output:
        described["output"] = _absolute(config.output)
    return described


def _absolute(source: str) -> str:
    if not source.startswith(NAMED_SOURCES):
        return str(Path(source).absolute())
    prefix, _, name = source.partition(":")
    if prefix != "nltk" and Path(name).is_dir():
        return f"{prefix}:{Path(name).absolute()}"
    return source


def config_text(config: dict[str, Any], verdict: str) -> str:
    import yaml

    body = yaml.safe_dump(config, sort_keys=False, allow_unicode=True, width=_NO_WRAPPING)
    return f"{HEADING}\n# {verdict}\n\n{body}"
