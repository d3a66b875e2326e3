"""The progress of a `tag` run: what was skipped and, once the run proves long, a bar."""

from collections.abc import Callable
from time import monotonic
from typing import Any

from nerwin.errors import place
from nerwin.formats.reading import Problem

LONG_RUN = 1.0  # seconds


class Progress:
    def __init__(self, report: Callable[[str], None], measure: Callable[[], int | None] | None) -> None:
        """`measure` gives the input's bytes, if they are known. Without it there is no bar."""
        self.report, self.measure = report, measure
        self.problems = self.done = 0
        self.began = monotonic()
        self.bar: Any = None
        self.last: Problem | None = None
        self.repeats = 0  # of the last problem's cause, on the lines right below it

    def advance(self, size: int) -> None:
        self.done += size
        if self.bar is not None:
            self.bar.update(min(self.done, self.bar.total or self.done) - self.bar.n)
        elif self.measure and monotonic() - self.began > LONG_RUN:
            from tqdm import tqdm

            total = self.measure()
            initial = min(self.done, total or self.done)
            self.bar = tqdm(
                desc="tagging", total=total, initial=initial, unit="B", unit_scale=True, leave=False
            )

    def note(self, problem: Problem) -> None:
        """Name the problem. A run of lines with one fault, as a wrong --text-field gives, takes two lines."""
        self.problems += 1
        last = self.last
        if last and last.line and last._replace(line=last.line + self.repeats + 1) == problem:
            self.repeats += 1
            return
        self._end_run()
        self.last = problem
        where = f"{place(problem.file, problem.line)}: skipped: " if problem.line else ""
        self._say(where + problem.message)

    def close(self) -> None:
        self._end_run()
        if self.bar is not None:
            self.bar.close()

    def _end_run(self) -> None:
        if self.last and self.repeats:
            through = f"-{self.last.line + self.repeats}" if self.repeats > 1 else ""
            self._say(f"{place(self.last.file, self.last.line + 1)}{through}: skipped for the same reason")
        self.repeats = 0

    def _say(self, message: str) -> None:
        if self.bar is not None:
            self.bar.clear()
        self.report(message)
