"""What reading a labelled file gives, whatever its format, and what none may hold."""

import re
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from nerwin.data.corpus import Corpus

# Decoding takes a step for each token of the longest sentence, and holds all of its scores.
MOST_SENTENCE_TOKENS = 100_000
SENTENCE_TOO_LONG = f"a sentence of over {MOST_SENTENCE_TOKENS:,} tokens starts here"
LONGEST_TYPE = 200  # characters
_NOT_IN_TYPES = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff]")


def is_type_name(name: str) -> bool:
    return len(name) <= LONGEST_TYPE and not _NOT_IN_TYPES.search(name)


class Problem(NamedTuple):
    """Something in the data that its owner should know of, though reading went on."""

    kind: str
    file: str
    line: int
    message: str


class Reading(NamedTuple):
    corpus: "Corpus"
    summaries: list[str]  # a line for each file: its layout, and what was mended or skipped
    problems: list[Problem]
