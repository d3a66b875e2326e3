"""Trains a network for each fold, all in step, on the labels and then on unlabelled text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Floats, Ints
from nerwin.data.corpus import Corpus, join
from nerwin.data.labels import OUTSIDE, LabelSet
from nerwin.data.tokens import Tokens
from nerwin.evaluation.scores import Scores
from nerwin.model.model import Model
from nerwin.tagging.pipeline import Pipeline
from nerwin.training.calibration import Calibration
from nerwin.training.examples import Examples, make_examples
from nerwin.training.initialization import inherit, random_network
from nerwin.training.task import Fold, Task
from nerwin.training.trainer import EpochFigures, Trainer

# Little validation data favours some early epoch by chance, and too few epochs cost more than too many.
_NOISE = 0.4  # of F1, over the root of the number of entities

SELF_TRAINING_EPOCHS = 4
PSEUDO_LABEL_WEIGHT = 0.3  # beside 1 for gold labels
# In target margins. A network that learns from its own labels finds fewer entities each time, so the
# labels lean toward recall, and those that won narrowly are left out.
PSEUDO_LABEL_BIAS = 0.5
SMALLEST_MARGIN = 0.4


class Ensemble(NamedTuple):
    """Models that share their features. They have no stages yet."""

    models: list[Model]
    examples: Examples  # all that any of them was trained on
    epochs: int  # on the labels
    history: list[dict[str, float]]  # the figures of each epoch that was scored


def train_ensemble(task: Task, folds: Sequence[Fold], epochs: int, measure: str) -> Ensemble:
    """Trains for up to `epochs`, and keeps the last epoch that scores within noise of the best."""
    rng = np.random.default_rng(task.hyperparameters.training.seed)
    examples = _examples(task, rng)
    trainers = [_trainer(task, _of_fold(examples, fold), task.base, rng) for fold in folds]
    entities = scored_entities(folds)
    noise = _NOISE / max(entities, 1) ** 0.5
    history: list[dict[str, float]] = []
    best_f1 = 0.0
    for models, figures in _epochs(task, trainers, examples, folds, epochs, measure):
        if entities:
            history.append(figures)
        f1 = figures.get("f1", 0.0)
        if f1 >= best_f1 - noise:
            kept = Ensemble(models, examples, int(figures["epoch"]), history)
            best_f1 = max(best_f1, f1)
        elif figures["epoch"] - kept.epochs >= task.hyperparameters.training.patience:
            break
    return kept


def self_train(task: Task, folds: Sequence[Fold], teachers: Ensemble, text: Tokens, measure: str) -> Ensemble:
    """Each model labels the text, and goes on to train on that beside its gold labels.

    No model learns from another, which has seen the labels that it is scored on.
    """
    rng = np.random.default_rng([task.hyperparameters.training.seed, 1])
    gold_size = len(task.corpus.tokens)
    corpus = join([task.corpus, Corpus.of(text)]).with_types(task.corpus.spans.names)
    task = replace(
        task,
        corpus=corpus,
        featurizer=teachers.examples.featurizer,
        supervision=task.supervision.extended(gold_size, len(text), PSEUDO_LABEL_WEIGHT),
    )
    examples = _examples(task, rng)
    is_pseudo = (examples.tokens >= gold_size) & (examples.weights > 0)
    trainers = []
    for fold, teacher in zip(folds, teachers.models):
        labels, weights = _pseudo_labels(teacher, text, task.hyperparameters.loss.target_margin)
        gold = np.where(
            is_pseudo, np.append(np.full(gold_size, OUTSIDE), labels)[examples.tokens], examples.gold
        )
        labelled = replace(examples, gold=gold)
        trained = np.ones(gold_size, np.float32) if fold.trained is None else fold.trained
        trainers.append(_trainer(task, labelled.weighted(np.append(trained, weights)), teacher, rng))
    for models, _ in _epochs(task, trainers, examples, folds, SELF_TRAINING_EPOCHS, measure):
        students = teachers._replace(models=models, examples=labelled)
    return students


def scored_entities(folds: Sequence[Fold]) -> int:
    """Folds may share one dev set, whose entities count once."""
    corpora = {id(fold.validation): fold.validation.corpus for fold in folds if fold.validation}
    return sum(len(corpus.gold.starts) for corpus in corpora.values())


def _pseudo_labels(teacher: Model, text: Tokens, target_margin: float) -> tuple[Ints, Floats]:
    """The label of each token, and a weight of 1 where it is sure enough."""
    stages = Calibration(target_margin, outside_bias=PSEUDO_LABEL_BIAS).score_stages()
    decisions = Pipeline(replace(teacher, stages=stages, skips_blanks=False), text.vocab).decide(text)
    return decisions.labels, (decisions.margins > SMALLEST_MARGIN * target_margin).astype(np.float32)


def _examples(task: Task, rng: np.random.Generator) -> Examples:
    window = task.hyperparameters.model.window
    examples = make_examples(
        task.corpus, task.featurizer, window, task.hyperparameters.training.caseless, rng
    )
    weights = task.supervision.weights
    return examples if weights is None else examples.weighted(weights)


def _of_fold(examples: Examples, fold: Fold) -> Examples:
    return examples if fold.trained is None else examples.weighted(fold.trained.astype(np.float32))


def _trainer(task: Task, examples: Examples, base: Model | None, rng: np.random.Generator) -> Trainer:
    types = task.corpus.spans.names
    network = random_network(examples.featurizer, types, task.hyperparameters.model, rng)
    if base:
        inherit(network, examples.featurizer, types, base)
    return Trainer(network, examples, LabelSet(types), task.hyperparameters, task.supervision, rng)


def _epochs(
    task: Task,
    trainers: Sequence[Trainer],
    examples: Examples,
    folds: Sequence[Fold],
    count: int,
    measure: str,
) -> Iterator[tuple[list[Model], dict[str, float]]]:
    """After each epoch: the models, and their mean figures with the pooled F1 if the folds are scored."""
    types = list(task.corpus.spans.names)
    for epoch in range(1, count + 1):
        results = []
        for number, trainer in enumerate(trainers):

            def report(done: float, epoch: int = epoch, number: int = number) -> None:
                task.listener.step(f"epoch {epoch:2}", (number + done) / len(trainers))

            results.append(trainer.run_epoch(report))
        models = [Model(types, examples.featurizer, trainer.averaged()) for trainer in trainers]
        figures = {"epoch": epoch} | dict(zip(EpochFigures._fields, map(fmean, zip(*results))))
        scores = [fold.validation.score_model(model) for fold, model in zip(folds, models) if fold.validation]
        if scores:
            figures["f1"] = Scores.total(scores).f1
        task.listener.epoch(figures, measure if scores else "")
        yield models, figures
