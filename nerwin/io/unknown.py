"""The errors for a file that is in no known format. They say what it looks like, and what to do."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NoReturn

from nerwin.errors import DataError, excerpt, place
from nerwin.io.columns.choose import NoTagsError
from nerwin.io.formats import WHAT_IS_READ
from nerwin.io.input_files import is_zipped
from nerwin.io.source import Source

if TYPE_CHECKING:
    from nerwin.io.annotated.records import JsonRecord

_UNLABELLED_ADVICE = (
    "a corpus needs labels; give such text to `data.unlabelled` beside a labelled corpus, "
    "or label it with `nerwin distill`"
)
_BINARY_FILES = {
    b"PK\x03\x04": "a zip archive or an Office file; unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "an old Office file; save it as CSV",
    b"%PDF-": "a PDF",
    b"SQLite format 3": "an SQLite database; export its annotations",
    b"\x1f\x8b": "a gzip file; end its name with .gz",
    b"BZh9": "a bzip2 file; decompress it",
    b"\xfd7zXZ": "an xz file; decompress it",
    b"x\x9c": "compressed data; if it is spaCy's DocBin, end its name with .spacy",
    **dict.fromkeys(
        (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"),
        "a Python pickle, which is not read because it can run code; save it as JSON",
    ),
}
_TEXT_FILES = {
    r"\A\s*#FORMAT=WebAnno|\A\s*# (?:de\.tudarmstadt|webanno\.custom)": "WebAnno TSV before version 3",
    r"\A\s*<(?:!doctype html|html)": "an HTML page",
    r"\A\s*<\?xml|\A\s*<[\w:]+[^<>\n]{0,200}>\s*<": "XML",
    r"<(ENAMEX|[A-Z]{3,20})\b[^<>\n]{0,200}>[^<\n]{1,200}</\1>": "text with XML tags around its entities",
    r"(?:/(?:O|[BI]-[\w-]{1,50}) \S{1,50}){3}": "text with a tag after each word, as in Ada/B-PER",
    r"^## intent:": "Rasa's old Markdown",
}
_PROSE_LINE = re.compile(r"(?:[^\W\d_]{1,30}[^\w\t\n]{1,3}){3}\w|[\u0e00-\u109f\u2e80-\ud7ff]{4}")
# In Portuguese, `O` starts many sentences.
_TAG_CELL = re.compile(r"(?<![^\s,;])(?:O(?!(?: \w++){3})|[BI]-\w++)(?![^\s,;])")
_STRAY_TAG_SHARE = 0.1  # of the lines
_FEW_LINES = 2
_SAMPLED_RECORDS = 100


def _unknown(path: str, looks_like: str) -> DataError:
    return DataError(f"{path}: looks like {looks_like}; {WHAT_IS_READ}")


def refuse_binary(source: Source) -> None:
    for magic, looks_like in _BINARY_FILES.items():
        if source.magic.startswith(magic) and not is_zipped(source.path):
            raise _unknown(source.path, looks_like) from None


def refuse_text(source: Source, column_error: DataError) -> NoReturn:
    """For a file that could not be read as columns. If it does have columns, their error stands."""
    lines = [line for line in source.head.split("\n") if line.strip()]
    tagged = sum(bool(_TAG_CELL.search(line)) for line in lines)
    if tagged <= _STRAY_TAG_SHARE * len(lines):
        for pattern, looks_like in _TEXT_FILES.items():
            if re.search(pattern, source.head, re.MULTILINE):
                raise _unknown(source.path, looks_like) from None
        if _are_prose(lines):
            raise _unknown(source.path, f"unlabelled text; {_UNLABELLED_ADVICE}") from None
    if isinstance(column_error, NoTagsError):
        advice = "for unlabelled text, see `data.unlabelled` and `distill`"
        raise DataError(f"{column_error}; {advice}; {WHAT_IS_READ}") from None
    raise column_error


def _are_prose(lines: list[str]) -> bool:
    """Columns of words have as many on every line."""
    widths = {len(line.split()) for line in lines}
    are_columns = len(widths) == 1 and widths != {1} and len(lines) > _FEW_LINES
    prose = sum(bool(_PROSE_LINE.search(line)) for line in lines)
    return prose >= max(len(lines) / 2, 1) and not are_columns


def refuse_records(records: Sequence["JsonRecord"]) -> NoReturn:
    location, fields = records[0]
    where = place(location.file, location.line)
    values = [value for _, own in records[:_SAMPLED_RECORDS] for value in own.values()]
    has_text = any(isinstance(value, str) and _PROSE_LINE.search(value) for value in values)
    fault = f"found no spans or tags among the fields {excerpt(list(fields))}"
    if has_text and not any(isinstance(value, list | dict) for value in values):
        raise DataError(f"{where}: {fault}, so it looks like unlabelled text; {_UNLABELLED_ADVICE}")
    raise DataError(
        f"{where}: {fault}; name them with --fields or data.layout.fields, as in text=body,spans=marks; "
        f"{WHAT_IS_READ}"
    )
