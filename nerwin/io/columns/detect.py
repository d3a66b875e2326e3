"""Finds a column file's layout from its first lines."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from nerwin.data.layout_options import SEPARATORS, LayoutOptions
from nerwin.errors import DataError
from nerwin.io.columns.choose import Chooser
from nerwin.io.columns.grid import MAX_LINE_CHARACTERS, check_line_length
from nerwin.io.columns.layout import Layout, Wanted
from nerwin.io.columns.sample import SAMPLE_ROWS, Sample, is_quoted

_ROW = re.compile(r"^[ \t]*+[^#\s].*+\n", re.MULTILINE)
_BRAT_ENTITY = re.compile(r"^T\d+\t\S+ \d+ \d+(;\d+ \d+)*\t", re.MULTILINE)


def find_layout(
    pieces: Iterator[str], path: str, options: LayoutOptions, wanted: Wanted
) -> tuple[Layout | None, Iterator[str]]:
    """The layout, or None if the file has no tokens, and all of the pieces again."""
    head, end, rows = "", 0, 0
    for piece in pieces:
        head += piece
        for row in islice(_ROW.finditer(head, end), SAMPLE_ROWS - rows):
            end, rows = row.end(), rows + 1
        if rows == SAMPLE_ROWS or len(head) > 2 * MAX_LINE_CHARACTERS:
            check_line_length(len(head) - head.rfind("\n"), path, head.count("\n") + 1)
            if not rows:
                raise DataError(f"{path}: has no token in its first {len(head):,} characters")
            break
    else:
        end = len(head)
    if re.match(r'\s*(\[\s*)?\{\s*"[^"\n]+"\s*:', head):
        raise DataError(
            f"{path}: is JSON, not columns; name it .json or .jsonl, or give its kind with --from"
        )
    if _BRAT_ENTITY.search(head, 0, 10_000):
        raise DataError(
            f"{path}: holds BRAT's standoff annotations, which cannot be read; convert them to columns, "
            "or to JSONL with 'text' and 'entities'"
        )
    sample = _best_sample(head[:end].removesuffix("\n") + "\n", head[: head.rfind("\n") + 1], options, wanted)
    layout = Chooser(sample, path, options).layout(wanted) if len(sample.rows) else None
    return layout, chain([head], pieces)


def _best_sample(text: str, more_text: str, options: LayoutOptions, wanted: Wanted) -> Sample:
    """The first separator that parts tokens from tags in every row, else the one that does best."""
    separators = [SEPARATORS[options.separator]] if options.separator else ["\t", ";", ",", " "]
    skip_lines = options.skip_lines
    if declared := re.match(r'"?sep=([\t;,])"?[\t;, ]*\n', text):
        separators = separators if options.separator else [declared[1]]
        text = text[declared.end() - 1 :]
    best: tuple[tuple[bool, bool, float], Sample] | None = None
    for separator in separators:
        if 4 * text.count(separator) < min(len(_ROW.findall(text)), 400) and separator != separators[-1]:
            continue
        sample = Sample(text, separator, is_quoted(max(text, more_text, key=len), separator), skip_lines)
        sample.skip_lines = max(sample.skip_lines, bool(declared))
        labelled = bool(sample.names) or any(column.holds_tags for column in sample.columns)
        # `EU NNP<TAB>B-ORG` is three columns, not a token with a space in it.
        parted = sample.max_width > 1 and not (
            separator == "\t"
            and sample.width == 2
            and all(" " in cell for cell in sample.columns[0].cells[:99])
        )
        usable = parted and (sample.width > 1 or labelled) and sample.regularity > 0.5
        merit = (usable and labelled, usable or separator == " ", sample.regularity)
        if best is None or merit > best[0]:
            best = merit, sample
        if merit == (True, True, 1.0) or (sample.names and not len(sample.rows)):
            return sample
    assert best is not None
    return best[1]
