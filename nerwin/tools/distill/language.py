"""Chooses the encoder and the pretrained vectors that suit a corpus's language."""

from typing import NamedTuple

import numpy as np

from nerwin.data.tokens import Tokens

# Words that are common in English of every kind, and rare in other languages.
_ENGLISH_WORDS = frozenset(
    "the and that with for from this are was were have has you what which there they would been".split()  # noqa: SIM905
)
_LEAST_ENGLISH_SHARE = 0.03  # of the tokens


class Language(NamedTuple):
    description: str
    encoder: str
    preset: str  # whose vectors suit it


ENGLISH = Language("English", "FacebookAI/roberta-base", "english")
OTHER = Language("not English", "FacebookAI/xlm-roberta-base", "multilingual")


def language_of(tokens: Tokens) -> Language:
    is_english = np.array([word.lower() in _ENGLISH_WORDS for word in tokens.vocab.words])
    return ENGLISH if is_english[tokens.ids].mean() >= _LEAST_ENGLISH_SHARE else OTHER
