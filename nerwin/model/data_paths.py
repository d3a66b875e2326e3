"""How a model names its dev and test files without showing their absolute paths.

A path is relative to the model. One that leads by the root would still spell every folder of its author's,
so those are stored as hashes, by which they can be found again on the same machine.
"""

import re
import zlib
from contextlib import suppress
from pathlib import Path

from nerwin.files import relative_path

_is_hash = re.compile("#[0-9a-f]{8}").fullmatch


def _hashed(name: str) -> str:
    return name if _is_hash(name) else f"#{zlib.crc32(name.encode('utf-8', 'replace')):08x}"


def stored_path(file: str, folder: Path) -> str:
    """For a model in `folder`, which is absolute."""
    if way := relative_path(file, folder):
        return way
    path = Path(file).resolve()
    return "/".join([*[".."] * len(folder.parents), *map(_hashed, path.parent.parts[1:]), path.name])


def found_again(file: str) -> str:
    """The path of a loaded model's file, with each hash replaced by the folder that has it."""
    if not any(map(_is_hash, parts := Path(file).parts)):
        return file
    path = Path()
    for part in parts:
        if _is_hash(part):
            with suppress(OSError, ValueError):
                part = next((entry.name for entry in path.iterdir() if _hashed(entry.name) == part), part)
        path /= part
    return str(path)
