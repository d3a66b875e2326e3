"""A batch of documents to tag: their texts, their other fields, and where they came from.

The batch is stored by column, so that tokenizing and writing need no Python object for each document.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from nerwin.data.arrays import Ints


class Origins(NamedTuple):
    """Where each document starts."""

    files: Sequence[str] = ()
    lines: Sequence[int] = ()
    offsets: Sequence[int] = ()  # in characters; only for the passages of a raw text file


class Fields(NamedTuple):
    """The fields of JSON records or table rows. The lists are empty for other input."""

    text_field: str = "text"  # the name of the field that is tagged
    values: Sequence[dict[str, Any]] = ()  # for each document, including its text field
    raw_json: Sequence[str] = ()  # each JSON record exactly as it was written


class GivenTokens(NamedTuple):
    """The tokens of input that is already tokenized. The bounds are as in `Tokens`."""

    words: Sequence[str]  # from a file, a `StringColumn`
    sentence_bounds: Ints
    document_bounds: Ints


_NO_ORIGINS = Origins()
_NO_FIELDS = Fields()


@dataclass(slots=True)
class Documents:
    """Passages of a text file, lines, records or tokenized sentences, all of one kind.

    With `given_tokens`, each text is one sentence with a space between its tokens, and the tokens'
    `document_bounds` say which sentences belong together.
    """

    texts: Sequence[str]
    origins: Origins = _NO_ORIGINS
    fields: Fields = _NO_FIELDS
    given_tokens: GivenTokens | None = None

    @classmethod
    def numbered(cls, texts: Sequence[str], first: int = 0) -> "Documents":
        """Texts that come from no file. Their numbers, from `first` on, take the place of lines."""
        return cls(texts, Origins([""] * len(texts), range(first, first + len(texts))))

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def are_passages(self) -> bool:
        """Whether the texts are consecutive passages of raw text files."""
        return bool(self.origins.offsets)
