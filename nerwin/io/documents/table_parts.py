"""Cuts a decoded table between its rows, once it has found the header and what the quotes mean."""

import re
from collections import Counter
from collections.abc import Iterable
from enum import Enum, auto
from itertools import chain, islice

from nerwin.errors import DataError, place
from nerwin.io.documents.parts import NOT_TEXT, RECORD_LIMIT, RUN, Part, Parts, line_parts, skipped
from nerwin.io.input_files import UNDECODABLE, count_line_ends, with_line_feeds
from nerwin.io.reading import Problem
from nerwin.io.tables import RowSyntax, Table, find_table, row_syntax

HEADER_LINES = 50  # how far down the header may be
QUOTING_SAMPLE = 1 << 16  # characters of a TSV file, from a row with a quote, that show what quotes mean
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)")


def table_parts(file: str, pieces: Iterable[str], column: str) -> Parts:
    runs = line_parts(file, pieces)
    first = _below_header(file, runs, column)
    if first is None:
        return
    assert first.table
    cut = _tsv_parts if first.table.may_be_plain else _csv_parts
    yield from cut(first.table, first, runs)


def _below_header(file: str, runs: Parts, column: str) -> Part | None:
    """The lines already read below the header, with their table. None if the file is blank."""
    head, failure = "", None
    for run in runs:
        if isinstance(run, Problem):
            raise DataError(f"{place(file, run.line)}: the line has over {RECORD_LIMIT:,} characters")
        head += run.text
        top = [line[0] for line in islice(_LINE.finditer(head), HEADER_LINES) if line.start() < RUN]
        try:
            table, height = find_table("".join(top), column, file)
        except DataError as error:
            failure = error  # on a pipe the header may be yet to come
            if len(top) == HEADER_LINES or len(head) >= RUN:
                break
        else:
            if UNDECODABLE in "".join(table.header):
                raise DataError(f"{place(file, height)}: the header {NOT_TEXT}")
            start = sum(map(len, top[:height]))
            return Part(file, 1 + height, head[start:], table=table)
    if failure and head.strip():
        if UNDECODABLE in top[0]:
            raise DataError(f"{place(file, 1)}: {NOT_TEXT}")
        raise failure
    return None


def _csv_parts(table: Table, first: Part, runs: Parts) -> Parts:
    """Runs of well-formed rows. After a stray quote only its line is lost: reading resumes on the next."""
    file, syntax = first.file, row_syntax(table.delimiter, table.padded)
    line, held, scanned, rescanned = first.line, "", 0, 0
    for run in chain([first], runs, [None]):
        if isinstance(run, Problem):
            yield run
            continue
        held += run.text if run else ""
        if run and scanned > 8 * RUN and len(held) < 1.25 * scanned:
            continue  # scanning a long row again for every run would take quadratic time
        at = 0
        while at < len(held):
            if (end := _rows_end(syntax, held, at)) > at:
                yield Part(file, line, held[at:end], table=table)
                line += count_line_ends(held[at:end])
            else:
                reach = _end(syntax.row_start, held, at)
                if run and reach == len(held) and reach - at <= RECORD_LIMIT:
                    break
                end = _end(_LINE, held, at)
                rescanned += max(min(reach, at + RECORD_LIMIT) - end, 0)
                if rescanned > 3 * RECORD_LIMIT:
                    raise DataError(f"{place(file, line)}: too many quotes are left open for this to be CSV")
                yield skipped(file, line, _quote_fault(reach - at, reach == len(held)))
                line += 1
            at = end
        held = held[at:]
        scanned = len(held)


def _rows_end(syntax: RowSyntax, lines: str, start: int) -> int:
    """Where a part's worth of well-formed rows ends; `start` if there is none."""
    stop = _end(_LINE, lines, min(start + RUN, len(lines) - 1))
    if lines.find('"', start, stop) < 0:
        return stop
    rows = syntax.many_rows.match(lines, start, stop)
    if rows and rows.end() > start:
        return rows.end()
    end = _end(syntax.one_row, lines, start)
    return end if end - start <= RECORD_LIMIT else start


def _quote_fault(length: int, unclosed: bool) -> str:
    if length >= RECORD_LIMIT:
        return f"a quote is not closed within {RECORD_LIMIT:,} characters"
    if unclosed:
        return "a quote is never closed"
    return 'a quoted cell goes on after its closing quote; write a quote inside one as ""'


class _Sign(Enum):
    """What a row with a quote says about its TSV file."""

    QUOTED = auto()
    PLAIN = auto()
    LIKELY_PLAIN = auto()  # some writers quote only the cells that hold a tab or a line break
    NEITHER = auto()


def _tsv_parts(table: Table, first: Part, runs: Parts) -> Parts:
    """TSV is plain, or quoted as CSV is. The first rows that tell the two apart decide for the rest."""
    file, line, held = first.file, first.line, ""
    for run in chain([first], runs, [None]):
        if isinstance(run, Problem):
            yield run
            continue
        held += run.text if run else ""
        while held:
            end = _quoteless_end(held, 0)
            if not end:
                wanted = _end(_LINE, held, 0) + QUOTING_SAMPLE
                if run and len(held) <= wanted:
                    break
                sample = held[: _end(_LINE, held, wanted)] if run else held
                signs, end = _count_signs(table, sample, is_last=run is None)
                if signs[_Sign.QUOTED] > signs[_Sign.PLAIN]:
                    yield from _csv_parts(table, Part(file, line, held), runs)
                    return
                if signs[_Sign.PLAIN] or signs[_Sign.LIKELY_PLAIN]:
                    yield from _plain_parts(table, Part(file, line, held), runs)
                    return
                if not end:  # the first row goes on past the sample, or is malformed either way
                    yield from _csv_parts(table, Part(file, line, held), runs)
                    return
            yield Part(file, line, held[:end], table=table)
            line += count_line_ends(held[:end])
            held = held[end:]


def _plain_parts(table: Table, first: Part, runs: Parts) -> Parts:
    plain = table._replace(quoted=False)
    for run in chain([first], runs):
        yield run if isinstance(run, Problem) else run._replace(table=plain)


def _quoteless_end(lines: str, start: int) -> int:
    """Where the first line with a quote starts, else the end."""
    quote = lines.find('"', start)
    if quote < 0:
        return len(lines)
    return max(lines.rfind("\n", start, quote) + 1, lines.rfind("\r", start, quote) + 1, start)


def _count_signs(table: Table, sample: str, is_last: bool) -> tuple[Counter[_Sign], int]:
    """What the sample's rows say, and how far they are well formed as CSV."""
    syntax = row_syntax(table.delimiter, table.padded)
    signs: Counter[_Sign] = Counter()
    at, sound = 0, len(sample)
    while (at := _quoteless_end(sample, at)) < len(sample):
        end = _end(syntax.one_row, sample, at)
        if end > at:
            signs[_sign_of_row(table, sample[at:end])] += 1
        else:
            sound = min(sound, at)
            if not is_last and _end(syntax.row_start, sample, at) == len(sample):
                if at == 0 and len(table.header) > 1 and _lines_are_rows(table, sample):
                    signs[_Sign.LIKELY_PLAIN] += 1
                break  # the quote may yet be closed
            end = _end(_LINE, sample, at)
            if table.fits(sample[at:end].split(table.delimiter)):
                signs[_Sign.PLAIN] += 1
        at = end
    return signs, sound


def _sign_of_row(table: Table, row: str) -> _Sign:
    """The row is well formed as CSV."""
    _, cells = next(table.rows(row))
    as_plain = _lines_are_rows(table, row)
    if not table.fits(cells):
        return _Sign.PLAIN if as_plain else _Sign.NEITHER
    if cells == row.rstrip("\r\n").split(table.delimiter):  # its quotes are all within cells
        return _Sign.LIKELY_PLAIN
    has_doubled_quote = '""' in row
    takes_in_rows = as_plain and count_line_ends(row) > 1 and len(cells) > 1
    if takes_in_rows and (cells[0].isdigit() or not has_doubled_quote):  # numbered rows outweigh that quote
        return _Sign.LIKELY_PLAIN
    return _Sign.QUOTED if has_doubled_quote or not as_plain else _Sign.NEITHER


def _lines_are_rows(table: Table, text: str) -> bool:
    """Whether the first line, and most of the others, are whole rows of plain TSV."""
    first, *others = [line.split(table.delimiter) for line in with_line_feeds(text).split("\n") if line]
    # A line within a cell may hold tabs too, but it does not start with an id, as a row would.
    row_id = re.compile(r"\d" if first[0].isdigit() else ".")
    whole = sum(table.fits(cells) and bool(row_id.search(cells[0])) for cells in others)
    return table.fits(first) and (not others or 2 * whole > len(others))


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start
