"""Columns of JSON text, which the JSONL and Label Studio writers assemble.

They write JSON as text, because dumping dicts would take longer than tagging.
"""

from collections.abc import Mapping, Sequence
from itertools import chain
from json.encoder import encode_basestring
from typing import Any

import numpy as np

from nerwin.data.arrays import bounds_of
from nerwin.data.string_column import StringColumn, concatenated, grouped
from nerwin.io.json_values import encode_json, to_json
from nerwin.io.writers.records import Records


def without_controls(json: str) -> str:
    """The same JSON, with escapes for the controls, line separators and surrogates that it holds raw."""
    return encode_json(json).decode()


def quote(text: str) -> str:
    return without_controls(encode_basestring(text))


def escape(text: str) -> str:
    """As `quote`, without the quotation marks."""
    return quote(text)[1:-1]


def label_texts(records: Records, names: Sequence[str]) -> StringColumn:
    return StringColumn.of(list(map(quote, names)))[records.entities.types]


def origin_members(records: Records, values: Sequence[Mapping[str, Any]]) -> StringColumn:
    """`"file": "a.txt", "line": 3, ` for each record, or nothing if its fields hold an origin already."""
    files = records.file_texts(lambda file: f'"file": {quote(file)}, "{records.place_name}": ')
    origins = concatenated(files, StringColumn.of_numbers(records.places), ", ")
    if not values:
        return origins
    return origins.emptied(np.array(["file" in fields or "line" in fields for fields in values]))


def field_members(values: Sequence[Mapping[str, Any]]) -> StringColumn:
    """The JSON of each record's fields, without its braces."""
    names = StringColumn.of(list(chain.from_iterable(values))).escaped(escape)
    flat = [value for fields in values for value in fields.values()]
    is_text = np.array([type(value) is str for value in flat], bool)
    texts = StringColumn.of([value if type(value) is str else "" for value in flat]).escaped(escape)
    others = StringColumn.of(['"' if type(value) is str else to_json(value) for value in flat])
    others = others.escaped(without_controls)  # in place of a text it has the opening quotation mark
    bounds = bounds_of(list(map(len, values)))
    return grouped(bounds, ", ", '"', names, '": ', others, texts, others.emptied(~is_text))
