"""Turns files into a stream of blocks of similar size, which are cheap to make and to pickle."""

import sys
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from nerwin.errors import DataError
from nerwin.files import STANDARD_STREAM, regular_file
from nerwin.io.documents import INPUT_KINDS, InputOptions
from nerwin.io.documents.parts import NOT_TEXT, Part, Parts, json_parts, line_parts, passage_parts, skipped
from nerwin.io.input_files import count_line_ends, extension, is_zipped, read_chunks
from nerwin.io.reading import Problem

BLOCK_BYTES = 300_000
_PART_BYTES = 50  # what a part costs in addition to its text
_PIPE_TIMEOUT = 0.02  # seconds to wait for a pipe before its input so far is answered
_TYPING_TIMEOUT = 0.25  # longer, because it ends a passage, and pasted text should stay whole


class Block(NamedTuple):
    """The input that one process tags at a time. It may come from several files of one kind."""

    kind: str
    parts: list[Part | Problem]
    size: int  # roughly its bytes in the input


class SmallFiles(NamedTuple):
    """About a block of input that has not been read. Opening files costs too much for one process to do."""

    files: list[str]

    def blocks(self, options: InputOptions) -> Iterator[Block]:
        """Usually one. The limit has room for the last file, which takes the sum past a block's size."""
        return filter(None, read_blocks(self.files, options, block_bytes=3 * BLOCK_BYTES))


Job = Block | SmallFiles


def read_jobs(files: Iterable[str], options: InputOptions) -> Iterator[Job | None]:
    """As eager `read_blocks`, but small files are left for the process that tags them to read."""
    sizes = ((file, _size_if_small(file, options)) for file in files)
    for are_small, run in groupby(sizes, lambda pair: pair[1] > 0):
        if not are_small:
            yield from read_blocks((file for file, _ in run), options, eager=True)
            continue
        gathered: list[str] = []
        total = 0
        for file, size in run:
            gathered.append(file)
            total += size
            if total >= BLOCK_BYTES:
                yield SmallFiles(gathered)
                gathered = []
                total = 0
        if gathered:
            yield SmallFiles(gathered)


def _size_if_small(file: str, options: InputOptions) -> int:
    """Roughly its size in a block, or 0 unless it is smaller than one and any process can read it."""
    # Paths such as /dev/stdin mean another file in each process.
    if file == STANDARD_STREAM or file.startswith(("/dev/", "/proc/")) or options.kind == "parquet":
        return 0
    size = _known_size(file)
    return 0 if size is None or size >= BLOCK_BYTES else _PART_BYTES + size


def blocks_of(job: Job, options: InputOptions) -> Iterable[Block]:
    return job.blocks(options) if isinstance(job, SmallFiles) else [job]


def read_blocks(
    files: Iterable[str],
    options: InputOptions,
    *,
    eager: bool = False,
    skip_unreadable: bool = True,
    block_bytes: int | None = None,
) -> Iterator[Block | None]:
    """The blocks in order. They depend only on the input's bytes, unless `eager` is set.

    With `eager`, a pause in a pipe ends a block, and None follows it. The records are the same either way.
    A file that cannot be read gives a problem or, without `skip_unreadable`, raises `DataError`.
    """
    block_bytes = block_bytes or BLOCK_BYTES
    kind = "text"
    parts: list[Part | Problem] = []
    size = 0
    for file in files:
        file_kind = options.kind_of(file)
        for part in _file_parts(file, file_kind, options, eager, skip_unreadable):
            if parts and (part is None or file_kind != kind or size >= block_bytes):
                yield Block(kind, parts, size)
                parts = []
                size = 0
            if part is None:
                yield None
            else:
                kind = file_kind
                parts.append(part)
                size += _size_of(part)
    if parts:
        yield Block(kind, parts, size)


def total_bytes(files: Iterable[str]) -> int | None:
    """The size of the input, or None if it includes a pipe or a compressed file."""
    total = 0
    for size in map(_known_size, files):
        if size is None:
            return None
        total += size
    return total


def _known_size(file: str) -> int | None:
    status = regular_file(file, sys.stdin)
    if status is None or is_zipped(file) or extension(file) in INPUT_KINDS["parquet"]:
        return None
    return status.st_size


def _size_of(part: Part | Problem) -> int:
    if isinstance(part, Problem):
        return _PART_BYTES
    if part.columns is not None:
        return _PART_BYTES + len(part.columns.words)
    if part.rows is not None:
        return _PART_BYTES + part.rows.get_total_buffer_size()
    if part.text.isascii():
        return _PART_BYTES + len(part.text)
    return _PART_BYTES + len(part.text.encode("utf-8", "replace"))


def _file_parts(
    file: str, kind: str, options: InputOptions, eager: bool, skip_unreadable: bool
) -> Iterator[Part | Problem | None]:
    """The parts of one file and, with `eager`, None for each pause."""
    text_chunks = read_chunks(file, options.encoding, eager=eager, strict=False)
    may_pause = eager and (file == STANDARD_STREAM or regular_file(file, sys.stdin) is None)
    if may_pause and kind == "text" and _is_terminal(file):
        text_chunks = _as_typed(text_chunks)
    parts = _split_into_parts(file, kind, text_chunks, options)
    if skip_unreadable:
        parts = _until_unreadable(file, parts)
    if not may_pause:
        return parts

    from nerwin.io.documents.pauses import with_pauses

    return with_pauses(parts, _PIPE_TIMEOUT, _size_of)


def _as_typed(text_chunks: Iterator[str]) -> Iterator[str]:
    """A person who types expects an answer, so each pause becomes an empty chunk, which ends the passage.

    This is not for pipes: their pauses are accidents, and must not change the tags.
    """
    from nerwin.io.documents.pauses import with_pauses

    for chunk in with_pauses(text_chunks, _TYPING_TIMEOUT, len):
        yield "" if chunk is None else chunk


def _is_terminal(file: str) -> bool:
    if file == STANDARD_STREAM:
        return sys.stdin is not None and sys.stdin.isatty()
    return Path(file).is_char_device()


def _split_into_parts(file: str, kind: str, text_chunks: Iterator[str], options: InputOptions) -> Parts:
    match kind:
        case "text":
            return passage_parts(file, text_chunks)
        case "jsonl":
            return json_parts(file, text_chunks)
        case "csv":
            from nerwin.io.documents.table_parts import table_parts

            return table_parts(file, text_chunks, options.text_field)
        case "conll":
            return _column_parts(file, options)
        case "parquet":
            from nerwin.io.documents.parquet import parquet_parts

            return parquet_parts(file, options.text_field)
    return line_parts(file, text_chunks)


def _column_parts(file: str, options: InputOptions) -> Parts:
    from nerwin.io.columns.stream import DamagedRow, stream_columns

    for block in stream_columns(file, options.encoding, options.layout):
        if isinstance(block, DamagedRow):
            yield skipped(file, block.line, NOT_TEXT)
        else:
            yield Part(file, int(block.lines[0]), "", columns=block)


def _until_unreadable(file: str, parts: Parts) -> Parts:
    """The parts. An error that ends the reading of the file becomes a problem, so that the run goes on."""
    last_part = None
    try:
        for part in parts:
            if isinstance(part, Part):
                last_part = part
            yield part
    except DataError as error:
        lost = "the file is skipped"
        if last_part is not None:
            lost += f" from line {_line_after(last_part)} on"
        yield Problem("unreadable", file, 0, f"{error}; {lost}")


def _line_after(part: Part) -> int:
    if part.columns is not None:
        return int(part.columns.lines[-1]) + 1
    if part.rows is not None:
        return part.line + len(part.rows)
    return part.line + count_line_ends(part.text)
