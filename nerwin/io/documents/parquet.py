"""Reads the rows of a Parquet file a batch at a time, and gives them as records with fields."""

import math
import os
import sys
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import date, time
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any

from nerwin.errors import ConfigError, DataError, excerpt, install_advice
from nerwin.files import STANDARD_STREAM, regular_file
from nerwin.io.documents.parts import RUN, Part, Parts, advice_on_text_field

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
except ImportError:
    raise ConfigError(f"Parquet needs pyarrow; {install_advice('parquet')}") from None

__all__ = ["ParquetRows", "encoded_texts", "pa", "parquet_parts", "pq", "schema_of"]

# The sizes in a file's metadata count a repeated text once, so they alone do not bound a batch.
_MOST_BATCH_ROWS = 256
_BUFFER_BYTES = 1 << 16  # for each column; without a buffer, pyarrow loads a row group whole
_TEXT_TYPES = {"string", "large_string", "string_view", "binary", "large_binary", "binary_view", "null"}


def parquet_parts(file: str, text_field: str) -> Parts:
    """A part for each batch of rows. Row numbers, from 1, take the place of lines."""
    with _opened(file, text_field) as parquet:
        if parquet is None:
            return
        row = 1
        for group in range(parquet.num_row_groups):
            metadata = parquet.metadata.row_group(group)
            rows_in_a_run = RUN * metadata.num_rows // max(metadata.total_byte_size, 1)
            batch_rows = min(max(rows_in_a_run, 1), _MOST_BATCH_ROWS)
            for batch in parquet.iter_batches(batch_rows, [group], use_threads=False):
                yield Part(file, row, "", rows=batch)
                row += len(batch)


def schema_of(file: str, text_field: str) -> Any:
    """The file's Arrow schema. None if the file is empty or will be skipped."""
    try:
        with _opened(file, text_field) as parquet:
            return None if parquet is None else parquet.schema_arrow
    except DataError:
        return None


@contextmanager
def _opened(file: str, text_field: str) -> Iterator[Any]:
    """The file, or None if it has no bytes, like the `_SUCCESS` that Spark leaves in a folder."""
    is_present = file == STANDARD_STREAM or os.access(file, os.F_OK)
    if is_present and regular_file(file, sys.stdin) is None:
        raise DataError(f"{file}: is not a regular file; Parquet is read from its end, so a pipe will not do")
    try:
        # Parquet compresses itself, so a name that ends in .gz does not mean that the file is gzipped.
        with nullcontext(sys.stdin.buffer) if file == STANDARD_STREAM else Path(file).open("rb") as stream:
            if stream.seek(0, os.SEEK_END) == 0:
                yield None
                return
            parquet = pq.ParquetFile(stream, buffer_size=_BUFFER_BYTES, pre_buffer=False)
            _check_columns(parquet.schema_arrow, text_field, file)
            yield parquet
    except (pa.ArrowException, OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or " ".join(str(error).split()).rstrip(".")
        raise DataError(f"{file}: cannot be read as Parquet: {reason}") from None


def _check_columns(schema: Any, text_field: str, file: str) -> None:
    if len(set(schema.names)) < len(schema):
        repeated = next(name for name in schema.names if schema.names.count(name) > 1)
        raise DataError(f"{file}: has several columns named {excerpt(repeated)}; rename one")
    text_columns = [field.name for field in schema if str(_value_type(field.type)) in _TEXT_TYPES]
    if text_field not in schema.names:
        raise DataError(f"{file}: no column {text_field!r}{advice_on_text_field(text_columns)}")
    if text_field not in text_columns:
        raise DataError(f"{file}: the column {text_field!r} holds {schema.field(text_field).type}, not text")


def _value_type(column_type: Any) -> Any:
    return column_type.value_type if pa.types.is_dictionary(column_type) else column_type


def encoded_texts(batch: Any, text_field: str) -> list[bytes | None]:
    """The texts as bytes, because Parquet's writers do not all check that a string is UTF-8."""
    column = batch.column(text_field)
    if column.type == pa.string():  # the usual case; the code behind `cast` takes megabytes to load
        return column.view(pa.binary()).to_pylist()
    return column.cast(pa.large_binary()).to_pylist()


class ParquetRows(Sequence[dict[str, Any]]):
    """Rows as the fields of JSON records. They are converted late, as Parquet output takes the `batches`."""

    def __init__(self, batches: list[tuple[str, Any]], text_field: str) -> None:
        self.batches = batches  # each after its file
        self._text_field = text_field

    def __len__(self) -> int:
        return sum(len(batch) for _, batch in self.batches)

    def __getitem__(self, index: Any) -> Any:
        return self._records[index]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self._records)

    @cached_property
    def _records(self) -> list[dict[str, Any]]:
        records = []
        for file, batch in self.batches:
            names = batch.schema.names
            columns = [self._json_column(file, batch, name) for name in names]
            records += [dict(zip(names, row)) for row in zip(*columns)]
        return records

    def _json_column(self, file: str, batch: Any, name: str) -> list[Any]:
        column = batch.column(name)
        try:
            if name == self._text_field:
                return [None if data is None else data.decode() for data in encoded_texts(batch, name)]
            if pa.types.is_timestamp(column.type):  # Python's own times have no nanoseconds
                times = column.cast(pa.string()).to_pylist()
                return [text and text.replace(" ", "T") for text in times]
            return list(map(_json_value, column.to_pylist()))
        except (pa.ArrowException, ValueError, OverflowError) as error:
            raise DataError(
                f"{file}: the column {excerpt(name)} cannot be written as text: {error}; use --to parquet"
            ) from None


def _json_value(value: Any) -> Any:
    """The value as `to_json` takes it, for which bytes are the digits of a number."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Decimal):
        return format(value, "f").encode()
    if isinstance(value, bytes):
        return b64encode(value).decode()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, dict):
        return {name: _json_value(member) for name, member in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_json_value, value))
    return str(value)
