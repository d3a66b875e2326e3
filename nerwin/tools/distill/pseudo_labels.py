"""What every kind of teacher gives, and the training data that the student gets from it."""

from dataclasses import replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from nerwin.data.arrays import Ints
from nerwin.data.corpus import Corpus, join
from nerwin.data.labels import LabelSet
from nerwin.tools.distill.label_cache import LabelCache
from nerwin.training.supervision import SoftLabels, Supervision, Unlabelled
from nerwin.training.task import Task

GOLD_WEIGHT = 3.0
_MOST_GOLD_VISITS = 3.0  # in an epoch; beyond that weight, the teacher's sentences are visited less instead


class PseudoLabels(NamedTuple):
    corpus: Corpus  # with the teacher's best labels, by the student's types
    taught: set[str]  # those of the types that the teacher can give
    soft: SoftLabels | None = None


class Labeller(Protocol):
    """A teacher at work on one pool of text."""

    @property
    def cache(self) -> LabelCache[Any]: ...

    def label(self, sentences: Ints, soft: bool = False) -> PseudoLabels:
        """The sentences are in ascending order. Not every teacher has the `soft` labels."""


def with_gold(gold: Task, labelled: PseudoLabels, gold_weight: float) -> Task:
    """The task on the gold sentences followed by the teacher's."""
    types = gold.corpus.spans.names
    corpus = join([gold.corpus, labelled.corpus]).with_types(types)
    gold_size = len(gold.corpus.tokens)
    is_from_teacher = np.arange(len(corpus.tokens)) >= gold_size
    gold_visits = min(gold_weight, _MOST_GOLD_VISITS)
    weights = np.where(is_from_teacher, np.float32(gold_visits / gold_weight), np.float32(gold_visits))

    # The teacher's labels are no evidence against a type that it lacks.
    lacking_in_teacher = np.isin(types, list(labelled.taught), invert=True)
    complete = Unlabelled(np.zeros(gold_size, np.int32), np.zeros((1, len(types)), bool))
    groups, lacking = gold.supervision.unlabelled or complete
    teacher_groups = np.full(len(labelled.corpus.tokens), len(lacking), np.int32)
    unlabelled = Unlabelled(np.append(groups, teacher_groups), np.vstack([lacking, lacking_in_teacher]))

    soft = None
    if labelled.soft:
        certain = SoftLabels.certain(LabelSet.encode(gold.corpus.spans, gold_size))
        soft = SoftLabels.joined([certain, labelled.soft])
    supervision = Supervision(weights, unlabelled, soft, trusted=~is_from_teacher)
    return replace(gold, corpus=corpus, supervision=supervision)
