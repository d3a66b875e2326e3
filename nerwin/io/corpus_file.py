"""Finds the format of one corpus file and reads it. Column files, the commonest, need the fewest imports."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from nerwin.data.layout_options import LayoutOptions
from nerwin.errors import DataError, DecodingError
from nerwin.io.columns.reader import read_columns
from nerwin.io.formats import (
    BY_NAME,
    COLUMNS,
    SPAN_LISTS,
    Format,
    format_by_extension,
    format_by_signature,
    format_of_records,
)
from nerwin.io.input_files import extension
from nerwin.io.reading import Reading
from nerwin.io.record_files import find_container, possible_containers, read_records
from nerwin.io.source import Source

if TYPE_CHECKING:
    from nerwin.io.annotated.examples import Findings
    from nerwin.io.annotated.records import JsonRecord
    from nerwin.tokenize.tokenizer import Tokenizer


def read_file(source: Source, kind: str | None, tokenizer: "Tokenizer | None", strict: bool) -> Reading:
    if kind == COLUMNS:
        return read_columns(source, strict)
    entry = BY_NAME[kind] if kind else _format_by_name(source)
    if entry and not entry.holds_records:
        return _read_directly(source, entry, tokenizer, strict)
    try:
        return _read_by_content(source, entry, tokenizer, strict)
    except DataError:
        from nerwin.io.unknown import refuse_binary

        refuse_binary(source)
        raise


def _read_by_content(
    source: Source, entry: Format | None, tokenizer: "Tokenizer | None", strict: bool
) -> Reading:
    """`entry` is a format of records, if the user has named one."""
    container = find_container(source) or _confirmed_container(source)
    if container or entry:
        from nerwin.io.annotated.examples import Findings

        findings = Findings()
        records = read_records(source, container or "table", findings)
        findings.problems += source.problems
        kind = entry.name if entry else None
        return read_record_list(records, findings, source.path, source.options, kind, tokenizer, strict)

    entry = format_by_signature(source.head)
    if entry and not _names_columns(source.options, entry):
        return _read_directly(source, entry, tokenizer, strict)
    try:
        return read_columns(source, strict)
    except DecodingError:
        raise
    except DataError as error:
        from nerwin.io.unknown import refuse_text

        refuse_text(source, error)


def _format_by_name(source: Source) -> Format | None:
    """A text that has BRAT's annotations beside it counts as BRAT."""
    first_file = source.members[0]
    has_annotations = first_file.endswith(".txt") and Path(first_file).with_suffix(".ann").is_file()
    return format_by_extension("ann" if has_annotations else extension(first_file))


def _names_columns(options: LayoutOptions, entry: Format) -> bool:
    """Whether the user has asked for plain columns. Formats with several layers take --tag-column."""
    picks_layer = entry.name in ("hipe", "webanno")
    return bool(options.separator or options.token_column or options.tag_column) and not picks_layer


def _confirmed_container(source: Source) -> str | None:
    """The first possible container in which the top of the file gives records of a corpus."""
    for container in possible_containers(source):
        from nerwin.io.annotated.examples import Findings

        records = read_records(source, container, Findings(), only_head=True)
        named = source.options.field_names.values()
        has_named_field = any(name in fields for _, fields in records for name in named)
        if has_named_field or format_of_records(records):
            return container
    return None


def _read_directly(source: Source, entry: Format, tokenizer: "Tokenizer | None", strict: bool) -> Reading:
    from nerwin.io.annotated.examples import Findings
    from nerwin.io.annotated.reader import corpus_of

    findings = Findings()
    items = list(entry.reader.read(source, findings))
    findings.problems += source.problems
    return corpus_of(items, findings, source.path, entry, source.options, tokenizer, strict)


def read_record_list(
    records: list["JsonRecord"],
    findings: "Findings",
    path: str,
    options: LayoutOptions,
    kind: str | None,
    tokenizer: "Tokenizer | None",
    strict: bool,
) -> Reading:
    """Empties `records`, to free their memory before tokenizing."""
    from nerwin.io.annotated.reader import corpus_of

    if not records and not findings.bad_records:
        raise DataError(f"{path}: holds no records")
    names = options.field_names
    entry = _format_of(records, kind, names) if records else SPAN_LISTS
    items = list(entry.reader.read(records, findings, names))
    records.clear()
    return corpus_of(items, findings, path, entry, options, tokenizer, strict)


def _format_of(records: Sequence["JsonRecord"], kind: str | None, names: Mapping[str, str]) -> Format:
    if kind in BY_NAME and kind != SPAN_LISTS.name:  # users call every tool's JSON Lines by that name
        return BY_NAME[kind]
    if "tags" in names:
        return BY_NAME["huggingface"]
    if "tokens" in names:
        return BY_NAME["token-spans" if "spans" in names else "huggingface"]
    found = format_of_records(records)
    if names.keys() - {"text"} and not (found and found.name == "spacy-pairs"):
        return SPAN_LISTS
    if found is None:
        from nerwin.io.unknown import refuse_records

        refuse_records(records)
    return found
