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
from io import BufferedReader
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nerwin.data.arrays import Arrays
from nerwin.errors import ConfigError, DamagedModel, ModelError
from nerwin.files import replacing
from nerwin.model.header import from_format_1
from nerwin.model.json_forms import fits, is_count, sized

FORMAT_VERSION = 2
_MAGIC = b"\x89nerwin\n"
_PREFIX = struct.Struct("<8sIII")
_DTYPES = ("|i1", "<i2", "<i4", "<u8")
_MOST_AXES = 2
_LONGEST_AXIS = 2**32  # an empty array takes no bytes, so the file's size does not limit its other axis
_HEADER_FORM = {"content": dict, "arrays": {str: sized(list, shortest=3, longest=3)}}
_TRUNCATED = "it is truncated"


def write_container(path: str, content: dict[str, Any], arrays: Arrays) -> None:
    arrays = {name: _little_endian(array) for name, array in arrays.items()}
    listing = {name: [array.dtype.str, array.shape, zlib.crc32(array.data)] for name, array in arrays.items()}
    header = json.dumps({"content": content, "arrays": listing}, separators=(",", ":")).encode()
    with replacing(path) as stream:
        stream.write(_PREFIX.pack(_MAGIC, FORMAT_VERSION, len(header), zlib.crc32(header)))
        stream.write(header)
        for array in arrays.values():
            stream.write(array.tobytes())


def _little_endian(array: NDArray[Any]) -> NDArray[Any]:
    return np.ascontiguousarray(array, array.dtype.newbyteorder("<"))


def read_container(path: str) -> tuple[dict[str, Any], Arrays]:
    """The content, in the current format, and the arrays. Raises DamagedModel if the file is not intact."""
    with Path(path).open("rb") as stream:
        reader = _Reader(stream)
        version, length, checksum = reader.prefix(path)
        header = reader.header(length, checksum)
        arrays = {name: reader.array(*entry) for name, entry in header["arrays"].items()}
    if reader.bytes_left:
        raise DamagedModel("it has extra bytes at its end")
    if version == 1:
        return from_format_1(header["content"]), arrays
    return header["content"], arrays


class _Reader:
    """Reads the parts of a container in order. It allocates only what the file can fill."""

    def __init__(self, stream: BufferedReader) -> None:
        self._stream = stream
        self.bytes_left = os.fstat(stream.fileno()).st_size

    def prefix(self, path: str) -> tuple[int, int, int]:
        """The format version, and the header's length and checksum."""
        prefix = self._stream.read(_PREFIX.size)
        if not prefix.startswith(_MAGIC):
            raise ModelError(f"{path}: is not a nerwin model")
        self.bytes_left -= _PREFIX.size
        if self.bytes_left < 0:
            raise DamagedModel(_TRUNCATED)
        _, version, length, checksum = _PREFIX.unpack(prefix)
        if version == 0:
            raise DamagedModel("it has no version")
        if version > FORMAT_VERSION:
            raise ModelError(
                f"{path}: has model format {version}, and this nerwin reads {FORMAT_VERSION}; upgrade nerwin"
            )
        return version, length, checksum

    def header(self, length: int, checksum: int) -> Any:
        text = self._bytes(length, checksum).tobytes()
        try:
            header = json.loads(text)
        except (ValueError, RecursionError):
            raise DamagedModel("its header is not valid JSON") from None
        if not fits(header, _HEADER_FORM):
            raise DamagedModel("its header is not as nerwin writes it")
        return header

    def array(self, dtype: Any, shape: Any, checksum: Any) -> NDArray[Any]:
        is_shape = fits(shape, sized([is_count], shortest=1, longest=_MOST_AXES))
        if dtype not in _DTYPES or not is_shape or max(shape) > _LONGEST_AXIS:
            raise DamagedModel("an array has an unknown type or shape")
        size = math.prod(shape) * np.dtype(dtype).itemsize
        return self._bytes(size, checksum).view(dtype).reshape(shape)

    def _bytes(self, size: int, checksum: Any) -> NDArray[np.uint8]:
        if size > self.bytes_left:
            raise DamagedModel(_TRUNCATED)
        self.bytes_left -= size
        data = np.empty(size, np.uint8)
        size_read = self._stream.readinto(data.data)
        if size_read != size or zlib.crc32(data.data) != checksum:
            raise DamagedModel("a checksum is wrong")
        return data


def format_of(path: str) -> int:
    """The format version of a model file that loads."""
    _, version, _, _ = _PREFIX.unpack(_first_bytes(path, _PREFIX.size))
    return version


def is_model_file(path: str) -> bool:
    is_readable = Path(path).is_file() and os.access(path, os.R_OK)
    return is_readable and _first_bytes(path, len(_MAGIC)) == _MAGIC


def check_replaceable(path: str) -> None:
    """Refuses any file but a model or an empty one, so that a mistyped name cannot destroy other data."""
    if Path(path).is_file() and not _MAGIC.startswith(_first_bytes(path, len(_MAGIC))):
        raise ConfigError(f"{path}: exists and is not a nerwin model; name another output, or delete it")


def _first_bytes(path: str, count: int) -> bytes:
    with Path(path).open("rb") as stream:
        return stream.read(count)
