"""Finds the unit in which an export counts its offsets, and converts them to code points.

Browsers count UTF-16 units, in which an emoji is two. Some editors count a CRLF as one character.
"""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from nerwin.data.arrays import Ints, bounds_of, code_points
from nerwin.errors import excerpt
from nerwin.io.annotated.examples import CODE_POINTS, UTF16, CharSpan, Example, Findings
from nerwin.io.annotated.records import BadRecord
from nerwin.io.reading import Problem

_SHORT_CRLF = " with CRLF as one"
_UNITS = (CODE_POINTS, UTF16, CODE_POINTS + _SHORT_CRLF, UTF16 + _SHORT_CRLF)
_LAST_SINGLE_UTF16 = 0xFFFF
COUNTED_DIFFERENTLY = re.compile("[\U00010000-\U0010ffff]|\r\n")  # by these units

# In these scripts a name touches its neighbours, so a span may well end between two letters.
_UNSPACED_SCRIPTS = (
    r"\u0e00-\u109f"  # Thai to Myanmar
    r"\u1780-\u17ff"  # Khmer
    r"\u2e80-\ud7ff"  # Chinese, Japanese and Korean
)
_INSIDE_WORD = re.compile(rf"[^\W{_UNSPACED_SCRIPTS}]{{2}}")
# Offsets are reported as shifted if more spans than both of these have an edge inside a word.
_HARMLESS_SPANS = 2
_HARMLESS_SHARE = 0.2
_MOST_SPANS = 0.8  # as a share
_MAX_BAD_SPAN_SHARE = 0.1  # of one text's spans
_MAX_EXTRA_SPACES = 1000  # that a span may have and its quote lack
_MAX_SLIP = 2  # characters by which a span with a quote may be off, even if the quote occurs elsewhere too
_MAX_SEARCHES = 100  # in one text, for quotes that are farther off

# For each unit, an example's spans in code points. A span is None if its offsets cannot be in that unit.
_Conversions = dict[str, list[CharSpan | None]]


def offsets_in(unit: str, text: str) -> Ints:
    """For each position in the text and for its end, the offset in `unit`."""
    points = code_points(text)
    widths = np.ones(len(points), np.intp)
    if unit.startswith(UTF16):
        widths += points > _LAST_SINGLE_UTF16
    if unit.endswith(_SHORT_CRLF):
        widths[1:] -= (points[:-1] == ord("\r")) & (points[1:] == ord("\n"))
    return bounds_of(widths)


def convert_offsets(examples: Sequence[Example], usual_unit: str, findings: Findings) -> list[Example]:
    """The examples with every span in code points. One with a span that cannot be placed is a bad record.

    The unit that places the most spans wins, first within an example and then within the file. Next comes
    the unit that best fits spans without a quote to the edges of words, and last the usual one.
    """
    _make_ends_exclusive(examples, findings)
    ambiguous = {}
    misplaced: Counter[str] = Counter()
    ragged: Counter[str] = Counter()
    for number, example in enumerate(examples):
        if not example.spans or not COUNTED_DIFFERENTLY.search(example.text):
            continue
        conversions = {unit: _converted_from(unit, example) for unit in _UNITS}
        ambiguous[number] = conversions
        for unit, spans in conversions.items():
            misplaced[unit] += spans.count(None)
            ragged[unit] += sum(raggedness(span, example.text) for span in spans if span and not span.quote)

    ranking = sorted(_UNITS, key=lambda unit: (misplaced[unit], ragged[unit], unit != usual_unit))
    kept = []
    for number, example in enumerate(examples):
        if number in ambiguous:
            placed = _in_best_unit(example, ambiguous[number], ranking, findings)
        else:
            placed = [span if _matches(span, example.text) else None for span in example.spans]
        with findings.record():
            example.spans = _with_repairs(example, placed, findings)
            kept.append(example)
    _report_shifted_offsets(kept, findings)
    return kept


def _make_ends_exclusive(examples: Sequence[Example], findings: Findings) -> None:
    """In some files `end` is a span's last character. Then most spans stop a letter short."""
    spans = [(span, example.text) for example in examples for span in example.spans]
    if any(span.quote is not None for span, _ in spans):
        are_short = (
            span.quote == text[span.start : span.end + 1] != text[span.start : span.end]
            for span, text in spans
        )
        is_inclusive = sum(are_short) > len(spans) / 2
    elif all(example.unit for example in examples):  # the format says how its offsets count
        is_inclusive = False
    else:
        splitting = sum(_is_inside_word(span.end, text) for span, text in spans)
        is_inclusive = splitting > max(_HARMLESS_SPANS, _MOST_SPANS * len(spans))
        if is_inclusive:
            still_splitting = sum(
                _edges_inside_words(span._replace(end=span.end + 1), text) for span, text in spans
            )
            is_inclusive = still_splitting <= (1 - _MOST_SPANS) * len(spans) / 2
    if is_inclusive:
        findings.layout.append("inclusive ends")
        for example in examples:
            example.spans = [span._replace(end=span.end + 1) for span in example.spans]


def _with_repairs(example: Example, placed: list[CharSpan | None], findings: Findings) -> list[CharSpan]:
    """The placed spans. One that has no place is moved to its quote, if that leaves no doubt."""
    spans = []
    repairs: list[Problem] = []
    bad_spans: list[CharSpan] = []
    for span, own_place in zip(example.spans, placed):
        if own_place is not None:
            spans.append(own_place)
            continue
        may_search = len(repairs) + len(bad_spans) < _MAX_SEARCHES
        moved = _moved_to_quote(span, example.text, may_search)
        if moved is None:
            bad_spans.append(span)
            continue
        message = f"{example.describe(moved)} was moved there from {span.start}-{span.end}"
        repairs.append(example.location.problem("moved-span", message))
        spans.append(moved)
    if bad_spans:
        _mark_doubtful(example, bad_spans, findings)
    findings.fixes["spans moved to their recorded text"] += len(repairs)
    findings.problems += repairs
    return spans


def _mark_doubtful(example: Example, bad_spans: list[CharSpan], findings: Findings) -> None:
    """Among many spans that are right, a bad one costs only the sentences that it may belong to."""
    text = example.text
    are_few = len(bad_spans) <= min(_MAX_BAD_SPAN_SHARE * len(example.spans), _MAX_SEARCHES)
    are_in_text = all(0 <= span.start < len(text) for span in bad_spans)
    if not are_few or not are_in_text or example.tokens is not None:
        raise _mismatch_error(example, bad_spans[0])
    doubtful = [span._replace(end=min(max(span.end, span.start + 1), len(text))) for span in bad_spans]
    for quote in {span.quote.strip() for span in bad_spans if span.quote} - {""}:
        doubtful += [CharSpan(*found.span(), "") for found in re.finditer(re.escape(quote), text)]
    example.doubtful = doubtful
    findings.losses["bad spans left out with their sentences"] += len(bad_spans)
    for span in bad_spans:
        problem = _mismatch_error(example, span).problem
        message = f"{problem.message}; the sentences that it may belong to are left out"
        findings.problems.append(problem._replace(kind="bad-span", message=message))


def _moved_to_quote(span: CharSpan, text: str, may_search: bool) -> CharSpan | None:
    """The span at the only occurrence of its quote nearby, or else in the whole text."""
    if not span.quote or span.quote.isspace():
        return None
    quote = span.quote.strip()
    ranges = [(max(span.start - _MAX_SLIP, 0), max(span.start + len(span.quote) + _MAX_SLIP, 0))]
    if may_search:
        ranges.append((0, len(text)))
    for low, high in ranges:
        start = text.find(quote, low, high)
        if start >= 0 and text.find(quote, start + 1, high) < 0:
            moved = CharSpan(start, start + len(quote), span.label, quote)
            return None if _edges_inside_words(moved, text) else moved
    return None


def _in_best_unit(
    example: Example, conversions: _Conversions, ranking: list[str], findings: Findings
) -> list[CharSpan | None]:
    """`ranking` is the order of units that the whole file suggests. It breaks ties."""
    faults = {unit: _faults(spans, example.text) for unit, spans in conversions.items()}
    units = sorted(ranking, key=lambda unit: (faults[unit], unit != example.unit))
    best = units[0]
    if conversions[best] != example.spans:
        findings.fixes[f"tasks with offsets in {best}"] += 1
    is_tied = any(faults[unit] == faults[best] and conversions[unit] != conversions[best] for unit in units)
    if is_tied and best != example.unit:
        findings.fixes["tasks whose unit of offsets was inferred"] += 1
        message = f"nothing in it proves what its offsets count; read as {best}"
        findings.problems.append(example.location.problem("unverified-offsets", message))

    # Each span takes the first unit that works, as imported and hand-drawn spans may differ within one task.
    candidates_by_span = zip(*(conversions[unit] for unit in units))
    return [next(filter(None, candidates), None) for candidates in candidates_by_span]


def _faults(spans: list[CharSpan | None], text: str) -> tuple[int, int]:
    """How many spans could not be placed, and how many match their quote only apart from white space."""
    inexact = sum(span.quote not in (None, text[span.start : span.end]) for span in spans if span)
    return spans.count(None), inexact


def _converted_from(unit: str, example: Example) -> list[CharSpan | None]:
    offsets = offsets_in(unit, example.text)
    return [_converted_span(span, offsets, example.text) for span in example.spans]


def _converted_span(span: CharSpan, offsets: Ints, text: str) -> CharSpan | None:
    if not 0 <= span.start <= span.end <= int(offsets[-1]):
        return None
    start, end = offsets.searchsorted((span.start, span.end)).tolist()
    if offsets[start] != span.start or offsets[end] != span.end:  # it would halve a character
        return None
    converted = CharSpan(start, end, span.label, span.quote)
    return converted if _matches(converted, text) else None


def _matches(span: CharSpan, text: str) -> bool:
    """Whether the span is within the text, and covers its own quote if it has one."""
    if not span.fits(text):
        return False
    if span.quote is None:
        return True
    if span.end - span.start > len(span.quote) + _MAX_EXTRA_SPACES:
        return False
    covered = text[span.start : span.end]
    return span.quote == covered or _without_spaces(span.quote) == _without_spaces(covered)


def _without_spaces(quote: str) -> str:
    """Label Studio takes a span's text from the page, and writes its line breaks as a backslash and `n`."""
    return "".join(quote.replace("\\n", "").split())


def _mismatch_error(example: Example, span: CharSpan) -> BadRecord:
    text = example.text
    name = f"the {span.label or 'unlabelled'} span at {excerpt(span.start)}-{excerpt(span.end)}"
    if span.fits(text):
        cause = f"is said to be {excerpt(span.quote)} but is {excerpt(text[span.start : span.end])}"
    else:
        cause = f"does not fit the {len(text)} characters of {excerpt(text, limit=40)}"
    return example.location.error(f"{name} {cause}; fix it, or export again with the text that was annotated")


def _report_shifted_offsets(examples: Sequence[Example], findings: Findings) -> None:
    """Spans without a quote cannot be verified, but after an edit of the text many would split words."""
    unquoted = [(example, span) for example in examples for span in example.spans if span.quote is None]
    splitting = [(example, span) for example, span in unquoted if _edges_inside_words(span, example.text)]
    if len(splitting) > max(_HARMLESS_SPANS, _HARMLESS_SHARE * len(unquoted)):
        example, span = splitting[0]
        message = (
            f"{len(splitting):,} of {len(unquoted):,} spans start or end inside a word, as "
            f"{example.describe(span)} does; was the text changed after it was annotated?"
        )
        findings.problems.append(example.location.problem("shifted-offsets", message))


def _edges_inside_words(span: CharSpan, text: str) -> int:
    return _is_inside_word(span.start, text) + _is_inside_word(span.end, text)


def _is_inside_word(edge: int, text: str) -> bool:
    return 0 < edge < len(text) and bool(_INSIDE_WORD.match(text, edge - 1))


def raggedness(span: CharSpan, text: str) -> int:
    """How unlike a whole name the span is. At each edge, a split word or a space counts 2, and a mark 1."""
    score = 2 * _edges_inside_words(span, text)
    for character in (text[span.start : span.start + 1], text[span.end - 1 : span.end]):
        if character.isspace():
            score += 2
        elif not character.isalnum():
            score += 1
    return score
