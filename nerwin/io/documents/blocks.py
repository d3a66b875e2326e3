"""Turns files into a stream of blocks of about one size, which are cheap to make and to pickle."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from nerwin.errors import DataError
from nerwin.files import STANDARD_STREAM
from nerwin.io.documents import InputOptions
from nerwin.io.documents.parts import NOT_TEXT, Part, Parts, json_parts, line_parts, passage_parts, skipped
from nerwin.io.input_files import count_line_ends, read_chunks
from nerwin.io.reading import Problem

BLOCK_BYTES = 150_000
_PART_BYTES = 50  # what a part costs beyond its text
_PATIENCE = 0.02  # seconds that a pipe may keep us waiting before what it has brought is answered
_TYPING_PATIENCE = 0.25  # longer, because it ends a passage, and pasted text should stay whole


class Block(NamedTuple):
    kind: str
    parts: list[Part | Problem]
    size: int  # about its bytes in the input


def read_blocks(
    files: Iterable[str], options: InputOptions, *, eager: bool = False
) -> Iterator[Block | None]:
    """The blocks in order. They depend only on the input's bytes, unless `eager` is set.

    Then a pause in a pipe ends a block, and None follows it. The records are the same either way.
    """
    kind, parts, size = "text", list[Part | Problem](), 0
    for file in files:
        file_kind = options.kind_of(file)
        for part in _file_parts(file, file_kind, options, eager):
            if parts and (part is None or file_kind != kind or size >= BLOCK_BYTES):
                yield Block(kind, parts, size)
                parts, size = [], 0
            if part is None:
                yield None
            else:
                kind = file_kind
                parts.append(part)
                size += _size(part)
    if parts:
        yield Block(kind, parts, size)


def _size(part: Part | Problem) -> int:
    if isinstance(part, Problem):
        return _PART_BYTES
    if part.columns:
        return _PART_BYTES + len(part.columns.words)
    return _PART_BYTES + len(part.text if part.text.isascii() else part.text.encode("utf-8", "replace"))


def _file_parts(file: str, kind: str, options: InputOptions, eager: bool) -> Iterator[Part | Problem | None]:
    pieces = read_chunks(file, options.encoding, eager=eager, strict=False)
    is_regular = file != STANDARD_STREAM and os.path.isfile(file)  # noqa: PTH113 (a Path is slow to make)
    if is_regular or not eager:
        return _until_unreadable(file, _cut(file, kind, pieces, options))

    from nerwin.io.documents.pauses import with_pauses

    # A person who types expects an answer. A pipe's pauses are accidents, which must not change the tags.
    if kind == "text" and _is_terminal(file):
        pieces = (piece or "" for piece in with_pauses(pieces, _TYPING_PATIENCE, len))
    return with_pauses(_until_unreadable(file, _cut(file, kind, pieces, options)), _PATIENCE, _size)


def _is_terminal(file: str) -> bool:
    if file == STANDARD_STREAM:
        return sys.stdin is not None and sys.stdin.isatty()
    return Path(file).is_char_device()


def _cut(file: str, kind: str, pieces: Iterator[str], options: InputOptions) -> Parts:
    match kind:
        case "text":
            return passage_parts(file, pieces)
        case "jsonl":
            return json_parts(file, pieces)
        case "csv":
            from nerwin.io.documents.table_parts import table_parts

            return table_parts(file, pieces, options.text_field)
        case "conll":
            from nerwin.io.columns import DamagedRow, stream_columns

            blocks = stream_columns(file, options.encoding, options.layout)
            return (
                skipped(file, block.line, NOT_TEXT)
                if isinstance(block, DamagedRow)
                else Part(file, int(block.lines[0]), "", columns=block)
                for block in blocks
            )
    return line_parts(file, pieces)


def _until_unreadable(file: str, parts: Parts) -> Parts:
    last = None
    try:
        for part in parts:
            last = part if isinstance(part, Part) else last
            yield part
    except DataError as error:
        lost = "the file is skipped"
        if last:
            line = last.columns.lines[-1] + 1 if last.columns else last.line + count_line_ends(last.text)
            lost += f" from line {line} on"
        yield Problem("unreadable", file, 0, f"{error}; {lost}")
