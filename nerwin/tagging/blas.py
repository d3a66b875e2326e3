"""Limits BLAS to one thread: nerwin's matrices are so small that more threads only waste CPU time."""

import os
import sys
from contextlib import ExitStack
from functools import cache
from threading import Lock, get_ident
from typing import Any

# The BLAS builds in numpy's wheels, each with the variable that limits it. Other builds are limited through
# threadpoolctl, because the variables of MKL and OpenMP would also limit a PyTorch teacher to one thread.
_VARIABLES = {"scipy-openblas": "OPENBLAS_NUM_THREADS", "accelerate": "VECLIB_MAXIMUM_THREADS"}


@cache
def _controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@cache
def _blas_name() -> str:
    import numpy as np

    dependencies = np.show_config("dicts").get("Build Dependencies", {})
    return dependencies.get("blas", {}).get("name", "")


class _OneThread:
    """A context manager. The limit is process-wide: the first thread in sets it, the last out lifts it."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._users: list[int] = []  # a thread's id for each time that it has entered
        self._limit = ExitStack()
        self._limited_for_good: set[str] = set()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(
                before=self._lock.acquire,
                after_in_parent=self._lock.release,
                after_in_child=self._forget_other_threads,
            )

    def for_good(self) -> None:
        """Set the limit permanently, if numpy is not imported yet. It then never starts its threads."""
        if "numpy" in sys.modules:
            return
        for name, variable in _VARIABLES.items():
            if os.environ.setdefault(variable, "1") == "1":
                self._limited_for_good.add(name)

    def __enter__(self) -> None:
        with self._lock:
            if not self._users and _blas_name() not in self._limited_for_good:
                self._limit.enter_context(_controller().limit(limits=1, user_api="blas"))
            self._users.append(get_ident())

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users.remove(get_ident())
            if not self._users:
                self._limit.close()

    def _forget_other_threads(self) -> None:
        """Only the thread that forked exists in the child."""
        self._users = [user for user in self._users if user == get_ident()]
        self._lock.release()
        if not self._users:
            self._limit.close()


one_blas_thread = _OneThread()
