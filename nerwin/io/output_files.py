"""Where nerwin writes: outputs, which are checked before any work is done, and the cache folder."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

from nerwin.errors import ConfigError
from nerwin.files import STANDARD_STREAM, copies_of_output, replacing
from nerwin.io.input_files import find_files, is_zipped

_GZIP_LEVEL = 6  # the default of the gzip command
_NAME_DIGITS = 32


def check_writable(path: str) -> None:
    """Refuse an output before any work is spent on it."""
    target = Path(path)
    if target.is_dir():
        raise ConfigError(f"{path}: is a folder; name a file to write")
    if not target.parent.is_dir():
        raise ConfigError(f"{path}: cannot be written: there is no folder {target.parent}")
    must_be_writable = []
    if target.exists():
        must_be_writable.append(target)
    if target.is_file() or not target.exists():  # a temporary file is written beside it
        must_be_writable.append(target.resolve().parent)
    if not all(os.access(one, os.W_OK) for one in must_be_writable):
        raise ConfigError(f"{path}: cannot be written: permission denied")


def check_not_input(output: str, inputs: Iterable[str]) -> None:
    """Refuse an output that would replace an input. `inputs` may name folders."""
    copies = copies_of_output(output, find_files(inputs))
    if copies:
        name = "standard input" if copies[0] == STANDARD_STREAM else copies[0]
        raise ConfigError(f"{name}: is both an input and the output; name another output")


@contextmanager
def writing(path: str) -> Iterator[BufferedIOBase]:
    """As `replacing`, and gzipped if the name says so."""
    with replacing(path) as stream:
        if not is_zipped(path):
            yield stream
            return
        from gzip import GzipFile

        # With no name and no time in the header, the same text always gives the same file.
        with GzipFile(filename="", mode="wb", compresslevel=_GZIP_LEVEL, fileobj=stream, mtime=0) as zipped:
            yield zipped


def cache_folder() -> Path:
    """Where nerwin keeps what is slow to make and can be made again."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("NERWIN_CACHE") or user_cache_path("nerwin"))


def cache_name(identity: bytes) -> str:
    """A name for a file in the cache, from all that decides its content."""
    from hashlib import sha256

    return sha256(identity).hexdigest()[:_NAME_DIGITS]
