"""Distils a teacher that tags already: a transformer with a tagging head, a spaCy pipeline or a function."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nerwin.data.corpus import Corpus
from nerwin.data.type_map import TypeMap
from nerwin.errors import DataError
from nerwin.io.output_files import cache_folder
from nerwin.model.model import Model
from nerwin.tokenize.learning import learn_tokenizer, tokenize_corpus
from nerwin.tools.distill.pseudo_labels import Labeller, PseudoLabels
from nerwin.tools.distill.scheme import Scheme, mismatches, student_types, taught_types
from nerwin.tools.distill.span_teacher import SpanLabeller, SpanTeacher
from nerwin.tools.distill.student import Student
from nerwin.tools.distill.teacher import TransformerLabeller
from nerwin.tools.distill.transformer import Transformer
from nerwin.tools.train.preparation import MOST_TYPES, Prepared
from nerwin.tools.train.run import train_prepared
from nerwin.training.fitting import score_model
from nerwin.training.supervision import Supervision
from nerwin.training.task import Task
from nerwin.training.validation import Validation

logger = logging.getLogger(__name__)


def distill_tagger(transformer: Transformer, student: Student) -> Model:
    scheme = Scheme.of_tags(transformer.tags, transformer.name)
    scheme.rename(student.request.names, _matched_types(transformer.name, scheme.types, student))
    student = student.with_vectors(transformer.name, transformer.vectors(), transformer.is_from_hub)
    labeller = TransformerLabeller(
        transformer, scheme, student.pool, cache_folder(), student.budget, student.listener
    )
    return _train(student, *_labelled(labeller, student))


def distill_span_teacher(teacher: SpanTeacher, student: Student) -> Model:
    names = student.request.names
    if teacher.types is not None:
        _matched_types(teacher.name, teacher.types, student)
    student = student.with_vectors(teacher.name, teacher.vectors, may_download=False)
    type_map = TypeMap(names, kept=student.gold_types)
    labeller = SpanLabeller(teacher, type_map, student.pool, student.rules, student.budget, student.listener)
    labelled, held_out = _labelled(labeller, student)
    if teacher.types is None:
        used_names = {old: new for old, new in names.items() if old in labeller.seen_types}
        student = replace(student, request=replace(student.request, names=used_names))
        if labeller.seen_types:
            _matched_types(teacher.name, sorted(labeller.seen_types), student)

    # The teacher has its own idea of tokens, so its labels are treated as an annotator's are.
    if not student.gold:
        student = replace(student, rules=learn_tokenizer([labelled.corpus], student.config.tokenizer))
    labelled = labelled._replace(corpus=tokenize_corpus(labelled.corpus, student.rules))
    return _train(student, labelled, tokenize_corpus(held_out, student.rules) if held_out else None)


def _matched_types(teacher: str, teacher_types: Sequence[str], student: Student) -> list[str]:
    """The student's types. Those that only the teacher or only the gold data has get a warning."""
    student.listener.note(f"{teacher}: tags {', '.join(teacher_types)}")
    if len(teacher_types) > MOST_TYPES:
        raise DataError(f"{teacher}: has {len(teacher_types):,} types, and the limit is {MOST_TYPES}")
    names = student.request.names
    types = student_types(teacher_types, student.gold_types, names)
    for line in mismatches(taught_types(teacher_types, names), types):
        logger.warning(line)
    return types


def _labelled(labeller: Labeller, student: Student) -> tuple[PseudoLabels, Corpus | None]:
    """What to learn from and, without gold data, what to measure agreement on."""
    training, held_out = student.choose_sentences(labeller)
    labelled = labeller.label(training, soft=student.learns_distribution)
    measured = labeller.label(held_out).corpus if len(held_out) else None
    student.listener.note(labeller.cache.summary())
    return labelled, measured if measured and len(measured.spans.starts) else None


def _train(student: Student, labelled: PseudoLabels, held_out: Corpus | None) -> Model:
    if not len(labelled.corpus.spans.starts):
        raise DataError(
            f"{', '.join(student.request.text)}: the teacher found no entity there; give more text"
        )
    if student.gold:
        prepared = replace(student.gold, task=student.task_with_gold(student.gold.task, labelled))
    else:
        corpus = labelled.corpus
        task = Task(
            corpus,
            student.featurizer,
            student.config.hyperparameters,
            supervision=Supervision(soft=labelled.soft, trusted=np.zeros(len(corpus.tokens), bool)),
            listener=student.listener,
            measure="agreement",
            may_hold_out=False,
        )
        dev = Validation(held_out) if held_out else None
        prepared = Prepared(task, dev, {"train": corpus}, student.rules)
    model = train_prepared(prepared, student.config)

    description: dict[str, float] = {"tokens": len(labelled.corpus.tokens)}
    if held_out:
        description["agreement"] = round(score_model(model, held_out).f1, 4)
    elif not student.gold:
        logger.warning("the held-out text has no entity, so agreement with the teacher was not measured")
    model.metadata.config["teacher"] = description
    return model
