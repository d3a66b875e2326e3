"""The functions of the Python API. Each imports what it needs late, so that `load` is fast."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from nerwin.api.tagger import Tagger
from nerwin.data.layout_options import LayoutOptions
from nerwin.io.input_files import AnyPath, path_list
from nerwin.model.paths import model_path
from nerwin.model.serialization import load_model

if TYPE_CHECKING:
    from nerwin.config import ConfigSource
    from nerwin.evaluation.analysis import Evaluation
    from nerwin.tools.distill.span_teacher import SpanFunction
    from nerwin.tools.label_errors import Suspect
    from nerwin.tools.tune import Tuning
    from nerwin.training.progress import Listener

Examples = AnyPath | Iterable[Any]  # paths, pairs, records, a dataset or a data frame


def load(path: AnyPath | None = None) -> Tagger:
    """Open a saved model: `path`, else `NERWIN_MODEL`, else `model.nerwin`."""
    return Tagger(load_model(model_path(path)))


def train(
    examples: "Examples | ConfigSource | None" = None,
    overrides: Sequence[str] = (),
    *,
    preset: str | None = None,
    config: "ConfigSource | None" = None,
    dev: Examples | None = None,
    test: Examples | None = None,
    unlabelled: AnyPath | Sequence[AnyPath] | None = None,
    rename: Mapping[str, str] | None = None,
    layout: LayoutOptions | None = None,
    verbose: bool = False,
) -> Tagger:
    """Train on examples, or on the corpus that a config names. Nothing is saved until `Tagger.save`.

    `examples` is a path, (tokens, tags) or (text, spans) pairs, a `datasets.Dataset` or a data frame. A file
    or a mapping that is a config counts as `config`. Its keys override the preset's, and each of `overrides`
    is `KEY=VALUE`, as for `--set`. `rename` is `data.map`. With `verbose`, progress goes to standard error.
    """
    from nerwin.tools.train.arguments import train_on

    data = {"unlabelled": unlabelled, "map": rename, "layout": layout}
    splits = {"train": examples, "dev": dev, "test": test}
    with _as_warnings(verbose):
        return Tagger(train_on(splits, config, preset, data, overrides, _listener(verbose)))


def evaluate(
    tagger: Tagger,
    corpus: Examples,
    *,
    against: Tagger | None = None,
    encoding: str = "utf-8",
    layout: LayoutOptions | None = None,
    kind: str | None = None,
    strict: bool = False,
    rename: Mapping[str, str] | None = None,
    types: str | Iterable[str] | None = None,
) -> "Evaluation":
    """Precision, recall and F1 of the tagger on labelled files or examples, with an analysis of its errors.

    `against` is another tagger to compare it with. `kind`, `rename` and `types` are the command's `--from`,
    `--map` and `--types`. `strict` leaves out gold entities whose tags are illegal.
    """
    from nerwin.data.type_map import TypeMap
    from nerwin.io.in_memory import labelled
    from nerwin.tools.evaluate import Evaluator, NamedModel

    other = None if against is None else NamedModel("the other model", against.model)
    type_map = TypeMap.of_keywords(rename, types)
    evaluator = Evaluator(encoding, layout or LayoutOptions(), kind, strict, other, type_map=type_map)
    with _as_warnings():
        evaluation = evaluator.of_model(NamedModel("the model", tagger.model), labelled(corpus, "examples"))
        _log_notices(evaluation)
    return evaluation


def evaluate_predictions(
    predictions: Examples,
    gold: Examples | None = None,
    *,
    against: Tagger | None = None,
    encoding: str = "utf-8",
    layout: LayoutOptions | None = None,
    kind: str | None = None,
    strict: bool = False,
    field: str | None = None,
    rename: Mapping[str, str] | None = None,
    types: str | Iterable[str] | None = None,
) -> "Evaluation":
    """Score another system's predictions. Each side is a file, examples, or a list of tags for each sentence.

    Spans are compared by character offsets, and `field` names the field that holds the predicted ones.
    Without `gold`, the last column of a file is scored against the one before. `strict` leaves out entities
    whose tags are illegal, as seqeval's strict mode does. The other arguments are those of `evaluate`.
    """
    from nerwin.data.type_map import TypeMap
    from nerwin.io.in_memory import labelled
    from nerwin.tools.evaluate import Evaluator, NamedModel

    other = None if against is None else NamedModel("the model", against.model)
    type_map = TypeMap.of_keywords(rename, types)
    evaluator = Evaluator(encoding, layout or LayoutOptions(), kind, strict, other, type_map=type_map)
    gold_data = None if gold is None else labelled(gold, "gold")
    with _as_warnings():
        evaluation = evaluator.of_predictions(labelled(predictions, "predictions"), gold_data, field)
        _log_notices(evaluation)
    return evaluation


def find_suspects(
    corpus: AnyPath | Sequence[AnyPath],
    *,
    encoding: str = "utf-8",
    layout: LayoutOptions | None = None,
    kind: str | None = None,
    workers: int = 1,
) -> list["Suspect"]:
    """The annotations of labelled files that are most likely wrong or missing, likeliest first."""
    from nerwin.io.corpora import read_corpus
    from nerwin.tools.label_errors import suspects_of
    from nerwin.training.progress import Listener

    with _as_warnings():
        reading = read_corpus(path_list(corpus), encoding, layout or LayoutOptions(), kind)
        return suspects_of(reading.corpus, Listener(), max(workers, 1))


def tune(
    config: "ConfigSource",
    overrides: Sequence[str] = (),
    *,
    seconds: float = 60,
    workers: int = 1,
    verbose: bool = False,
) -> "Tuning":
    """Search for better settings on dev. The result's `config` is a mapping that `train` takes."""
    from nerwin.config import load_config
    from nerwin.tools.tune import tune_config

    with _as_warnings(verbose):
        return tune_config(load_config(config, overrides), seconds, _listener(verbose), max(workers, 1))


def distill(
    text: AnyPath | Sequence[AnyPath],
    teacher: "AnyPath | SpanFunction | None" = None,
    config: "ConfigSource | None" = None,
    overrides: Sequence[str] = (),
    *,
    max_tokens: int | None = None,
    gold: AnyPath | Sequence[AnyPath] = (),
    dev: AnyPath | Sequence[AnyPath] = (),
    gold_weight: float | None = None,
    teacher_epochs: int | None = None,
    cache_key: str | None = None,
    rename: Mapping[str, str] | None = None,
    input_kind: str | None = None,
    text_field: str = "text",
    encoding: str = "utf-8",
    layout: LayoutOptions | None = None,
    verbose: bool = False,
) -> Tagger:
    """Train on files of text that a teacher labels. The corpus that `config` names is not used.

    `teacher` is what `--teacher` takes, or a function from a list of texts to a list of (start, end, label)
    for each. A function's answers are cached only under a `cache_key`, which must change when they do.
    `rename` is the command's `--map`. `encoding` and `layout` apply to the text; the gold files take theirs
    from the config.
    """
    from nerwin.config import load_student_config
    from nerwin.config.presets import preset_path
    from nerwin.io.documents import InputOptions
    from nerwin.tools.distill import Request, distill_model

    reading = InputOptions(input_kind, text_field, encoding, layout or LayoutOptions())
    request = Request(
        text=path_list(text),
        teacher=teacher if teacher is None or callable(teacher) else os.fspath(teacher),
        reading=reading,
        max_tokens=max_tokens,
        gold=path_list(gold),
        dev=path_list(dev),
        gold_weight=gold_weight,
        names=rename or {},
        teacher_epochs=teacher_epochs,
        cache_key=cache_key,
    )
    if config is None:
        config = preset_path("student")
    settings = load_student_config(config, overrides)
    with _as_warnings(verbose):
        return Tagger(distill_model(request, settings, _listener(verbose)))


def _as_warnings(verbose: bool = False) -> AbstractContextManager[None]:
    from nerwin.messages import as_warnings  # late, as loading and tagging do not need `logging`

    return as_warnings(verbose)


def _listener(verbose: bool) -> "Listener":
    from nerwin.training.progress import Listener, Printer

    return Printer() if verbose else Listener()


def _log_notices(evaluation: "Evaluation") -> None:
    import logging

    for notice in evaluation.notices:
        logging.getLogger(__name__).warning(notice)
