"""Distils an encoder that is first fine-tuned on the user's own corpus.

Some gold data is held out of the teacher and of a plainly trained model, so that both can be compared with
the student. The two make different mistakes, so the student learns from the sum of their scores.
"""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from nerwin.config import Config, preset_hyperparameters
from nerwin.data.arrays import Floats, Ints
from nerwin.errors import NerwinError
from nerwin.evaluation.report import percent
from nerwin.io.output_files import cache_folder
from nerwin.model.model import Model
from nerwin.tagging.pipeline import Pipeline
from nerwin.tools.distill.fine_tuning import FineTuning, Schedule
from nerwin.tools.distill.scheme import Scheme
from nerwin.tools.distill.student import Student
from nerwin.tools.distill.teacher import Teacher, TransformerLabeller
from nerwin.tools.distill.transformer import Transformer, best_device
from nerwin.tools.train.preparation import Prepared
from nerwin.tools.train.run import train_prepared
from nerwin.training.fitting import fit, should_hold_out
from nerwin.training.progress import Listener
from nerwin.training.supervision import Supervision
from nerwin.training.task import Fold, Task
from nerwin.training.validation import Validation

logger = logging.getLogger(__name__)

PLAIN_WEIGHT = 1.5  # of the plain model's scores, in its target margins, beside the teacher's logits
_FEWEST_ENTITIES_FOR_BIASES = 1000  # on fewer held-out ones, fitted biases do worse than none
_OWNER_ONLY = 0o700


def distill_encoder(transformer: Transformer, student: Student, gold: Prepared) -> Model:
    """The transformer has a new head for the gold data's labels."""
    listener = student.listener
    student = student.with_vectors(transformer.name, transformer.vectors(), transformer.is_from_hub)
    fold = _held_out_fold(gold)
    held_out = fold.validation if fold else gold.dev
    trained = _trained_part(gold.task, fold)
    folder = _private_folder()
    _fine_tune(transformer, trained, folder, student)

    listener.note("Training a model without the teacher, to compare with and to learn from.")
    plain_config = _plain_config(student)
    plain_task = replace(
        gold.task, featurizer=student.featurizer, hyperparameters=plain_config.hyperparameters
    )
    supervision = Supervision(unlabelled=trained.unlabelled)
    quiet_task = replace(plain_task, corpus=trained.corpus, supervision=supervision, listener=Listener())
    plain = fit(quiet_task, None if fold else gold.dev)

    scheme = Scheme.of_types(list(gold.task.corpus.spans.names))
    labeller = TransformerLabeller(transformer, scheme, student.pool, folder, student.budget, listener)
    sentences, _ = student.choose_sentences(labeller)
    scores = _with_plain_scores(labeller.scores(sentences), plain, plain_config, student, sentences)
    listener.note(labeller.cache.summary())
    labelled = labeller.from_scores(sentences, scores, student.learns_distribution)
    task = _holding_out(student.task_with_gold(gold.task, labelled), fold, held_out)
    model = train_prepared(replace(gold, task=task), student.config)

    description: dict[str, object] = {"tokens": len(labelled.corpus.tokens), "fine_tuned": True}
    if held_out:
        f1 = {
            "teacher": teacher_f1(transformer, scheme, held_out),
            "student": model.metadata.scores["held-out"]["f1"] if fold else held_out.score_model(model).f1,
            "plain": held_out.score_model(plain).f1,
        }
        description["f1"] = {name: round(value, 4) for name, value in f1.items()}
        if f1["student"] < f1["plain"]:
            logger.warning(
                f"the student scores {percent(f1['student'])} on the held-out data and plain training "
                f"{percent(f1['plain'])}, so the model is trained without the teacher"
            )
            model = train_prepared(replace(gold, task=plain_task), plain_config)
            description["used"] = False
    model.metadata.config["teacher"] = description
    return model


def _held_out_fold(gold: Prepared) -> Fold | None:
    """None if the dev data will do, or if there are too few entities to hold any out."""
    folds = gold.task.folds() if should_hold_out(gold.task, gold.dev) else []
    return folds[-1] if folds else None


def _trained_part(task: Task, fold: Fold | None) -> Validation:
    whole = Validation(task.corpus, task.supervision.unlabelled)
    if fold is None or fold.trained is None:
        return whole
    return whole.select(np.flatnonzero(fold.trained[task.corpus.tokens.sentence_bounds[:-1]]))


def _holding_out(task: Task, fold: Fold | None, held_out: Validation | None) -> Task:
    """The student's task, scored on what the teacher has not seen. Its gold tokens come first."""
    if fold and fold.trained is not None:
        from_teacher = np.ones(len(task.corpus.tokens) - len(fold.trained), bool)
        fold = fold._replace(trained=np.append(fold.trained, from_teacher))
    entities = len(held_out.corpus.gold.starts) if held_out else 0
    fits_biases = entities >= _FEWEST_ENTITIES_FOR_BIASES
    return replace(task, given_fold=fold, may_hold_out=fold is not None, fits_biases=fits_biases)


def _private_folder() -> Path:
    """A fine-tuned teacher has learned the user's labels, so nobody else may read it."""
    folder = cache_folder() / "teachers"
    try:
        folder.mkdir(_OWNER_ONLY, parents=True, exist_ok=True)
        folder.chmod(_OWNER_ONLY)
    except OSError as error:
        raise NerwinError(
            f"{folder}: the teacher cannot be kept there: {error.strerror}; name a folder in NERWIN_CACHE"
        ) from None
    return folder


def _fine_tune(transformer: Transformer, gold: Validation, folder: Path, student: Student) -> None:
    note = student.listener.note
    schedule = Schedule.for_corpus(gold.corpus, student.request.teacher_epochs)
    fine_tuning = FineTuning(transformer, gold, schedule, folder)
    if fine_tuning.path.exists():
        note(f"{transformer.name} was fine-tuned on this data before.")
    else:
        device, _ = best_device()
        tuning_time = tqdm.format_interval(fine_tuning.seconds())
        labelling_seconds = Teacher(transformer).seconds_per_token(student.pool) * student.budget
        note(
            f"Fine-tuning {transformer.name} on {gold.corpus.tokens.sentence_count:,} sentences for "
            f"{schedule.epochs} epochs will take about {tuning_time} on the {device.type.upper()}. Labelling "
            f"{student.budget:,} tokens will then take about {tqdm.format_interval(labelling_seconds)}; "
            "--max-tokens sets fewer."
        )
    fine_tuning.run(student.listener)
    note(
        f"The teacher is kept in {fine_tuning.path} ({fine_tuning.path.stat().st_size / 1e6:,.0f} MB). "
        "It has learned your labels, so only you can read it; delete it whenever you like."
    )


def _plain_config(student: Student) -> Config:
    """What `train` would use with the student's vectors."""
    plain = preset_hyperparameters(student.language.preset if student.featurizer.tables else "default")
    training = replace(plain.training, seed=student.config.training.seed)
    return replace(
        student.config, model=plain.model, loss=plain.loss, regularizer=plain.regularizer, training=training
    )


def _with_plain_scores(
    scores: Floats, plain: Model, config: Config, student: Student, sentences: Ints
) -> Floats:
    """The teacher's scores of these sentences plus the plain model's, with the best of each row at 0."""
    tokens = student.pool.tokens.select(sentences)
    pipeline = Pipeline(plain, tokens.vocab)
    summed = np.empty_like(scores)
    start = 0
    for block, prediction in pipeline.predictions(tokens):
        rows = slice(start, start + len(block))
        both = scores[rows] + prediction.scores * (PLAIN_WEIGHT / config.loss.target_margin)
        summed[rows] = both - both.max(axis=1, keepdims=True)
        start = rows.stop
    return summed


def teacher_f1(transformer: Transformer, scheme: Scheme, held_out: Validation) -> float:
    tokens = held_out.corpus.tokens
    found = dict(pair for batch in Teacher(transformer).scores(list(tokens.sentences())) for pair in batch)
    scores = np.concatenate([found[sentence] for sentence in range(tokens.sentence_count)])
    return held_out.score(scheme.spans(scores, tokens.sentence_bounds)).f1
