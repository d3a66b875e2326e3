"""Reads one span-annotated file into a corpus, after finding which tool wrote it."""

import logging
from collections import Counter
from collections.abc import Sequence

from nerwin.errors import DataError, excerpt
from nerwin.io.annotated.alignment import align, clean_spans
from nerwin.io.annotated.examples import CODE_POINTS, UTF16, Example, Findings
from nerwin.io.annotated.label_studio import is_json_min_row, is_task, read_label_studio
from nerwin.io.annotated.offsets import convert_offsets
from nerwin.io.annotated.prodigy import has_prodigy_answer, is_prodigy, read_prodigy
from nerwin.io.annotated.records import Json, JsonRecord, read_records
from nerwin.io.annotated.span_lists import has_span_list, is_doccano, is_span_list, read_span_lists
from nerwin.io.reading import Reading
from nerwin.tokenize.rules import TokenizerRules
from nerwin.tokenize.tokenizer import Tokenizer

logger = logging.getLogger(__name__)

# Each kind's reader, and the unit of its offsets when nothing in the file shows it.
_READERS = {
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
    if kind is None or kind == "jsonl":  # users call every tool's JSON Lines by that name
        kind = _find_kind(records)
    read_examples, usual_unit = _READERS[kind]
    findings = Findings()
    examples = list(read_examples(records, findings))
    del records  # frees their memory before tokenizing
    if not examples:
        raise DataError(
            f"{path}: read as {kind}, it has no annotated task ({_listed(findings.losses)}); "
            "predictions do not count"
        )

    convert_offsets(examples, usual_unit, findings)
    for example in examples:
        clean_spans(example, findings)
    if tokenizer is None:
        tokenizer = Tokenizer(TokenizerRules())
    corpus = align(examples, tokenizer, findings)

    if findings.losses.total():
        logger.warning(f"{path}: {_listed(findings.losses)}")
    problems = sorted(findings.problems, key=lambda problem: problem.line)
    return Reading(corpus, [f"{path}: {_summary(kind, examples, findings)}"], problems)


def _find_kind(records: Sequence[JsonRecord]) -> str:
    """The first record that is typical of a tool decides. One with no entity may look like any tool's."""
    for record in records:
        tool = _tool_of(record.fields)
        if tool is not None:
            return tool
    if any(has_span_list(record.fields) for record in records):
        return "jsonl"
    location, fields = records[0]
    raise location.error(
        f"found no spans among the fields {excerpt(list(fields))}; expected an export of Label Studio, "
        "doccano or Prodigy, or records with 'text' and 'entities'"
    )


def _tool_of(fields: Json) -> str | None:
    """`tag` and the tools pass each other's fields through, so next to `entities` only annotations count."""
    is_tagged = is_span_list(fields.get("entities"))
    if has_prodigy_answer(fields):
        return "prodigy"
    if is_doccano(fields):
        return "doccano"
    if is_task(fields) and (not is_tagged or fields.get("annotations")):
        return "label-studio"
    if is_prodigy(fields) and (not is_tagged or fields.get("spans")):
        return "prodigy"
    if is_json_min_row(fields):
        return "label-studio"
    return None


def _summary(kind: str, examples: Sequence[Example], findings: Findings) -> str:
    without_entity = sum(not example.spans for example in examples)
    size = f"{len(examples):,} texts ({without_entity:,} with no entity)"
    summary = ", ".join([kind, *findings.layout, size])
    if findings.fixes.total():
        summary += f"; {_listed(findings.fixes)}"
    return summary


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{what}: {count:,}" for what, count in counts.items() if count)
