"""Opens a source of pretrained vectors, reduces it to a compact table, and caches that table."""

import sys
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import compress
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from nerwin.data.arrays import Arrays, Bools, Floats, Ints, distinct
from nerwin.embeddings.source import WORD_START, Source, Vectors, fingerprint_of
from nerwin.errors import DataError, NerwinError
from nerwin.features.subwords import SPREAD, SubwordTable
from nerwin.io.output_files import cache_folder, cache_name
from nerwin.model.container import read_container, write_container
from nerwin.options import option

_MOST_COMMON_WORDS = 5000
_CACHE_VERSION = 4  # must change whenever a cached table would come out differently
_LEAST_SCRIPT_SHARE = 0.001  # of the characters in the corpus's vocab; a rarer script is dropped
_ALWAYS_KEPT_SCRIPTS = {"", "LATIN"}  # "" is for characters that are not letters
_TINY = 1e-12
_INT8_MAX = 127
_SAMPLED_ROWS = 50_000
_BLOCK_ROWS = 8192


@dataclass(frozen=True)
class EmbeddingOptions:
    source: str = option(help="A vector file, `hub:ID` or `spacy:NAME`.", path=True)
    dimensions: int = option(192, "The most principal components kept.", minimum=1, maximum=4096)
    max_words: int = option(200_000, "The most words read from a vector file.", minimum=1)


def open_source(name: str, max_words: int, encoding: str) -> Source:
    """`name` is a path, `hub:ID[@REVISION]`, `hub:FOLDER`, `spacy:NAME` or `spacy:FOLDER`.

    `max_words` and `encoding` are for vector files only.
    """
    from nerwin.embeddings.files import read_file
    from nerwin.embeddings.hub import open_model
    from nerwin.embeddings.spacy import open_pipeline, vocabulary_in

    if name.startswith("hub:"):
        return open_model(name.removeprefix("hub:").strip())
    if name.startswith("spacy:"):
        return open_pipeline(name.removeprefix("spacy:").strip())
    if Path(name).is_dir():
        return open_pipeline(name) if vocabulary_in(Path(name)) else open_model(name)
    return Source(fingerprint_of([Path(name)]), partial(read_file, name, max_words, encoding))


def subword_table(
    options: EmbeddingOptions, encoding: str, words: Sequence[str], source: Source | None = None
) -> SubwordTable:
    """The reduced vectors of `source`, by default the one that `options` names.

    Pieces in a script that the corpus's `words` hardly use are dropped: training could not learn from them.
    """
    if source is None:
        source = open_source(options.source, options.max_words, encoding)
    content, arrays = _cached_table(options, encoding, source)
    scripts = _ALWAYS_KEPT_SCRIPTS | _scripts_of(words)
    codes, code_of_row = distinct(arrays["top_characters"])
    is_kept_code = np.array([_script(chr(code)) in scripts for code in codes.tolist()])
    is_kept = is_kept_code[code_of_row]
    if not is_kept.any():
        raise DataError(f"{options.source}: has no word in a script that the corpus uses")
    table = SubwordTable.unpack(content, arrays)
    return table if is_kept.all() else table.only(is_kept)


def _scripts_of(words: Sequence[str]) -> set[str]:
    counts: Counter[str] = Counter()
    for character, count in Counter("".join(words)).items():
        counts[_script(character)] += count
    return {script for script, count in counts.items() if count > _LEAST_SCRIPT_SHARE * counts.total()}


def _script(character: str) -> str:
    """The first word of a letter's Unicode name, such as LATIN or CJK."""
    if not character.isalpha():
        return ""
    script, _, _ = unicodedata.name(character, "").partition(" ")
    return script


def _cached_table(options: EmbeddingOptions, encoding: str, source: Source) -> tuple[dict[str, Any], Arrays]:
    identity = repr((_CACHE_VERSION, source.fingerprint, options.dimensions, options.max_words, encoding))
    key = cache_name(identity.encode())
    path = cache_folder() / f"{key}.table"
    with suppress(OSError, ValueError, LookupError, TypeError, NerwinError):  # missing or damaged
        return read_container(str(path))
    content, arrays = _packed_table(source.read(), options.dimensions)
    with suppress(OSError, NerwinError):  # a cache that cannot be written only costs time
        path.parent.mkdir(parents=True, exist_ok=True)
        write_container(str(path), content, arrays)
    return content, arrays


def _packed_table(vectors: Vectors, dimensions: int) -> tuple[dict[str, Any], Arrays]:
    pieces = [piece.removeprefix(WORD_START) for piece in vectors.pieces]
    starts_word = np.array([piece.startswith(WORD_START) for piece in vectors.pieces])
    pieces, starts_word, rows = with_stand_ins(pieces, starts_word, vectors.rows)
    table = SubwordTable.build(pieces, starts_word, rows, reduce(vectors.matrix, dimensions))
    content, arrays = table.pack()
    words = dict.fromkeys(compress(pieces, starts_word))
    common = [word for word in words if word.isalpha() and word.islower() and word.title() in words]
    content["common_words"] = common[:_MOST_COMMON_WORDS]
    # A piece's highest code point tells its script. A row that several pieces share gets the lowest of
    # theirs, so it is kept if its plainest piece is.
    of_pieces = np.array([ord(max(piece)) for piece in pieces], np.int32)
    of_rows = np.full(len(vectors.matrix), sys.maxunicode, np.int32)
    np.minimum.at(of_rows, rows, of_pieces)
    arrays["top_characters"] = of_rows
    return content, arrays


def with_stand_ins(pieces: list[str], starts_word: Bools, rows: Ints) -> tuple[list[str], Bools, Ints]:
    """Lets a piece serve both at a word's start and within it, where its first character would be lost.

    SentencePiece and byte-level BPE write most Chinese words as a bare word-start token and then inner
    pieces. Other characters have a piece only for the start of a word.
    """
    if starts_word.all():  # a table of whole words splits none
        return pieces, starts_word, rows
    entries = list(zip(pieces, starts_word.tolist()))
    known = set(entries)
    copied = [
        index
        for index, (piece, is_start) in enumerate(entries)
        if piece and (piece[0], not is_start) not in known and (piece, not is_start) not in known
    ]
    return (
        pieces + [pieces[index] for index in copied],
        np.append(starts_word, ~starts_word[copied]),
        np.append(rows, rows[copied]),
    )


def reduce(matrix: Floats, dimensions: int) -> Ints:
    """(rows, source dimensions) -> (rows, at most `dimensions`)

    The principal components of the rows at unit length, as int8 with a root mean square of SPREAD.
    """
    step = ceil(len(matrix) / _SAMPLED_ROWS)
    sample = _unit_rows(matrix[::step])
    centre = sample.mean(axis=0)
    sample -= centre
    variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))  # smallest first
    variances = np.flip(variances)[:dimensions].clip(min=_TINY)
    axes = np.flip(axes, axis=1)[:, :dimensions]
    # Halfway to whitening: the first components would otherwise dominate the rest, and overflow.
    scaled_rms = np.sqrt(np.sqrt(variances).mean())
    projection = axes * (variances**-0.25 * SPREAD / scaled_rms)
    blocks = []
    for start in range(0, len(matrix), _BLOCK_ROWS):
        centred = _unit_rows(matrix[start : start + _BLOCK_ROWS]) - centre
        components = np.rint(centred @ projection)
        blocks.append(components.clip(-_INT8_MAX, _INT8_MAX).astype(np.int8))
    return np.concatenate(blocks)


def _unit_rows(rows: Floats) -> Floats:
    rows = rows.astype(np.float32)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), _TINY)
