"""Reads gzip files, and refuses decompression bombs. It is a module of its own so that it loads late."""

import os
from gzip import GzipFile
from pathlib import Path

from nerwin.errors import DataError

MAX_RATIO = 200  # text shrinks to about a fifth, and a bomb to a thousandth
FREE_BYTES = 64 << 20  # any file may unpack to this size, whatever its ratio


class Unzipped(GzipFile):
    """A gzip file that stops once it has unpacked to far more than its own size."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._unpacked_bytes = 0
        self._has_position = Path(path).is_file()  # a pipe has none

    def read(self, size: int | None = -1) -> bytes:
        return self._checked(super().read(size))

    def read1(self, size: int = -1) -> bytes:
        return self._checked(super().read1(size))

    def _checked(self, data: bytes) -> bytes:
        self._unpacked_bytes += len(data)
        if self._unpacked_bytes <= FREE_BYTES or not self._has_position:
            return data
        packed_bytes = os.lseek(self.fileno(), 0, os.SEEK_CUR)
        if self._unpacked_bytes > MAX_RATIO * packed_bytes:
            raise DataError(
                f"{self.name}: unpacks to over {MAX_RATIO} times its size; if that is right, gunzip it first"
            )
        return data
