"""Reads span-annotated text: the exports of Label Studio, doccano and Prodigy, and nerwin's own JSONL."""

import logging
from collections import Counter
from collections.abc import Sequence

from nerwin.errors import DataError, excerpt
from nerwin.io.annotated.alignment import align
from nerwin.io.annotated.examples import CODE_POINTS, UTF16, Json, Log, Record
from nerwin.io.annotated.json_file import read_records
from nerwin.io.annotated.label_studio import is_row, is_task, read_label_studio
from nerwin.io.annotated.offsets import settle_offsets
from nerwin.io.annotated.overlaps import tidy_marks
from nerwin.io.annotated.prodigy import has_prodigy_answer, is_prodigy, read_prodigy
from nerwin.io.annotated.span_lists import has_span_list, is_doccano, is_span_list, read_span_lists
from nerwin.io.reading import Reading
from nerwin.tokenize.rules import TokenizerRules
from nerwin.tokenize.tokenizer import Tokenizer

# Each kind's reader, and what its offsets count when nothing in the file tells.
READERS = {
    "label-studio": (read_label_studio, CODE_POINTS),
    "doccano": (read_span_lists, UTF16),
    "prodigy": (read_prodigy, CODE_POINTS),
    "jsonl": (read_span_lists, CODE_POINTS),
}


def read_annotated(
    path: str, encoding: str = "utf-8", kind: str | None = None, tokenizer: Tokenizer | None = None
) -> Reading:
    records = list(read_records(path, encoding))
    if not records:
        raise DataError(f"{path}: holds no records")
    if kind in (None, "jsonl"):  # every tool's JSON Lines goes by that name
        kind = find_kind(records)
    assert kind is not None
    read, usual_unit = READERS[kind]
    log = Log()
    examples = list(read(records, log))
    del records
    if not examples:
        raise DataError(
            f"{path}: read as {kind}, it has no annotated task ({tally(log.losses)}); "
            "predictions do not count"
        )
    settle_offsets(examples, usual_unit, log)
    for example in examples:
        tidy_marks(example, log)
    corpus = align(examples, tokenizer or Tokenizer(TokenizerRules()), log)
    bare = sum(not example.marks for example in examples)
    layout = ", ".join([kind, *log.notes, f"{len(examples):,} texts ({bare:,} with no entity)"])
    summary = "; ".join(filter(None, [f"{path}: {layout}", tally(log.counts)]))
    if log.losses.total():
        logging.getLogger(__name__).warning(f"{path}: {tally(log.losses)}")
    return Reading(corpus, [summary], sorted(log.problems, key=lambda problem: problem.line))


def find_kind(records: Sequence[Record]) -> str:
    """Told by the first record that shows a tool's marks: one with no entity may look like any."""
    for _, fields in records:
        if tool := tool_of(fields):
            return tool
    if any(has_span_list(fields) for _, fields in records):
        return "jsonl"
    source, fields = records[0]
    raise source.error(
        f"found no spans among the fields {excerpt(list(fields))}; expected an export of Label Studio, "
        "doccano or Prodigy, or records with 'text' and 'entities'"
    )


def tool_of(fields: Json) -> str | None:
    """`tag` and the tools pass each other's fields through, so beside `entities` only annotations tell."""
    tagged = is_span_list(fields.get("entities"))
    if has_prodigy_answer(fields):
        return "prodigy"
    if is_doccano(fields):
        return "doccano"
    if is_task(fields) and (not tagged or fields.get("annotations")):
        return "label-studio"
    if is_prodigy(fields) and (not tagged or fields.get("spans")):
        return "prodigy"
    return "label-studio" if is_row(fields) else None


def tally(counts: Counter[str]) -> str:
    return ", ".join(f"{what}: {count:,}" for what, count in counts.items() if count)
