"""Finds another system's predictions in records and tables, which often hold the gold entities too.

`tag` keeps the fields of its input, and so do most scripts. A corpus reader would choose the gold ones.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from nerwin.data.layout_options import LayoutOptions
from nerwin.errors import ConfigError, excerpt, suggest
from nerwin.io.annotated.examples import Findings
from nerwin.io.annotated.records import Json, JsonRecord, first_item
from nerwin.io.annotated.spans import is_span
from nerwin.io.columns.tags import is_plainly_tag
from nerwin.io.corpus_file import read_record_list
from nerwin.io.formats import token_spans
from nerwin.io.reading import Reading

_OUTPUT_FIELDS = ("entities", "ents")  # of `tag` and of spaCy
_NOT_ENTITIES = ("text", "token", "word", "sent", "relation", "pos", "chunk")  # the starts of names


def tag_options(layout: LayoutOptions) -> LayoutOptions:
    """The gold file's options that apply to the predictions too."""
    return LayoutOptions(scheme=layout.scheme, tag_names=layout.tag_names)


def read_predicted_records(
    records: list[JsonRecord],
    findings: Findings,
    path: str,
    layout: LayoutOptions,
    field: str | None,
    strict: bool,
) -> Reading:
    """`layout` is the gold file's. `field` is the user's name for the field that holds the predictions."""
    rows = [fields for _, fields in records]
    names = {str(name) for row in rows for name in row}
    _check_field(field, names, path)
    field = field or _predicted_field(rows, path)

    # The gold file's names for the text and the tokens hold here too, if these records have them.
    chosen = {
        role: name
        for role, name in layout.field_names.items()
        if role in ("text", "tokens") and name in names
    }
    kind = None
    if field and any(isinstance(first_item(row.get(field)), str | int) for row in rows):
        chosen["tags"] = field
    elif field:
        chosen["spans"] = field
        kind = "token-spans" if any(map(token_spans.recognises, rows)) else None
    fields = ",".join(f"{role}={name}" for role, name in chosen.items())
    options = replace(tag_options(layout), fields=fields or None)
    return read_record_list(records, findings, path, options, kind, None, strict)


def predicted_column(rows: Sequence[Json], field: str | None, path: str) -> int | None:
    """In a table with a token on each row, the number of the named column, or else of the last with tags."""
    names = list(rows[0])
    _check_field(field, names, path)
    if field:
        return names.index(field) + 1
    with_tags = [
        number
        for number, name in enumerate(names, 1)
        if any(is_plainly_tag(str(row.get(name))) for row in rows) and not _is_other_layer(name)
    ]
    return max(with_tags, default=None)


def _check_field(field: str | None, names: Collection[str], path: str) -> None:
    if field is not None and field not in names:
        raise ConfigError(f"{path}: has no field {excerpt(field)}; {suggest(field, sorted(names))}")


def _predicted_field(rows: Sequence[Json], path: str) -> str | None:
    """The field that its name or its scores show to be predicted. None leaves the choice to the format."""
    holders = (name for row in rows for name, value in row.items() if _holds_entities(name, value))
    found = list(dict.fromkeys(holders))
    named = [name for name in found if "pred" in name.lower()]
    scored = [name for name in found if any(_has_scores(row.get(name)) for row in rows)]
    for candidates in (named, scored):
        if len(candidates) == 1:
            return candidates[0]
    if len(found) > 1:
        raise ConfigError(
            f"{path}: has entities in each of {excerpt(found)}; "
            "name the field of the predictions with --predictions-field"
        )
    return found[0] if found and found[0] in _OUTPUT_FIELDS else None


def _holds_entities(name: object, value: object) -> bool:
    """Whether this is a list of spans or of tags. A system may have found nothing, so names count too."""
    first = first_item(value)
    if not isinstance(name, str) or not isinstance(value, list | tuple) or isinstance(first, float):
        return False
    if _is_other_layer(name):
        return False
    if name in _OUTPUT_FIELDS or "pred" in name.lower():
        return True
    if isinstance(first, int):
        return "tag" in name.lower() or "label" in name.lower()
    return is_plainly_tag(first) if isinstance(first, str) else is_span(first)


def _is_other_layer(name: str) -> bool:
    return name.lower().startswith(_NOT_ENTITIES) and "pred" not in name.lower()


def _has_scores(spans: object) -> bool:
    first = first_item(spans)
    return isinstance(first, dict) and "score" in first
