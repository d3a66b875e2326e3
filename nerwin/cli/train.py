import click

from nerwin.cli.common import encoding_option, quoted, say, show


@click.command("train", short_help="Train a model on a labelled corpus.")
@click.option(
    "--config",
    "config_path",
    required=True,
    metavar="FILE",
    help="The YAML config; `nerwin init` writes one.",
)
@click.option("--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Override a key of the config.")
@click.option(
    "-o",
    "--output",
    metavar="MODEL",
    help="[default: the config's output, else $NERWIN_MODEL, else model.nerwin]",
)
@encoding_option
def command(config_path: str, overrides: tuple[str, ...], output: str | None, encoding: str | None) -> None:
    """Train a model on a labelled corpus, and save it once it is complete.

    \b
    Examples:
      nerwin train --config nerwin.yaml
      nerwin train --config nerwin.yaml --set loss=hinge --set data.train=mine.conll
    """
    from contextlib import closing

    from nerwin.config import load_config
    from nerwin.errors import ConfigError
    from nerwin.evaluation.report import format_summary
    from nerwin.evaluation.scores import Scores
    from nerwin.formats.files import STANDARD_STREAM, check_not_input, check_writable
    from nerwin.model.container import check_replaceable
    from nerwin.model.file import model_path, save_model
    from nerwin.runs.train import train_model
    from nerwin.training.progress import Printer

    config = load_config(config_path, [*overrides, *([f"data.encoding={encoding}"] if encoding else [])])
    path = model_path(output, config.output)
    if path == STANDARD_STREAM:
        raise ConfigError("a model cannot go to standard output; name a file")
    check_writable(path)
    check_not_input(
        path, [config_path, *config.data.train, *config.data.dev, *config.data.test, *config.data.old]
    )
    check_replaceable(path)
    with closing(Printer()) as printer:
        model = train_model(config, printer)
    save_model(model, path)
    for split, scores in model.record.scores.items():
        show(format_summary(split, Scores.from_json(scores)))
    say(f"Saved {path}. Tag text with:")
    show("nerwin tag" + ("" if path == model_path() else f" --model {quoted(path)}") + " file.txt")
