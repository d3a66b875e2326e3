"""Asks the teacher about each sentence once: its answers are stored batch by batch, and outlast a kill."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from nerwin.data.arrays import Floats
from nerwin.data.tokens import Tokens
from nerwin.errors import NerwinError
from nerwin.io.output_files import cache_folder
from nerwin.tools.distill.teacher import Teacher
from nerwin.training.progress import Listener

_STORED = np.dtype("<f2")
_GROUP_SENTENCES = 20_000  # sorted by length together


class Labeller:
    def __init__(self, teacher: Teacher, wanted: int, listener: Listener) -> None:
        """`wanted` is how many tokens the whole run will ask about."""
        self._teacher, self._wanted, self._listener = teacher, wanted, listener
        self.path = cache_folder() / f"{teacher.fingerprint}.labels"
        self.fresh = self.cached = 0  # tokens

    def scores(self, tokens: Tokens) -> Floats:
        """(tokens, tags), each row less its highest."""
        scores = np.empty((len(tokens), len(self._teacher.tags)), _STORED)
        bounds = tokens.sentence_bounds.tolist()
        with _opened(self.path) as store:
            missing = []
            for at, words in enumerate(tokens.sentences()):
                if row := store.execute("SELECT scores FROM labels WHERE key = ?", [_key(words)]).fetchone():
                    scores[bounds[at] : bounds[at + 1]] = np.frombuffer(row[0], _STORED).reshape(
                        len(words), -1
                    )
                    self.cached += len(words)
                else:
                    missing.append(at)
            for first in range(0, len(missing), _GROUP_SENTENCES):
                group = missing[first : first + _GROUP_SENTENCES]
                sentences = [tokens.words(bounds[at], bounds[at + 1]) for at in group]
                for batch in self._teacher.scores(sentences):
                    with store:
                        for number, logits in batch:
                            own = scores[bounds[group[number]] : bounds[group[number] + 1]]
                            own[:] = logits - logits.max(axis=1, keepdims=True)
                            row = _key(sentences[number]), own.tobytes()
                            store.execute("INSERT OR IGNORE INTO labels VALUES (?, ?)", row)
                            self.fresh += len(own)
                    self._listener.labelled(self.fresh, self._wanted - self.cached)
        return scores


def _key(words: list[str]) -> bytes:
    return hashlib.sha256(json.dumps(words).encode()).digest()[:16]


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=60)) as store:
            store.execute("CREATE TABLE IF NOT EXISTS labels (key BLOB PRIMARY KEY, scores BLOB)")
            yield store
    except (sqlite3.Error, OSError, ValueError) as error:
        raise NerwinError(
            f"{path}: the teacher's labels cannot be kept there: {error}; "
            "make room, delete it if it is damaged, or name another folder in NERWIN_CACHE"
        ) from None
