"""Opens a column file and finds its layout from its first lines."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from nerwin.data.layout_options import SEPARATORS, LayoutOptions
from nerwin.errors import DataError
from nerwin.files import NLTK_PREFIX
from nerwin.io.columns.choose import ColumnChooser
from nerwin.io.columns.grid import MAX_LINE_CHARACTERS, check_line_length, chunks_with_line_feeds
from nerwin.io.columns.layout import Layout, Wanted
from nerwin.io.columns.sample import SAMPLE_ROWS, Sample, is_quoted
from nerwin.io.delimiters import read_declaration
from nerwin.io.input_files import read_chunks

_SEPARATORS_BY_PREFERENCE = ("\t", ";", ",", " ")
_ROW = re.compile(r"^[ \t]*+[^#\s].*+\n", re.MULTILINE)  # neither blank nor a comment
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]+"\s*:')
# A separator is worth trying if it occurs once for every four rows, or this often in all.
_ROWS_PER_SEPARATOR = 4
_ENOUGH_SEPARATORS = 100
_CHECKED_FIRST_CELLS = 99


def read_text(path: str, encoding: str, strict: bool = True) -> Iterator[str]:
    """The chunks of a file on disk or in NLTK's data, with every line end as a line feed."""
    if path.startswith(NLTK_PREFIX):
        from nerwin.io.nltk_data import read_nltk_chunks

        return chunks_with_line_feeds(read_nltk_chunks(path))
    return chunks_with_line_feeds(read_chunks(path, encoding, strict=strict))


def find_layout(
    chunks: Iterator[str], path: str, options: LayoutOptions, wanted: Wanted
) -> tuple[Layout | None, Iterator[str]]:
    """The layout, or None if the file has no tokens; and all of the chunks again."""
    head, sample_end = _read_head(chunks, path)
    _refuse_json(head, path)
    text = head[:sample_end].removesuffix("\n") + "\n"
    whole_lines = head[: head.rfind("\n") + 1]
    sample = _best_sample(text, whole_lines, options)
    all_chunks = chain([head], chunks)
    if not len(sample.rows):
        return None, all_chunks
    return ColumnChooser(sample, path, options, wanted).layout(), all_chunks


def _read_head(chunks: Iterator[str], path: str) -> tuple[str, int]:
    """Reads enough chunks for a sample. Returns their text, and where the sample ends in it."""
    head = ""
    sample_end = 0
    row_count = 0
    for chunk in chunks:
        head += chunk
        for row in islice(_ROW.finditer(head, sample_end), SAMPLE_ROWS - row_count):
            sample_end = row.end()
            row_count += 1
        if row_count == SAMPLE_ROWS or len(head) > 2 * MAX_LINE_CHARACTERS:
            last_line_length = len(head) - head.rfind("\n")
            check_line_length(last_line_length, path, head.count("\n") + 1)
            if not row_count:
                raise DataError(f"{path}: has no token in its first {len(head):,} characters")
            return head, sample_end
    return head, len(head)


def _refuse_json(head: str, path: str) -> None:
    if _JSON_START.match(head):
        raise DataError(
            f"{path}: is JSON, not columns; name it .json or .jsonl, or give its kind with --from"
        )


class _Fit(NamedTuple):
    """How well a separator splits a sample. Fits compare field by field."""

    finds_tags: bool
    is_usable: bool
    regularity: float


_PERFECT_FIT = _Fit(finds_tags=True, is_usable=True, regularity=1.0)


def _best_sample(text: str, whole_lines: str, options: LayoutOptions) -> Sample:
    """The sample for the first separator that splits every row into tokens and tags, else for the best.

    `whole_lines` is all that has been read so far. It often goes on past `text`, and shows more quotes.
    """
    declared, below = read_declaration(text)
    is_declared = declared in ("\t", ";", ",")
    if is_declared:
        text = "\n" + below  # the blank line keeps the line numbers
    if options.separator:
        separators = [SEPARATORS[options.separator]]
    elif declared and is_declared:
        separators = [declared]
    else:
        separators = _likely_separators(text)

    quote_evidence = max(text, whole_lines, key=len)
    tried = []
    for separator in separators:
        sample = Sample(text, separator, is_quoted(quote_evidence, separator), options.skip_lines)
        if is_declared:
            sample.skip_lines = max(sample.skip_lines, 1)
        is_only_a_header = sample.names and not len(sample.rows)
        if is_only_a_header or _fit(sample) == _PERFECT_FIT:
            return sample
        tried.append(sample)
    return max(tried, key=_fit)


def _likely_separators(text: str) -> list[str]:
    """A space is always among them, because it also reads a file of one column."""
    row_count = len(_ROW.findall(text))
    needed = min(row_count / _ROWS_PER_SEPARATOR, _ENOUGH_SEPARATORS)
    return [one for one in _SEPARATORS_BY_PREFERENCE if one == " " or text.count(one) >= needed]


def _fit(sample: Sample) -> _Fit:
    is_labelled = bool(sample.names) or any(column.holds_tags for column in sample.columns)
    is_split = sample.max_width > 1 and not _mixes_tabs_and_spaces(sample)
    is_usable = is_split and (sample.width > 1 or is_labelled) and sample.regularity > 0.5
    return _Fit(is_usable and is_labelled, is_usable or sample.separator == " ", sample.regularity)


def _mixes_tabs_and_spaces(sample: Sample) -> bool:
    """`EU NNP<TAB>B-ORG` is three columns, not a token with a space in it."""
    if sample.separator != "\t" or sample.width != 2:
        return False
    return all(" " in cell for cell in sample.columns[0].cells[:_CHECKED_FIRST_CELLS])
