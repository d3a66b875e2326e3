"""Chooses the sentences that the teacher labels.

If the budget does not cover the text, sentences are chosen in rounds by the uncertainty of a quickly trained
student. Their order depends neither on the budget nor on the config, so a run with a larger budget or
another student finds all the earlier labels in the cache.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from nerwin.data.arrays import Bools, Ints
from nerwin.data.corpus import Corpus
from nerwin.data.tokens import Tokens
from nerwin.model.model import Model
from nerwin.tagging.pipeline import Pipeline
from nerwin.tools.quick_training import quick_task
from nerwin.training.fitting import fit

HELD_OUT_SHARE = 0.1
MOST_HELD_OUT = 20_000  # tokens
FIRST_ROUND = 20_000  # tokens; each later round doubles the total

_LONGEST_RUN = 8  # sentences that are shuffled as one, so that held-out text has some context
_FEWEST_RUNS = 100  # a short text gets shorter runs
_SENTENCE_OVERHEAD = 8  # tokens added to each sentence's cost; otherwise fragments would crowd out prose
_NEGLIGIBLE_UNCERTAINTY = 0.001


@dataclass
class Sampler:
    """Chooses as much of a text as a budget of tokens allows."""

    text: Tokens
    is_eligible: Bools  # (sentences,)
    label: Callable[[Ints], Corpus]  # the teacher's labels for sentences in ascending order

    def split(self, budget: int, hold_out: bool) -> tuple[Ints, Ints]:
        """The sentences to train on, and a random sample that is held out. Together they fit the budget."""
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
            training = self._chosen_in_rounds(candidates, budget)
        else:
            training = self._first_within(np.append(candidates, reserved[len(held_out) :]), budget)
        return np.sort(training), np.sort(held_out)

    def _chosen_in_rounds(self, candidates: Ints, budget: int) -> Ints:
        """The first round is random, and so are later ones until the teacher has found an entity."""
        target = FIRST_ROUND
        chosen = self._first_within(candidates, min(target, budget))
        while len(chosen) and target < budget:
            target *= 2
            rest = candidates[~np.isin(candidates, chosen)]
            labelled = self.label(np.sort(chosen))
            if len(labelled.spans.starts):
                student = fit(quick_task(labelled), None)
                rest = np.sort(rest)
                rest = rest[_most_uncertain_first(student, self.text.select(rest))]
            added = self._first_within(rest, min(target, budget) - self._token_count(chosen))
            chosen = np.append(chosen, added)
        return chosen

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
