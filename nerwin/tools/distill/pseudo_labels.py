"""Chooses the sentences that the teacher labels, and turns its labels into the student's training data.

If the budget does not cover the text, sentences are chosen in rounds by the uncertainty of a quickly trained
student. Their order depends neither on the budget nor on the config, so a run with a larger budget or
another student finds all the earlier labels in the cache.
"""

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

HELD_OUT_SHARE = 0.1
MOST_HELD_OUT = 20_000  # tokens
FIRST_ROUND = 20_000  # tokens; each later round doubles the total
GOLD_WEIGHT = 3.0
TEMPERATURE = 2.0  # a fine-tuned teacher is so confident that its plain distribution is nearly one-hot

_LONGEST_RUN = 8  # sentences that are shuffled as one, so that held-out text has some context
_FEWEST_RUNS = 100  # a short text gets shorter runs
_SENTENCE_OVERHEAD = 8  # tokens added to each sentence's cost; otherwise fragments would crowd out prose
_NEGLIGIBLE_UNCERTAINTY = 0.001


class PseudoLabels(NamedTuple):
    corpus: Corpus  # with the teacher's best labels
    scores: Floats  # (tokens, the teacher's tags)


class _Round(NamedTuple):
    """The result of one request to the teacher."""

    sentences: Ints  # (tokens,): the number of each token's sentence in the text
    scores: Floats  # (tokens, the teacher's tags)


@dataclass
class Sampler:
    """Has the teacher label as much of a text as a budget of tokens allows."""

    text: Tokens
    is_eligible: Bools  # (sentences,)
    labeller: Labeller
    scheme: Scheme

    def split(self, budget: int, hold_out: bool) -> tuple[PseudoLabels | None, PseudoLabels | None]:
        """The training data, and a random sample that is held out. Together they fit the budget."""
        order = _random_order(self.text.sentence_count)
        # Filtering after the shuffle means that more gold data hardly changes the choice.
        order = order[self.is_eligible[order]]
        # The sentences that any budget might hold out never take part in the rounds. That keeps the rounds
        # independent of the budget.
        reserved_tokens = int(min(HELD_OUT_SHARE * self._token_count(order), MOST_HELD_OUT))
        reserved = self._first_within(order, reserved_tokens)
        held_out_tokens = int(HELD_OUT_SHARE * budget) if hold_out else 0
        held_out = self._first_within(reserved, held_out_tokens)
        candidates = order[len(reserved) :]
        budget -= self._token_count(held_out)
        if budget < self._token_count(candidates):
            training = self._label_in_rounds(candidates, budget)
        else:
            available = np.append(candidates, reserved[len(held_out) :])
            training = self._label_at_once(self._first_within(available, budget))
        return training, self._label_at_once(held_out)

    def _label_at_once(self, sentences: Ints) -> PseudoLabels | None:
        return self._joined([self._ask_teacher(sentences)])

    def _label_in_rounds(self, candidates: Ints, budget: int) -> PseudoLabels | None:
        """The first round is random, and so are later ones until the teacher has found an entity."""
        target = FIRST_ROUND
        chosen = self._first_within(candidates, min(target, budget))
        rounds = [self._ask_teacher(chosen)]
        labelled = self._joined(rounds)
        while labelled and target < budget:
            target *= 2
            rest = candidates[~np.isin(candidates, chosen)]
            if len(labelled.corpus.spans.starts):
                student = fit(quick_task(labelled.corpus), None)
                rest = np.sort(rest)
                rest = rest[_most_uncertain_first(student, self.text.select(rest))]
            added = self._first_within(rest, min(target, budget) - self._token_count(chosen))
            chosen = np.append(chosen, added)
            rounds.append(self._ask_teacher(added))
            labelled = self._joined(rounds)
        return labelled

    def _ask_teacher(self, sentences: Ints) -> _Round:
        sentences = np.sort(sentences)
        tokens = self.text.select(sentences)
        return _Round(sentences.repeat(np.diff(tokens.sentence_bounds)), self.labeller.scores(tokens))

    def _joined(self, rounds: list[_Round]) -> PseudoLabels | None:
        """The labels of all the rounds, in text order. None if there are none."""
        sentences = np.concatenate([one.sentences for one in rounds])
        if not len(sentences):
            return None
        scores = np.concatenate([one.scores for one in rounds])
        scores = scores[sentences.argsort(kind="stable")]
        tokens = self.text.select(np.unique(sentences))
        spans = self.scheme.spans(scores, tokens.sentence_bounds)
        return PseudoLabels(Corpus.of(tokens, spans), scores)

    def _token_count(self, sentences: Ints) -> int:
        return int(np.diff(self.text.sentence_bounds)[sentences].sum())

    def _first_within(self, sentences: Ints, budget: int) -> Ints:
        """As many of the first sentences as fit into `budget` tokens."""
        totals = np.cumsum(np.diff(self.text.sentence_bounds)[sentences])
        return sentences[: totals.searchsorted(budget, "right")]


def _random_order(sentence_count: int) -> Ints:
    """A seeded shuffle of runs of neighbouring sentences."""
    run_length = int(np.clip(sentence_count // _FEWEST_RUNS, 1, _LONGEST_RUN))
    runs = np.arange(sentence_count) // run_length
    run_ranks = np.random.default_rng(0).permutation(runs[-1] + 1)
    return np.argsort(run_ranks[runs], kind="stable")


def _most_uncertain_first(student: Model, tokens: Tokens) -> Ints:
    """Orders the sentences by uncertainty per token. A word counts for less each time that it recurs."""
    bounds = tokens.sentence_bounds
    pipeline = Pipeline(replace(student, skips_blanks=False), tokens.vocab)
    # Squared, so that many fairly certain tokens do not outweigh an uncertain one.
    uncertainty = pipeline.decide(tokens).doubts ** 2
    costs = np.diff(bounds) + _SENTENCE_OVERHEAD
    undiscounted = np.add.reduceat(uncertainty, bounds[:-1]) / costs

    positions = np.flatnonzero(uncertainty > _NEGLIGIBLE_UNCERTAINTY)
    sentences = bounds.searchsorted(positions, "right") - 1
    order = np.lexsort((-undiscounted[sentences], tokens.ids[positions]))  # by word, best sentence first
    positions = positions[order]
    sentences = sentences[order]
    words = tokens.ids[positions]
    earlier_uses = np.arange(len(words)) - words.searchsorted(words)
    discounted = uncertainty[positions] / np.sqrt(1 + earlier_uses)
    values = np.bincount(sentences, discounted, minlength=len(costs)) / costs
    return np.argsort(-values, kind="stable")


def training_data(
    labelled: PseudoLabels, scheme: Scheme, gold: Corpus | None, gold_weight: float, loss: Loss
) -> tuple[Corpus, Supervision]:
    """The gold sentences followed by the teacher's, and how the student is to learn from each token."""
    soft_labels = _soft_labels(labelled, scheme, gold) if isinstance(loss, CrossEntropy) else None
    corpus = join([gold, labelled.corpus]) if gold else labelled.corpus
    gold_tokens = len(gold.tokens) if gold else 0
    is_from_teacher = np.arange(len(corpus.tokens)) >= gold_tokens
    weights = np.where(is_from_teacher, np.float32(1 / gold_weight), np.float32(1)) if gold else None
    # The teacher's labels are no evidence against a type that it lacks.
    lacking_in_teacher = scheme.lacking_types()
    lacking_in_gold = np.zeros_like(lacking_in_teacher)
    unlabelled = Unlabelled(is_from_teacher.astype(np.int8), np.stack([lacking_in_gold, lacking_in_teacher]))
    return corpus, Supervision(weights, unlabelled, soft_labels, trusted=~is_from_teacher)


def _soft_labels(labelled: PseudoLabels, scheme: Scheme, gold: Corpus | None) -> SoftLabels:
    parts = []
    if gold:
        parts.append(SoftLabels.certain(LabelSet.encode(gold.spans, len(gold.tokens))))
    for block, bounds in scheme.blocks(labelled.corpus.tokens.sentence_bounds):
        probabilities = scheme.distribution(labelled.scores[block], bounds, TEMPERATURE)
        parts.append(SoftLabels.of(probabilities))
    return SoftLabels(*map(np.concatenate, zip(*parts)))
