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
            for batch, features in _batches(file):
                size += batch.nbytes
                if size > MAX_BYTES:
                    raise DataError(f"{source.path}: holds over {MAX_BYTES:,} bytes; save it in parts")
                for fields in batch.to_pylist():
                    fields |= {name: _named(fields.get(name), own) for name, own in features.items()}
                    records.append(JsonRecord(Location(source.path, len(records) + 1), fields))
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise DataError(f"{file}: cannot be read as Parquet or Arrow: {cause}") from None
    return records


def _batches(path: str) -> Iterator[tuple[Any, dict[str, Any]]]:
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
        features = _features_with_classes(schema)
        for batch in batches:
            batch.validate(full=True)
            yield batch, features


def _features_with_classes(schema: Any) -> dict[str, Any]:
    """What `datasets` has recorded of the columns that hold a `ClassLabel`."""
    with suppress(AttributeError, KeyError, TypeError, ValueError, RecursionError):
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        return {name: feature for name, feature in features.items() if "ClassLabel" in str(feature)}
    return {}


def _named(value: Any, feature: Any) -> Any:
    """The value with names for its numbers. One that has no name stays, and is later reported as bad."""
    match feature, value:
        case {"names": list(names)}, int():
            return names[value] if 0 <= value < len(names) else value
        case {"feature": inner} | [inner], list():
            return [_named(item, inner) for item in value]
        case {"feature": dict(inner)}, dict():  # a list of objects, stored as an object of lists
            return {key: _named(items, [inner.get(key)]) for key, items in value.items()}
        case dict(), dict():
            return {key: _named(item, feature.get(key)) for key, item in value.items()}
    return value
