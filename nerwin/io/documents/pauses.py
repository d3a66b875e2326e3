"""Notices when a pipe pauses, so that the input so far can be answered without waiting for more."""

import sys
from collections.abc import Callable, Iterator
from queue import Empty, Queue
from threading import Event, Thread
from time import monotonic
from typing import TypeVar

Item = TypeVar("Item")

_FAST_INPUT = 100_000  # a pipe that delivers this much before the timeout has not paused
_READ_AHEAD = 4  # items


def with_pauses(
    items: Iterator[Item], timeout: float, size_of: Callable[[Item], int]
) -> Iterator[Item | None]:
    """The items, and None whenever the waits for them add up to `timeout` seconds.

    A thread reads them, because `select` does not work on the pipes of Windows.
    """
    arrivals: Queue[Item | BaseException] = Queue(maxsize=_READ_AHEAD)
    abandoned = Event()

    # Python aborts at exit if it closes standard input during a read; this reference keeps it open.
    def read(_keep_open: object = sys.stdin) -> None:
        try:
            while not abandoned.is_set():
                arrivals.put(next(items))
        except BaseException as error:
            arrivals.put(error)

    Thread(target=read, daemon=True).start()
    waited = 0.0
    unanswered = 0  # the size of the items since the last pause
    try:
        while True:
            wait_start = monotonic()
            time_left = max(timeout - waited, 0) if unanswered else None
            try:
                arrival = arrivals.get(timeout=time_left)
            except Empty:
                yield None
                waited = 0.0
                unanswered = 0
                continue
            if isinstance(arrival, StopIteration):
                return
            if isinstance(arrival, BaseException):
                raise arrival
            if unanswered:
                waited += monotonic() - wait_start
            unanswered += max(size_of(arrival), 1)
            if unanswered > _FAST_INPUT:
                waited = 0.0
                unanswered = 1  # start counting again, but keep the timeout running
            yield arrival
    finally:
        abandoned.set()
        while not arrivals.empty():  # unblocks the thread
            arrivals.get()
