"""What some corpora add to every token and raw text never has: `en:Paris`, or `北0` and `京1`."""

import re
from itertools import pairwise
from typing import NamedTuple

_LEAST_SHARE = 0.9  # of the tokens; real files have a few damaged ones
_FEWEST_TOKENS = 3


class Decoration(NamedTuple):
    name: str
    pattern: re.Pattern[str]  # matches a whole decorated token, alone or among packed ones

    def strip(self, packed: bytes) -> bytes:
        words = self.pattern.sub(r"\g<word>", packed.decode("utf-8", "surrogatepass"))
        return words.encode("utf-8", "surrogatepass")


# WikiANN starts each token with the code of its Wikipedia.
LANGUAGE = Decoration(
    "language prefixes", re.compile(r"(?<![^\0])(?:[a-z]{2,3}(?:-[a-z]+)*|simple):(?P<word>[^\0]+)")
)
# The Weibo corpus ends each character with its position in its word.
POSITION = Decoration(
    "position digits", re.compile(r"(?<![^\0])(?P<word>[^\0][^\0\w]*)(?P<position>[0-9]{1,3})(?![^\0])")
)


def find_decoration(tokens: list[str]) -> Decoration | None:
    """The decoration that nearly all of a file's first tokens have."""
    if len(tokens) < _FEWEST_TOKENS:
        return None
    needed = _LEAST_SHARE * len(tokens)
    if sum(bool(LANGUAGE.pattern.fullmatch(token)) for token in tokens) >= needed:
        return LANGUAGE
    matches = list(filter(None, map(POSITION.pattern.fullmatch, tokens)))
    if len(matches) < needed or all(match["word"].isdecimal() for match in matches):
        return None
    positions = [int(match["position"]) for match in matches]
    first = min(positions)
    in_order = 1 + sum(position in (first, last + 1) for last, position in pairwise(positions))
    return POSITION if first <= 1 and in_order >= needed else None
