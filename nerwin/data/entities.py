"""The results that users see: entities with character offsets into their own text, and explanations."""

from collections.abc import Iterable, Sequence
from itertools import pairwise, repeat
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Floats, Ints, owners
from nerwin.data.tokens import Tagged

_SHOWN_SCORES = np.arange(1001) / 1000  # by thousandths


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
    if not len(scores):
        return [[] for _ in texts]
    assert tokens.starts is not None and tokens.ends is not None
    starts = tokens.starts.take(spans.starts).tolist()
    ends = tokens.ends.take(spans.ends - 1).tolist()
    if len(texts) == 1:  # saves several numpy calls when one sentence is tagged
        bounds = [0, len(scores)]
        own_texts: Iterable[str] = repeat(texts[0])
    else:
        span_bounds = spans.starts.searchsorted(tokens.sentence_bounds[tokens.document_bounds])
        bounds = span_bounds.tolist()
        own_texts = map(texts.__getitem__, owners(span_bounds).tolist())
    names = [text[start:end] for text, start, end in zip(own_texts, starts, ends)]
    labels = map(spans.names.__getitem__, spans.types.tolist())
    rows = zip(starts, ends, names, labels, _SHOWN_SCORES.take(thousandths(scores)).tolist())
    entities = list(map(tuple.__new__, repeat(Entity), rows))  # twice as fast as `Entity(...)`
    return [entities[start:end] for start, end in pairwise(bounds)]
