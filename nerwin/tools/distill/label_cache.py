"""Caches a teacher's answers on disk. Each batch is saved at once, so a killed run loses little work."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np

from nerwin.data.arrays import Ints
from nerwin.errors import NerwinError
from nerwin.tools.distill.pool import Pool
from nerwin.training.progress import Listener

_GROUP_SENTENCES = 20_000  # the teacher gets this many at a time, and may sort them by length
_KEY_BYTES = 16
_LOCK_TIMEOUT = 60  # seconds

Question = TypeVar("Question", str, list[str])  # a sentence as the teacher takes it
# Yields batches of answers, each after the position of its question.
Ask = Callable[[list[Question]], Iterable[list[tuple[int, bytes]]]]


class LabelCache(Generic[Question]):
    """Asks the teacher only about sentences that are not in the cache."""

    def __init__(
        self,
        path: Path | None,
        pool: Pool,
        question: Callable[[int], Question],
        ask: Ask[Question],
        budget: int,
        listener: Listener,
    ) -> None:
        """Without a path, the answers last for this run. `budget` is the run's number of tokens."""
        self._path = path
        self._lengths = np.diff(pool.tokens.sentence_bounds)
        self._question: Callable[[int], Question] = question
        self._ask: Ask[Question] = ask
        self._budget = budget
        self._listener = listener
        self._answers: dict[int, bytes] = {}  # by sentence
        self._fresh = 0  # tokens that the teacher labelled in this run
        self._cached = 0  # tokens that were found in the cache

    def answers(self, sentences: Ints) -> list[bytes]:
        """For each of these sentences of the pool."""
        with _opened(self._path) as database:
            missing = self._missing(database, sentences.tolist())
            for first in range(0, len(missing), _GROUP_SENTENCES):
                self._ask_teacher(database, missing[first : first + _GROUP_SENTENCES])
        return [self._answers[sentence] for sentence in sentences.tolist()]

    def summary(self) -> str:
        in_cache = f", and {self._cached:,} were in {self._path}" if self._path else ""
        return f"The teacher labelled {self._fresh:,} tokens{in_cache}."

    def _missing(self, database: sqlite3.Connection, sentences: Sequence[int]) -> list[int]:
        """Reads the others from the cache."""
        missing = []
        for sentence in sentences:
            if sentence in self._answers:
                continue
            key = _key(self._question(sentence))
            row = database.execute("SELECT scores FROM labels WHERE key = ?", [key]).fetchone()
            if row:
                self._answers[sentence] = row[0]
                self._cached += int(self._lengths[sentence])
            else:
                missing.append(sentence)
        return missing

    def _ask_teacher(self, database: sqlite3.Connection, sentences: list[int]) -> None:
        questions = list(map(self._question, sentences))
        for batch in self._ask(questions):
            with database:  # one transaction
                for number, answer in batch:
                    row = (_key(questions[number]), answer)
                    database.execute("INSERT OR IGNORE INTO labels VALUES (?, ?)", row)
                    self._answers[sentences[number]] = answer
                    self._fresh += int(self._lengths[sentences[number]])
            self._listener.advanced("labelling", self._fresh, self._budget - self._cached, "tokens")


def _key(question: str | list[str]) -> bytes:
    return hashlib.sha256(json.dumps(question).encode()).digest()[:_KEY_BYTES]


@contextmanager
def _opened(path: Path | None) -> Iterator[sqlite3.Connection]:
    with _failing_to_keep(path, OSError):
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
    # Errors of other kinds come from the teacher, which may be the user's own function.
    with (
        _failing_to_keep(path, sqlite3.Error),
        closing(sqlite3.connect(path or ":memory:", timeout=_LOCK_TIMEOUT)) as database,
    ):
        database.execute("CREATE TABLE IF NOT EXISTS labels (key BLOB PRIMARY KEY, scores BLOB)")
        yield database


@contextmanager
def _failing_to_keep(path: Path | None, kind: type[Exception]) -> Iterator[None]:
    try:
        yield
    except kind as error:
        raise NerwinError(
            f"{path}: the teacher's labels cannot be kept there: {error}; "
            "free some disk space, delete it if it is damaged, or name another folder in NERWIN_CACHE"
        ) from None
