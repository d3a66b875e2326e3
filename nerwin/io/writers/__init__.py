"""The output formats of `tag`. To add one, write a `BaseWriter` and list it in the two tables."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from importlib import import_module
from io import BufferedIOBase
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from nerwin.errors import DataError, place
from nerwin.terminal import printable

if TYPE_CHECKING:
    from nerwin.data.documents import Documents, Fields
    from nerwin.data.entities import Explanation
    from nerwin.data.string_column import StringColumn
    from nerwin.data.tokens import Tagged
    from nerwin.io.documents import InputOptions
    from nerwin.io.reading import Problem

# Each kind, and the extensions that imply it.
OUTPUT_KINDS = {
    "text": (),
    "jsonl": ("jsonl", "ndjson"),
    "conll": ("conll", "iob", "iob2", "bio"),
    "csv": ("csv",),
    "tsv": ("tsv", "tab"),
    "html": ("html", "htm"),
    "label-studio": ("json",),
    "parquet": ("parquet", "pq"),
}
# The module and class of each kind. Only the one in use is imported.
_WRITERS = {
    "text": ("text", "TextWriter"),
    "jsonl": ("jsonl", "JsonlWriter"),
    "conll": ("conll", "ConllWriter"),
    "csv": ("csv", "CsvWriter"),
    "tsv": ("csv", "TsvWriter"),
    "html": ("html", "HtmlWriter"),
    "label-studio": ("label_studio", "LabelStudioWriter"),
    "parquet": ("parquet", "ParquetWriter"),
}
# Extensions of formats that nerwin does not write.
FOREIGN_EXTENSIONS = {
    "arrow", "feather", "ipc", "orc", "avro", "h5", "hdf5", "npy", "npz", "pkl", "pickle",
    "db", "sqlite", "sqlite3", "duckdb", "sql", "xls", "xlsx", "xlsm", "ods", "doc", "docx", "odt",
    "rtf", "pdf", "xml", "xmi", "yaml", "yml", "toml", "conllu", "iob1", "bioes", "iobes", "bmes", "ann",
    "spacy", "nerwin", "zip", "tar", "tgz", "bz2", "xz", "zst", "7z",
}  # fmt: skip
EXPLAINED_KINDS = ("text", "jsonl")


class Rendered(NamedTuple):
    data: bytes
    problems: Sequence["Problem"] = ()  # the records that this format could not hold


@dataclass
class BaseWriter:
    """Renders batches of tagged documents, each on its own and in any process."""

    model_fields: Mapping[str, str]  # the field names of the export that the model was trained on
    with_fields: bool  # whether some input is of a kind whose records have fields
    terminal: bool
    colour: bool

    separator: ClassVar[bytes] = b""  # between batches
    closing: ClassVar[bytes] = b""

    def prepare(self, files: Sequence[str], options: "InputOptions", whole_records: bool) -> None:
        """Look at the input before it is read. Without `whole_records`, excerpts of them are rendered."""

    def begin(self, first: "Fields | None") -> bytes:
        """The start of the output. It is called once, with the first record's fields if it has any."""
        return b""

    def render(self, documents: "Documents", tagged: "Tagged") -> Rendered:
        raise NotImplementedError

    def render_explained(
        self, documents: "Documents", tagged: "Tagged", explanations: Iterator["Explanation"]
    ) -> Rendered:
        """As `render`, with an explanation for each entity. Only `EXPLAINED_KINDS` have it."""
        raise NotImplementedError

    def sink(self, stream: BufferedIOBase) -> AbstractContextManager[BufferedIOBase]:
        """What the rendered batches are written to. Most formats simply lay them end to end."""
        return nullcontext(stream)

    def encode(self, text: str) -> bytes:
        if self.terminal:
            text = printable(text)
        return text.encode("utf-8", "backslashreplace")

    def encode_rows(self, rows: "StringColumn") -> bytes:
        """As `encode`, for the result of `concatenated`."""
        if self.terminal:
            rows = rows.escaped(printable)
        return without_surrogates(rows.data)


def without_surrogates(data: bytes) -> bytes:
    """Valid UTF-8, with an escape for each lone surrogate."""
    if b"\xed" not in data:  # the first byte of every surrogate
        return data
    return data.decode("utf-8", "surrogatepass").encode("utf-8", "backslashreplace")


def writer_class(kind: str) -> type[BaseWriter]:
    module, name = _WRITERS[kind]
    return getattr(import_module(f"{__name__}.{module}"), name)


def refuse_overwriting(documents: "Documents", name: str) -> None:
    """Stop the run if a record has a field that the output needs for itself."""
    has_field = [name in values for values in documents.fields.values]
    if any(has_field):
        index = has_field.index(True)
        raise DataError(
            f"{place(documents.origins.files[index], documents.origins.lines[index])}: "
            f"the output would overwrite the field {name!r}; rename or remove it, or use --to csv"
        )
