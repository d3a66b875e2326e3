"""From a task to a finished model: train one or more networks, score them, merge, calibrate, fit the gate.

| validation data             | networks                            | the score is named |
| a dev set                   | each trains on everything           | (by the caller)    |
| folds of a small corpus     | one for each fold                   | cross-validated    |
| a share of a large corpus   | one, and then a refit on everything | held-out           |
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from nerwin.data.corpus import Corpus
from nerwin.evaluation.report import percent
from nerwin.evaluation.scores import Scores
from nerwin.model.model import Model, ModelMetadata
from nerwin.tagging.blas import one_blas_thread
from nerwin.training.calibration import Calibration, fit_calibration
from nerwin.training.ensemble import Ensemble, scored_entities, self_train, train_ensemble
from nerwin.training.examples import Examples
from nerwin.training.gate import fit_gate
from nerwin.training.merging import merge
from nerwin.training.regularizers import PENALISED
from nerwin.training.task import Fold, Task
from nerwin.training.validation import Validation, pooled_scores

FEWEST_DEV_ENTITIES = 100  # fewer choose epochs and biases by luck
_NETWORKS_IF_SMALL = 3
_NETWORKS_IF_TINY = 5
_TINY_TOKENS = 25_000
# The mean of several networks is less sure of rare labels than each of them, so it needs more of a bias.
MERGED_OUTSIDE_BIAS = 0.4


class _Trial(NamedTuple):
    """Networks that were scored on validation data."""

    ensemble: Ensemble
    calibration: Calibration
    scores: dict[str, Any]  # as a model stores them
    uses_text: bool


class _Fitted(NamedTuple):
    model: Model
    examples: Examples  # that it was trained on


def score_model(model: Model, corpus: Corpus) -> Scores:
    return Validation(corpus).score_model(model)


def fit(task: Task, dev: Validation | None) -> Model:
    with one_blas_thread:  # which also gives the same bytes on any number of cores
        model, examples = _fit_network(task, dev)
        if not task.wants_gate:
            return model
        unseen = dev.corpus if dev else task.text
        checked = (unseen or task.corpus).tokens
        rng = np.random.default_rng([task.hyperparameters.training.seed, 3])
        gate = fit_gate(model, examples, checked, task.hyperparameters.loss.target_margin, rng)
        return replace(model, gate=gate)


def _fit_network(task: Task, dev: Validation | None) -> _Fitted:
    folds = task.folds() if should_hold_out(task, dev) else []
    if folds:
        return _fit_on_folds(task, folds, "No dev file" if dev is None else "The dev data has few entities")
    if dev:
        return _fit_with_dev(task, dev)
    if task.may_hold_out:
        task.listener.note(
            "No dev file, and too few entities to hold some out: training on everything, with no score."
        )
    ensemble = _refit(task, task.hyperparameters.training.epochs, uses_text=task.text is not None)
    return _finished(_merged(task, ensemble), _default_calibration(task, ensemble), ensemble)


def should_hold_out(task: Task, dev: Validation | None) -> bool:
    if dev is None or task.given_fold or not task.may_hold_out:
        return task.may_hold_out
    dev_entities = len(dev.corpus.gold.starts)
    return task.is_small and dev_entities < min(FEWEST_DEV_ENTITIES, len(task.corpus.spans.starts))


def _fit_with_dev(task: Task, dev: Validation) -> _Fitted:
    trial = _best_trial(task, [Fold(validation=dev)] * _network_count(task), task.measure)
    model = _merged(task, trial.ensemble)
    calibration = trial.calibration if len(trial.ensemble.models) == 1 else _calibrate(task, [(model, dev)])
    return _finished(model, calibration, trial.ensemble)


def _fit_on_folds(task: Task, folds: Sequence[Fold], reason: str) -> _Fitted:
    note = task.listener.note
    if len(folds) > 1:
        name = "cross-validated"
        note(f"{reason}: cross-validating on {len(folds)} folds.")
    else:
        name = "held-out"
        note(f"{reason}: holding out sentences with {scored_entities(folds):,} entities.")
    trial = _best_trial(task, folds, f"{name} F1")
    ensemble = trial.ensemble
    if len(folds) == 1:
        note("Refitting on everything.")
        ensemble = _refit(task, ensemble.epochs, trial.uses_text)._replace(history=ensemble.history)
    calibration = _for_merged(trial.calibration, ensemble)
    return _finished(_merged(task, ensemble), calibration, ensemble, {name: trial.scores})


def _best_trial(task: Task, folds: Sequence[Fold], measure: str) -> _Trial:
    """With unlabelled text, the better of the trials with and without it."""
    note = task.listener.note
    epochs = task.hyperparameters.training.epochs
    ensemble = train_ensemble(task, folds, epochs, measure)
    note(f"Keeping epoch {ensemble.epochs}, the last whose {measure} is within noise of the best.")
    plain = _scored(task, folds, ensemble, uses_text=False)
    if task.text is None:
        return plain
    if task.text.featurizer is not task.featurizer:
        note("Training again with word vectors from the unlabelled text.")
        ensemble = train_ensemble(replace(task, featurizer=task.text.featurizer), folds, epochs, measure)
    note(f"Self-training on {len(task.text.tokens):,} tokens of the unlabelled text.")
    with_text = _scored(
        task, folds, self_train(task, folds, ensemble, task.text.tokens, measure), uses_text=True
    )
    best = max(plain, with_text, key=lambda trial: trial.scores["f1"])
    note(
        f"{measure} is {percent(with_text.scores['f1'])} with the unlabelled text and "
        f"{percent(plain.scores['f1'])} without it; the text is {'used' if best.uses_text else 'left out'}."
    )
    return best


def _scored(task: Task, folds: Sequence[Fold], ensemble: Ensemble, uses_text: bool) -> _Trial:
    pairs = [(model, fold.validation) for model, fold in zip(ensemble.models, folds) if fold.validation]
    calibration = _calibrate(task, pairs)
    scores = pooled_scores([(calibration.apply(model), validation) for model, validation in pairs])
    return _Trial(ensemble, calibration, scores, uses_text)


def _calibrate(task: Task, pairs: Sequence[tuple[Model, Validation]]) -> Calibration:
    """Biases act on every type, so they are fitted only on data that labels all of a base model's types."""
    labelled = {name for _, validation in pairs for name in validation.corpus.used_types}
    kept_types = set(task.base.types) & set(task.corpus.spans.names) if task.base else set()
    fits_biases = task.fits_biases and labelled >= kept_types
    return fit_calibration(pairs, task.hyperparameters.loss.target_margin, fits_biases)


def _refit(task: Task, epochs: int, uses_text: bool) -> Ensemble:
    """Trains on everything, with nothing to be scored on."""
    folds = [Fold()] * _network_count(task)
    if not (uses_text and task.text):
        return train_ensemble(task, folds, epochs, measure="")
    teachers = train_ensemble(replace(task, featurizer=task.text.featurizer), folds, epochs, measure="")
    return self_train(task, folds, teachers, task.text.tokens, measure="")


def _network_count(task: Task) -> int:
    if task.hyperparameters.training.networks:
        return task.hyperparameters.training.networks
    if len(task.corpus.tokens) <= _TINY_TOKENS:
        return _NETWORKS_IF_TINY
    return _NETWORKS_IF_SMALL if task.is_small else 1


def _default_calibration(task: Task, ensemble: Ensemble) -> Calibration:
    return _for_merged(Calibration(task.hyperparameters.loss.target_margin), ensemble)


def _for_merged(calibration: Calibration, ensemble: Ensemble) -> Calibration:
    if len(ensemble.models) == 1:
        return calibration
    return replace(calibration, outside_bias=calibration.outside_bias + MERGED_OUTSIDE_BIAS)


def _merged(task: Task, ensemble: Ensemble) -> Model:
    first, *others = ensemble.models
    if not others:
        return first
    task.listener.note(f"Merging {len(ensemble.models)} networks into one.")
    network = merge(
        [model.network for model in ensemble.models],
        ensemble.examples,
        task.hyperparameters,
        np.random.default_rng([task.hyperparameters.training.seed, 2]),
        lambda done: task.listener.step("merging", done),
    )
    return replace(first, network=network)


def _finished(
    model: Model, calibration: Calibration, ensemble: Ensemble, scores: dict[str, Any] | None = None
) -> _Fitted:
    penalised = [array for name, array in model.network.weights.items() if name in PENALISED]
    zero_share = 1 - sum(map(np.count_nonzero, penalised)) / sum(array.size for array in penalised)
    metadata = ModelMetadata(scores=scores or {}, epochs=ensemble.history, zero_share=zero_share)
    return _Fitted(calibration.apply(replace(model, metadata=metadata)), ensemble.examples)
