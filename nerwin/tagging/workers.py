"""Runs one function over a stream in several processes, and keeps the order."""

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

MOST_BY_DEFAULT = 8  # about as many as one parent keeps busy
JOBS_WORTH_A_WORKER = 4
_AHEAD = 4  # results a worker may be ahead of the oldest unfinished job


def allowed_cpus() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_order(
    work: Callable[[Job], Result], jobs: Iterator[Job | None], workers: int | None
) -> Generator[Result, None, None]:
    """The result of each job. A None among the jobs is a pause: nothing is left waiting for later jobs.

    With `workers` None, processes are started once enough jobs are at hand to pay for them.
    """
    most = min(allowed_cpus(), MOST_BY_DEFAULT)
    while workers is None and most > 1:
        ahead, ended = _look_ahead(jobs, most * JOBS_WORTH_A_WORKER)
        if len(ahead) >= 2 * JOBS_WORTH_A_WORKER:
            workers, jobs = len(ahead) // JOBS_WORTH_A_WORKER, chain(ahead, jobs)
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
    """Each worker has its own pipe and one job at a time, so no death leaves a lock held or a pipe full."""

    def __init__(self) -> None:
        self.processes: dict[Connection, BaseProcess] = {}
        self.busy: dict[Connection, int] = {}  # the number of each one's job
        self.finished: dict[int, Result | Exception] = {}
        self.sent = self.given = 0

    def start(self, work: Callable[[Job], Result], workers: int) -> None:
        import multiprocessing

        # Forking is at once, but is safe only on Linux, and only without other threads.
        safe = sys.platform == "linux" and threading.active_count() == 1
        method = multiprocessing.get_start_method(allow_none=True) or ("fork" if safe else "spawn")
        context: Any = multiprocessing.get_context(method)
        for _ in range(workers):
            try:
                ours, theirs = context.Pipe()
                inherited = (work, [*self.processes, ours]) if method == "fork" else (None, [])
                process = context.Process(target=_serve, args=(theirs, *inherited), daemon=True)
                with _ignoring_interrupts():  # the worker inherits this: Ctrl-C is for the parent to handle
                    process.start()
                    self.processes[ours] = process
                theirs.close()
            except OSError as error:
                raise NerwinError(f"cannot start {workers} workers: {error}; try fewer") from None
        if method != "fork":
            for connection in self.processes:
                with self._watching(connection):
                    connection.send(work)

    def map(self, jobs: Iterable[Job | None]) -> Iterator[Result]:
        for job in chain(jobs, [None]):
            if job is None:
                while self.busy:
                    self._collect()
                    yield from self._due()
                continue
            while len(self.busy) == len(self.processes):
                self._collect()
            while self.sent - self.given >= _AHEAD * len(self.processes):
                if self.given not in self.finished:
                    self._collect()
                yield from self._due()
            connection = next(idle for idle in self.processes if idle not in self.busy)
            with self._watching(connection):
                connection.send(job)
            self.busy[connection] = self.sent
            self.sent += 1
            yield from self._due()  # only now, so that no worker waits while results are written

    def stop(self) -> None:
        for process in self.processes.values():
            process.kill()
        for connection, process in self.processes.items():
            process.join()
            connection.close()

    def _collect(self) -> None:
        from multiprocessing.connection import wait

        ready: Any = wait(list(self.processes))  # an idle worker's pipe is ready only if it has died
        for connection in ready:
            with self._watching(connection):
                result = connection.recv()
            self.finished[self.busy.pop(connection)] = result

    def _due(self) -> Iterator[Result]:
        while self.given in self.finished:
            result = self.finished.pop(self.given)
            self.given += 1
            if isinstance(result, Exception):
                raise result
            yield result

    @contextmanager
    def _watching(self, connection: "Connection") -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError) as error:
            process = self.processes[connection]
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


def _serve(connection: "Connection", work: Callable[[Any], Any] | None, parents: list["Connection"]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for end in parents:
        end.close()  # or the pipe would outlive a parent that is killed, and this worker with it
    try:
        work = work or connection.recv()
        while True:
            job = connection.recv()
            try:
                result = work(job)
            except (NerwinError, MemoryError, OSError) as error:
                result = error
            connection.send(result)
    except (EOFError, OSError):  # the pipe failed, so the parent cannot be told
        sys.exit(1)
