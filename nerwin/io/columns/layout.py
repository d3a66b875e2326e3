"""The layout of a column file: its separator, what each column holds, and how its tokens are written."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

from nerwin.data.layout_options import SEPARATORS

# Which tags the caller needs: a corpus's, a system's, both (as conlleval takes them), or only the tokens.
Wanted = Literal["gold", "predicted", "both", "tokens"]

_MIN_DECORATED_SHARE = 0.9  # of the tokens; real files have a few damaged ones
_MIN_DECORATED_TOKENS = 3


class Decoration(NamedTuple):
    """What some corpora add to every token and raw text never has: `en:Paris`, or `北0` and `京1`."""

    name: str
    pattern: re.Pattern[str]  # matches a whole decorated token, alone or among packed ones

    def strip(self, packed: bytes) -> bytes:
        decorated = packed.decode("utf-8", "surrogatepass")
        plain = self.pattern.sub(r"\g<word>", decorated)
        return plain.encode("utf-8", "surrogatepass")


# WikiANN starts each token with the language code of its Wikipedia.
_LANGUAGE = Decoration(
    "language prefixes", re.compile(r"(?<![^\0])(?:[a-z]{2,3}(?:-[a-z]+)*|simple):(?P<word>[^\0]+)")
)
# The Weibo corpus ends each character with its position in its word.
_POSITION = Decoration(
    "position digits", re.compile(r"(?<![^\0])(?P<word>[^\0][^\0\w]*)(?P<position>[0-9]{1,3})(?![^\0])")
)


def find_decoration(tokens: list[str]) -> Decoration | None:
    """The decoration that nearly all of a file's first tokens have."""
    if len(tokens) < _MIN_DECORATED_TOKENS:
        return None
    needed = _MIN_DECORATED_SHARE * len(tokens)
    with_language = [token for token in tokens if _LANGUAGE.pattern.fullmatch(token)]
    if len(with_language) >= needed:
        return _LANGUAGE

    matches = list(filter(None, map(_POSITION.pattern.fullmatch, tokens)))
    if len(matches) < needed or all(match["word"].isdecimal() for match in matches):
        return None
    # Positions count up from 0 or 1, and start again with each word.
    positions = [int(match["position"]) for match in matches]
    first = min(positions)
    in_order = 1 + sum(position in (first, previous + 1) for previous, position in pairwise(positions))
    if first <= 1 and in_order >= needed:
        return _POSITION
    return None


@dataclass(frozen=True)
class Layout:
    """Columns count from 0 here, and from 1 wherever a user sees them."""

    separator: str
    quoted: bool  # quotes enclose cells, as in CSV
    skip_lines: int
    width: int  # how many columns each row must have
    max_width: int  # how many it may fill
    token: int
    tags: tuple[int, ...]  # none in an unlabelled file; two for gold tags beside predicted ones
    other_tags: tuple[int, ...] = ()  # columns of tags that are not used
    unused_layers: tuple[int, ...] = ()  # those of `other_tags` that may hold entities
    sentence: int | None = None
    first_index: str | None = None  # set if `sentence` numbers the tokens: the number of each first token
    document: int | None = None
    seen_tags: frozenset[str] = frozenset()  # tells `# person`, a token, from `# checked`, a comment
    header: bytes = b""  # the header row, which appears again where files were concatenated
    word_ids: bool = False  # the first column numbers the words, as in CoNLL-U
    decoration: Decoration | None = None

    def describe(self) -> str:
        separator_names = {separator: name for name, separator in SEPARATORS.items()}
        columns = count(self.width, f"{separator_names[self.separator]}-separated column")
        parts = [columns, f"tokens in {self.token + 1}"]
        if self.tags:
            unused = f" (not {_column_numbers(self.other_tags)})" if self.other_tags else ""
            parts.append(f"tags in {_column_numbers(self.tags)}{unused}")
        if self.sentence is not None:
            content = "token numbers" if self.first_index else "sentence ids"
            parts.append(f"{content} in {self.sentence + 1}")
        if self.document is not None:
            parts.append(f"document ids in {self.document + 1}")
        return ", ".join(parts)


def _column_numbers(columns: tuple[int, ...]) -> str:
    return " and ".join(str(column + 1) for column in columns)


def count(number: int, noun: str, plural: str = "") -> str:
    """`1 token`, `1,200 tokens`"""
    if number != 1:
        noun = plural or f"{noun}s"
    return f"{number:,} {noun}"
