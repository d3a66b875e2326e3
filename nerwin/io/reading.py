"""What reading a labelled file gives, whatever its format, and the limits that all formats share."""

import re
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from nerwin.data.corpus import Corpus

# Decoding takes a step for each token of the longest sentence, and holds all of its scores.
MOST_SENTENCE_TOKENS = 100_000
SENTENCE_TOO_LONG = f"a sentence of over {MOST_SENTENCE_TOKENS:,} tokens starts here"
LONGEST_TYPE = 200  # characters
_NOT_IN_TYPES = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff]")  # control characters and lone surrogates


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
