"""Runs one function over a stream in several processes, and keeps the order.

`concurrent.futures` is not used: its workers outlive a parent that is killed, it cannot stop a running job
on Ctrl-C, it does not say how a worker died, and its `map` reads all its input before it gives a result.
"""

import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from nerwin.errors import NerwinError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection
    from multiprocessing.process import BaseProcess

Job = TypeVar("Job")
Result = TypeVar("Result")

MOST_BY_DEFAULT = 8  # about as many workers as one parent can keep busy
JOBS_WORTH_A_WORKER = 4
_AHEAD = 4  # results for each worker that may wait for the oldest unfinished job


def allowed_cpus() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_in_order(
    work: Callable[[Job], Result], jobs: Iterator[Job | None], workers: int | None
) -> Generator[Result, None, None]:
    """The result of each job. A None among the jobs is a pause: all results so far are given first.

    With `workers` None, processes are started once enough jobs are waiting to repay their start-up.
    """
    most = min(allowed_cpus(), MOST_BY_DEFAULT)
    while workers is None and most > 1:
        ahead, ended = _look_ahead(jobs, most * JOBS_WORTH_A_WORKER)
        if len(ahead) >= 2 * JOBS_WORTH_A_WORKER:
            workers = len(ahead) // JOBS_WORTH_A_WORKER
            jobs = chain(ahead, jobs)
        else:
            yield from map(work, filter(None, ahead))
            if ended:
                return
    if workers is None or workers == 1:
        yield from map(work, filter(None, jobs))
        return
    pool = Pool[Job, Result]()
    try:
        pool.start(work, workers)
        yield from pool.map(jobs)
    finally:
        pool.stop()


def _look_ahead(jobs: Iterator[Job | None], limit: int) -> tuple[list[Job | None], bool]:
    """The jobs up to the limit or the next pause, and whether they are the last."""
    ahead = []
    for job in jobs:
        ahead.append(job)
        if job is None or len(ahead) == limit:
            return ahead, False
    return ahead, True


class Pool(Generic[Job, Result]):
    """Each worker has its own pipe and one job at a time, so one that dies leaves no lock or pipe stuck."""

    def __init__(self) -> None:
        self._processes: dict[Connection, BaseProcess] = {}
        self._busy: dict[Connection, int] = {}  # the number of each worker's job
        self._finished: dict[int, Result | Exception] = {}  # by job number
        self._jobs_sent = 0
        self._results_given = 0

    def start(self, work: Callable[[Job], Result], workers: int) -> None:
        import multiprocessing

        method = multiprocessing.get_start_method(allow_none=True)
        if method is None:
            # Forking is instant, but it is safe only on Linux, and only without other threads.
            can_fork = sys.platform == "linux" and threading.active_count() == 1
            method = "fork" if can_fork else "spawn"
        context: Any = multiprocessing.get_context(method)
        try:
            for _ in range(workers):
                self._start_worker(context, work if method == "fork" else None)
        except OSError as error:
            raise NerwinError(f"cannot start {workers} workers: {error}; try fewer") from None
        if method != "fork":
            for connection in self._processes:
                self._send(connection, work)

    def map(self, jobs: Iterable[Job | None]) -> Iterator[Result]:
        for job in chain(jobs, [None]):
            if job is None:
                while self._busy:
                    self._collect()
                    yield from self._results_in_turn()
                continue
            while len(self._busy) == len(self._processes):
                self._collect()
            while self._jobs_sent - self._results_given >= _AHEAD * len(self._processes):
                if self._results_given not in self._finished:
                    self._collect()
                yield from self._results_in_turn()
            idle = next(connection for connection in self._processes if connection not in self._busy)
            self._send(idle, job)
            self._busy[idle] = self._jobs_sent
            self._jobs_sent += 1
            yield from self._results_in_turn()  # only now, so that no worker waits while they are written

    def stop(self) -> None:
        for process in self._processes.values():
            process.kill()
        for connection, process in self._processes.items():
            process.join()
            connection.close()

    def _start_worker(self, context: Any, inherited_work: Callable[[Job], Result] | None) -> None:
        """A forked worker inherits the work, and also the parent's ends of all pipes. Others get neither."""
        parent_end, worker_end = context.Pipe()
        parent_ends = [] if inherited_work is None else [*self._processes, parent_end]
        process = context.Process(target=_serve, args=(worker_end, inherited_work, parent_ends), daemon=True)
        with _ignoring_interrupts():  # the worker inherits this: Ctrl-C is for the parent to handle
            process.start()
            self._processes[parent_end] = process
        worker_end.close()

    def _send(self, connection: "Connection", message: object) -> None:
        with self._reporting_death(connection):
            connection.send(message)

    def _collect(self) -> None:
        """Wait until at least one worker has finished its job."""
        from multiprocessing.connection import wait

        ready: Any = wait(list(self._processes))  # an idle worker's pipe is ready only if it has died
        for connection in ready:
            with self._reporting_death(connection):
                result = connection.recv()
            self._finished[self._busy.pop(connection)] = result

    def _results_in_turn(self) -> Iterator[Result]:
        while self._results_given in self._finished:
            result = self._finished.pop(self._results_given)
            self._results_given += 1
            if isinstance(result, Exception):
                raise result
            yield result

    @contextmanager
    def _reporting_death(self, connection: "Connection") -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError) as error:
            process = self._processes[connection]
            process.join(1)
            status = process.exitcode
            if status is None:
                raise NerwinError(f"a worker cannot be reached: {error}") from None
            how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
            raise NerwinError(f"a worker {how}; if memory ran out, try fewer --workers") from None


@contextmanager
def _ignoring_interrupts() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def _serve(
    connection: "Connection", work: Callable[[Any], Any] | None, parent_ends: list["Connection"]
) -> None:
    """A worker's main loop. Errors that are not bugs go back to the parent as results."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for end in parent_ends:
        end.close()  # or the pipe would outlive a parent that is killed, and this worker with it
    try:
        if work is None:
            work = connection.recv()
        while True:
            job = connection.recv()
            try:
                result = work(job)
            except (NerwinError, MemoryError, OSError) as error:
                result = error
            connection.send(result)
    except (EOFError, OSError):  # the pipe failed, so the parent cannot be told
        sys.exit(1)
