"""The progress of a `tag` run: messages about what was skipped and, once the run is long, a bar."""

from collections.abc import Callable, Sequence
from time import monotonic
from typing import Any

from nerwin.errors import place
from nerwin.io.documents.blocks import total_bytes
from nerwin.io.reading import Problem

LONG_RUN = 1.0  # seconds before the bar appears


class Progress:
    def __init__(self, report: Callable[[str], None], files: Sequence[str], with_bar: bool) -> None:
        self.problem_count = 0
        self._report = report
        self._files = files
        self._with_bar = with_bar
        self._start_time = monotonic()
        self._bytes_done = 0
        self._bar: Any = None
        self._last_reported: Problem | None = None
        self._repeats = 0  # lines directly below the last reported one that have the same problem

    def advance(self, input_bytes: int) -> None:
        self._bytes_done += input_bytes
        if self._bar is not None:
            self._bar.update(self._position(self._bar.total) - self._bar.n)
        elif self._with_bar and monotonic() - self._start_time > LONG_RUN:
            from tqdm import tqdm

            total = total_bytes(self._files)
            initial = self._position(total)
            self._bar = tqdm(
                desc="tagging", total=total, initial=initial, unit="B", unit_scale=True, leave=False
            )

    def note(self, problem: Problem) -> None:
        """Report a problem. Consecutive lines with the same one, as from a wrong --text-field, are merged."""
        self.problem_count += 1
        if self._is_repeat(problem):
            self._repeats += 1
            return
        self._report_repeats()
        self._last_reported = problem
        if problem.line:
            self._say(f"{place(problem.file, problem.line)}: skipped: {problem.message}")
        else:
            self._say(problem.message)

    def close(self) -> None:
        self._report_repeats()
        if self._bar is not None:
            self._bar.close()

    def _position(self, total: int | None) -> int:
        """The sizes of blocks are estimates, so their sum may pass the total."""
        return min(self._bytes_done, total) if total else self._bytes_done

    def _is_repeat(self, problem: Problem) -> bool:
        last = self._last_reported
        if last is None or not last.line:
            return False
        return problem == last._replace(line=last.line + self._repeats + 1)

    def _report_repeats(self) -> None:
        last = self._last_reported
        if last is not None and self._repeats:
            lines = place(last.file, last.line + 1)
            if self._repeats > 1:
                lines += f"-{last.line + self._repeats}"
            self._say(f"{lines}: skipped for the same reason")
        self._repeats = 0

    def _say(self, message: str) -> None:
        if self._bar is not None:
            self._bar.clear()
        self._report(message)
