"""Where a model file is, and where the corpus files are that it names.

A model names its corpus without showing absolute paths: each path is relative to the model. One that passes
through the root would still spell every folder of its author's, so those folders are stored as hashes, by
which they can be found again on the same machine.
"""

import os
import re
import sys
import zlib
from contextlib import suppress
from pathlib import Path

from nerwin.errors import ConfigError
from nerwin.files import NLTK_PREFIX, STANDARD_STREAM, copies_of_output, regular_file, relative_path
from nerwin.model.container import is_model_file
from nerwin.model.model import Model

DEFAULT_PATH = "model.nerwin"

_HASH = re.compile("#[0-9a-f]{8}")


def model_path(*choices: str | os.PathLike[str] | None) -> str:
    """The first choice that is given, else `NERWIN_MODEL`, else the default name."""
    for choice in (*choices, os.environ.get("NERWIN_MODEL")):
        if choice:
            return os.fspath(choice)
    return DEFAULT_PATH


def stored_path(file: str, folder: Path) -> str:
    """How a model in `folder`, which is absolute, names the file."""
    relative = relative_path(file, folder)
    if relative:
        return relative
    path = Path(file).resolve()
    up_to_root = [".."] * len(folder.parents)
    _, *folders = path.parent.parts
    return "/".join([*up_to_root, *map(_hashed, folders), path.name])


def loaded_path(stored: str, folder: Path) -> str:
    """The absolute path for what `stored_path` gave. Hashes stay, so that loading lists no folders."""
    if stored.startswith(NLTK_PREFIX):
        return stored
    return os.path.normpath(folder / stored)


def found_again(file: str) -> str:
    """The path of a loaded model's file, with each hash replaced by the folder that has it."""
    parts = Path(file).parts
    if not any(map(_HASH.fullmatch, parts)):
        return file
    path = Path()
    for part in parts:
        path /= _name_with_hash(path, part) if _HASH.fullmatch(part) else part
    return str(path)


def _hashed(name: str) -> str:
    if _HASH.fullmatch(name):  # from a model that was loaded and is saved again
        return name
    checksum = zlib.crc32(name.encode("utf-8", "replace"))
    return f"#{checksum:08x}"


def _name_with_hash(folder: Path, hashed: str) -> str:
    """The name in the folder that has this hash, or the hash itself if there is none."""
    with suppress(OSError, ValueError):  # the second from a path that the system cannot spell
        for entry in folder.iterdir():
            if _hashed(entry.name) == hashed:
                return entry.name
    return hashed


def check_not_model_or_corpus(output: str, model: Model | None) -> None:
    """Refuses an output that would replace a model file, or a corpus file that `model` names."""
    if not regular_file(output, sys.stdout):
        return
    is_named = output != STANDARD_STREAM
    if is_named and is_model_file(output):
        raise ConfigError(f"{output}: is a nerwin model; name another output, or delete it")
    if model is None:
        return
    for split, files in model.metadata.data.items():
        paths = [found_again(file) for file in files]
        is_in_folder = is_named and any(_is_below(output, path) for path in paths)
        if is_in_folder or copies_of_output(output, paths):
            name = output if is_named else "standard output"
            raise ConfigError(f"{name}: holds the model's {split} data; name another output")


def _is_below(file: str, folder: str) -> bool:
    return Path(folder).is_dir() and Path(file).resolve().is_relative_to(Path(folder).resolve())
