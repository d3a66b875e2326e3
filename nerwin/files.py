"""What saving a model needs of the file system: relative paths, file identity and atomic replacement."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase, BufferedWriter
from pathlib import Path
from typing import IO, Any, cast

from nerwin.errors import NerwinError

STANDARD_STREAM = "-"
NLTK_PREFIX = "nltk:"

_KEPT_NAME_CHARACTERS = 100  # in a temporary file's name, which the file system limits
_RANDOM_NAME_BYTES = 6


def relative_path(path: str, folder: Path) -> str | None:
    """The path from the folder to the file. None if it passes the root, and so shows the absolute path."""
    if path.startswith(NLTK_PREFIX):
        return path
    file = Path(path).resolve()
    folder = folder.resolve()
    shares_top_folder = file.parts[:2] == folder.parts[:2]  # the root, and the first folder below it
    if not shares_top_folder:
        return None
    return Path(os.path.relpath(file, folder)).as_posix()


def regular_file(path: str, standard: IO[Any]) -> os.stat_result | None:
    """The status of a regular file, else None. `-` means the file that `standard` is redirected to."""
    try:
        target = standard.fileno() if path == STANDARD_STREAM else path
        status = os.stat(target)  # noqa: PTH116
    except (OSError, ValueError, AttributeError):  # a standard stream may be closed, or not a file at all
        return None
    return status if stat.S_ISREG(status.st_mode) else None


def copies_of_output(output: str, files: Iterable[str]) -> list[str]:
    """The files that are the output itself, by whatever name, link or redirection."""
    output_status = regular_file(output, sys.stdout)
    if not output_status:
        return []
    copies = []
    for file in files:
        status = regular_file(file, sys.stdin)
        if status and os.path.samestat(status, output_status):
            copies.append(file)
    return copies


@contextmanager
def replacing(path: str) -> Iterator[BufferedIOBase]:
    """A stream whose bytes replace the file only once the block ends without an error."""
    if path == STANDARD_STREAM:
        yield cast(BufferedIOBase, sys.stdout.buffer)
        return
    target = Path(path)
    try:
        if target.exists() and not target.is_file():  # a device or a pipe cannot be replaced
            with target.open("wb") as stream:
                yield stream
        else:
            with _through_temporary_file(target.resolve()) as stream:  # resolved, so a link stays a link
                yield stream
    except BrokenPipeError:
        raise
    except OSError as error:
        raise NerwinError(f"{path}: cannot be written: {error.strerror or error}") from None


@contextmanager
def _through_temporary_file(target: Path) -> Iterator[BufferedWriter]:
    """Writes a hidden file beside the target, with the same permissions, and then renames it."""
    suffix = os.urandom(_RANDOM_NAME_BYTES).hex()
    temporary = target.with_name(f".{target.name[:_KEPT_NAME_CHARACTERS]}.{suffix}.tmp")
    try:
        with temporary.open("xb") as stream:
            if target.exists():
                temporary.chmod(target.stat().st_mode)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
