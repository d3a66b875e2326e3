"""Trains and scores one recipe after another on the same data, each by a deadline."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from math import inf
from time import monotonic
from typing import NamedTuple

from nerwin.config import Config
from nerwin.errors import DataError, TrainingError
from nerwin.tagging.workers import map_in_order
from nerwin.tools.train.preparation import prepare
from nerwin.training.fitting import Fold, Task, fit
from nerwin.training.options import Hyperparameters
from nerwin.training.progress import Listener
from nerwin.training.validation import Validation

FINISHED, DIVERGED, STOPPED = "finished", "diverged", "out of time"


class Trial(NamedTuple):
    hyperparameters: Hyperparameters
    seed: int
    deadline: float  # by `time.monotonic`, which processes share
    longest: float = inf  # seconds from its own start


class Result(NamedTuple):
    hyperparameters: Hyperparameters
    status: str
    f1: float  # 0 unless it finished
    seconds: float


class _OutOfTime(Exception):
    pass


@dataclass
class _Clock(Listener):
    deadline: float

    def step(self, epoch: int, done: float) -> None:
        if monotonic() > self.deadline:
            raise _OutOfTime


@dataclass
class TrialRunner:
    task: Task
    dev: Validation
    scored_on: str
    workers: int

    @classmethod
    def of(cls, config: Config, listener: Listener, workers: int) -> "TrialRunner":
        prepared = prepare(replace(config, data=replace(config.data, test=())), listener)
        if not (parts := [Fold(prepared.task, prepared.dev)] if prepared.dev else prepared.task.folds(1)):
            raise DataError(f"{config.data.files[0]}: has too few entities to hold some out; name a data.dev")
        task, dev = parts[0]
        return cls(replace(task, listener=Listener()), dev, "dev" if prepared.dev else "held-out", workers)

    def results(self, trials: Iterable[Trial]) -> Iterator[Result]:
        """In the order of the trials, which are drawn one at a time."""
        return map_in_order(self._run, iter(trials), self.workers)

    def _run(self, trial: Trial) -> Result:
        start = monotonic()
        clock = _Clock(min(trial.deadline, start + trial.longest))
        seeded = replace(
            trial.hyperparameters, training=replace(trial.hyperparameters.training, seed=trial.seed)
        )
        try:
            clock.step(0, 0)
            model = fit(replace(self.task, hyperparameters=seeded, listener=clock), self.dev)
        except (TrainingError, _OutOfTime) as error:
            status = STOPPED if isinstance(error, _OutOfTime) else DIVERGED
            return Result(trial.hyperparameters, status, 0.0, monotonic() - start)
        return Result(trial.hyperparameters, FINISHED, self.dev.score_model(model).f1, monotonic() - start)
