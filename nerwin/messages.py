"""Shows the library's log records: on the console for the command, and as warnings for Python callers.

Library modules call `logging.getLogger(__name__)`, and log a note with `info` and a warning with `warning`.
The level supplies the prefix, so a message has none.
"""

import inspect
import logging
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from nerwin.errors import NerwinWarning
from nerwin.terminal import printable

_LOGGER = logging.getLogger("nerwin")


def print_line(message: str) -> None:
    """Write terminal-safe text to standard error, above any progress bar."""
    if sys.stderr is None:
        return
    if "tqdm" in sys.modules:  # otherwise there is no bar, and the import is slow
        from tqdm import tqdm

        tqdm.write(printable(message), file=sys.stderr, nolock=True)
    else:
        print(printable(message), file=sys.stderr)
    sys.stderr.flush()


def shows_notes() -> bool:
    """Whether notes are wanted. Progress bars are shown only with them."""
    return _LOGGER.isEnabledFor(logging.INFO)


def hide_notes() -> None:
    """Show only warnings and errors until the enclosing `console` block ends."""
    _LOGGER.setLevel(logging.WARNING)


@contextmanager
def console() -> Iterator[None]:
    """Print notes, warnings and errors to standard error."""
    with _handled_by(_ConsoleHandler(), with_notes=True):
        yield


@contextmanager
def as_warnings(verbose: bool = False) -> Iterator[None]:
    """Issue each distinct warning of this thread once as a `NerwinWarning`. `verbose` prints the notes."""
    with _handled_by(_WarningsHandler(verbose), with_notes=verbose):
        yield


@contextmanager
def _handled_by(handler: logging.Handler, with_notes: bool) -> Iterator[None]:
    level = _LOGGER.level
    if with_notes:
        _LOGGER.setLevel(logging.INFO)
    _LOGGER.addHandler(handler)
    try:
        yield
    finally:
        _LOGGER.removeHandler(handler)
        if with_notes:
            _LOGGER.setLevel(level)


class _ConsoleHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.ERROR:
            print_line(f"error: {record.getMessage()}")
        elif record.levelno >= logging.WARNING:
            print_line(f"warning: {record.getMessage()}")
        else:
            print_line(record.getMessage())


class _WarningsHandler(logging.Handler):
    def __init__(self, verbose: bool) -> None:
        super().__init__(logging.INFO if verbose else logging.WARNING)
        self._thread = threading.get_ident()
        self._issued: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if threading.get_ident() != self._thread:  # that call has a handler of its own
            return
        message = record.getMessage()
        if record.levelno < logging.WARNING:
            print_line(message)
        elif message not in self._issued:
            self._issued.add(message)
            warnings.warn(printable(message), NerwinWarning, stacklevel=_callers_stack_level())


def _callers_stack_level() -> int:
    """The `stacklevel` that attributes a warning to the line that called nerwin."""
    level = 0
    frame = inspect.currentframe()
    while frame:
        module = frame.f_globals.get("__name__", "")
        package, _, _ = module.partition(".")
        if package not in ("nerwin", "logging"):
            break
        frame = frame.f_back
        level += 1
    return level
