"""The `nerwin distill` command."""

import click

from nerwin.cli.options import (
    CommandWithLayout,
    config_overrides,
    encoding_option,
    input_kind_option,
    layout_options,
    set_option,
    text_field_option,
)
from nerwin.cli.output import (
    check_model_output,
    save_and_report,
)
from nerwin.data.layout_options import LayoutOptions
from nerwin.errors import ConfigError


@click.command("distill", cls=CommandWithLayout, short_help="Train a model on text that a slower one labels.")
@click.argument("text", nargs=-1, required=True, metavar="TEXT...")
@click.option(
    "--teacher",
    metavar="ID_OR_FOLDER",
    help="A Hugging Face tagger, an encoder to fine-tune on --gold, or spacy:NAME.  "
    "[default: an encoder for the text's language]",
)
@input_kind_option
@text_field_option
@click.option(
    "--max-tokens",
    type=click.IntRange(min=1),
    metavar="N",
    help="Label only this many tokens, choosing the most informative text.  [default: all]",
)
@click.option("--gold", multiple=True, metavar="FILE", help="Your own labelled corpus.")
@click.option(
    "--dev", multiple=True, metavar="FILE", help="With --gold, the file that selects the best epoch."
)
@click.option(
    "--gold-weight",
    type=float,
    metavar="N",
    help="The weight of --gold; the teacher's labels have 1.  [default: 3]",
)
@click.option(
    "--teacher-epochs", type=int, metavar="N", help="Epochs of fine-tuning.  [default: by the size of --gold]"
)
@click.option(
    "--map",
    "pairs",
    multiple=True,
    metavar="OLD=NEW",
    help="Rename one of the teacher's types; OLD=O drops it.",
)
@click.option(
    "--config", "config_path", metavar="FILE", help="The student's settings; its corpus is ignored."
)
@click.option("--preset", metavar="NAME", help="A built-in config, instead of --config.  [default: student]")
@set_option
@click.option(
    "-o", "--output", metavar="MODEL", help="[default: as for train, but that file must not exist yet]"
)
@encoding_option
@layout_options
def command(
    text: tuple[str, ...],
    teacher: str | None,
    input_kind: str | None,
    text_field: str,
    max_tokens: int | None,
    gold: tuple[str, ...],
    dev: tuple[str, ...],
    gold_weight: float | None,
    teacher_epochs: int | None,
    pairs: tuple[str, ...],
    config_path: str | None,
    preset: str | None,
    overrides: tuple[str, ...],
    output: str | None,
    encoding: str | None,
    layout: LayoutOptions,
) -> None:
    """Label your text with a slow teacher model, and train a fast model on those labels.

    With --gold and a bare encoder, or no --teacher at all, the teacher is first fine-tuned on your corpus.
    The teacher and its labels are cached, so an interrupted run resumes where it stopped.

    \b
    Examples:
      nerwin distill articles/ --gold export.json
      nerwin distill articles/ --teacher spacy:en_core_web_lg
      nerwin distill articles/ --teacher dslim/bert-base-NER --max-tokens 500000
      nerwin distill articles/ --teacher dslim/bert-base-NER --gold train.conll --map PER=PERSON
    """
    from contextlib import closing
    from pathlib import Path

    from nerwin.config import load_student_config
    from nerwin.config.presets import preset_path
    from nerwin.data.type_map import TypeMap
    from nerwin.io.documents import InputOptions
    from nerwin.model.paths import model_path
    from nerwin.tools.distill import Request, distill_model
    from nerwin.training.progress import Printer

    if config_path and preset:
        raise ConfigError("give --config or --preset, not both")
    config_path = config_path or preset_path(preset or "student")
    config = load_student_config(config_path, config_overrides(overrides, encoding))
    input_options = InputOptions(input_kind, text_field, encoding or "utf-8", layout)
    names = TypeMap.parse(pairs).new_names
    request = Request(text, teacher, input_options, max_tokens, gold, dev, gold_weight, names, teacher_epochs)
    path = model_path(output, config.output)
    check_model_output(path, [config_path, *text, *gold, *dev, *config.inputs])
    if not output and Path(path).exists():
        raise ConfigError(f"{path}: exists already; name it with --output to replace it, or name another")
    with closing(Printer()) as printer:
        model = distill_model(request, config, printer)
    if not output and Path(path).exists():  # labelling takes long enough for another run to have written it
        raise ConfigError(
            f"{path}: was created during this run; run again with --output, which reuses the labels"
        )
    save_and_report(model, path)
