"""How an output with fixed columns holds the fields of records, which may differ from record to record."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from nerwin.io.json_values import to_json

# The columns are fixed by the first record, so fields that it lacks go into this column, as JSON.
OTHER_FIELDS = "other_fields"


def field_texts(
    values: Iterable[Mapping[str, Any]], names: Sequence[str], text_field: str
) -> list[str | None]:
    """Row after row, each named field as text and then the `OTHER_FIELDS`. None stands for a missing one."""
    known = {*names, text_field}
    cells: list[Any] = []
    for fields in values:
        cells += map(fields.get, names)
        if known.issuperset(fields):
            cells.append(None)
        else:
            cells.append({name: value for name, value in fields.items() if name not in known})
    return [cell if cell is None or type(cell) is str else to_json(cell) for cell in cells]


def column_names(field_names: Sequence[str], reserved: Collection[str]) -> list[str]:
    """The fields' names. One that the output needs for itself gets a prefix."""
    taken = {*reserved, *field_names}
    names = []
    for name in field_names:
        if name in reserved:
            while name in taken:
                name = f"input_{name}"
        names.append(name)
    return names
