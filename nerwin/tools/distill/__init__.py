"""Distillation: trains a student on text that a slower teacher labels, and on any gold data."""

from pathlib import Path

from nerwin.config import Config
from nerwin.data.labels import LabelSet
from nerwin.errors import ConfigError
from nerwin.model.model import Model
from nerwin.tools.distill.own_teacher import distill_encoder
from nerwin.tools.distill.request import Request
from nerwin.tools.distill.span_teacher import SPACY_PREFIX, SpanTeacher
from nerwin.tools.distill.student import Student
from nerwin.tools.distill.trained_teachers import distill_span_teacher, distill_tagger
from nerwin.tools.distill.transformer import Transformer
from nerwin.training.progress import Listener

__all__ = ["Request", "distill_model"]


def distill_model(request: Request, config: Config, listener: Listener) -> Model:
    """Everything that can fail is tried before the slow parts, fine-tuning and labelling."""
    student = Student.read(request, config, listener)
    teacher = request.teacher
    if teacher is None:
        teacher = student.language.encoder
        listener.note(f"The text is {student.language.description}, so the teacher is {teacher}.")
    if callable(teacher):
        function = SpanTeacher.of_function(teacher, request.cache_key)
        _refuse_teacher_epochs(request)
        name, model = function.name, distill_span_teacher(function, student)
    elif teacher.startswith(SPACY_PREFIX):
        _refuse_teacher_epochs(request)
        name = SPACY_PREFIX + _public_name(teacher.removeprefix(SPACY_PREFIX))
        model = distill_span_teacher(SpanTeacher.of_spacy(teacher), student)
    else:
        name, model = _public_name(teacher), _distill_transformer(teacher, student)
    model.metadata.config["teacher"] = {"name": name} | model.metadata.config["teacher"]
    return model


def _distill_transformer(name: str, student: Student) -> Model:
    transformer = Transformer(name)
    if transformer.has_trained_head:
        _refuse_teacher_epochs(student.request)
        return distill_tagger(transformer, student)
    if not student.gold:
        raise ConfigError(
            f"{name}: was not trained to tag tokens; give --gold to fine-tune it on your corpus, "
            "or name a tagger such as dslim/bert-base-NER"
        )
    if student.request.names:
        raise ConfigError(
            "--map renames a teacher's types, and this one learns the gold data's; use data.map"
        )
    del transformer  # two would take twice the memory
    labels = LabelSet(student.gold.task.corpus.spans.names)
    return distill_encoder(Transformer(name, labels.names()), student, student.gold)


def _refuse_teacher_epochs(request: Request) -> None:
    if request.teacher_epochs is not None:
        raise ConfigError(
            "--teacher-epochs is for an encoder that is fine-tuned, and this teacher tags already"
        )


def _public_name(teacher: str) -> str:
    """The name to store in the model. The path to a folder is private, so only its last part is kept."""
    folder = Path(teacher)
    return folder.resolve().name if folder.is_dir() else teacher
