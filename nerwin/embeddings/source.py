"""The form in which every source gives its vectors, and the steps that the readers share."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nerwin.data.arrays import Floats, Ints
from nerwin.errors import DataError, excerpt

WORD_START = " "  # the prefix of a piece that starts a word

_BLANK = r"\s*\Z"
# Such as [CLS], [unused7], </s>, <0x0A> or <|endoftext|>.
_SPECIAL_TOKEN = r" ?(?:\[(?:[A-Z_]{3,}|unused)\d*\]|</?\w+>|<\|.*\|>|madeupword\d+)\Z"
_NOT_TEXT = r".*[\x00-\x1f\ud800-\udfff\ufffd]"  # has a control character or an undecodable byte
_UNUSABLE_PIECE = re.compile(f"{_BLANK}|{_SPECIAL_TOKEN}|{_NOT_TEXT}")

# What code raises when it takes apart a file that lacks the structure that it expects.
_PARSING_ERRORS = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    ArithmeticError,
    EOFError,
    RecursionError,
)


class Vectors(NamedTuple):
    pieces: list[str]  # distinct, in the source's order
    rows: Ints  # for each piece, its row of `matrix`
    matrix: Floats


class Source(NamedTuple):
    """Vectors that are read only if their reduced table is not in the cache."""

    fingerprint: str  # changes when the content does
    read: Callable[[], Vectors]


def usable_pieces(entries: Iterable[tuple[str, int]]) -> dict[str, int]:
    """The first row given for each piece that can occur in a word."""
    rows: dict[str, int] = {}
    for piece, row in entries:
        if not _UNUSABLE_PIECE.match(piece):
            rows.setdefault(piece, row)
    return rows


def gather(pieces: dict[str, int], table: Floats, name: str) -> Vectors:
    """Keeps the rows of `table` that the pieces use. A piece whose row is all zeros is dropped."""
    rows = np.fromiter(pieces.values(), np.intp, len(pieces))
    has_vector = np.asarray(table.any(axis=1))[rows]
    if not has_vector.any():
        raise DataError(f"{name}: holds no word vectors")
    used, rows = np.unique(rows[has_vector], return_inverse=True)
    matrix = table if len(used) == len(table) else table[used]
    if not np.isfinite([matrix.min(), matrix.max()]).all():
        raise DataError(f"{name}: its vectors hold nan or inf; get an undamaged copy")
    return Vectors(list(compress(pieces, has_vector.tolist())), rows, matrix)


def fingerprint_of(files: Iterable[Path]) -> str:
    """A fingerprint from the files' paths, sizes and modification times, so that none must be read."""
    stamps = []
    for file in sorted(files):
        with parsing(file, "a file"):
            status = file.stat()
        stamps.append((str(file.resolve()), status.st_size, status.st_mtime_ns))
    return repr(stamps)


@contextmanager
def parsing(path: Path, expected: str) -> Iterator[None]:
    """Turns an error in parsing another program's file into a `DataError`."""
    try:
        yield
    except OSError as error:
        raise DataError(f"{path}: cannot be read: {error.strerror or error}") from None
    except _PARSING_ERRORS as error:
        raise DataError(f"{path}: is damaged, or not {expected}: {excerpt(str(error), 80)}") from None


def load_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
