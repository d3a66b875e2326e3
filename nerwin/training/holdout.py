"""Sets a share of the training data aside where there is no dev file."""

import numpy as np

from nerwin.text.arrays import Bools, Ints, owners
from nerwin.text.duplicates import sentence_keys
from nerwin.text.tokens import Tokens

SHARE = 0.1
MOST_TOKENS = 100_000
_ENOUGH_DOCUMENTS = 10


def held_sentences(tokens: Tokens, trusted: Bools, rng: np.random.Generator) -> Bools:
    """A share of the trusted sentences, with every copy of them."""
    keys, candidates = sentence_keys(tokens), trusted.nonzero()[0]
    return np.isin(keys, keys[candidates[_share_of(tokens.select(candidates), keys[candidates], rng)]])


def _share_of(tokens: Tokens, keys: Ints, rng: np.random.Generator) -> Bools:
    """Whole documents, if there are enough."""
    count = tokens.sentence_count
    if np.count_nonzero(np.diff(tokens.document_bounds)) >= _ENOUGH_DOCUMENTS:
        groups = owners(tokens.document_bounds)
    else:  # neighbouring sentences share names, so runs of them stand in for documents
        groups = np.arange(count) // int(np.clip(count // 100, 1, 20))
    _, firsts, twins = np.unique(keys, return_index=True, return_inverse=True)
    groups = groups[firsts[twins]]  # a duplicate goes where the first of its kind goes
    sizes = np.bincount(groups, np.diff(tokens.sentence_bounds))
    order = rng.permutation(len(sizes))
    order = order[(sizes[order] > 0) & (sizes[order] <= len(tokens) / 2)]
    wanted = min(SHARE * len(tokens), MOST_TOKENS)
    return np.isin(groups, order[: np.cumsum(sizes[order]).searchsorted(wanted) + 1])
