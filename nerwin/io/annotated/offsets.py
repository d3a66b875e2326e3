"""Finds what an export's offsets count, and turns them into code points.

Browsers count UTF-16 units, so an emoji is two; some editors count a CRLF as one character.
"""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from nerwin.data.arrays import Ints, bounds_of, code_points
from nerwin.errors import DataError, excerpt
from nerwin.io.annotated.examples import CODE_POINTS, UTF16, Example, Log, Mark

SHORT_CRLF = " with CRLF as one"
UNITS = (CODE_POINTS, UTF16, CODE_POINTS + SHORT_CRLF, UTF16 + SHORT_CRLF)
COUNTED_DIFFERENTLY = re.compile("[\U00010000-\U0010ffff]|\r\n")
# Two letters, but not of the scripts in which a name runs on into its neighbours, from Thai to Hangul.
_SPACED_WORD = re.compile(r"[^\W\u0e00-\u109f\u1780-\u17ff\u2e80-\ud7ff]{2}")
SUSPECT_SHARE = 0.2


def offsets_in(unit: str, text: str) -> Ints:
    """For each position in the text and for its end, the offset in `unit`."""
    points = code_points(text)
    widths = np.ones(len(points), np.intp)
    if unit.startswith(UTF16):
        widths += points > 0xFFFF
    if unit.endswith(SHORT_CRLF):
        widths[1:] -= (points[:-1] == ord("\r")) & (points[1:] == ord("\n"))
    return bounds_of(widths)


def settle_offsets(examples: Sequence[Example], usual: str, log: Log) -> None:
    """Rewrites every mark in code points, or refuses one that no unit puts on its own text.

    The unit that places the most spans wins, first within an example and then within the file. After
    that comes the unit that best fits spans without a text to the edges of words, and last the usual one.
    """
    doubtful = []
    misplaced: Counter[str] = Counter()
    ragged: Counter[str] = Counter()
    for example in examples:
        if not example.marks or not COUNTED_DIFFERENTLY.search(example.text):
            for mark in example.marks:
                if not lands(mark, example.text):
                    raise refusal(example, mark)
            continue
        readings = {unit: read_in(unit, example) for unit in UNITS}
        doubtful.append((example, readings))
        for unit, marks in readings.items():
            misplaced[unit] += marks.count(None)
            ragged[unit] += sum(raggedness(mark, example.text) for mark in marks if mark and not mark.quote)
    ranking = sorted(UNITS, key=lambda unit: (misplaced[unit], ragged[unit], unit != usual))
    for example, readings in doubtful:
        settle(example, {unit: readings[unit] for unit in ranking}, log)
    suspect_shift(examples, log)


def suspect_shift(examples: Sequence[Example], log: Log) -> None:
    """Spans without their text cannot be verified, but a text edited later leaves many cutting words."""
    bare = [(example, mark) for example in examples for mark in example.marks if mark.quote is None]
    cutting = [(example, mark) for example, mark in bare if cut_words(mark, example.text)]
    if len(cutting) > max(2, SUSPECT_SHARE * len(bare)):
        example, mark = cutting[0]
        message = (
            f"{len(cutting):,} of {len(bare):,} spans start or end inside a word, as "
            f"{example.describe(mark)} does; was the text changed after it was annotated?"
        )
        log.problems.append(example.source.problem("shifted-offsets", message))


def settle(example: Example, readings: dict[str, list[Mark | None]], log: Log) -> None:
    """`readings` are in the order that the whole file suggests."""

    def faults(unit: str) -> tuple[int, int]:
        marks, text = readings[unit], example.text
        inexact = sum(mark.quote not in (None, text[mark.start : mark.end]) for mark in marks if mark)
        return marks.count(None), inexact

    units = sorted(readings, key=lambda unit: (faults(unit), unit != example.unit))
    best = units[0]
    if readings[best] != example.marks:
        log.counts[f"tasks with offsets in {best}"] += 1
    if best != example.unit and any(
        faults(unit) == faults(best) and readings[unit] != readings[best] for unit in units[1:]
    ):
        log.counts["tasks whose unit of offsets was inferred"] += 1
        message = f"nothing in it proves what its offsets count; read as {best}"
        log.problems.append(example.source.problem("unverified-offsets", message))
    # Spans that a script imported and spans that were drawn may differ within one task.
    for at, mark in enumerate(example.marks):
        placed = next(filter(None, (readings[unit][at] for unit in units)), None)
        if placed is None:
            raise refusal(example, mark)
        example.marks[at] = placed


def read_in(unit: str, example: Example) -> list[Mark | None]:
    """Each mark in code points if its offsets count `unit`; None where that cannot be."""
    offsets = offsets_in(unit, example.text)
    marks: list[Mark | None] = []
    for mark in example.marks:
        moved = None
        if 0 <= mark.start <= mark.end <= int(offsets[-1]):
            start, end = offsets.searchsorted(mark[:2]).tolist()
            if (offsets[start], offsets[end]) == mark[:2]:  # else it halves a character
                moved = Mark(start, end, mark.label, mark.quote)
        marks.append(moved if moved and lands(moved, example.text) else None)
    return marks


def lands(mark: Mark, text: str) -> bool:
    if not 0 <= mark.start <= mark.end <= len(text):
        return False
    found = text[mark.start : mark.end]
    return mark.quote is None or mark.quote == found or squeezed(mark.quote) == squeezed(found)


def squeezed(quote: str) -> str:
    """Label Studio takes a span's text from the page, and writes its line breaks as backslash and n."""
    return "".join(quote.replace("\\n", "").split())


def cut_words(mark: Mark, text: str) -> int:
    return sum(bool(edge and _SPACED_WORD.match(text, edge - 1)) for edge in mark[:2])


def raggedness(mark: Mark, text: str) -> int:
    """How unlike a whole name the span is: it cuts a word, or has a space or a sign at an edge."""
    start, end = mark[:2]
    edges = text[start : start + 1], text[end - 1 : end]
    return 2 * cut_words(mark, text) + sum(edge.isspace() + (not edge.isalnum()) for edge in edges)


def refusal(example: Example, mark: Mark) -> DataError:
    span = f"the {mark.label or 'unlabelled'} span at {excerpt(mark.start)}-{excerpt(mark.end)}"
    if 0 <= mark.start <= mark.end <= len(example.text):
        cause = f"is said to be {excerpt(mark.quote)} but is {excerpt(example.text[mark.start : mark.end])}"
    else:
        cause = f"does not fit the {len(example.text)} characters of {excerpt(example.text, 40)}"
    return example.source.error(f"{span} {cause}; mend it, or export again with the text that was annotated")
