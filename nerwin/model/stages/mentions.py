"""Lets the mentions of a capitalised word in one context block vote on each other's type."""

from dataclasses import dataclass

import numpy as np

from nerwin.data.arrays import Floats, Ints
from nerwin.data.labels import OUTSIDE, LabelSet
from nerwin.features.hashing import combined
from nerwin.features.spelling import STARTS_UPPER
from nerwin.model.stages.base import Context, ScoreStage

_SMOOTHING = 0.3  # added to the number of voters, so that one counts for less than many who agree


@dataclass(frozen=True)
class MentionVotes(ScoreStage):
    weight: float

    @property
    def allows_gate(self) -> bool:
        return True  # the gate is fitted to the labels that the votes give

    def adjust(self, scores: Floats, context: Context) -> None:
        if not (self.weight and context.tokens.has_context):
            return
        mentions, groups = _repeated_words(context)
        if len(mentions):
            votes = _votes(scores.take(mentions, axis=0), groups)
            scores[mentions] += self.weight * votes.take(context.labels.label_types + 1, axis=1)


def _repeated_words(context: Context) -> tuple[Ints, Ints]:
    """The rows of capitalised tokens whose word recurs in their context block, and the group of each."""
    tokens, forms, _, positions = context
    ids = tokens.ids.take(positions)
    mentions = (forms.cases.take(ids) & STARTS_UPPER > 0).nonzero()[0]
    bounds = tokens.context_block_bounds()
    blocks = tokens.sentence_bounds[bounds].searchsorted(positions.take(mentions), "right") - 1
    # A sentence that stands alone gets the same tags whatever it is batched with.
    has_other_sentences = (bounds[1:] - bounds[:-1] > 1).take(blocks)
    mentions = mentions[has_other_sentences]
    blocks = blocks[has_other_sentences]
    keys = combined(blocks.astype(np.uint64), forms.folded.take(ids.take(mentions)))
    _, groups, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    recurs = sizes.take(groups) > 1
    return mentions[recurs], groups[recurs]


def _votes(scores: Floats, groups: Ints) -> Floats:
    """(mentions, labels) -> (mentions, 1 + types): how far the rest of a group favours `O` and each type."""
    # With a row for each type, every reduction below runs along the mentions, which is much quicker.
    by_role = np.ascontiguousarray(LabelSet.by_role(scores).T)
    by_type = np.vstack([scores[:, OUTSIDE], by_role.max(axis=0)])
    beliefs = np.exp(by_type - by_type.max(axis=0))
    # These are the probabilities times the square of the highest, so that a sure mention counts for more.
    beliefs /= beliefs.sum(axis=0) ** 3
    cells = groups + (groups.max() + 1) * np.arange(len(beliefs))[:, None]  # one for each type and group
    totals = np.bincount(cells.ravel(), beliefs.ravel()).astype(np.float32).take(cells)
    others = totals - beliefs
    return (others / (others.sum(axis=0) + _SMOOTHING)).T
