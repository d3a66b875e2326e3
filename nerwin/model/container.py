"""A file of JSON and arrays, with a version and checksums.

magic, version, header length, header checksum    8 bytes and three little-endian uint32
header                                            UTF-8 JSON: content, and each array's type, shape, checksum
arrays                                            raw, in the header's order
"""

import json
import math
import os
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nerwin.data.arrays import Arrays
from nerwin.errors import ConfigError, ModelError
from nerwin.files import replacing
from nerwin.model.migration import from_format_1

FORMAT_VERSION = 2
_MAGIC = b"\x89nerwin\n"
_PREFIX = struct.Struct("<8sIII")
_TYPES = ("|i1", "<i2", "<i4", "<u8")


def write_container(path: str, content: dict[str, Any], arrays: Arrays) -> None:
    arrays = {name: np.ascontiguousarray(a, a.dtype.newbyteorder("<")) for name, a in arrays.items()}
    listing = {name: [a.dtype.str, a.shape, zlib.crc32(a.data)] for name, a in arrays.items()}
    header = json.dumps({"content": content, "arrays": listing}, separators=(",", ":")).encode()
    with replacing(path) as stream:
        stream.write(_PREFIX.pack(_MAGIC, FORMAT_VERSION, len(header), zlib.crc32(header)) + header)
        for array in arrays.values():
            stream.write(array.tobytes())


def read_container(path: str) -> tuple[dict[str, Any], Arrays]:
    """The content, in the current format, and the arrays. It allocates only what the file can fill.

    A `ValueError`, `KeyError` or `TypeError` means damage.
    """
    with Path(path).open("rb") as stream:
        left = os.fstat(stream.fileno()).st_size - _PREFIX.size
        prefix = stream.read(_PREFIX.size)
        if not prefix.startswith(_MAGIC):
            raise ModelError(f"{path}: is not a nerwin model")
        if left < 0:
            raise ValueError("it is cut short")
        _, version, length, checksum = _PREFIX.unpack(prefix)
        if not version:
            raise ValueError("it has no version")
        if version > FORMAT_VERSION:
            raise ModelError(
                f"{path}: has model format {version}, and this nerwin reads {FORMAT_VERSION}; upgrade nerwin"
            )

        def take(size: int, checksum: int) -> NDArray[np.uint8]:
            nonlocal left
            if not 0 <= size <= left:
                raise ValueError("it is cut short")
            left -= size
            data = np.empty(size, np.uint8)
            if stream.readinto(data.data) != size or zlib.crc32(data.data) != checksum:
                raise ValueError("a checksum is wrong")
            return data

        header, arrays = json.loads(take(length, checksum).tobytes()), {}
        for name, (kind, shape, checksum) in header["arrays"].items():
            if kind not in _TYPES or len(shape) > 2 or not all(type(size) is int for size in shape):
                raise ValueError("an array is of an unknown kind")
            arrays[name] = (
                take(math.prod(shape) * np.dtype(kind).itemsize, checksum).view(kind).reshape(shape)
            )
        if left:
            raise ValueError("it has bytes to spare")
    if version == 1:
        return from_format_1(header["content"]), arrays
    return header["content"], arrays


def format_of(path: str) -> int:
    """The format version of a model file that loads."""
    with Path(path).open("rb") as stream:
        _, version, _, _ = _PREFIX.unpack(stream.read(_PREFIX.size))
    return version


def is_model_file(path: str) -> bool:
    if not (Path(path).is_file() and os.access(path, os.R_OK)):
        return False
    with Path(path).open("rb") as stream:
        return stream.read(len(_MAGIC)) == _MAGIC


def check_replaceable(path: str) -> None:
    """A slip in the output's name must not cost the user a file that training cannot give back."""
    if Path(path).is_file():
        with Path(path).open("rb") as stream:
            if not _MAGIC.startswith(stream.read(len(_MAGIC))):
                raise ConfigError(
                    f"{path}: exists and is not a nerwin model; name another output, or delete it"
                )
