"""Reads a model's input embedding table from a safetensors file.

The file holds the length of its header, the header as JSON, and then the raw values of the tensors.
"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from nerwin.data.arrays import Floats, Ints
from nerwin.embeddings.source import parsing
from nerwin.errors import DataError, excerpt

# The last part of the table's name, most reliable first. Tied weights may be stored only as `lm_head`.
_TABLE_NAMES = (
    "word_embeddings",
    "shared",
    "embed_tokens",
    "wte",
    "tok_embeddings",
    "embed_in",
    "word_embedding",
    "token_embedding",
    "token_embeddings",
    "tokens_embed",
    "word_emb",
    "embeddings",
    "embedding",
    "lm_head",
)
_DTYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2", "I64": "<i8", "I32": "<i4", "I8": "i1"}
_LENGTH_BYTES = 8
_LONGEST_HEADER = 100_000_000  # the format's own limit
_BFLOAT16_SHIFT = 16  # a bfloat16 is the upper half of a float32


def table_name(names: Iterable[str], path: Path) -> str:
    """Which of these tensors is the embedding table."""
    by_length = sorted(names, key=len)  # a side model's table, such as a vision tower's, has a longer name
    for wanted in _TABLE_NAMES:
        for name in by_length:
            _, _, last_part = name.removesuffix(".weight").rpartition(".")
            if last_part == wanted:
                return name
    raise DataError(f"{path}: has no table of token embeddings; name a text model")


def read_table(path: Path) -> tuple[Floats, Ints]:
    """The table as (rows, dimensions), and the row of each token id."""
    with parsing(path, "a safetensors file"), path.open("rb") as stream:
        file = _TensorFile(path, stream)
        matrices = [name for name, entry in file.header.items() if len(entry.get("shape", ())) == 2]
        table = file.read(table_name(matrices, path))
        has_shared_rows = "mapping" in file.header  # model2vec can make several tokens share a row
        rows = file.read("mapping").astype(np.intp) if has_shared_rows else np.arange(len(table))
        if rows.ndim != 1 or rows.min() < 0 or rows.max() >= len(table):
            raise ValueError("its mapping does not fit its table")
        if table.dtype != np.float16:
            table = table.astype(np.float32, copy=False)
        return table, rows


class _TensorFile:
    def __init__(self, path: Path, stream: BinaryIO) -> None:
        self._path = path
        self._stream = stream
        header_bytes = int.from_bytes(stream.read(_LENGTH_BYTES), "little")
        if header_bytes > _LONGEST_HEADER:
            raise ValueError("no header; a clone made without Git LFS holds only pointers")
        self.header = json.loads(stream.read(header_bytes))
        self._data_start = _LENGTH_BYTES + header_bytes

    def read(self, name: str) -> NDArray[Any]:
        entry = self.header[name]
        dtype = entry["dtype"]
        start, end = entry["data_offsets"]
        if dtype not in _DTYPES:
            raise DataError(
                f"{self._path}: is quantised to {excerpt(dtype)}; name the model that it was made from"
            )
        data_bytes = self._path.stat().st_size - self._data_start
        if not 0 <= start <= end <= data_bytes:
            raise ValueError("it is cut off")
        self._stream.seek(self._data_start + start)
        values = np.frombuffer(self._stream.read(end - start), _DTYPES[dtype]).reshape(entry["shape"])
        if dtype == "BF16":
            return np.left_shift(values, _BFLOAT16_SHIFT, dtype=np.uint32).view(np.float32)
        return values
