"""Finds the records among a file's values. They may lie in a named list, as in `{"annotations": [...]}`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from nerwin.errors import excerpt
from nerwin.io.annotated.examples import Findings
from nerwin.io.annotated.records import BadRecord, JsonRecord, Location, flattened, record_of
from nerwin.io.formats import format_of_records

Placed = tuple[Location, Any]  # a value, and where it is

_RECORD_KEYS = ("text", "content", "tokens", "paragraphs")  # an object with one of these is itself a record
_HELD_OUT_NAME = re.compile(r"(?<![a-z])(test|dev|val|eval)", re.IGNORECASE)


def records_in(values: Sequence[Placed], findings: Findings) -> list[JsonRecord]:
    """The records that the values are, or else those inside the only value."""
    if len(values) == 1:
        lists = _inner_lists(*values[0])
        if any(map(holds_corpus, lists.values())):
            return records_of_lists(lists, findings)
    return records_of(values, findings)


def _inner_lists(location: Location, value: Any) -> dict[str, list[Placed]]:
    if not isinstance(value, dict) or any(key in value for key in _RECORD_KEYS):
        return {}
    if isinstance(value.get("data"), dict) and ("annotations" in value or "completions" in value):
        return {}  # a task of Label Studio
    return {
        str(name): [(location._replace(task=f"item {at}: "), item) for at, item in enumerate(items, 1)]
        for name, items in flattened(value).items()
        if isinstance(items, list)
    }


def holds_corpus(values: Iterable[Placed]) -> bool:
    return format_of_records(records_of(values, Findings())) is not None


def records_of_lists(lists: Mapping[str, Sequence[Placed]], findings: Findings) -> list[JsonRecord]:
    """The records of all lists that hold a corpus. Beside other lists, those for testing are not read."""
    names = [name for name, values in lists.items() if holds_corpus(values)] or list(lists)
    used = [name for name in names if not _HELD_OUT_NAME.search(name)] or names
    for name in names:
        if name not in used:
            findings.losses[f"held-out records in {excerpt(name)} set aside"] += len(lists[name])
    return records_of((placed for name in used for placed in lists[name]), findings)


def records_of(values: Iterable[Placed], findings: Findings) -> list[JsonRecord]:
    records = []
    for location, value in values:
        if value is None:  # NER Annotator writes this for a text that was skipped
            findings.skip("unannotated")
            continue
        try:
            records.append(record_of(value, location))
        except BadRecord as error:
            findings.bad_records.append(error.problem)
    return records
