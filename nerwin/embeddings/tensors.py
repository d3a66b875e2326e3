"""A model's input embedding table, from safetensors: a length, a JSON header, then raw numbers."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nerwin.data.arrays import Floats, Ints
from nerwin.embeddings.source import understanding
from nerwin.errors import DataError, excerpt

# The last parts of the table's name, surest first. A file may keep tied weights under the output's name only.
_TABLE_NAMES = (
    *("word_embeddings", "shared", "embed_tokens", "wte", "tok_embeddings", "embed_in", "word_embedding"),
    *(
        "token_embedding",
        "token_embeddings",
        "tokens_embed",
        "word_emb",
        "embeddings",
        "embedding",
        "lm_head",
    ),
)
_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2", "I64": "<i8", "I32": "<i4", "I8": "i1"}
_LONGEST_HEADER = 100_000_000  # the format's own limit


def table_name(names: Iterable[str], path: Path) -> str:
    by_length = sorted(names, key=len)  # a side model's table, such as a vision tower's, lies deeper
    for wanted in _TABLE_NAMES:
        for name in by_length:
            if name.removesuffix(".weight").rpartition(".")[2] == wanted:
                return name
    raise DataError(f"{path}: has no table of token embeddings; name a text model")


def read_table(path: Path) -> tuple[Floats, Ints]:
    """The table, and each token's row of it."""
    with understanding(path, "a safetensors file"), path.open("rb") as stream:
        length = int.from_bytes(stream.read(8), "little")
        if length > _LONGEST_HEADER:
            raise ValueError("no header; a clone made without Git LFS holds only pointers")
        header = json.loads(stream.read(length))

        def tensor(name: str) -> NDArray[Any]:
            kind, (start, end) = header[name]["dtype"], header[name]["data_offsets"]
            if kind not in _TYPES:
                raise DataError(
                    f"{path}: is quantised to {excerpt(kind)}; name the model that it was made from"
                )
            if not 0 <= start <= end <= path.stat().st_size - 8 - length:
                raise ValueError("it is cut off")
            stream.seek(8 + length + start)
            values = np.frombuffer(stream.read(end - start), _TYPES[kind]).reshape(header[name]["shape"])
            # bfloat16 is the upper half of a float32.
            return np.left_shift(values, 16, dtype=np.uint32).view(np.float32) if kind == "BF16" else values

        table = tensor(table_name([name for name in header if len(header[name].get("shape", "")) == 2], path))
        # model2vec can make several tokens share a row.
        rows = tensor("mapping").astype(np.intp) if "mapping" in header else np.arange(len(table))
        if rows.ndim != 1 or not 0 <= rows.min() <= rows.max() < len(table):
            raise ValueError("its mapping does not fit its table")
        return table if table.dtype == np.float16 else table.astype(np.float32, copy=False), rows
