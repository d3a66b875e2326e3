import click

from nerwin.cli.common import encoding_option, input_kind_option, text_field_option
from nerwin.cli.layout import layout_options
from nerwin.cli.saving import check_output, save_and_report
from nerwin.data.layout_options import LayoutOptions
from nerwin.errors import ConfigError, excerpt


@click.command("distill", short_help="Train a model on text that a transformer labels.")
@click.argument("text", nargs=-1, required=True, metavar="TEXT...")
@click.option(
    "--teacher", required=True, metavar="HUB_ID_OR_FOLDER", help="A Hugging Face token-classification model."
)
@input_kind_option
@text_field_option
@click.option(
    "--max-tokens",
    type=click.IntRange(min=1),
    metavar="N",
    help="Label only so many: those that teach most.  [default: all]",
)
@click.option("--gold", multiple=True, metavar="FILE", help="Your own labelled corpus, to learn from too.")
@click.option("--dev", multiple=True, metavar="FILE", help="With --gold, the file that chooses the epoch.")
@click.option(
    "--gold-weight", type=float, metavar="N", help="Beside 1 for the teacher's labels.  [default: 3]"
)
@click.option(
    "--map", "pairs", multiple=True, metavar="OLD=NEW", help="Rename a type of the teacher's; OLD=O drops it."
)
@click.option(
    "--config", "config_path", metavar="FILE", help="The student's settings; its corpus is ignored."
)
@click.option("--preset", metavar="NAME", help="A shipped config in place of --config.  [default: student]")
@click.option("--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Override a key of the config.")
@click.option(
    "-o", "--output", metavar="MODEL", help="[default: as for train, but that file must not exist yet]"
)
@encoding_option
@layout_options
def command(
    text: tuple[str, ...],
    teacher: str,
    input_kind: str | None,
    text_field: str,
    max_tokens: int | None,
    gold: tuple[str, ...],
    dev: tuple[str, ...],
    gold_weight: float | None,
    pairs: tuple[str, ...],
    config_path: str | None,
    preset: str | None,
    overrides: tuple[str, ...],
    output: str | None,
    encoding: str | None,
    layout: LayoutOptions,
) -> None:
    """Have a slow tagger label your text, and train a fast model on that.

    Labels are kept as they come, so a run that is stopped goes on where it was.
    The options from --separator on are for conll TEXT whose layout is not found by itself.

    \b
    Examples:
      nerwin distill articles/ --teacher dslim/bert-base-NER --max-tokens 500000
      nerwin distill articles/ --teacher dslim/bert-base-NER --gold train.conll --map PER=PERSON
    """
    from contextlib import closing
    from pathlib import Path

    from nerwin.config import load_student_config
    from nerwin.config.presets import preset_path
    from nerwin.io.documents import InputOptions
    from nerwin.model.paths import model_path
    from nerwin.tools.distill import Request, distill_model
    from nerwin.training.progress import Printer

    if config_path and preset:
        raise ConfigError("give --config or --preset, not both")
    config_path = config_path or preset_path(preset or "student")
    config = load_student_config(
        config_path, [*overrides, *([f"data.encoding={encoding}"] if encoding else [])]
    )
    reading = InputOptions(input_kind, text_field, encoding or "utf-8", layout)
    request = Request(text, teacher, reading, max_tokens, gold, dev, gold_weight, _names(pairs))
    path = model_path(output, config.output)
    check_output(path, [config_path, *text, *gold, *dev, *config.inputs])
    if not output and Path(path).exists():
        raise ConfigError(f"{path}: exists already; name it with --output to replace it, or name another")
    with closing(Printer()) as printer:
        model = distill_model(request, config, printer)
    if not output and Path(path).exists():  # labelling takes long enough for another run to have written it
        raise ConfigError(
            f"{path}: was written meanwhile; run again with --output, which labels nothing anew"
        )
    save_and_report(model, path)


def _names(pairs: tuple[str, ...]) -> dict[str, str]:
    names: dict[str, str] = {}
    for pair in (pair for listed in pairs for pair in listed.split(",")):
        old, equals, new = map(str.strip, pair.partition("="))
        if not equals or names.setdefault(old, new) != new:
            raise ConfigError(f"--map {excerpt(pair)}: write OLD=NEW once for a type, such as PER=PERSON")
    return names
