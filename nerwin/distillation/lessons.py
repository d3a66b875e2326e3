"""Has the teacher label a text, or as much of it as a budget allows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nerwin.distillation.labelling import Labeller
from nerwin.distillation.scheme import Scheme
from nerwin.distillation.selection import FIRST_ROUND, by_worth, in_random_order, within
from nerwin.text.arrays import Bools, Floats, Ints
from nerwin.text.corpus import Corpus
from nerwin.text.tokens import Tokens
from nerwin.training.fitting import fit
from nerwin.training.quick import quick_task

HELD_OUT_SHARE, MOST_HELD_OUT = 0.1, 20_000  # tokens


class Lesson(NamedTuple):
    corpus: Corpus  # with the teacher's best labels
    scores: Floats  # (tokens, the teacher's tags)


@dataclass
class Lessons:
    text: Tokens
    wanted: Bools  # for each sentence
    labeller: Labeller
    scheme: Scheme

    def split(self, budget: int, hold_out: bool) -> tuple[Lesson | None, Lesson | None]:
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

    def _chosen(self, order: Ints, budget: int) -> Lesson | None:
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

    def _lesson(self, rounds: list[tuple[Ints, Floats]]) -> Lesson | None:
        """In the order of the text."""
        sentences, scores = map(np.concatenate, zip(*rounds))
        if not len(sentences):
            return None
        tokens, scores = self.text.select(np.unique(sentences)), scores[sentences.argsort(kind="stable")]
        return Lesson(Corpus.of(tokens, self.scheme.spans(scores, tokens.sentence_bounds)), scores)

    def _size(self, sentences: Ints) -> int:
        return int(np.diff(self.text.sentence_bounds)[sentences].sum())
