"""Reduces a source of pretrained vectors to a compact table, once, and caches it."""

import sys
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from nerwin.data.arrays import Arrays, Bools, Floats, Ints, distinct
from nerwin.errors import DataError, NerwinError
from nerwin.features.subwords import SPREAD, SubwordTable
from nerwin.io.output_files import cache_folder
from nerwin.model.container import read_container, write_container
from nerwin.options import option

if TYPE_CHECKING:
    from nerwin.embeddings import Source

_RECIPE = 2  # changes whenever a cached table would come out differently
_STRAY = 0.001  # a script with less of the vocabulary's characters is not the corpus's
_SAMPLED_ROWS = 50_000
_BLOCK_ROWS = 8192


@dataclass(frozen=True)
class EmbeddingOptions:
    source: str = option(help="A vector file, `hub:ID` or `spacy:NAME`.", path=True)
    dimensions: int = option(192, "The most principal components kept.", minimum=1, maximum=4096)
    max_words: int = option(200_000, "The most words read from a vector file.", minimum=1)


def subword_table(
    options: EmbeddingOptions, encoding: str, words: Sequence[str], source: "Source | None" = None
) -> SubwordTable:
    """The vectors of `source`, else of the one named, less the scripts that the corpus could not teach."""
    content, arrays = _cached(options, encoding, source)
    uses: Counter[str] = Counter()
    for character, count in Counter("".join(words)).items():
        uses[_script(ord(character))] += count
    scripts = {"", "LATIN"} | {script for script, count in uses.items() if count > _STRAY * uses.total()}
    codes, places = distinct(arrays["top_characters"])
    kept = np.array([_script(code) in scripts for code in codes.tolist()])[places]
    table = SubwordTable.unpack(content, arrays)
    if not kept.any():
        raise DataError(f"{options.source}: has no word in a script that the corpus uses")
    return table if kept.all() else table.only(kept)


def _script(code: int) -> str:
    return unicodedata.name(chr(code), "").partition(" ")[0] if chr(code).isalpha() else ""


def _cached(
    options: EmbeddingOptions, encoding: str, source: "Source | None"
) -> tuple[dict[str, Any], Arrays]:
    from hashlib import sha256

    from nerwin.embeddings import WORD_START, open_source

    source = source or open_source(options.source, options.max_words, encoding)
    identity = repr((_RECIPE, source.fingerprint, options.dimensions, options.max_words, encoding))
    cached = cache_folder() / f"{sha256(identity.encode()).hexdigest()[:32]}.table"
    with suppress(OSError, ValueError, LookupError, TypeError, NerwinError):  # then it is made anew
        return read_container(str(cached))
    marked, rows, matrix = source.read()
    pieces = [piece.removeprefix(WORD_START) for piece in marked]
    starts_word = np.array([piece.startswith(WORD_START) for piece in marked])
    pieces, starts_word, rows = with_stand_ins(pieces, starts_word, rows)
    content, arrays = SubwordTable.build(pieces, starts_word, rows, reduce(matrix, options.dimensions)).pack()
    # A row that several words share stays if the plainest of them does.
    arrays["top_characters"] = np.full(len(matrix), sys.maxunicode, np.int32)
    np.minimum.at(arrays["top_characters"], rows, np.array([ord(max(piece)) for piece in pieces], np.int32))
    with suppress(OSError, NerwinError):  # a cache that cannot be written only costs time
        cached.parent.mkdir(parents=True, exist_ok=True)
        write_container(str(cached), content, arrays)
    return content, arrays


def with_stand_ins(pieces: list[str], starts_word: Bools, rows: Ints) -> tuple[list[str], Bools, Ints]:
    """Let a piece serve both at a word's start and within it, where its first character would be lost.

    SentencePiece and byte-level BPE write most Chinese words as a bare start mark and then inner pieces.
    Other characters have a piece only for the start of a word.
    """
    if starts_word.all():  # a table of whole words splits none
        return pieces, starts_word, rows
    roles = starts_word.tolist()
    known = set(zip(pieces, roles))
    copied = [
        at
        for at, (piece, is_start) in enumerate(zip(pieces, roles))
        if piece and (piece[0], not is_start) not in known and (piece, not is_start) not in known
    ]
    return (
        pieces + [pieces[at] for at in copied],
        np.append(starts_word, ~starts_word[copied]),
        np.append(rows, rows[copied]),
    )


def reduce(matrix: Floats, dimensions: int) -> Ints:
    """The principal components of the rows' directions, as int8 with a root mean square of SPREAD."""

    def directions(rows: Floats) -> Floats:
        rows = rows.astype(np.float32)
        return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)

    sample = directions(matrix[:: -(-len(matrix) // _SAMPLED_ROWS)])
    centre = sample.mean(axis=0)
    sample -= centre
    variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    variances, axes = variances[::-1][:dimensions].clip(1e-12), axes[:, ::-1][:, :dimensions]
    # Halfway to whitening: the first components would otherwise drown the rest, and overflow.
    axes = axes * (variances**-0.25 * SPREAD / np.sqrt(np.sqrt(variances).mean()))
    blocks = (directions(matrix[at : at + _BLOCK_ROWS]) - centre for at in range(0, len(matrix), _BLOCK_ROWS))
    return np.concatenate([np.rint(block @ axes).clip(-127, 127).astype(np.int8) for block in blocks])
