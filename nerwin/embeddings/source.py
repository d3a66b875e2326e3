"""What every source of vectors gives, and what they share in getting there."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nerwin.data.arrays import Floats, Ints
from nerwin.errors import DataError, excerpt

WORD_START = " "  # leads a piece that starts a word

# Nothing but white space; a token such as [CLS], [unused7], </s>, <0x0A> or <|endoftext|>; or not text.
_NO_PIECE = re.compile(
    r"\s*\Z| ?(?:\[(?:[A-Z_]{3,}|unused)\d*\]|</?\w+>|<\|.*\|>|madeupword\d+)\Z"
    r"|.*[\x00-\x1f\ud800-\udfff\ufffd]"
).match


class Vectors(NamedTuple):
    pieces: list[str]  # distinct, in the source's order
    rows: Ints  # for each piece, its row of `matrix`
    matrix: Floats


class Source(NamedTuple):
    fingerprint: str  # changes when the content does
    read: Callable[[], Vectors]


def usable_pieces(entries: Iterable[tuple[str, int]]) -> dict[str, int]:
    """The first row given for each piece that can occur in a word."""
    rows: dict[str, int] = {}
    for piece, row in entries:
        if not _NO_PIECE(piece):
            rows.setdefault(piece, row)
    return rows


def gather(pieces: dict[str, int], table: Floats, name: str) -> Vectors:
    """The pieces with only their own rows of the table. A row of zeros stands for no vector."""
    rows = np.fromiter(pieces.values(), np.intp, len(pieces))
    filled = np.asarray(table.any(axis=1))[rows]
    if not filled.any():
        raise DataError(f"{name}: holds no word vectors")
    used, rows = np.unique(rows[filled], return_inverse=True)
    matrix = table if len(used) == len(table) else table[used]
    if not np.isfinite([matrix.min(), matrix.max()]).all():
        raise DataError(f"{name}: its vectors hold nan or inf; get a sound copy")
    return Vectors([piece for piece, kept in zip(pieces, filled.tolist()) if kept], rows, matrix)


def stamp(files: Iterable[Path]) -> str:
    """A fingerprint that costs no reading."""
    stamps = []
    for file in sorted(files):
        with understanding(file, "a file"):
            status = file.stat()
        stamps.append((str(file.resolve()), status.st_size, status.st_mtime_ns))
    return repr(stamps)


@contextmanager
def understanding(path: Path, expected: str) -> Iterator[None]:
    """Whatever goes wrong in taking another program's file apart is a `DataError`."""
    try:
        yield
    except OSError as error:
        raise DataError(f"{path}: cannot be read: {error.strerror or error}") from None
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        EOFError,
        RecursionError,
    ) as error:
        raise DataError(f"{path}: is damaged, or not {expected}: {excerpt(str(error), 80)}") from None


def load_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
