"""`token TAB tag` in IOB2, with a blank line after each sentence."""

import numpy as np

from nerwin.data.schemes import tags_of
from nerwin.data.tokens import Spans, Tagged, Tokens
from nerwin.io.documents.parsing import Documents
from nerwin.io.writers import BaseWriter


class Writer(BaseWriter):
    def render(self, documents: Documents, tagged: Tagged) -> bytes:
        tokens, spans, _ = tagged
        return self.encode("".join(column_pieces(documents.words or tokens.words(), tokens, spans)))


def column_pieces(words: list[str], tokens: Tokens, spans: Spans, scheme: str = "iob2") -> list[str]:
    """Two pieces a token: its word, and the rest of its line."""
    tags, names = tags_of(spans, tokens, scheme)
    endings = np.array([f"\t{name}{end}" for end in ("\n", "\n\n") for name in names], object)
    tags[tokens.sentence_bounds[1:] - 1] += len(names)
    pieces = [""] * (2 * len(words))
    pieces[0::2] = words
    pieces[1::2] = endings[tags].tolist()
    return pieces
