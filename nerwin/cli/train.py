"""The `nerwin train` command."""

import click

from nerwin.cli.options import (
    config_overrides,
    encoding_option,
    set_option,
)
from nerwin.cli.output import (
    check_model_output,
    quoted,
    save_and_report,
    say,
)
from nerwin.errors import ConfigError


@click.command("train", short_help="Train a model on a labelled corpus.")
@click.option(
    "--config",
    "config_path",
    required=True,
    metavar="FILE",
    help="The YAML config; `nerwin init` writes one.",
)
@set_option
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
    from nerwin.files import copies_of_output
    from nerwin.model.container import is_model_file
    from nerwin.model.paths import model_path
    from nerwin.tools.train.run import train_model
    from nerwin.training.progress import Printer

    config = load_config(config_path, config_overrides(overrides, encoding))
    path = model_path(output, config.output)
    check_model_output(path, [config_path, *config.inputs])
    base_model = config.training.start_from
    if base_model and not output and copies_of_output(path, [base_model]):
        raise ConfigError(
            f"{path}: is the model of training.start_from; name a new file with --output, "
            f"or replace it with --output {quoted(path)}"
        )
    if is_model_file(path):
        say(f"{path} will be replaced once training is complete; to keep it, name another --output.")
    with closing(Printer()) as printer:
        model = train_model(config, printer)
    save_and_report(model, path)
