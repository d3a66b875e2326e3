"""Entities as users see them: character offsets into their own text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Floats, Ints
from nerwin.data.tokens import Tagged


class Entity(NamedTuple):
    start: int  # in code points
    end: int  # exclusive
    text: str
    label: str
    score: float  # the probability that the span and its label are right, to three decimals


def thousandths(scores: Floats) -> Ints:
    return (scores * 1000 + 0.5).astype(np.intp)


def entities_of(tagged: Tagged, texts: Sequence[str]) -> list[list[Entity]]:
    """The entities of each document, whose tokens were cut from `texts`."""
    tokens, spans, scores = tagged
    found: list[list[Entity]] = [[] for _ in texts]
    if not len(scores):
        return found
    assert tokens.starts is not None and tokens.ends is not None
    if len(texts) == 1:  # spares `tag` of one sentence three numpy calls
        documents = [0] * len(scores)
    else:
        document_ends = tokens.sentence_bounds[tokens.document_bounds[1:]]
        documents = document_ends.searchsorted(spans.starts, "right").tolist()
    starts, ends = tokens.starts[spans.starts].tolist(), tokens.ends[spans.ends - 1].tolist()
    names, new = spans.names, tuple.__new__  # twice as quick as the generated `Entity.__new__`
    for at, start, end, kind, score in zip(
        documents, starts, ends, spans.types.tolist(), thousandths(scores).tolist()
    ):
        found[at].append(new(Entity, (start, end, texts[at][start:end], names[kind], score / 1000)))
    return found


# MERGED: Why an entity got its label, as users see it.


class WordPush(NamedTuple):
    position: int  # in the window; 0 is the token that was decided
    text: str | None  # None past an end of the sentence
    push: float  # the sum of `features`
    features: dict[str, float]  # such as `suffix=son`; those that the model never met are left out


class Explanation(NamedTuple):
    """An entity's narrowest decision: `lead` is `bias`, plus `mentions`, plus the push of each word."""

    token: str
    label: str  # in IOBES
    rival: str  # the best of the other labels
    lead: float  # the label's score less the rival's
    bias: float
    mentions: float  # from the same word elsewhere in the document
    words: list[WordPush]
