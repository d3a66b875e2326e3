"""What saving a model needs of the file system: relative paths, file identity and atomic replacement."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import IO, Any, cast

from nerwin.errors import NerwinError

STANDARD_STREAM = "-"
NLTK_PREFIX = "nltk:"


def relative_path(path: str, folder: Path) -> str | None:
    """The way from the folder to the file. None if it leads by the root, and so spells the whole path."""
    if path.startswith(NLTK_PREFIX):
        return path
    file, folder = Path(path).resolve(), folder.resolve()
    if file.parts[:2] != folder.parts[:2]:
        return None
    return Path(os.path.relpath(file, folder)).as_posix()


def regular_file(path: str, standard: IO[Any]) -> os.stat_result | None:
    """The status of the file, or of the one that `standard` is redirected to."""
    try:
        found = os.stat(standard.fileno() if path == STANDARD_STREAM else path)  # noqa: PTH116
    except (OSError, ValueError, AttributeError):  # a standard stream may be closed, or not a file at all
        return None
    return found if stat.S_ISREG(found.st_mode) else None


def copies_of_output(output: str, files: Iterable[str]) -> list[str]:
    """Those of the files that are the output, by whatever name, link or redirection."""
    if not (target := regular_file(output, sys.stdout)):
        return []
    statuses = ((file, regular_file(file, sys.stdin)) for file in files)
    return [file for file, status in statuses if status and os.path.samestat(status, target)]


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
            return
        target = target.resolve()  # keep a link a link
        draft = target.with_name(f".{target.name[:100]}.{os.urandom(6).hex()}.tmp")
        try:
            with draft.open("xb") as stream:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise NerwinError(f"{path}: cannot be written: {error.strerror or error}") from None
