"""Lets the mentions of a capitalised word in one passage inform each other."""

import numpy as np

from nerwin.data.arrays import Floats, Ints
from nerwin.data.labels import ROLES
from nerwin.data.tokens import Tokens
from nerwin.features.forms import Forms
from nerwin.features.hashing import combined
from nerwin.features.spelling import STARTS_UPPER

_DOUBT = 0.3  # added to the number of voters, so that one counts for less than many who agree


def mention_votes(scores: Floats, tokens: Tokens, forms: Forms) -> tuple[Ints, Floats]:
    """The tokens that have other mentions, and how much those favour each label: (tokens, labels)."""
    at = (forms.cases.take(tokens.ids) & STARTS_UPPER > 0).nonzero()[0]
    bounds = tokens.passage_bounds()
    passages = tokens.sentence_bounds[bounds].searchsorted(at, "right") - 1
    # A sentence that stands alone gets the same tags whatever it is batched with.
    has_company = (bounds[1:] - bounds[:-1] > 1).take(passages)
    at, passages = at[has_company], passages[has_company]
    keys = combined(passages.astype(np.uint64), forms.folded.take(tokens.ids.take(at)))
    _, groups, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    recurs = sizes.take(groups) > 1
    at, groups = at[recurs], groups[recurs]
    if not len(at):
        return at, scores[:0]
    own = np.ascontiguousarray(scores.take(at, axis=0).T)
    # (1 + types, mentions): outside, then each type's best label
    by_type = np.concatenate([own[:1], own[1:].reshape(-1, len(ROLES), len(at)).max(axis=1)])
    beliefs = np.exp(by_type - by_type.max(axis=0))
    # Probabilities, times the square of the highest: a mention that is sure counts for more.
    beliefs /= beliefs.sum(axis=0) ** 3
    others = np.array([np.bincount(groups, row).take(groups) for row in beliefs], np.float32) - beliefs
    votes = others / (others.sum(axis=0) + _DOUBT)
    return at, votes.T.take(-(-np.arange(scores.shape[1]) // len(ROLES)), axis=1)
