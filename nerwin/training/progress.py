"""Reports the progress of training."""

import logging
import sys
from time import monotonic
from typing import Any

from nerwin.messages import shows_notes

logger = logging.getLogger(__name__)

_BETWEEN_LINES = 30  # seconds, where there is no terminal for a bar


class Listener:
    """Is told of every event in training, and ignores it. Subclasses show the events."""

    def note(self, message: str) -> None:
        """Something that the user should know."""

    def step(self, activity: str, done: float) -> None:
        """`done` is the share of the activity, such as an epoch, that is complete."""

    def advanced(self, activity: str, done: int, total: int, unit: str) -> None:
        """How far an activity of minutes or hours has come, such as a teacher's labelling."""

    def epoch(self, figures: dict[str, float], measure: str) -> None:
        """`figures` has epoch, loss, inside_margin, visited and, unless `measure` is empty, f1."""


class Printer(Listener):
    """Writes to standard error: a line for each note and epoch and, on a terminal, progress bars."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._last_line: tuple[float, int] | None = None  # on a long activity: when, and how much was done
        self._draws_bars = sys.stderr.isatty() and shows_notes()

    def note(self, message: str) -> None:
        self.close()
        logger.info(message)

    def step(self, activity: str, done: float) -> None:
        if not self._draws_bars:
            return
        if self._bar is None:
            from tqdm import tqdm

            self._bar = tqdm(desc=activity, total=1, leave=False, bar_format="{l_bar}{bar}| {remaining}")
        self._bar.update(min(done, 1) - self._bar.n)

    def advanced(self, activity: str, done: int, total: int, unit: str) -> None:
        from tqdm import tqdm

        if self._draws_bars:
            if self._bar is None:
                self._bar = tqdm(desc=activity, initial=done, unit=f" {unit}", unit_scale=True, leave=False)
            self._bar.total = total
            self._bar.update(done - self._bar.n)
        elif self._last_line is None:
            self._last_line = monotonic(), done
        else:
            then, done_then = self._last_line
            seconds = monotonic() - then
            if seconds > _BETWEEN_LINES:
                left = tqdm.format_interval((total - done) * seconds / max(done - done_then, 1))
                self.note(f"{activity}: {done:,} of {total:,} {unit}, {left} left")
                self._last_line = monotonic(), done

    def epoch(self, figures: dict[str, float], measure: str) -> None:
        line = "epoch {epoch:2}  loss {loss:.4f}  inside margin {inside_margin:5.1%}".format_map(figures)
        self.note(f"{line}  {measure} {100 * figures['f1']:.2f}" if measure else line)

    def close(self) -> None:
        self._last_line = None
        if self._bar is not None:
            self._bar.close()
            self._bar = None
