"""`token TAB tag` in IOB2, with a blank line after each sentence."""

import numpy as np

from nerwin.data.documents import Documents
from nerwin.data.schemes import tags_of
from nerwin.data.tokens import Spans, Tagged, Tokens
from nerwin.io.writers import BaseWriter, Rendered


class ConllWriter(BaseWriter):
    def render(self, documents: Documents, tagged: Tagged) -> Rendered:
        tokens, spans, _ = tagged
        given = documents.given_tokens
        words = tokens.words() if given is None else given.words
        return Rendered(self.encode("".join(column_strings(words, tokens, spans))))


def column_strings(words: list[str], tokens: Tokens, spans: Spans, scheme: str = "iob2") -> list[str]:
    """Two strings for each token: its word, and the rest of its line."""
    tag_ids, tag_names = tags_of(spans, tokens, scheme)
    within_sentence = [f"\t{name}\n" for name in tag_names]
    ending_sentence = [f"\t{name}\n\n" for name in tag_names]
    line_endings = np.array(within_sentence + ending_sentence, object)
    last_tokens = tokens.sentence_bounds[1:] - 1
    tag_ids[last_tokens] += len(within_sentence)
    strings = [""] * (2 * len(words))
    strings[0::2] = words
    strings[1::2] = line_endings[tag_ids].tolist()
    return strings
