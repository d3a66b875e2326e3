"""Leaves each example with marks that a tagger can learn: trimmed, in order and apart."""

from itertools import pairwise

from nerwin.io.annotated.examples import Example, Log, Mark


def tidy_marks(example: Example, log: Log) -> None:
    marks = []
    for start, end, label, _ in example.marks:
        mark, found = Mark(start, end, label), example.text[start:end]
        stripped = found.strip()
        if example.document is None and stripped != found:  # a column file's token may be white space
            start += len(found) - len(found.lstrip())
            mark = Mark(start, start + len(stripped), label) if stripped else mark
            log.counts["spans trimmed of white space"] += bool(stripped)
        if not label:
            leave_out(example, mark, "empty-span", "has no label", log)
        elif not stripped and example.document is None:
            leave_out(example, mark, "empty-span", "holds no word", log)
        else:
            marks.append(mark)
    distinct = list(dict.fromkeys(marks))
    if len(distinct) < len(marks):
        log.losses["repeated spans merged"] += len(marks) - len(distinct)
    example.marks = sorted(distinct)
    if any(one.end > other.start for one, other in pairwise(example.marks)):
        example.marks = sorted(longest(example, distinct, log))


def longest(example: Example, marks: list[Mark], log: Log) -> list[Mark]:
    """Of overlapping marks the longest is kept, then the earliest, then the first in the file."""
    kept = []
    covering: list[Mark | None] = [None] * (len(example.text) + 1)
    for mark in sorted(marks, key=lambda mark: (mark.start - mark.end, mark.start)):
        # What was kept is at least as long, so it cannot lie between this one's ends.
        if winner := covering[mark.start] or covering[max(mark.start, mark.end - 1)]:
            leave_out(example, mark, "overlap", f"overlaps {example.describe(winner)}", log)
        else:
            covering[mark.start : mark.end] = [mark] * (mark.end - mark.start)
            kept.append(mark)
    return kept


def leave_out(example: Example, mark: Mark, kind: str, reason: str, log: Log) -> None:
    log.losses["overlapping spans left out" if kind == "overlap" else "empty spans left out"] += 1
    message = f"{example.describe(mark).lstrip()} is left out: it {reason}"
    log.problems.append(example.source.problem(kind, message))
