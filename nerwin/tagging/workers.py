"""Runs one function over a stream in several processes, and keeps the order.

`concurrent.futures` is not used: its workers outlive a parent that is killed, it cannot stop a running job
on Ctrl-C, it does not say how a worker died, and its `map` reads all its input before it gives a result.
"""

import os
import pickle
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from nerwin.errors import NerwinError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection
    from multiprocessing.process import BaseProcess

Job = TypeVar("Job")
Result = TypeVar("Result")

MOST_BY_DEFAULT = 8  # about as many workers as one parent can keep busy
JOBS_WORTH_A_WORKER = 4
_AHEAD = 4  # results for each worker that may wait for the oldest unfinished job
_PIPE_BYTES = 1 << 20  # the most that Linux grants by default


def allowed_cpus() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_in_order(
    work: Callable[[Job], Result],
    jobs: Iterator[Job | None],
    workers: int | None,
    *,
    short_jobs: bool = False,
    warm_up: bool = False,
) -> Generator[Result, None, None]:
    """The result of each job. A None among the jobs is a pause: all results so far are given first.

    With `workers` None, processes are started once enough jobs are waiting to repay their start-up.
    With `short_jobs`, a worker is sent its next job early, so that it never waits for this process.
    With `warm_up`, this process does the first job, so that forked workers inherit its imports and caches.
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
    if warm_up:
        yield from map(work, filter(None, islice(jobs, 1)))
    pool = Pool[Job, Result](short_jobs)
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


class _Worker(NamedTuple):
    process: "BaseProcess"
    jobs: "Connection"
    results: "Connection"
    unfinished: deque[int]  # the numbers of its jobs
    spare_bytes: int  # the size of a job that can be sent while it is busy


class Pool(Generic[Job, Result]):
    """Each worker has its own pipes, so one that dies leaves no lock or pipe stuck."""

    def __init__(self, short_jobs: bool) -> None:
        self._short_jobs = short_jobs
        self._workers: list[_Worker] = []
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
            for worker in self._workers:
                with _reporting_death(worker):
                    worker.jobs.send(work)

    def map(self, jobs: Iterable[Job | None]) -> Iterator[Result]:
        for job in chain(jobs, [None]):
            if job is None:
                while self._results_given < self._jobs_sent:
                    self._collect()
                    yield from self._results_in_turn()
                continue
            while self._jobs_sent - self._results_given >= _AHEAD * len(self._workers):
                self._collect()
                yield from self._results_in_turn()
            self._send(pickle.dumps(job))
            yield from self._results_in_turn()  # only now, so that no worker waits while they are written

    def stop(self) -> None:
        for worker in self._workers:
            worker.process.kill()
        for worker in self._workers:
            worker.process.join()
            worker.jobs.close()
            worker.results.close()

    def _start_worker(self, context: Any, inherited_work: Callable[[Job], Result] | None) -> None:
        """A forked worker inherits the work, and also the parent's ends of all pipes. Others get neither."""
        jobs_out, jobs_in = context.Pipe(duplex=False)
        results_out, results_in = context.Pipe(duplex=False)
        spare_bytes = 0
        if self._short_jobs:
            spare_bytes = _enlarge(jobs_in) // 2  # a pipe's pages are not all full
            _enlarge(results_in)
        parent_ends = []
        if inherited_work is not None:
            parent_ends += [jobs_in, results_out]
            for worker in self._workers:
                parent_ends += [worker.jobs, worker.results]
        arguments = (jobs_out, results_in, inherited_work, parent_ends)
        process = context.Process(target=_serve, args=arguments, daemon=True)
        with _ignoring_interrupts():  # the worker inherits this: Ctrl-C is for the parent to handle
            process.start()
            self._workers.append(_Worker(process, jobs_in, results_out, deque(), spare_bytes))
        jobs_out.close()
        results_in.close()

    def _send(self, job: bytes) -> None:
        """A busy worker gets one more job if that fits its pipe. Otherwise each could wait for the other."""
        while True:
            worker = min(self._workers, key=lambda one: len(one.unfinished))
            most_jobs = 2 if len(job) <= worker.spare_bytes else 1
            if len(worker.unfinished) < most_jobs:
                break
            self._collect()
        with _reporting_death(worker):
            worker.jobs.send_bytes(job)
        worker.unfinished.append(self._jobs_sent)
        self._jobs_sent += 1

    def _collect(self) -> None:
        """Wait until at least one worker has finished a job."""
        from multiprocessing.connection import wait

        ready = wait([worker.results for worker in self._workers])
        for worker in self._workers:
            if worker.results in ready:  # an idle worker's pipe is ready only if it has died
                with _reporting_death(worker):
                    result = worker.results.recv()
                self._finished[worker.unfinished.popleft()] = result

    def _results_in_turn(self) -> Iterator[Result]:
        while self._results_given in self._finished:
            result = self._finished.pop(self._results_given)
            self._results_given += 1
            if isinstance(result, Exception):
                raise result
            yield result


def _enlarge(pipe: "Connection") -> int:
    """Make the pipe hold a whole job or result where the system allows it. Returns its new size, or 0."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            return fcntl.fcntl(pipe.fileno(), fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    return 0


@contextmanager
def _reporting_death(worker: _Worker) -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError) as error:
        worker.process.join(1)
        status = worker.process.exitcode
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
    jobs: "Connection",
    results: "Connection",
    work: Callable[[Any], Any] | None,
    parent_ends: list["Connection"],
) -> None:
    """A worker's main loop. Errors that are not bugs go back to the parent as results."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for end in parent_ends:
        end.close()  # or the pipe would outlive a parent that is killed, and this worker with it
    try:
        if work is None:
            work = jobs.recv()
        while True:
            job = jobs.recv()
            try:
                result = work(job)
            except (NerwinError, MemoryError, OSError) as error:
                result = error
            results.send(result)
    except (EOFError, OSError):  # the pipe failed, so the parent cannot be told
        sys.exit(1)
