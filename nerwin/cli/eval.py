"""The `nerwin eval` command."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from nerwin.cli.corpus_options import corpus_format_option
from nerwin.cli.options import (
    CommandWithLayout,
    encoding_option,
    given_layout,
    json_option,
    layout_options,
    model_option,
    type_options,
)
from nerwin.cli.output import say, show, show_json, warn
from nerwin.data.layout_options import LayoutOptions
from nerwin.errors import ConfigError
from nerwin.files import NLTK_PREFIX

if TYPE_CHECKING:
    from nerwin.data.type_map import TypeMap
    from nerwin.evaluation.analysis import Evaluation
    from nerwin.model.model import ModelMetadata
    from nerwin.tools.evaluate import Evaluator, NamedModel

_STORED_SPLITS = ("test", "dev", "cross-validated", "held-out")  # in order of preference


@click.command("eval", cls=CommandWithLayout, short_help="Score a model, and show what it gets wrong.")
@click.argument("file", required=False)
@model_option
@click.option("--predictions", metavar="FILE", help="Score another system's tags or spans, not a model.")
@click.option("--predictions-field", metavar="NAME", help="The field that holds them.  [default: detected]")
@click.option("--against", metavar="MODEL", help="Compare with this model, using a paired test.")
@click.option("--errors", is_flag=True, help="List the mistakes in context, the most frequent first.")
@click.option("--html", metavar="FILE", help="Also write an HTML page with scores, curves and errors.")
@corpus_format_option
@click.option(
    "--strict", is_flag=True, help="Leave out entities with illegal tags, as seqeval's strict mode does."
)
@type_options
@json_option
@encoding_option
@layout_options
def command(
    file: str | None,
    model: str | None,
    predictions: str | None,
    predictions_field: str | None,
    against: str | None,
    errors: bool,
    html: str | None,
    kind: str | None,
    strict: bool,
    type_map: "TypeMap",
    as_json: bool,
    encoding: str | None,
    layout: LayoutOptions,
) -> None:
    """Score a model, or another system's predictions, against the gold FILE.

    Without FILE a model is scored on its own test file, or else its dev file.
    Predicted spans are compared by character offsets, so the tokenizers may differ.
    With --predictions and no FILE, the last two columns are the gold and the predicted tags.

    \b
    Examples:
      nerwin eval test.conll --errors --html report.html
      nerwin eval test.conll --model new.nerwin --against old.nerwin
      nerwin eval test.conll --predictions theirs.conll --strict
      nerwin eval test.jsonl --predictions spacy.jsonl --map PERSON=PER --types PER
    """
    from nerwin.io.pages import check_page_path, write_page
    from nerwin.tools.evaluate import Evaluator

    if predictions is not None and model is not None:
        raise ConfigError("give --model or --predictions, not both; --against MODEL compares the two")
    if predictions_field is not None and predictions is None:
        raise ConfigError("--predictions-field goes with --predictions")
    if html is not None:
        check_page_path(html)
    baseline = _load(against) if against else None
    evaluator = Evaluator(encoding or "utf-8", layout, kind, strict, baseline, say, type_map)
    if predictions is not None:
        evaluation = evaluator.of_predictions(
            [predictions], None if file is None else [file], predictions_field
        )
    elif file is not None:
        evaluation = evaluator.of_model(_load(model), [file])
    else:
        named = _load(model)
        metadata = named.model.metadata
        paths = _configured_files(metadata)
        if not paths:
            _show_stored(metadata, as_json, needs_file=any((strict, errors, html, against, type_map)))
            return
        evaluator = _reading_as_in_training(evaluator, metadata, encoding, layout)
        evaluation = evaluator.of_model(named, paths, are_own=True)
    for notice in evaluation.notices:
        warn(notice)
    if html is not None:  # before printing, which ends the run if a pipe is closed
        write_page(html, evaluation.to_html())
        say(f"Wrote {html}.")
    _show(evaluation, as_json, errors)


def _load(path: str | None) -> "NamedModel":
    import nerwin
    from nerwin.model.paths import model_path
    from nerwin.tools.evaluate import NamedModel

    return NamedModel(model_path(path), nerwin.load(path).model)


def _show(evaluation: "Evaluation", as_json: bool, errors: bool) -> None:
    from nerwin.evaluation.report import format_group

    if as_json:
        report = evaluation.to_json()
        if errors:
            report["mistakes"] = [mistake.to_json() for mistake in evaluation.mistakes()]
        show_json(report)
        return
    groups = evaluation.mistake_groups() if errors else []
    if groups:
        show("\n".join(map(format_group, groups)) + "\n")
    show(str(evaluation))


def _reading_as_in_training(
    evaluator: "Evaluator", metadata: "ModelMetadata", encoding: str | None, layout: LayoutOptions
) -> "Evaluator":
    """The model's own files are read with its config's encoding and layout, unless the user gives others."""
    data = metadata.config.get("data") or {}
    stored_layout = data.get("layout") or {}
    layout = LayoutOptions(**(stored_layout | given_layout(layout)))
    encoding = encoding or data.get("encoding") or "utf-8"
    return replace(evaluator, encoding=encoding, layout=layout)


def _configured_files(metadata: "ModelMetadata") -> list[str]:
    """The model's test data if it is available, else its dev data."""
    from nerwin.model.paths import found_again

    for split in ("test", "dev"):
        paths = [found_again(file) for file in metadata.data.get(split, [])]
        missing = [path for path in paths if not _is_available(path)]
        if missing:
            warn(f"the model's {split} file is no longer at {missing[0]}")
        elif paths:
            say(f"scoring the model's {split} data: {', '.join(paths)}")
            return paths
    return []


def _is_available(path: str) -> bool:
    """Pipes and devices do not count, so that a model file cannot make eval wait for input."""
    return path.startswith(NLTK_PREFIX) or Path(path).is_file() or Path(path).is_dir()


def _show_stored(metadata: "ModelMetadata", as_json: bool, needs_file: bool) -> None:
    from nerwin.evaluation.report import format_scores
    from nerwin.evaluation.scores import Scores
    from nerwin.tools.info import interval_text

    split = next((split for split in _STORED_SPLITS if split in metadata.scores), None)
    if split is None or needs_file:
        raise ConfigError("the model has no test or dev file available; name a gold FILE to score it on")
    warn(f"no test or dev file is available; these are the {split} scores stored at training time")
    stored = metadata.scores[split]
    scores = Scores.from_json(stored)
    if as_json:
        show_json(stored | scores.to_json())
        return
    show(format_scores(scores))
    interval = interval_text(stored)
    if interval:
        show(f"F1: {interval}")
