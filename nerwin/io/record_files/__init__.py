"""The kinds of file that hold records: JSON, a Python literal, a table with lists in its cells, and Arrow.

Which format the records have is a separate question, which `io.formats` answers.
This module holds the quick tests that every corpus file goes through, and imports a reader only for a match.
"""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from nerwin.io.input_files import extension
from nerwin.io.source import Source

if TYPE_CHECKING:
    from nerwin.io.annotated.examples import Findings
    from nerwin.io.annotated.records import JsonRecord

JSON_EXTENSIONS = ("json", "jsonl", "ndjson")
_ARROW_EXTENSIONS = ("parquet", "arrow")
_ARROW_MAGIC = (b"PAR1\x15", b"ARROW1\0", b"\xff\xff\xff\xff")

_JSON_START = r'\s*+(?:\[\s*+)?(?:\{\s*+"[^"\n]++"\s*+:|\[\s*+"(?:[^"\\\n]|\\.)*+"\s*+,\s*+[{\[])'
_STRING = r"""[ur]?(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')"""
# A list that starts with a tuple or with single quotes, or else a line that is a pair.
_PYTHON_START = (
    rf"""\s*+(?:\[\s*+(?:\(\s*+[ur]?["'\[]|[\[{{]\s*+u?')|\{{\s*+u?'\w++'\s*+:|"""
    rf"""[(\[]\s*+{_STRING}\s*+,\s*+\{{\s*+u?'|\(\s*+{_STRING}\s*+,\s*+[{{\[])"""
)
_PYTHON_ASSIGNMENT = r"""^\w++ *+= *+(?:\[\s*+(?:#.*+\s*+)*+[(\[{]|\{\s*+["'])"""
# In a table, a cell that starts a list or a run of tags, or a column of Label Studio's.
_TAG = r"(?:O|[BI]-[\w-]++)"
_TABLE_MARKERS = ("[", "{", "lead_time", "O O", "O B-", "O I-")  # quicker to look for than the pattern
_TABLE_OF_RECORDS = rf"""[,;\t\n] ?"?(?:\[[\[\]{{('"0-9]|\{{["']|lead_time|{_TAG} {_TAG} {_TAG})"""


def _is_arrow(source: Source) -> bool:
    first_file = source.members[0]
    return extension(first_file) in _ARROW_EXTENSIONS or source.magic.startswith(_ARROW_MAGIC)


def find_container(source: Source) -> str | None:
    """`arrow`, `python` or `json`, if the file's name or its start shows that it is one of these."""
    if _is_arrow(source):
        return "arrow"
    own_extension = extension(source.path)
    if own_extension not in ("py", *JSON_EXTENSIONS) and not source.head.lstrip().startswith(("[", "{", "(")):
        return None
    if own_extension == "py" or re.match(_PYTHON_START, source.head):
        return "python"
    if own_extension in JSON_EXTENSIONS or re.match(_JSON_START, source.head):
        return "python" if re.match(_PYTHON_ASSIGNMENT, source.head) else "json"
    return None


def possible_containers(source: Source) -> Iterator[str]:
    """What the file may be, although its tokens may also just look like code or lists."""
    if "=" in source.head and re.search(_PYTHON_ASSIGNMENT, source.head, re.MULTILINE):
        yield "python"
    if any(marker in source.head for marker in _TABLE_MARKERS) and re.search(_TABLE_OF_RECORDS, source.head):
        yield "table"


def read_records(
    source: Source, container: str, findings: "Findings", only_head: bool = False
) -> list["JsonRecord"]:
    """The file's records. Those that cannot be parsed are added to `findings`."""
    if container == "arrow":
        from nerwin.io.record_files.arrow import read_arrow

        return read_arrow(source)
    from nerwin.io.record_files.json_text import read_json
    from nerwin.io.record_files.python_literal import read_python
    from nerwin.io.record_files.table import read_table

    readers = {"json": read_json, "python": read_python, "table": read_table}
    return readers[container](source.head if only_head else source.text(), source.path, findings)
