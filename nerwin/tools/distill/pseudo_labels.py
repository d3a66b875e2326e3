"""Has the teacher label a text, or as much of it as a budget allows."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Bools, Floats, Ints
from nerwin.data.corpus import Corpus, join
from nerwin.data.labels import LabelSet
from nerwin.data.tokens import Tokens
from nerwin.model.model import Model
from nerwin.tagging.pipeline import Pipeline
from nerwin.tools.distill.label_cache import Labeller
from nerwin.tools.distill.scheme import Scheme
from nerwin.tools.quick_training import quick_task
from nerwin.training.fitting import fit
from nerwin.training.losses import CrossEntropy, Loss
from nerwin.training.supervision import SoftLabels, Supervision, Unlabelled

HELD_OUT_SHARE, MOST_HELD_OUT = 0.1, 20_000  # tokens


class PseudoLabels(NamedTuple):
    corpus: Corpus  # with the teacher's best labels
    scores: Floats  # (tokens, the teacher's tags)


@dataclass
class Lessons:
    text: Tokens
    wanted: Bools  # for each sentence
    labeller: Labeller
    scheme: Scheme

    def split(self, budget: int, hold_out: bool) -> tuple[PseudoLabels | None, PseudoLabels | None]:
        """What to learn from, and a random sample that is kept apart. Together they fit the budget."""
        order = in_random_order(self.text.sentence_count)
        order = order[self.wanted[order]]  # only now, so that more gold data hardly changes the choice
        reserve = within(order, self.text, int(min(HELD_OUT_SHARE * self._size(order), MOST_HELD_OUT)))
        held = within(reserve, self.text, int(HELD_OUT_SHARE * budget) if hold_out else 0)
        # What might be held out is never chosen for its worth, so the choice does not depend on the budget.
        candidates, budget = order[len(reserve) :], budget - self._size(held)
        if budget < self._size(candidates):
            return self._chosen(candidates, budget), self._lesson([self._ask(held)])
        everything = within(np.append(candidates, reserve[len(held) :]), self.text, budget)
        return self._lesson([self._ask(everything)]), self._lesson([self._ask(held)])

    def _chosen(self, order: Ints, budget: int) -> PseudoLabels | None:
        chosen, reach = within(order, self.text, min(FIRST_ROUND, budget)), FIRST_ROUND
        rounds = [self._ask(chosen)]
        while (lesson := self._lesson(rounds)) and reach < budget:
            rest, reach = order[~np.isin(order, chosen)], 2 * reach
            if len(lesson.corpus.spans.starts):
                student = fit(quick_task(lesson.corpus), None)
                rest = np.sort(rest)
                rest = rest[by_worth(student, self.text.select(rest))]
            more = within(rest, self.text, min(reach, budget) - self._size(chosen))
            chosen = np.append(chosen, more)
            rounds.append(self._ask(more))
        return lesson

    def _ask(self, sentences: Ints) -> tuple[Ints, Floats]:
        """The sentence and the teacher's scores of each token."""
        tokens = self.text.select(sentences := np.sort(sentences))
        return sentences.repeat(np.diff(tokens.sentence_bounds)), self.labeller.scores(tokens)

    def _lesson(self, rounds: list[tuple[Ints, Floats]]) -> PseudoLabels | None:
        """In the order of the text."""
        sentences, scores = map(np.concatenate, zip(*rounds))
        if not len(sentences):
            return None
        tokens, scores = self.text.select(np.unique(sentences)), scores[sentences.argsort(kind="stable")]
        return PseudoLabels(Corpus.of(tokens, self.scheme.spans(scores, tokens.sentence_bounds)), scores)

    def _size(self, sentences: Ints) -> int:
        return int(np.diff(self.text.sentence_bounds)[sentences].sum())


# MERGED: Chooses the sentences that are worth a teacher's time: those in which a quick student is in doubt.
#
# The order depends neither on the budget nor on the config, so a larger budget or another student
# finds all the earlier labels in the cache.
#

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
    doubts = Pipeline(replace(student, skips_blanks=False), tokens.vocab).decide(tokens).doubts ** 2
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


# MERGED: Puts the teacher's labels and any gold ones together for the student.

GOLD_WEIGHT = 3.0
TEMPERATURE = 2.0  # a fine-tuned teacher is so sure of itself that its plain distribution is all but one-hot


def mixed(
    lesson: PseudoLabels, scheme: Scheme, gold: Corpus | None, gold_weight: float, loss: Loss
) -> tuple[Corpus, Supervision]:
    soft = _soft_labels(lesson, scheme, gold) if isinstance(loss, CrossEntropy) else None
    corpus = join([gold, lesson.corpus]) if gold else lesson.corpus
    is_taught = np.arange(len(corpus.tokens)) >= (len(gold.tokens) if gold else 0)
    weights = np.where(is_taught, np.float32(1 / gold_weight), np.float32(1)) if gold else None
    # The teacher's labels say nothing against a type that it lacks.
    lacking = scheme.lacking_types()
    unlabelled = Unlabelled(is_taught.astype(np.int8), np.stack([np.zeros_like(lacking), lacking]))
    return corpus, Supervision(weights, unlabelled, soft, trusted=~is_taught)


def _soft_labels(lesson: PseudoLabels, scheme: Scheme, gold: Corpus | None) -> SoftLabels:
    parts = [SoftLabels.certain(LabelSet.encode(gold.spans, len(gold.tokens)))] if gold else []
    for block, bounds in scheme.blocks(lesson.corpus.tokens.sentence_bounds):
        parts.append(SoftLabels.of(scheme.distribution(lesson.scores[block], bounds, TEMPERATURE)))
    return SoftLabels(*map(np.concatenate, zip(*parts)))
