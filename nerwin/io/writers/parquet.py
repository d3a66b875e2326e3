"""Parquet: a row for each record of `jsonl`, with its entities as a list of structs.

Each batch is rendered in Arrow's stream format, in any process. One process then gathers them in row groups.
Arrays are made from buffers, because `pyarrow.array` imports pandas wherever that is installed.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BufferedIOBase, BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nerwin.data.arrays import Bools
from nerwin.data.documents import Documents, Fields
from nerwin.data.string_column import StringColumn, concatenated
from nerwin.data.tokens import Tagged
from nerwin.errors import ConfigError, DataError
from nerwin.io.documents import InputOptions
from nerwin.io.documents.blocks import total_bytes
from nerwin.io.documents.parquet import ParquetRows, pa, pq, schema_of
from nerwin.io.writers import BaseWriter, Rendered
from nerwin.io.writers.field_columns import OTHER_FIELDS, column_names, field_texts
from nerwin.io.writers.records import Records, records_of

ROW_GROUP_BYTES = 4 << 20  # in memory
_ENTITY = pa.struct(
    {"start": pa.int32(), "end": pa.int32(), "text": pa.string(), "label": pa.string(), "score": pa.float64()}
)
_SURROGATE = re.compile("[\ud800-\udfff]")


class ParquetWriter(BaseWriter):
    place_names: Sequence[str] = ()  # "line", "offset" or both
    text_field = "text"
    input_schema: Any = None  # the input's columns, if they keep their types
    field_names: Sequence[str] = ()  # otherwise the fields that become columns of text
    schema: Any = None

    def prepare(self, files: Sequence[str], options: InputOptions, whole_records: bool) -> None:
        if self.terminal:
            raise ConfigError("Parquet cannot be shown on a terminal; name a file with --output")
        files = [file for file in files if total_bytes([file]) != 0] or files
        kinds = set(map(options.kind_of, files))
        self.place_names = sorted({"offset" if kind == "text" else "line" for kind in kinds})
        self.text_field = options.text_field
        if kinds == {"parquet"} and whole_records:
            self.input_schema = _common_schema(files, options.text_field)

    def begin(self, first: Fields | None) -> bytes:
        before = [pa.field("file", pa.string()), *(pa.field(name, pa.int64()) for name in self.place_names)]
        after = [pa.field("entities", pa.list_(_ENTITY))]
        if self.input_schema is not None:
            kept = list(self.input_schema)
        else:
            self.field_names = [self.text_field] if first is None else list(first.values[0])
            kept = [pa.field(_valid(name), pa.string()) for name in self.field_names]
            if self.with_fields:
                after.insert(0, pa.field(OTHER_FIELDS, pa.string()))
        old_names = [field.name for field in kept]
        names = column_names(old_names, [field.name for field in before + after])
        kept = [field.with_name(name) for field, name in zip(kept, names)]
        # pandas keeps its index and its own types in the metadata, by the columns' names.
        has_metadata = self.input_schema is not None and names == old_names
        self.schema = pa.schema(before + kept + after, self.input_schema.metadata if has_metadata else None)
        return b""

    def render(self, documents: Documents, tagged: Tagged) -> Rendered:
        records = records_of(documents, tagged, by_sentence=True)
        columns = [_strings(records.file_texts(_valid))]
        for name in self.place_names:
            is_null = np.full(len(records.places), name != records.place_name)
            columns.append(_numbers(records.places.astype(np.int64), is_null))
        if self.input_schema is None:
            columns += self._text_columns(documents.fields, records)
        else:
            assert isinstance(documents.fields.values, ParquetRows)
            columns += _typed_columns(documents.fields.values, self.input_schema)
        columns.append(_entity_lists(records, tagged.spans.names))

        rendered = BytesIO()
        with pa.ipc.new_stream(rendered, self.schema) as stream:
            stream.write_table(pa.Table.from_arrays(columns, schema=self.schema))
        return Rendered(rendered.getvalue())

    @contextmanager
    def sink(self, stream: BufferedIOBase) -> Iterator[BufferedIOBase]:
        row_groups = _RowGroups(stream, self.schema)
        yield row_groups
        row_groups.finish()

    def _text_columns(self, fields: Fields, records: Records) -> list[Any]:
        values = fields.values
        width = len(self.field_names) + 1
        cells = field_texts(values, self.field_names, self.text_field) or [None] * (
            width * len(records.texts)
        )
        texts = StringColumn.of([cell or "" for cell in cells])
        is_null = np.array([cell is None for cell in cells], bool)
        columns = [_strings(texts[column::width], is_null[column::width]) for column in range(width)]
        has_no_text = np.array([type(record[self.text_field]) is not str for record in values], bool)
        columns[self.field_names.index(self.text_field)] = _strings(records.texts, has_no_text)
        return columns if self.with_fields else columns[:-1]


def _common_schema(files: Sequence[str], text_field: str) -> Any:
    """All of the files' columns, each with a type that holds its values in every file."""
    common = None
    for file in files:
        schema = schema_of(file, text_field)
        if schema is None:
            continue
        schema = pa.schema([field.with_nullable(True) for field in schema], schema.metadata)
        try:
            common = (
                schema if common is None else pa.unify_schemas([common, schema], promote_options="permissive")
            )
        except pa.ArrowException as error:
            raise _misfit(file, error) from None
    return common


def _typed_columns(rows: ParquetRows, schema: Any) -> list[Any]:
    columns = []
    for field in schema:
        chunks = []
        for file, batch in rows.batches:
            if field.name not in batch.schema.names:
                chunks.append(pa.nulls(len(batch), field.type))
                continue
            column = batch.column(field.name)
            try:
                chunks.append(column if column.type == field.type else column.cast(field.type))
            except pa.ArrowException as error:
                raise _misfit(file, error) from None
        columns.append(pa.chunked_array(chunks, field.type))
    return columns


def _misfit(file: str, error: Exception) -> DataError:
    return DataError(f"{file}: its columns do not fit those of the other files: {error}; tag it on its own")


def _entity_lists(records: Records, names: Sequence[str]) -> Any:
    entities = records.entities
    members = [
        _numbers(entities.starts.astype(np.int32)),
        _numbers(entities.ends.astype(np.int32)),
        _strings(records.entity_texts()),
        _strings(StringColumn.of(names)[entities.types]),
        _numbers(entities.scores / 1000),
    ]
    structs = pa.StructArray.from_arrays(members, fields=list(_ENTITY))
    return pa.ListArray.from_arrays(_numbers(records.entity_bounds.astype(np.int32)), structs)


def _valid(text: str) -> str:
    """Parquet cannot hold a lone surrogate. Replacing it with one character keeps every offset."""
    return _SURROGATE.sub("\ufffd", text)


def _strings(texts: StringColumn, is_null: Bools | None = None) -> Any:
    packed = concatenated(texts).escaped(_valid)
    bounds = np.append(0, packed.ends).astype(np.int32)
    buffers = [_validity(is_null), pa.py_buffer(bounds), pa.py_buffer(packed.data)]
    return pa.Array.from_buffers(pa.string(), len(packed), buffers)


def _numbers(numbers: NDArray[Any], is_null: Bools | None = None) -> Any:
    buffers = [_validity(is_null), pa.py_buffer(numbers)]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def _validity(is_null: Bools | None) -> Any:
    if is_null is None or not is_null.any():
        return None
    return pa.py_buffer(np.packbits(~is_null, bitorder="little"))


class _RowGroups(BufferedIOBase):
    """Takes rendered batches, and writes them to a stream as one Parquet file."""

    def __init__(self, stream: BufferedIOBase, schema: Any) -> None:
        self._stream = stream
        # pyarrow completes a file even when it is abandoned, so its bytes are passed on only from here.
        self._encoded = BytesIO()
        self._parquet = pq.ParquetWriter(self._encoded, schema)
        self._tables: list[Any] = []
        self._table_bytes = 0

    def write(self, data: Any) -> int:
        if data:
            self._tables.append(pa.ipc.open_stream(data).read_all())
            self._table_bytes += len(data)
        if self._table_bytes >= ROW_GROUP_BYTES:
            self._encode_row_group()
            self._pass_on()
        return len(data)

    def finish(self) -> None:
        if self._tables:
            self._encode_row_group()
        self._parquet.close()
        self._pass_on()

    def _encode_row_group(self) -> None:
        self._parquet.write_table(pa.concat_tables(self._tables))
        self._tables = []
        self._table_bytes = 0

    def _pass_on(self) -> None:
        self._stream.write(self._encoded.getvalue())
        self._stream.flush()
        self._encoded.seek(0)
        self._encoded.truncate()
