"""What `tag` writes. To add a kind, name it in the table and give it a module with a `Writer`."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, ClassVar

from nerwin.errors import DataError, place
from nerwin.terminal import printable

if TYPE_CHECKING:
    from nerwin.data.tokens import Tagged
    from nerwin.io.documents.parsing import Documents

# Each kind, and the extensions that imply it.
OUTPUT_KINDS = {
    "text": (),
    "jsonl": ("jsonl", "ndjson"),
    "conll": ("conll", "iob", "iob2", "bio"),
    "csv": ("csv",),
    "tsv": ("tsv", "tab"),
    "html": ("html", "htm"),
    "label-studio": ("json",),
}
# Extensions that promise a format which is not among those.
FOREIGN_EXTENSIONS = {
    "parquet", "pq", "arrow", "feather", "ipc", "orc", "avro", "h5", "hdf5", "npy", "npz", "pkl", "pickle",
    "db", "sqlite", "sqlite3", "duckdb", "sql", "xls", "xlsx", "xlsm", "ods", "doc", "docx", "odt",
    "rtf", "pdf", "xml", "xmi", "yaml", "yml", "toml", "conllu", "iob1", "bioes", "iobes", "bmes", "ann",
    "spacy", "nerwin", "zip", "tar", "tgz", "bz2", "xz", "zst", "7z",
}  # fmt: skip
EXPLAINED_KINDS = ("text", "jsonl")


@dataclass
class BaseWriter:
    """Renders blocks, each on its own and in any process."""

    model_fields: Mapping[str, str]  # the field names of the export that the model was trained on
    with_fields: bool  # some input is of a kind whose records have fields
    terminal: bool
    colour: bool

    separator: ClassVar[bytes] = b""  # between blocks
    closing: ClassVar[bytes] = b""

    def begin(self, first: "Documents | None") -> bytes:
        """What opens the output. It is called once, with the first record of input if that has fields."""
        return b""

    def render(self, documents: "Documents", tagged: "Tagged") -> bytes:
        raise NotImplementedError

    def encode(self, text: str) -> bytes:
        return (printable(text) if self.terminal else text).encode("utf-8", "backslashreplace")


def writer_class(kind: str) -> type[BaseWriter]:
    return import_module(f"{__name__}.{kind.replace('-', '_')}").Writer


def refuse_overwriting(documents: "Documents", name: str) -> None:
    """Stop the run if a record has a field that the output needs for itself."""
    for file, line, fields in zip(documents.files, documents.lines, documents.fields):
        if name in fields:
            raise DataError(
                f"{place(file, line)}: the output would overwrite the field {name!r}; "
                "rename or remove it, or use --to csv"
            )
