"""From corpora to a finished model: train, keep the best epoch, finish; without dev, hold out and refit."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Ints, ranges
from nerwin.data.corpus import Corpus
from nerwin.evaluation.scores import Scores
from nerwin.features.featurizer import Featurizer
from nerwin.model.model import Model
from nerwin.model.network import Network
from nerwin.tagging.blas import one_blas_thread
from nerwin.training import validation as holdout
from nerwin.training.calibration import Calibration, fit_calibration
from nerwin.training.examples import make_examples
from nerwin.training.initialization import inherit, random_network
from nerwin.training.options import Hyperparameters
from nerwin.training.progress import Listener
from nerwin.training.regularizers import PENALISED
from nerwin.training.supervision import Supervision
from nerwin.training.trainer import Epoch, Step, Trainer
from nerwin.training.validation import Validation, pooled_scores

# A small held-out share favours some early epoch by chance, and too few epochs cost more than too many.
_NOISE = 0.4  # of F1, over the root of the number of entities
_CROSS_VALIDATED_TOKENS = 50_000  # a larger corpus holds out one share, which is enough to score


@dataclass
class Task:
    """What is to be learned."""

    corpus: Corpus
    featurizer: Featurizer  # before this corpus's features are added
    hyperparameters: Hyperparameters
    base: Model | None = None
    supervision: Supervision = field(default_factory=Supervision)
    listener: Listener = field(default_factory=Listener)
    measure: str = "dev F1"  # what a score on dev is called
    may_hold_out: bool = True  # where there is no dev

    def part(self, sentences: Ints) -> "Task":
        bounds = self.corpus.tokens.sentence_bounds
        supervision = self.supervision.of_tokens(ranges(bounds[sentences], bounds[sentences + 1]))
        return replace(self, corpus=self.corpus.select(sentences), supervision=supervision)

    def folds(self, most: int = holdout.FOLDS) -> list["Fold"]:
        """Up to `most` folds if the corpus is small, else one. Each has entities on both of its sides."""
        tokens, supervision = self.corpus.tokens, self.supervision
        firsts = tokens.sentence_bounds[:-1]
        trusted = supervision.are_trusted(firsts)
        trusted_tokens = int(np.diff(tokens.sentence_bounds)[trusted].sum())
        count = holdout.FOLDS
        if trusted_tokens > _CROSS_VALIDATED_TOKENS:
            count = round(max(1 / holdout.SHARE, trusted_tokens / holdout.MOST_TOKENS))
        if len(tokens) > _CROSS_VALIDATED_TOKENS:
            most = 1
        sources = np.zeros_like(firsts) if supervision.sources is None else supervision.sources[firsts]
        numbers = holdout.assign_folds(tokens, trusted, sources, count)
        entity_folds = numbers.repeat(np.diff(tokens.sentence_bounds))[self.corpus.spans.starts]
        scored_folds = entity_folds[supervision.are_trusted(self.corpus.spans.starts)]
        usable = [fold for fold in np.unique(scored_folds) if (entity_folds != fold).any()]
        whole = Validation(self.corpus, supervision.unlabelled)
        return [
            Fold(
                self.part(np.flatnonzero(numbers != fold)),
                whole.select(np.flatnonzero((numbers == fold) & trusted)),
            )
            for fold in usable[-most:]
        ]


class Fold(NamedTuple):
    task: Task
    validation: Validation


def score_model(model: Model, corpus: Corpus) -> Scores:
    return Validation(corpus).score_model(model)


def fit(task: Task, dev: Validation | None) -> Model:
    with one_blas_thread:  # which also gives the same bytes on any number of cores
        if dev:
            return _fit_with_dev(task, dev)
        return _fit_with_holdout(task) if task.may_hold_out else _fit_unscored(task)


def _fit_unscored(task: Task) -> Model:
    return Calibration(task.hyperparameters.loss.target_margin).apply(
        _last_epoch(task, task.hyperparameters.training.epochs)
    )


def _fit_with_dev(task: Task, dev: Validation) -> Model:
    (best,), epoch = _best_epoch([Fold(task, dev)], task.measure, noise=0)
    task.listener.note(f"Keeping epoch {epoch}, which has the best {task.measure}.")
    return _finish(task, [(best, dev)]).apply(best)


def _fit_with_holdout(task: Task) -> Model:
    note = task.listener.note
    folds = task.folds()
    if not folds:
        note("No dev file, and too few entities to hold some out: training on everything, with no score.")
        return _fit_unscored(task)
    validations = [fold.validation for fold in folds]
    if len(folds) > 1:
        name = "cross-validated"
        note(f"No dev file: cross-validating on {len(folds)} folds.")
    else:
        name = "held-out"
        note(f"No dev file: holding out {validations[0].corpus.tokens.sentence_count:,} sentences.")
    entities = sum(len(validation.corpus.gold.starts) for validation in validations)
    models, epochs = _best_epoch(folds, f"{name} F1", noise=_NOISE / entities**0.5)
    finish = _finish(task, list(zip(models, validations)))
    record = models[0].metadata
    record.scores[name] = pooled_scores(list(map(finish.apply, models)), validations)
    note(f"Refitting on everything for {epochs} epoch{'s' * (epochs > 1)}.")
    model = _last_epoch(task, epochs)
    return finish.apply(replace(model, metadata=replace(record, zero_share=model.metadata.zero_share)))


def _finish(task: Task, trials: list[tuple[Model, Validation]]) -> Calibration:
    """Biases act on every type, so they are fitted only on data that labels all of a base model's types."""
    labelled = {name for _, validation in trials for name in validation.corpus.used_types}
    covers_base = not task.base or labelled >= set(task.base.types)
    return fit_calibration(trials, task.hyperparameters.loss.target_margin, fits_biases=covers_base)


def _best_epoch(folds: list[Fold], measure: str, noise: float) -> tuple[list[Model], int]:
    """The folds' models at the last epoch whose pooled F1 is within `noise` of the best so far."""
    task = folds[0].task
    options, history, best_f1, chosen = task.hyperparameters.training, [], -1.0, 0
    runs = [_epochs(fold.task, options.epochs) for fold in folds]
    for number, results in enumerate(zip(*runs), 1):
        models = [model for model, _ in results]
        figures = {name: fmean(own[name] for _, own in results) for name in results[0][1]}
        f1 = Scores.total(fold.validation.score_model(model) for fold, model in zip(folds, models)).f1
        history.append(figures | {"epoch": number, "f1": f1})
        task.listener.epoch(history[-1], measure)
        if f1 >= best_f1 - noise:
            best, chosen = models, number
        if f1 > best_f1 - noise or best_f1 == 0:
            best_f1, last_gain = max(best_f1, f1), number
        elif number - last_gain >= options.patience:
            break
    best[0].metadata.epochs = history
    return list(map(_with_zero_share, best)), chosen


def _last_epoch(task: Task, count: int) -> Model:
    for model, figures in _epochs(task, count):  # noqa: B007
        task.listener.epoch(figures, "")
    return _with_zero_share(model)


def _with_zero_share(model: Model) -> Model:
    arrays = [array for name, array in model.network.weights.items() if name in PENALISED]
    model.metadata.zero_share = 1 - sum(map(np.count_nonzero, arrays)) / sum(array.size for array in arrays)
    return model


def _epochs(task: Task, count: int) -> Iterator[tuple[Model, dict[str, float]]]:
    hyperparameters, types = task.hyperparameters, list(task.corpus.spans.names)
    rng = np.random.default_rng(hyperparameters.training.seed)
    examples = make_examples(
        task.corpus, task.featurizer, hyperparameters.model.window, hyperparameters.training.caseless, rng
    )
    if task.supervision.weights is not None:
        examples.shares *= task.supervision.weights[examples.tokens]
    network = random_network(examples.featurizer, types, hyperparameters.model, rng)
    if task.base:
        inherit(network, examples.featurizer, types, task.base)
    trainer = Trainer(network, examples, hyperparameters, rng, task.supervision)
    for number in range(1, count + 1):
        for progress in trainer.epoch():
            match progress:
                case Step(done):
                    task.listener.step(number, done)
                case Epoch(loss, inside_margin, visited, weights):
                    figures = {
                        "epoch": number,
                        "loss": loss,
                        "inside_margin": inside_margin,
                        "visited": visited,
                    }
                    yield Model(types, examples.featurizer, Network(weights, network.activation)), figures
