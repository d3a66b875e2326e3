"""Chooses the sentences that are worth a teacher's time: those in which a quick student is in doubt.

The order depends neither on the budget nor on the config, so a larger budget or another student
finds all the earlier labels in the cache.
"""

import numpy as np

from nerwin.model.model import Model
from nerwin.tagging.decisions import decide, doubts_of
from nerwin.tagging.predictor import Predictor
from nerwin.text.arrays import Ints
from nerwin.text.tokens import Tokens

FIRST_ROUND = 20_000  # tokens; each later round doubles what is labelled
_RUN = 8  # sentences that stay together, so that held-out text has some context
_OVERHEAD = 8  # tokens added to each sentence's cost, or scraps would crowd out prose


def in_random_order(sentences: int) -> Ints:
    runs = np.arange(sentences) // int(np.clip(sentences // 100, 1, _RUN))
    return np.argsort(np.random.default_rng(0).permutation(runs[-1] + 1)[runs], kind="stable")


def by_worth(student: Model, tokens: Tokens) -> Ints:
    """The sentences with the most doubt for each token first. A word counts less each time it recurs."""
    bounds = tokens.sentence_bounds
    # Squared, so that many safe tokens do not outweigh a doubtful one.
    doubts = doubts_of(decide(student, Predictor(student, tokens.lexicon), tokens), student) ** 2
    costs = np.diff(bounds) + _OVERHEAD
    worth = np.add.reduceat(doubts, bounds[:-1]) / costs
    at = (doubts > 0.001).nonzero()[0]
    sentences = bounds.searchsorted(at, "right") - 1
    order = np.lexsort((-worth[sentences], tokens.ids[at]))  # by word, its best sentence first
    words = tokens.ids[at[order]]
    earlier = np.arange(len(words)) - words.searchsorted(words)
    worth = np.bincount(sentences[order], doubts[at[order]] / np.sqrt(1 + earlier), len(costs)) / costs
    return np.argsort(-worth, kind="stable")


def within(order: Ints, tokens: Tokens, budget: int) -> Ints:
    """As many of the first sentences as fit."""
    return order[: np.cumsum(np.diff(tokens.sentence_bounds)[order]).searchsorted(budget, "right")]
