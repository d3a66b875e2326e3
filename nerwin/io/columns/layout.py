"""Where a column file keeps what."""

from dataclasses import dataclass
from typing import Literal

from nerwin.data.layout_options import SEPARATORS
from nerwin.io.columns.decorations import Decoration

# Which tags are wanted: a corpus's, a system's, both as conlleval takes them, or none.
Wanted = Literal["gold", "predicted", "both", "tokens"]


@dataclass(frozen=True)
class Layout:
    """Columns count from 0 here, and from 1 wherever a user sees them."""

    separator: str
    quoted: bool
    skip_lines: int
    width: int  # the columns that each row must have
    max_width: int  # and those that it may fill
    token: int
    tags: tuple[int, ...]  # none in an unlabelled file; two for gold tags beside predicted ones
    other_tags: tuple[int, ...] = ()
    sentence: int | None = None
    first_index: str | None = None  # set if `sentence` numbers the tokens, and starts again with this
    document: int | None = None
    seen_tags: frozenset[str] = frozenset()  # tells `# person`, a token, from `# checked`, a comment
    header: bytes = b""  # its row, which stands again where files were concatenated
    word_ids: bool = False  # the first column numbers the words, as in CoNLL-U
    decoration: Decoration | None = None

    def describe(self) -> str:
        name = next(name for name, separator in SEPARATORS.items() if separator == self.separator)
        parts = [f"{count(self.width, f'{name}-separated column')}", f"tokens in {self.token + 1}"]
        if self.tags:
            unused = f" (not {_numbers(self.other_tags)})" if self.other_tags else ""
            parts.append(f"tags in {_numbers(self.tags)}{unused}")
        if self.sentence is not None:
            parts.append(f"{'token numbers' if self.first_index else 'sentence ids'} in {self.sentence + 1}")
        if self.document is not None:
            parts.append(f"document ids in {self.document + 1}")
        return ", ".join(parts)


def _numbers(columns: tuple[int, ...]) -> str:
    return " and ".join(str(column + 1) for column in columns)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
