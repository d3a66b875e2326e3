"""Who hears how training goes."""

import sys
from typing import Any

from nerwin.tagging.progress import quiet, say


class Listener:
    """Keeps it to itself."""

    def note(self, message: str) -> None:
        """Something that the user should know."""

    def step(self, epoch: int, done: float) -> None:
        """`done` is the share of the epoch."""

    def epoch(self, figures: dict[str, float], scored_on: str) -> None:
        """`figures` has epoch, loss, inside_margin, visited and, unless `scored_on` is empty, f1."""


class Printer(Listener):
    """A bar for each epoch on a terminal, then a line, on standard error."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._draws_bars = sys.stderr.isatty() and not quiet.get()

    def note(self, message: str) -> None:
        self.close()
        say(message)

    def step(self, epoch: int, done: float) -> None:
        if not self._draws_bars:
            return
        if self._bar is None:
            from tqdm import tqdm

            self._bar = tqdm(
                desc=f"epoch {epoch:2}", total=1, leave=False, bar_format="{l_bar}{bar}| {remaining}"
            )
        self._bar.update(min(done, 1) - self._bar.n)

    def epoch(self, figures: dict[str, float], scored_on: str) -> None:
        line = "epoch {epoch:2}  loss {loss:.4f}  inside margin {inside_margin:5.1%}".format_map(figures)
        self.note(f"{line}  {scored_on} F1 {100 * figures['f1']:.2f}" if scored_on else line)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None
