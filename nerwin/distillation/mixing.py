"""Puts the teacher's labels and any gold ones together for the student."""

import numpy as np

from nerwin.distillation.lessons import Lesson
from nerwin.distillation.scheme import Scheme
from nerwin.text.corpus import Corpus, join
from nerwin.text.labels import labels_of
from nerwin.training.losses import CrossEntropy, Loss
from nerwin.training.supervision import SoftLabels, Supervision, Unlabelled

GOLD_WEIGHT = 3.0
TEMPERATURE = 2.0  # a fine-tuned teacher is so sure of itself that its plain distribution is all but one-hot


def mixed(
    lesson: Lesson, scheme: Scheme, gold: Corpus | None, gold_weight: float, loss: Loss
) -> tuple[Corpus, Supervision]:
    soft = _soft_labels(lesson, scheme, gold) if isinstance(loss, CrossEntropy) else None
    corpus = join([gold, lesson.corpus]) if gold else lesson.corpus
    is_taught = np.arange(len(corpus.tokens)) >= (len(gold.tokens) if gold else 0)
    weights = np.where(is_taught, np.float32(1 / gold_weight), np.float32(1)) if gold else None
    # The teacher's labels say nothing against a type that it lacks.
    lacking = scheme.lacking_types()
    unlabelled = Unlabelled(is_taught.astype(np.int8), np.stack([np.zeros_like(lacking), lacking]))
    return corpus, Supervision(weights, unlabelled, soft, trusted=~is_taught)


def _soft_labels(lesson: Lesson, scheme: Scheme, gold: Corpus | None) -> SoftLabels:
    parts = [SoftLabels.certain(labels_of(gold.spans, len(gold.tokens)))] if gold else []
    for block, bounds in scheme.blocks(lesson.corpus.tokens.sentence_bounds):
        parts.append(SoftLabels.of(scheme.distribution(lesson.scores[block], bounds, TEMPERATURE)))
    return SoftLabels(*map(np.concatenate, zip(*parts)))
