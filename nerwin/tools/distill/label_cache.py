"""Caches the teacher's scores on disk. Each batch is saved at once, so a killed run loses little work."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import pairwise
from pathlib import Path

import numpy as np

from nerwin.data.arrays import Floats
from nerwin.data.tokens import Tokens
from nerwin.errors import NerwinError
from nerwin.io.output_files import cache_folder
from nerwin.tools.distill.teacher import Teacher
from nerwin.training.progress import Listener

_DTYPE = np.dtype("<f2")
_GROUP_SENTENCES = 20_000  # the teacher gets this many at a time, and sorts them by length
_KEY_BYTES = 16
_LOCK_TIMEOUT = 60  # seconds


class Labeller:
    """Gives the teacher's scores, and runs the teacher only on sentences that are not in the cache."""

    def __init__(self, teacher: Teacher, budget: int, listener: Listener) -> None:
        """`budget` is the number of tokens that the whole run will ask for."""
        self._teacher = teacher
        self._budget = budget
        self._listener = listener
        self.path = cache_folder() / f"{teacher.fingerprint}.labels"
        self.fresh = 0  # tokens that the teacher labelled in this run
        self.cached = 0  # tokens that were found in the cache

    def scores(self, tokens: Tokens) -> Floats:
        """(tokens, tags): logits, shifted so that the highest of each row is 0."""
        scores = np.empty((len(tokens), len(self._teacher.tags)), _DTYPE)
        with _opened(self.path) as database:
            missing = self._fill_from_cache(database, tokens, scores)
            for first in range(0, len(missing), _GROUP_SENTENCES):
                self._fill_from_teacher(database, tokens, missing[first : first + _GROUP_SENTENCES], scores)
        return scores

    def _fill_from_cache(
        self, database: sqlite3.Connection, tokens: Tokens, scores: Floats
    ) -> list[tuple[int, int]]:
        """Returns the start and end of each sentence that the cache lacks."""
        missing = []
        for (start, end), words in zip(pairwise(tokens.sentence_bounds.tolist()), tokens.sentences()):
            row = database.execute("SELECT scores FROM labels WHERE key = ?", [_key(words)]).fetchone()
            if row:
                scores[start:end] = np.frombuffer(row[0], _DTYPE).reshape(len(words), -1)
                self.cached += len(words)
            else:
                missing.append((start, end))
        return missing

    def _fill_from_teacher(
        self, database: sqlite3.Connection, tokens: Tokens, missing: list[tuple[int, int]], scores: Floats
    ) -> None:
        sentences = [tokens.words(start, end) for start, end in missing]
        for batch in self._teacher.scores(sentences):
            with database:  # one transaction
                for number, logits in batch:
                    start, end = missing[number]
                    scores[start:end] = logits - logits.max(axis=1, keepdims=True)
                    row = (_key(sentences[number]), scores[start:end].tobytes())
                    database.execute("INSERT OR IGNORE INTO labels VALUES (?, ?)", row)
                    self.fresh += end - start
            self._listener.labelled(self.fresh, self._budget - self.cached)


def _key(words: list[str]) -> bytes:
    return hashlib.sha256(json.dumps(words).encode()).digest()[:_KEY_BYTES]


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=_LOCK_TIMEOUT)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS labels (key BLOB PRIMARY KEY, scores BLOB)")
            yield database
    except (sqlite3.Error, OSError, ValueError) as error:
        raise NerwinError(
            f"{path}: the teacher's labels cannot be kept there: {error}; "
            "free some disk space, delete it if it is damaged, or name another folder in NERWIN_CACHE"
        ) from None
