"""What reading a labelled file gives, whatever its format, and the limits that all formats share."""

import re
from typing import TYPE_CHECKING, NamedTuple

from nerwin.errors import DataError, place

if TYPE_CHECKING:
    from nerwin.data.corpus import Corpus

# Decoding takes a step for each token of the longest sentence, and holds all of its scores.
MOST_SENTENCE_TOKENS = 100_000
SENTENCE_TOO_LONG = f"a sentence of over {MOST_SENTENCE_TOKENS:,} tokens starts here"
MOST_LAYERS = 20  # of tags in one record or sentence; further ones are not looked at
LONGEST_TYPE = 200  # characters
_NOT_IN_TYPES = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff]")  # control characters and lone surrogates
# A file with more bad records than both of these was probably misread.
_FEW_BAD_RECORDS = 3
_MAX_BAD_SHARE = 0.1


def is_type_name(name: str) -> bool:
    return len(name) <= LONGEST_TYPE and not _NOT_IN_TYPES.search(name)


class Problem(NamedTuple):
    """Something in the data that the user should know about, but that does not stop the reading."""

    kind: str
    file: str
    line: int
    message: str


class Reading(NamedTuple):
    corpus: "Corpus"
    summaries: list[str]  # a line for each file: its layout, and what was fixed or skipped
    problems: list[Problem]


def sentence_too_long(path: str, line: int) -> DataError:
    return DataError(f"{place(path, line)}: {SENTENCE_TOO_LONG}; put a blank line after each sentence")


def refuse_if_misread(first: Problem, bad_count: int, total: int, records: str) -> None:
    """Refuses a file in which too many of the `records` are bad to just leave them out."""
    is_few = bad_count <= max(_FEW_BAD_RECORDS, _MAX_BAD_SHARE * total)
    if is_few and bad_count < total / 2:
        return
    message = f"{place(first.file, first.line)}: {first.message}"
    if bad_count > 1:
        message += f" ({bad_count:,} of {total:,} {records} are bad, too many to leave out)"
    raise DataError(message)
