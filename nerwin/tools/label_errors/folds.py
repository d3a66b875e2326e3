"""Cross-validation: each sentence is labelled by a small model that saw neither it nor a copy of it."""

from dataclasses import replace
from functools import partial

import numpy as np

from nerwin.data.arrays import Ints
from nerwin.data.corpus import Corpus
from nerwin.data.duplicates import sentence_keys
from nerwin.data.labels import LabelSet
from nerwin.tagging.pipeline import Pipeline
from nerwin.tagging.workers import map_in_order
from nerwin.tools.label_errors.ranking import OutOfFoldPredictions, Suspect, rank_suspects
from nerwin.tools.quick_training import quick_task
from nerwin.tools.train.preparation import check_trainable
from nerwin.training.fitting import Task, fit
from nerwin.training.progress import Listener
from nerwin.training.validation import Validation

FOLDS = 6


def assign_folds(corpus: Corpus) -> Ints:
    """Each sentence's fold, from 1. Documents are split up, so that their other mentions can testify."""
    distinct, twins = np.unique(sentence_keys(corpus.tokens), return_inverse=True)
    return 1 + np.random.default_rng(0).permutation(len(distinct))[twins] % FOLDS


def second_opinion(corpus: Corpus, listener: Listener, workers: int = 1) -> OutOfFoldPredictions:
    """A fold whose entities are the corpus's only ones keeps its labels: nothing could speak against them."""
    tokens, folds = corpus.tokens, assign_folds(corpus)
    of_tokens = folds.repeat(np.diff(tokens.sentence_bounds))
    opinion = OutOfFoldPredictions(
        LabelSet.encode(corpus.spans, len(tokens)), np.zeros(len(tokens), np.float32)
    )
    judged = [fold for fold in np.unique(folds).tolist() if (of_tokens[corpus.spans.starts] != fold).any()]
    if not judged:
        return opinion
    task = quick_task(corpus)
    listener.note(f"Looking for suspects: training on {len(judged)} folds.")
    parts = map_in_order(partial(_judge, task, folds), iter(judged), min(workers, len(judged)))
    for part, fold in zip(parts, judged):
        opinion.labels[of_tokens == fold], opinion.leads[of_tokens == fold] = part
    return opinion


def _judge(task: Task, folds: Ints, fold: int) -> OutOfFoldPredictions:
    held = task.corpus.select((folds == fold).nonzero()[0])
    # The fold also serves as dev: an epoch and three biases are too few numbers to learn its errors with.
    model = fit(task.part((folds != fold).nonzero()[0]), Validation(held))
    # A fold holds scattered sentences, so the votes of other mentions are left out.
    pipeline = Pipeline(replace(model, stages=()), held.tokens.vocab)
    given = LabelSet.encode(held.spans, len(held.tokens))
    parts, done = [], 0
    for block, prediction in pipeline.predictions(held.tokens):
        rows = np.arange(len(block))
        margins = prediction.scores[rows, prediction.labels] - prediction.scores[rows, given[done + rows]]
        parts.append((prediction.labels, margins / task.hyperparameters.loss.target_margin))
        done += len(block)
    return OutOfFoldPredictions(*map(np.concatenate, zip(*parts)))


def suspects_of(corpus: Corpus, listener: Listener, workers: int = 1) -> list[Suspect]:
    if not len(corpus.spans.starts):
        return []
    check_trainable(corpus, corpus.files[0])
    return rank_suspects(corpus, second_opinion(corpus, listener, workers))
