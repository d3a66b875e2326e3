"""Trains and scores sets of hyperparameters on the same data, each within a deadline."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from math import inf
from time import monotonic
from typing import NamedTuple

from nerwin.config import Config
from nerwin.errors import DataError, TrainingError
from nerwin.tagging.workers import map_in_order
from nerwin.tools.train.preparation import prepare
from nerwin.training.fitting import fit
from nerwin.training.options import Hyperparameters
from nerwin.training.progress import Listener
from nerwin.training.task import Task
from nerwin.training.validation import Validation

FINISHED = "finished"
DIVERGED = "diverged"
STOPPED = "out of time"


class Trial(NamedTuple):
    hyperparameters: Hyperparameters
    seed: int
    deadline: float  # by `time.monotonic`, which processes share
    time_limit: float = inf  # seconds from its own start


class Result(NamedTuple):
    hyperparameters: Hyperparameters
    status: str
    f1: float  # 0 unless it finished
    seconds: float


class _OutOfTime(Exception):
    pass


@dataclass
class _DeadlineListener(Listener):
    """Stops training at the first step after the deadline."""

    deadline: float

    def step(self, activity: str, done: float) -> None:
        if monotonic() > self.deadline:
            raise _OutOfTime


@dataclass
class TrialRunner:
    task: Task
    dev: Validation
    scored_on: str  # "dev" or "held-out"
    workers: int

    @classmethod
    def of(cls, config: Config, listener: Listener, workers: int) -> "TrialRunner":
        without_test = replace(config, data=replace(config.data, test=(), unlabelled=()))
        prepared = prepare(without_test, listener)
        if prepared.dev:
            task = prepared.task.restricted(None)
            dev = prepared.dev
            scored_on = "dev"
        else:
            folds = prepared.task.folds()
            if not folds:
                first_file = config.data.files[0]
                raise DataError(f"{first_file}: has too few entities to hold some out; name a data.dev")
            trained, validation = folds[-1]
            assert validation is not None
            task = prepared.task.restricted(trained)
            dev = validation
            scored_on = "held-out"
        silent_task = replace(task, listener=Listener())
        return cls(silent_task, dev, scored_on, workers)

    def results(self, trials: Iterable[Trial]) -> Iterator[Result]:
        """In the order of the trials, which are drawn one at a time."""
        return map_in_order(self._run, iter(trials), self.workers)

    def _run(self, trial: Trial) -> Result:
        start = monotonic()
        listener = _DeadlineListener(min(trial.deadline, start + trial.time_limit))
        # One network is enough to compare settings by, and leaves time for more trials.
        training = replace(trial.hyperparameters.training, seed=trial.seed, networks=1)
        seeded = replace(trial.hyperparameters, training=training)
        try:
            listener.step("", 0)  # the deadline may have passed already
            model = fit(replace(self.task, hyperparameters=seeded, listener=listener), self.dev)
        except _OutOfTime:
            return Result(trial.hyperparameters, STOPPED, 0.0, monotonic() - start)
        except TrainingError:
            return Result(trial.hyperparameters, DIVERGED, 0.0, monotonic() - start)
        f1 = self.dev.score_model(model).f1
        return Result(trial.hyperparameters, FINISHED, f1, monotonic() - start)
