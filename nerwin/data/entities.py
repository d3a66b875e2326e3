"""The results that users see: entities with character offsets into their own text, and explanations."""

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


class WordPush(NamedTuple):
    """What one word of the window adds to a margin."""

    position: int  # in the window; 0 is the token that was decided
    text: str | None  # None past an end of the sentence
    push: float  # the sum of `features`
    features: dict[str, float]  # such as `suffix=son`; those that the model has never seen are left out


class Explanation(NamedTuple):
    """An entity's narrowest decision: `lead` is `bias`, plus `mentions`, plus the push of each word."""

    token: str
    label: str  # in IOBES
    rival: str  # the runner-up: the best of the other labels
    lead: float  # the margin: the label's score minus the runner-up's
    bias: float
    mentions: float  # from the same word elsewhere in the document
    words: list[WordPush]


def thousandths(scores: Floats) -> Ints:
    """The scores as users see them, rounded to whole thousandths."""
    return (scores * 1000 + 0.5).astype(np.intp)


def entities_of(tagged: Tagged, texts: Sequence[str]) -> list[list[Entity]]:
    """The entities of each document. The tokens must have offsets into `texts`."""
    tokens, spans, scores = tagged
    found: list[list[Entity]] = [[] for _ in texts]
    if not len(scores):
        return found
    assert tokens.starts is not None and tokens.ends is not None
    if len(texts) == 1:  # saves three numpy calls when one sentence is tagged
        documents = [0] * len(scores)
    else:
        document_ends = tokens.sentence_bounds[tokens.document_bounds[1:]]
        documents = document_ends.searchsorted(spans.starts, "right").tolist()
    starts = tokens.starts.take(spans.starts).tolist()
    ends = tokens.ends.take(spans.ends - 1).tolist()
    rows = zip(documents, starts, ends, spans.types.tolist(), thousandths(scores).tolist())
    names = spans.names
    new_tuple = tuple.__new__  # twice as fast as the generated `Entity.__new__`
    for document, start, end, type_id, score in rows:
        entity = new_tuple(Entity, (start, end, texts[document][start:end], names[type_id], score / 1000))
        found[document].append(entity)
    return found
