"""Finds input files, and reads them as bytes or as decoded text."""

import codecs
import os
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from io import BufferedIOBase
from pathlib import Path
from typing import cast

from nerwin.errors import ConfigError, DataError, DecodingError, excerpt, place
from nerwin.files import STANDARD_STREAM

AnyPath = str | os.PathLike[str]
ENCODING_ADVICE = "name the file's encoding with --encoding or data.encoding, such as cp1252 or latin-1"
READ_BYTES = 1 << 18
UNDECODABLE = "\udcff"  # stands for bytes that cannot be decoded; no decoded text holds a lone surrogate
_ZERO_BYTE_FAULT = "holds a zero byte, so it is not text"
_ZERO_BYTE_ADVICE = "if it is UTF-16 or UTF-32, name that with --encoding"
ZERO_BYTE = f"{_ZERO_BYTE_FAULT}; {_ZERO_BYTE_ADVICE}"


def path_list(paths: AnyPath | Sequence[AnyPath]) -> list[str]:
    if isinstance(paths, str | os.PathLike):
        return [os.fspath(paths)]
    return [os.fspath(path) for path in paths]


def find_files(paths: Iterable[str]) -> Iterator[str]:
    """The paths, with each folder replaced by the files below it, sorted, without hidden files and pipes.

    Links are followed. A file that several links lead to is given once.
    """
    seen: set[str] = set()
    for path in paths:
        if path != STANDARD_STREAM and Path(path).is_dir():
            yield from _files_below(path, [os.path.realpath(path)], seen)
        else:
            yield path


def _files_below(folder: str, ancestors: list[str], seen: set[str]) -> Iterator[str]:
    """`ancestors` holds the real paths from the named folder down to this one; `seen` all found so far."""
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError:
        yield folder  # its reader will report the error
        return
    for entry in entries:
        if entry.name.startswith("."):
            continue
        real = os.path.join(ancestors[-1], entry.name)  # noqa: PTH118 (a Path is slow to make)
        if entry.is_symlink():
            if not os.path.exists(real):  # noqa: PTH110 (a Path raises some errors)
                yield entry.path  # its reader will report the broken link
                continue
            real = os.path.realpath(real)
            if _leads_back(Path(real), ancestors):
                continue
        if real in seen:
            continue
        seen.add(real)
        if entry.is_dir():
            yield from _files_below(entry.path, [*ancestors, real], seen)
        elif entry.is_file():
            yield entry.path


def _leads_back(target: Path, ancestors: list[str]) -> bool:
    """Whether a link makes a cycle, or leads to something that is found under its own name anyway."""
    if any(Path(folder).is_relative_to(target) for folder in ancestors):
        return True
    if not target.is_relative_to(ancestors[0]):
        return False
    return not any(name.startswith(".") for name in target.relative_to(ancestors[0]).parts)


def extension(path: str) -> str:
    """`a.CSV.gz` -> `csv`"""
    name = path.lower().removesuffix(".gz")
    return name.rpartition(".")[2] if "." in name else ""


def is_zipped(path: str) -> bool:
    return path.lower().endswith(".gz")


def _open_bytes(path: str) -> AbstractContextManager[BufferedIOBase]:
    if path == STANDARD_STREAM:
        if sys.stdin is None:
            raise DataError("standard input is closed; name a file")
        return nullcontext(cast(BufferedIOBase, sys.stdin.buffer))
    if is_zipped(path):
        from nerwin.io.gzipped import Unzipped

        return Unzipped(path)
    return open(path, "rb")  # noqa: PTH123 (a Path is slow to make)


@contextmanager
def reading(path: str) -> Iterator[BufferedIOBase]:
    """The file's bytes, unzipped. A failure to open or read it is a `DataError`."""
    try:
        with _open_bytes(path) as stream:
            yield stream
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise DataError(f"{path}: cannot be read: {reason}") from None


def find_codec(encoding: str) -> codecs.CodecInfo:
    try:
        "".encode(encoding)  # refuses codecs such as base64, which are not for text
        return codecs.lookup(encoding)
    except (LookupError, ValueError):
        raise ConfigError(
            f"unknown encoding {excerpt(encoding)}; name a Python codec such as utf-8, cp1252 or latin-1"
        ) from None


def count_line_ends(text: str) -> int:
    """LF, CR and CRLF each count once."""
    line_feeds = text.count("\n")
    if "\r" not in text:
        return line_feeds
    return line_feeds + text.count("\r") - text.count("\r\n")


def with_line_feeds(text: str) -> str:
    if "\r" not in text:
        return text
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _replace_undecodable(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return UNDECODABLE, error.end


_REPLACE_UNDECODABLE = "nerwin.undecodable"
codecs.register_error(_REPLACE_UNDECODABLE, _replace_undecodable)


def read_chunks(
    path: str, encoding: str = "utf-8", *, eager: bool = False, strict: bool = True
) -> Iterator[str]:
    """The decoded file in chunks of text, with line ends untranslated. A byte-order mark sets the encoding.

    A pipe gives the same chunks as a file, unless `eager` asks for them as they arrive. Without `strict`,
    zero bytes are let through, and bytes that cannot be decoded become `UNDECODABLE`.
    """
    import webencodings  # late, as tagging a string does not need it

    named = webencodings.Encoding(encoding, find_codec(encoding))
    decoder = webencodings.IncrementalDecoder(named, errors="strict" if strict else _REPLACE_UNDECODABLE)
    line = 1
    after_return = False
    with reading(path) as stream:
        read = stream.read1 if eager or stream.isatty() else stream.read
        while True:
            data = read(READ_BYTES)
            try:
                chunk = decoder.decode(data, final=not data)
            except UnicodeError as error:
                raise _decoding_error(error, decoder.encoding.codec_info, path, line) from None
            if strict and "\0" in chunk:
                line += count_line_ends(chunk[: chunk.index("\0")])
                fault = f"{place(path, line)}: {_ZERO_BYTE_FAULT}"
                raise DecodingError(fault, f"{_ZERO_BYTE_ADVICE} or data.encoding")
            if chunk and strict:  # only its errors need the line
                line += count_line_ends(chunk)
                if after_return and chunk.startswith("\n"):
                    line -= 1  # a CRLF that spans two chunks
                after_return = chunk.endswith("\r")
            if chunk:
                yield chunk
            if not data:
                return


def _decoding_error(error: UnicodeError, codec: codecs.CodecInfo, path: str, line: int) -> DecodingError:
    """`line` is where the bytes that were being decoded start."""
    if isinstance(error, UnicodeDecodeError):
        text_before, _ = codec.decode(error.object[: error.start], "replace")
        line += count_line_ends(text_before)
    return DecodingError(f"{place(path, line)}: not valid {codec.name}", ENCODING_ADVICE)
