"""Reads the records of a Parquet file, or of a dataset that Hugging Face's `datasets` has saved."""

import json
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from typing import Any

from nerwin.errors import DataError, install_advice
from nerwin.io.annotated.records import JsonRecord, Location
from nerwin.io.input_files import reading
from nerwin.io.source import Source

MAX_BYTES = 1 << 30  # once decompressed
_BATCH_ROWS = 256


def read_arrow(source: Source) -> list[JsonRecord]:
    """A record's line is the number of its row. Numbers that the file has names for become those names."""
    try:
        import pyarrow
    except ImportError:
        advice = install_advice("parquet")
        raise DataError(f"{source.path}: Parquet and Arrow files need pyarrow; {advice}") from None

    records: list[JsonRecord] = []
    size = 0
    for file in source.members:
        try:
            for batch, class_names in _batches(file):
                size += batch.nbytes
                if size > MAX_BYTES:
                    raise DataError(f"{source.path}: holds over {MAX_BYTES:,} bytes; save it in parts")
                for fields in batch.to_pylist():
                    name_classes(fields, class_names)
                    records.append(JsonRecord(Location(source.path, len(records) + 1), fields))
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise DataError(f"{file}: cannot be read as Parquet or Arrow: {cause}") from None
    return records


def _batches(path: str) -> Iterator[tuple[Any, dict[str, list[str]]]]:
    from pyarrow import ipc, parquet

    with reading(path) as stream:
        file = stream if stream.seekable() else BytesIO(stream.read())
        magic = file.read(len(b"ARROW1"))
        file.seek(0)
        if magic.startswith(b"PAR1"):
            table = parquet.ParquetFile(file)
            schema = table.schema_arrow
            batches = table.iter_batches(_BATCH_ROWS, use_threads=False)
        elif magic == b"ARROW1":
            table = ipc.open_file(file)
            schema = table.schema
            batches = map(table.get_batch, range(table.num_record_batches))
        else:
            batches = ipc.open_stream(file)
            schema = batches.schema
        class_names = _class_names(schema)
        for batch in batches:
            batch.validate(full=True)
            yield batch, class_names


def _class_names(schema: Any) -> dict[str, list[str]]:
    """For each column that is a list of `ClassLabel`, the name of each number."""
    features: Any = None
    with suppress(KeyError, TypeError, ValueError, RecursionError):
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
    names = {}
    for column, feature in features.items() if isinstance(features, dict) else ():
        match feature:
            case {"feature": {"names": [*own]}} | [{"names": [*own]}]:
                names[column] = own
    return names


def name_classes(fields: dict[str, Any], class_names: dict[str, list[str]]) -> None:
    """Replaces numbers by their names. One that has no name stays, and is later reported as a bad tag."""
    for column, names in class_names.items():
        numbers = fields.get(column)
        if isinstance(numbers, list):
            fields[column] = [names[n] if type(n) is int and 0 <= n < len(names) else n for n in numbers]
