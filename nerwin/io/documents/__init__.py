"""Reads the text to be tagged.

The parent process only splits large files into `parts` and gathers those into `blocks`. The process that tags
a block also does its `parsing`, and reads small files itself. This module holds the options, and is free of
numpy so that `--help` is fast.
"""

from collections.abc import Iterable
from typing import NamedTuple

from nerwin.data.layout_options import LayoutOptions
from nerwin.errors import ConfigError, suggest
from nerwin.io.input_files import extension, find_codec

# Each kind, and the extensions that imply it.
INPUT_KINDS = {
    "text": (),
    "lines": ("lines",),
    "tokens": ("tokens", "tok"),
    "conll": ("conll", "conllu", "iob", "iob1", "iob2", "bio", "bioes", "iobes", "bmes"),
    "jsonl": ("jsonl", "ndjson", "json"),
    "csv": ("csv", "tsv"),
    "parquet": ("parquet", "pq"),
}
KINDS_WITH_FIELDS = ("jsonl", "csv", "parquet")


class InputOptions(NamedTuple):
    kind: str | None = None  # None: by each file's extension
    text_field: str = "text"
    encoding: str = "utf-8"
    layout: LayoutOptions = LayoutOptions()

    def check(self) -> None:
        if self.kind and self.kind not in INPUT_KINDS:
            raise ConfigError(f"unknown kind {self.kind!r}; {suggest(self.kind, INPUT_KINDS)}")
        find_codec(self.encoding)

    def have_fields(self, files: Iterable[str]) -> bool:
        """Whether any file has records with fields. If none has, naming a text field is refused."""
        with_fields = any(self.kind_of(file) in KINDS_WITH_FIELDS for file in files)
        if self.text_field != "text" and not with_fields:
            raise ConfigError("--text-field needs records with fields; add --from jsonl or --from csv")
        return with_fields

    def kind_of(self, path: str) -> str:
        return self.kind or implied_kind(path, INPUT_KINDS)


def implied_kind(path: str, kinds: dict[str, tuple[str, ...]]) -> str:
    """The kind that has the path's extension, else text."""
    ending = extension(path)
    for kind, endings in kinds.items():
        if ending in endings:
            return kind
    return "text"
