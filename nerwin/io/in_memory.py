"""Takes labelled examples from Python objects: lists, data frames and Hugging Face datasets.

They become the plain values that a JSON file would give, and are then read as its records are. Their
libraries are known by their methods, so none is imported.
"""

import csv
import os
from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass
from io import StringIO
from typing import Any

from nerwin.data.entities import Entity
from nerwin.data.layout_options import LayoutOptions
from nerwin.data.nulls import is_null
from nerwin.errors import ConfigError, DataError, excerpt
from nerwin.io.corpora import Reading, read_parts, read_values
from nerwin.io.corpus_file import read_file
from nerwin.io.source import Source
from nerwin.tokenize.tokenizer import Tokenizer

_PLAIN_TYPES = {str, int}
_UNNAMED_PAIR_COLUMNS = ([0, 1], ["column_0", "column_1"])  # of a pandas or polars frame made from pairs
_SPLITS = {"train": "train", "dev": "dev", "validation": "dev", "valid": "dev", "val": "dev", "test": "test"}


@dataclass(frozen=True)
class InMemory:
    name: str  # stands for the file in messages, where an example's number, from 1, is its line
    values: list[Any]

    @classmethod
    def of(cls, examples: Any, name: str) -> "InMemory":
        name = f"<{name}>"
        values = list(map(plain_value, _rows(examples, name)))
        if not values:
            raise DataError(f"{name}: is empty")
        return cls(name, _as_pairs(values) if _are_tagged_words(values) else values)

    @property
    def are_tags(self) -> bool:
        """Whether each value is the list of one sentence's tags."""
        return all(type(tags) is list and _PLAIN_TYPES.issuperset(map(type, tags)) for tags in self.values)

    @property
    def is_table(self) -> bool:
        """Whether the values are rows whose cells hold no lists."""
        return all(map(_is_flat_row, self.values))

    def as_file(self, layout: LayoutOptions) -> Source:
        """A table, as the CSV file that it probably came from."""
        return _Table(self, layout)

    def read(
        self,
        layout: LayoutOptions,
        kind: str | None = None,
        tokenizer: Tokenizer | None = None,
        strict: bool = False,
    ) -> Reading:
        if self.is_table:  # often each row is one token
            return read_file(self.as_file(layout), kind, tokenizer, strict)
        return read_values(self.values, self.name, layout, kind, tokenizer, strict)


Labelled = list[str] | InMemory  # paths, or examples


def labelled(given: Any, name: str) -> Labelled:
    """What a caller has passed as a corpus: a path, several paths, or examples."""
    if isinstance(given, str | os.PathLike):
        return [os.fspath(given)]
    examples = InMemory.of(given, name)
    if all(isinstance(value, str | os.PathLike) for value in examples.values):
        if "O" in examples.values:  # no path, but the tags of one sentence
            return InMemory(examples.name, [examples.values])
        return list(map(os.fspath, examples.values))
    return examples


def read_labelled(
    given: Labelled,
    encoding: str,
    layout: LayoutOptions,
    kind: str | None = None,
    tokenizer: Tokenizer | None = None,
    strict: bool = False,
) -> list[Reading]:
    """As `read_parts`."""
    if isinstance(given, InMemory):
        return [given.read(layout, kind, tokenizer, strict)]
    return read_parts(given, encoding, layout, kind, tokenizer, strict)


def holds_examples(mapping: Mapping[Any, Any]) -> bool:
    """Whether every value is a collection, as a column or a split is."""
    return bool(mapping) and not any(
        isinstance(value, str | Mapping) or not isinstance(value, Iterable) for value in mapping.values()
    )


def splits_of(examples: Any) -> dict[str, Any]:
    """The train, dev and test parts of a mapping such as a `DatasetDict`. Anything else is all train."""
    if not isinstance(examples, Mapping) or "train" not in examples:
        return {"train": examples}
    splits = {_SPLITS[name]: part for name, part in examples.items() if name in _SPLITS}
    if len(splits) < len(examples):
        raise ConfigError(
            f"cannot tell what the splits {excerpt(list(examples))} are for; pass the one to train on, "
            "and others as dev= and test="
        )
    return splits


def _rows(examples: Any, name: str) -> Iterable[Any]:
    """The examples, with a dict for each row of a table."""
    kind = type(examples)  # a pandas object has its column names or index labels as attributes
    if isinstance(examples, Mapping):
        if examples and ("train" in examples or examples.keys() <= _SPLITS.keys()):
            raise ConfigError(f"{name}: holds the splits {excerpt(list(examples))}; pass one of them")
        return _rows_of_columns(examples, name)
    if hasattr(kind, "with_format") and hasattr(kind, "features"):  # a Dataset or an IterableDataset
        return (_with_class_names(row, examples.features) for row in examples.with_format(None))
    if hasattr(kind, "to_pylist"):  # Arrow
        return examples.to_pylist()
    if hasattr(kind, "collect_schema"):  # a polars frame, which may be lazy
        return _rows_of_columns(examples.lazy().collect().to_dict(as_series=False), name)
    if hasattr(kind, "iterrows"):  # a pandas frame
        return _rows_of_columns(dict(examples.items()), name)
    if not isinstance(examples, Iterable) or isinstance(examples, bytes):
        raise TypeError(f"expected a path, labelled examples, a dataset or a data frame, not {kind.__name__}")
    return examples


def _rows_of_columns(columns: Mapping[Any, Any], name: str) -> Iterable[Any]:
    lengths = {len(column) if isinstance(column, Sized) else None for column in columns.values()}
    if columns and (not holds_examples(columns) or len(lengths) > 1):
        raise DataError(f"{name}: a mapping must hold columns of one length; put a single example in a list")
    rows = zip(*columns.values())
    if list(columns) in _UNNAMED_PAIR_COLUMNS:
        return rows
    return (dict(zip(map(str, columns), row)) for row in rows)


def _with_class_names(value: Any, feature: Any) -> Any:
    """A dataset's value, with the name of each `ClassLabel`. A number that has no name stays."""
    if isinstance(value, list):
        inner = feature[0] if isinstance(feature, list) else getattr(feature, "feature", feature)
        is_plain = type(inner).__name__ == "Value"
        return value if is_plain else [_with_class_names(item, inner) for item in value]
    if isinstance(value, dict):
        features = getattr(feature, "feature", feature)
        if isinstance(features, dict):
            return {key: _with_class_names(item, features.get(key)) for key, item in value.items()}
    names = getattr(feature, "names", ())
    return names[value] if type(value) is int and 0 <= value < len(names) else value


def plain_value(value: Any) -> Any:
    """The same in lists, dicts, strings, numbers and None."""
    if type(value) in _PLAIN_TYPES:
        return value
    if isinstance(value, Entity):
        return value._asdict()
    if isinstance(value, list | tuple):
        is_plain = _PLAIN_TYPES.issuperset(map(type, value))
        return list(value if is_plain else map(plain_value, value))
    if isinstance(value, Mapping):
        return _spans_of_columns({key: plain_value(item) for key, item in value.items()})
    if is_null(value):
        return None
    if hasattr(value, "tolist"):  # a numpy array or number, a tensor, or a pandas Series
        return plain_value(value.tolist())
    if hasattr(value, "to_list"):  # a polars Series
        return plain_value(value.to_list())
    if hasattr(value, "start_char"):  # a spaCy Span
        return [value.start_char, value.end_char, value.label_]
    if hasattr(value, "ents"):  # a spaCy Doc
        return [value.text, plain_value(value.ents)]
    return value


def _spans_of_columns(fields: dict[Any, Any]) -> Any:
    """Datasets often hold a text's spans as a list of starts, one of ends and one of labels."""
    columns = list(fields.values())
    if not (fields.keys() >= {"start", "end"} and all(type(column) is list for column in columns)):
        return fields
    if len(set(map(len, columns))) > 1:
        return fields
    return [dict(zip(fields, span)) for span in zip(*columns)]


def _are_tagged_words(values: list[Any]) -> bool:
    """Whether these are sentences as NLTK has them: lists of (word, tag) or (word, part of speech, tag)."""
    if not all(type(value) is list for value in values) or all(len(value) == 2 for value in values):
        return False  # two words with their tags cannot be told from two tokens and two tags
    words = [word for sentence in values for word in sentence]
    return bool(words) and all(
        type(word) is list and len(word) > 1 and type(word[0]) is str for word in words
    )


def _as_pairs(sentences: list[list[list[Any]]]) -> list[Any]:
    return [[[word[0] for word in sentence], [word[-1] for word in sentence]] for sentence in sentences]


def _is_flat_row(value: Any) -> bool:
    return type(value) is dict and not any(isinstance(cell, list | dict) for cell in value.values())


class _Table(Source):
    magic = b""

    def __init__(self, examples: InMemory, layout: LayoutOptions) -> None:
        self._rows = examples.values
        super().__init__(examples.name, "utf-8", layout)

    def _decoded(self) -> Iterator[str]:
        text = StringIO()
        names = dict.fromkeys(name for row in self._rows for name in row)
        writer = csv.DictWriter(text, list(names), lineterminator="\n")
        writer.writeheader()
        writer.writerows(self._rows)
        yield text.getvalue()
