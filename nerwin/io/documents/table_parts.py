"""Splits a decoded table between its rows, once it has found the header and what the quotes mean."""

import re
from collections import Counter
from collections.abc import Iterable
from enum import Enum, auto
from itertools import chain, islice

from nerwin.errors import DataError, place
from nerwin.io.delimiters import find_table
from nerwin.io.documents.parts import NOT_TEXT, RECORD_LIMIT, RUN, Part, Parts, line_parts, skipped
from nerwin.io.input_files import UNDECODABLE, count_line_ends, with_line_feeds
from nerwin.io.reading import Problem
from nerwin.io.tables import RowSyntax, Table, row_syntax

HEADER_LINES = 50  # how far down the header may be
QUOTING_SAMPLE = 1 << 16  # characters of a TSV file, from a row with a quote, that show what quotes mean

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)")
# An unfinished row of over so many parts is scanned again only once it has grown by this factor.
# Scanning it for every new part would take quadratic time.
_LONG_ROW_PARTS = 8
_RESCAN_GROWTH = 1.25
_MAX_RESCANNED_RECORDS = 3  # how much may be scanned in vain after stray quotes, in units of RECORD_LIMIT


def table_parts(file: str, chunks: Iterable[str], column: str) -> Parts:
    """Parts that hold whole rows of the table whose header names `column`."""
    lines = line_parts(file, chunks)
    first = _read_header(file, lines, column)
    if first is None:
        return
    assert first.table
    if first.table.may_be_plain:
        yield from _tsv_parts(first.table, first, lines)
    else:
        yield from _csv_parts(first.table, first, lines)


def _read_header(file: str, lines: Parts, column: str) -> Part | None:
    """The lines already read below the header, with their table. None if the file is blank."""
    head = ""
    top: list[str] = []
    failure = None
    for part in lines:
        if isinstance(part, Problem):
            raise DataError(f"{place(file, part.line)}: the line has over {RECORD_LIMIT:,} characters")
        head += part.text
        top = [line[0] for line in islice(_LINE.finditer(head), HEADER_LINES) if line.start() < RUN]
        try:
            table, header_end = find_table("".join(top), column, file)
        except DataError as error:
            failure = error
            if len(top) == HEADER_LINES or len(head) >= RUN:
                break
            continue  # on a pipe, the header may still come
        if UNDECODABLE in "".join(table.header):
            raise DataError(f"{place(file, header_end)}: the header {NOT_TEXT}")
        body_start = sum(map(len, top[:header_end]))
        return Part(file, header_end + 1, head[body_start:], table=table)

    if failure is None or not head.strip():
        return None
    if UNDECODABLE in top[0]:
        raise DataError(f"{place(file, 1)}: {NOT_TEXT}")
    raise failure


def _csv_parts(table: Table, first: Part, rest: Parts) -> Parts:
    """Runs of well-formed rows. After a stray quote only its line is lost: reading resumes on the next."""
    splitter = _CsvSplitter(table, first.file, first.line)
    for part in chain([first], rest):
        if isinstance(part, Problem):
            yield part
        else:
            yield from splitter.add(part.text)
    yield from splitter.split(is_last=True)


class _CsvSplitter:
    """Takes whole lines and gives whole rows. A row's lines wait here until its quotes are closed."""

    def __init__(self, table: Table, file: str, line: int) -> None:
        self._table = table
        self._syntax = row_syntax(table.delimiter, table.padded)
        self._file = file
        self._line = line  # of the start of `_pending`
        self._pending = ""
        self._scanned = 0  # how much of `_pending` is known to be an unfinished row
        self._rescanned = 0  # characters that stray quotes made us scan in vain

    def add(self, lines: str) -> Parts:
        self._pending += lines
        is_long_row = self._scanned > _LONG_ROW_PARTS * RUN
        if not is_long_row or len(self._pending) >= _RESCAN_GROWTH * self._scanned:
            yield from self.split(is_last=False)

    def split(self, is_last: bool) -> Parts:
        text = self._pending
        start = 0
        while start < len(text):
            end = _rows_end(self._syntax, text, start)
            if end > start:
                rows = text[start:end]
                yield Part(self._file, self._line, rows, table=self._table)
                self._line += count_line_ends(rows)
            else:
                valid_end = _match_end(self._syntax.row_start, text, start)
                may_go_on = not is_last and valid_end == len(text)
                if may_go_on and valid_end - start <= RECORD_LIMIT:
                    break
                end = _match_end(_LINE, text, start)
                self._count_rescan(min(valid_end, start + RECORD_LIMIT) - end)
                fault = _quote_fault(valid_end - start, is_open=valid_end == len(text))
                yield skipped(self._file, self._line, fault)
                self._line += 1
            start = end
        self._pending = text[start:]
        self._scanned = len(self._pending)

    def _count_rescan(self, characters: int) -> None:
        self._rescanned += max(characters, 0)
        if self._rescanned > _MAX_RESCANNED_RECORDS * RECORD_LIMIT:
            raise DataError(
                f"{place(self._file, self._line)}: too many quotes are left open for this to be CSV"
            )


def _rows_end(syntax: RowSyntax, text: str, start: int) -> int:
    """Where about one part of well-formed rows ends; `start` if the first row is not well formed."""
    stop = _match_end(_LINE, text, min(start + RUN, len(text) - 1))
    if text.find('"', start, stop) < 0:
        return stop
    rows = syntax.many_rows.match(text, start, stop)
    if rows and rows.end() > start:
        return rows.end()
    long_row_end = _match_end(syntax.one_row, text, start)
    return long_row_end if long_row_end - start <= RECORD_LIMIT else start


def _quote_fault(length: int, is_open: bool) -> str:
    if length >= RECORD_LIMIT:
        return f"a quote is not closed within {RECORD_LIMIT:,} characters"
    if is_open:
        return "a quote is never closed"
    return 'a quoted cell continues after its closing quote; write a quote inside one as ""'


class _Evidence(Enum):
    """What a row with a quote shows about its TSV file."""

    QUOTED = auto()
    PLAIN = auto()
    LIKELY_PLAIN = auto()  # some writers quote only the cells that hold a tab or a line break
    NEITHER = auto()


def _tsv_parts(table: Table, first: Part, rest: Parts) -> Parts:
    """TSV is plain, or quoted as CSV is. The first rows that tell the two apart decide for the others."""
    file = first.file
    line = first.line
    pending = ""
    for part in chain([first], rest, [None]):
        if isinstance(part, Problem):
            yield part
            continue
        is_last = part is None
        if part is not None:
            pending += part.text
        while pending:
            end = _first_quoted_line(pending, 0)
            if end == 0:
                sample = pending if is_last else _quoting_sample(pending)
                if sample is None:
                    break
                evidence, end = _count_evidence(table, sample, is_last)
                quoted = _decide_quoting(evidence, end)
                if quoted is not None:
                    split = _csv_parts if quoted else _plain_parts
                    yield from split(table, Part(file, line, pending), rest)
                    return
            # These rows do not show which kind the file is.
            rows = pending[:end]
            yield Part(file, line, rows, table=table)
            line += count_line_ends(rows)
            pending = pending[end:]


def _plain_parts(table: Table, first: Part, rest: Parts) -> Parts:
    plain = table._replace(quoted=False)
    for part in chain([first], rest):
        yield part if isinstance(part, Problem) else part._replace(table=plain)


def _first_quoted_line(text: str, start: int) -> int:
    """Where the first line with a quote starts, or the end of the text if there is none."""
    quote = text.find('"', start)
    if quote < 0:
        return len(text)
    previous_line_end = max(text.rfind("\n", start, quote), text.rfind("\r", start, quote))
    return max(previous_line_end + 1, start)


def _quoting_sample(text: str) -> str | None:
    """The first line and a fixed amount after it, in whole lines. None if too little has arrived."""
    size = _match_end(_LINE, text, 0) + QUOTING_SAMPLE
    if len(text) <= size:
        return None
    return text[: _match_end(_LINE, text, size)]


def _decide_quoting(evidence: Counter[_Evidence], well_formed_end: int) -> bool | None:
    """Whether the file is quoted. None if the sample does not show it."""
    if evidence[_Evidence.QUOTED] > evidence[_Evidence.PLAIN]:
        return True
    if evidence[_Evidence.PLAIN] or evidence[_Evidence.LIKELY_PLAIN]:
        return False
    if well_formed_end == 0:  # the first row is longer than the sample, or is malformed either way
        return True
    return None


def _count_evidence(table: Table, sample: str, is_last: bool) -> tuple[Counter[_Evidence], int]:
    """What the sample's rows show, and how far they are well formed as CSV."""
    syntax = row_syntax(table.delimiter, table.padded)
    evidence: Counter[_Evidence] = Counter()
    well_formed_end = len(sample)
    start = _first_quoted_line(sample, 0)
    while start < len(sample):
        end = _match_end(syntax.one_row, sample, start)
        if end > start:
            evidence[_evidence_of_row(table, sample[start:end])] += 1
        else:
            well_formed_end = min(well_formed_end, start)
            may_be_closed_later = not is_last and _match_end(syntax.row_start, sample, start) == len(sample)
            if may_be_closed_later:
                if start == 0 and len(table.header) > 1 and _lines_are_rows(table, sample):
                    evidence[_Evidence.LIKELY_PLAIN] += 1
                break
            end = _match_end(_LINE, sample, start)
            if table.fits(sample[start:end].split(table.delimiter)):
                evidence[_Evidence.PLAIN] += 1
        start = _first_quoted_line(sample, end)
    return evidence, well_formed_end


def _evidence_of_row(table: Table, row: str) -> _Evidence:
    """The row holds a quote, and is well formed as CSV."""
    _, cells = next(table.rows(row))
    fits_as_plain = _lines_are_rows(table, row)
    if not table.fits(cells):
        return _Evidence.PLAIN if fits_as_plain else _Evidence.NEITHER
    if cells == row.rstrip("\r\n").split(table.delimiter):  # its quotes are all within cells
        return _Evidence.LIKELY_PLAIN

    has_doubled_quote = '""' in row
    merges_plain_rows = fits_as_plain and count_line_ends(row) > 1 and len(cells) > 1
    # A doubled quote suggests CSV, but numbered rows are stronger evidence.
    if merges_plain_rows and (cells[0].isdigit() or not has_doubled_quote):
        return _Evidence.LIKELY_PLAIN
    if has_doubled_quote or not fits_as_plain:
        return _Evidence.QUOTED
    return _Evidence.NEITHER


def _lines_are_rows(table: Table, text: str) -> bool:
    """Whether the first line, and most of the others, are whole rows of plain TSV."""
    lines = filter(None, with_line_feeds(text).split("\n"))
    first, *others = [line.split(table.delimiter) for line in lines]
    if not table.fits(first):
        return False
    if not others:
        return True
    # A line within a cell may hold tabs too, but it does not start with an id, as a row would.
    row_id = re.compile(r"\d" if first[0].isdigit() else ".")
    whole_rows = [cells for cells in others if table.fits(cells) and row_id.search(cells[0])]
    return len(whole_rows) > len(others) / 2


def _match_end(pattern: re.Pattern[str], text: str, start: int) -> int:
    """Where a match at `start` ends, or `start` if there is none."""
    match = pattern.match(text, start)
    return match.end() if match else start
