import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from nerwin.cli.common import encoding_option, json_option, model_option, say, show, warn
from nerwin.cli.layout import layout_options
from nerwin.errors import ConfigError
from nerwin.files import NLTK_PREFIX
from nerwin.io.corpora import KINDS, LayoutOptions

if TYPE_CHECKING:
    from nerwin.evaluation.analysis import Evaluation
    from nerwin.model.model import ModelMetadata
    from nerwin.tools.evaluate import NamedTagger


@click.command("eval", short_help="Score a model, and show what it gets wrong.")
@click.argument("file", required=False)
@model_option
@click.option("--predictions", metavar="FILE", help="Score this column file of tags, not a model.")
@click.option("--against", metavar="MODEL", help="Compare with this model, by a paired test.")
@click.option("--errors", is_flag=True, help="List each mistake in context, with its file and line.")
@click.option("--html", metavar="FILE", help="Also write a page of scores, curves and errors to filter.")
@click.option("--from", "kind", type=click.Choice(KINDS), help="FILE's format.  [default: found out]")
@click.option(
    "--strict", is_flag=True, help="Leave out entities with illegal tags, as seqeval's strict mode does."
)
@json_option
@encoding_option
@layout_options
def command(
    file: str | None,
    model: str | None,
    predictions: str | None,
    against: str | None,
    errors: bool,
    html: str | None,
    kind: str | None,
    strict: bool,
    as_json: bool,
    encoding: str | None,
    layout: LayoutOptions,
) -> None:
    """Score a model, or another system's tags, against the gold FILE.

    Without FILE a model is scored on its own test file, else its dev file, and the last two
    columns of --predictions are the gold and the predicted tags.

    \b
    Examples:
      nerwin eval test.conll --errors --html report.html
      nerwin eval test.conll --model new.nerwin --against old.nerwin
      nerwin eval test.conll --predictions theirs.conll --strict
    """
    from nerwin.io.pages import check_page_path, write_page
    from nerwin.tools.evaluate import Evaluator

    if predictions is not None and model is not None:
        raise ConfigError("give --model or --predictions, not both; --against MODEL compares the two")
    if html is not None:
        check_page_path(html)
    evaluator = Evaluator(encoding or "utf-8", layout, kind, strict, _load(against) if against else None, say)
    if predictions is not None:
        evaluation = evaluator.of_predictions(predictions, file)
    elif file is not None:
        evaluation = evaluator.of_model(_load(model), [file])
    else:
        record = (named := _load(model)).tagger.model.metadata
        if not (paths := _configured_files(record)):
            return _show_stored(record, as_json, needs_file=any((strict, errors, html, against)))
        data = record.config.get("data") or {}
        given = {name: value for name, value in asdict(layout).items() if value is not None}
        layout = LayoutOptions(**(data.get("layout") or {}) | given)
        evaluator = replace(evaluator, encoding=encoding or data.get("encoding") or "utf-8", layout=layout)
        evaluation = evaluator.of_model(named, paths)
    for notice in evaluation.notices:
        warn(notice)
    if html is not None:  # first, as the reader of a pipe may not stay for the rest
        write_page(html, evaluation.to_html())
        say(f"Wrote {html}.")
    _show(evaluation, as_json, errors)


def _load(path: str | None) -> "NamedTagger":
    import nerwin
    from nerwin.model.paths import model_path
    from nerwin.tools.evaluate import NamedTagger

    return NamedTagger(model_path(path), nerwin.load(path))


def _show(evaluation: "Evaluation", as_json: bool, errors: bool) -> None:
    from nerwin.evaluation.report import format_mistake

    mistakes = list(evaluation.mistakes()) if errors else []
    if as_json:
        listed = {"mistakes": [mistake.to_json() for mistake in mistakes]} if errors else {}
        show(_dumps(evaluation.to_json() | listed))
    else:
        show("\n\n".join(filter(None, ["\n".join(map(format_mistake, mistakes)), str(evaluation)])))


def _configured_files(record: "ModelMetadata") -> list[str]:
    """The model's test data if it is at hand, else its dev data."""
    from nerwin.model.paths import found_again

    for split in ("test", "dev"):
        paths = list(map(found_again, record.data.get(split, [])))
        if missing := [path for path in paths if not _is_at_hand(path)]:
            warn(f"the model's {split} file is no longer at {missing[0]}")
        elif paths:
            say(f"scoring the model's {split} data: {', '.join(paths)}")
            return paths
    return []


def _is_at_hand(path: str) -> bool:
    """A model is not to make us wait on a pipe or a device."""
    return path.startswith(NLTK_PREFIX) or Path(path).is_file() or Path(path).is_dir()


def _show_stored(record: "ModelMetadata", as_json: bool, needs_file: bool) -> None:
    from nerwin.evaluation.report import format_scores
    from nerwin.evaluation.scores import Scores
    from nerwin.tools.info import interval_text

    splits = ("test", "dev", "cross-validated", "held-out")
    stored = next((split for split in splits if split in record.scores), None)
    if stored is None or needs_file:
        raise ConfigError("the model has no test or dev file at hand; name a gold FILE to score it on")
    warn(f"no test or dev file is at hand; these are the {stored} scores stored at training time")
    scores = Scores.from_json(record.scores[stored])
    if as_json:
        show(_dumps(record.scores[stored] | scores.to_json()))
        return
    show(format_scores(scores))
    if interval := interval_text(record.scores[stored]):
        show(f"F1: {interval}")


def _dumps(report: dict[str, Any]) -> str:
    return json.dumps(report, ensure_ascii=False, indent=2)
