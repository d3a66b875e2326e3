"""Notices when a pipe has nothing more to say for now."""

import sys
from collections.abc import Callable, Iterator
from queue import Empty, Queue
from threading import Event, Thread
from time import monotonic
from typing import TypeVar

Item = TypeVar("Item")

_BRISK = 100_000  # a pipe that brings this much within the patience has not paused


def with_pauses(items: Iterator[Item], patience: float, size: Callable[[Item], int]) -> Iterator[Item | None]:
    """The items, and None whenever they have kept us waiting for `patience` seconds, at once or in all.

    A thread reads them, because `select` does not work on the pipes of Windows.
    """
    arrivals: Queue[tuple[Item] | BaseException] = Queue(maxsize=4)
    abandoned = Event()

    # Python aborts at exit if it closes standard input in mid-read; this reference keeps it open.
    def read(_keep_open: object = sys.stdin) -> None:
        try:
            while not abandoned.is_set():
                arrivals.put((next(items),))
        except BaseException as error:
            arrivals.put(error)

    Thread(target=read, daemon=True).start()
    waited, unanswered = 0.0, 0
    try:
        while True:
            began = monotonic()
            try:
                arrival = arrivals.get(timeout=max(patience - waited, 0) if unanswered else None)
            except Empty:
                yield None
                waited, unanswered = 0.0, 0
                continue
            if isinstance(arrival, StopIteration):
                return
            if isinstance(arrival, BaseException):
                raise arrival
            waited += monotonic() - began if unanswered else 0
            unanswered += max(size(arrival[0]), 1)
            if unanswered > _BRISK:
                waited, unanswered = 0.0, 1
            yield arrival[0]
    finally:
        abandoned.set()
        while not arrivals.empty():
            arrivals.get()
