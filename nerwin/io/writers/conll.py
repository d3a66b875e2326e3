"""`token TAB tag` in IOB2, with a blank line after each sentence."""

import numpy as np

from nerwin.data.arrays import Ints
from nerwin.data.documents import Documents
from nerwin.data.schemes import tags_of
from nerwin.data.string_column import StringColumn, concatenated
from nerwin.data.tokens import Spans, Tagged, Tokens
from nerwin.io.writers import BaseWriter, Rendered


class ConllWriter(BaseWriter):
    def render(self, documents: Documents, tagged: Tagged) -> Rendered:
        tokens, spans, _ = tagged
        if documents.given_tokens is not None:
            words = StringColumn.of(documents.given_tokens.words)
        else:
            assert tokens.starts is not None and tokens.ends is not None
            words = StringColumn.of(documents.texts).substrings(
                tokens.token_documents(), tokens.starts, tokens.ends
            )
        endings, ending_ids = _line_endings(tokens, spans, "iob2")
        return Rendered(self.encode_rows(concatenated(words, StringColumn.of(endings)[ending_ids])))


def column_strings(words: list[str], tokens: Tokens, spans: Spans, scheme: str = "iob2") -> list[str]:
    """For a caller that edits the rows, two strings for each token: its word, and the rest of its line."""
    endings, ending_ids = _line_endings(tokens, spans, scheme)
    strings = [""] * (2 * len(words))
    strings[0::2] = words
    strings[1::2] = np.array(endings, object)[ending_ids].tolist()
    return strings


def _line_endings(tokens: Tokens, spans: Spans, scheme: str) -> tuple[list[str], Ints]:
    """What may follow a word on its line, and which of those follows each token."""
    tag_ids, tag_names = tags_of(spans, tokens, scheme)
    within_sentence = [f"\t{name}\n" for name in tag_names]
    ending_sentence = [f"\t{name}\n\n" for name in tag_names]
    last_tokens = tokens.sentence_bounds[1:] - 1
    tag_ids[last_tokens] += len(within_sentence)
    return within_sentence + ending_sentence, tag_ids
