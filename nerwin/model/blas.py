"""Holds BLAS to one thread: nerwin's matrices are so small that more only spin."""

import os
import sys
from contextlib import ExitStack
from functools import cache
from threading import Lock
from typing import Any


@cache
def _controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _OneThread:
    """The limit is the whole process's, so the first thread in sets it and the last one out lifts it."""

    def __init__(self) -> None:
        self._lock, self._users, self._limit = Lock(), 0, ExitStack()
        self._is_set_for_good = False

    def for_good(self) -> None:
        """Before numpy is imported this costs nothing, and even spares it starting the threads."""
        if "numpy" not in sys.modules:
            self._is_set_for_good = os.environ.setdefault("OPENBLAS_NUM_THREADS", "1") == "1"

    def __enter__(self) -> None:
        with self._lock:
            if not (self._users or self._is_set_for_good):
                self._limit.enter_context(_controller().limit(limits=1, user_api="blas"))
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


one_blas_thread = _OneThread()
