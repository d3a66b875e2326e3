"""Reads gzip, unless it is a bomb."""

import os
from gzip import GzipFile
from pathlib import Path

from nerwin.errors import DataError

MOST_RATIO = 200  # text shrinks to about a fifth, and a bomb to a thousandth
FREE_BYTES = 64 << 20  # so many may come of any file


class Unzipped(GzipFile):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._given = 0
        self._is_measurable = Path(path).is_file()  # a pipe has no position

    def read(self, size: int | None = -1) -> bytes:
        return self._counted(super().read(size))

    def read1(self, size: int = -1) -> bytes:
        return self._counted(super().read1(size))

    def _counted(self, data: bytes) -> bytes:
        self._given += len(data)
        if (
            self._given > FREE_BYTES
            and self._is_measurable
            and self._given > MOST_RATIO * os.lseek(self.fileno(), 0, os.SEEK_CUR)
        ):
            raise DataError(
                f"{self.name}: unpacks to over {MOST_RATIO} times its size; if that is meant, gunzip it first"
            )
        return data
