"""The `nerwin train` command."""

import click

from nerwin.cli.options import (
    CommandWithLayout,
    complete_preset,
    config_overrides,
    encoding_option,
    layout_options,
    map_option,
    set_option,
)
from nerwin.cli.output import (
    check_model_output,
    quoted,
    save_and_report,
    say,
)
from nerwin.data.layout_options import LayoutOptions
from nerwin.errors import ConfigError


@click.command("train", cls=CommandWithLayout, short_help="Train a model on a labelled corpus.")
@click.argument("corpus", required=False)
@click.option(
    "--preset",
    metavar="NAME",
    shell_complete=complete_preset,
    help="Built-in settings, such as fast, english or multilingual.",
)
@click.option(
    "--config",
    "config_path",
    metavar="FILE",
    help="A YAML config, whose keys override the preset's; `nerwin init` writes one.",
)
@click.option("--dev", metavar="FILE", help="The dev file, which selects the best epoch.")
@click.option("--test", metavar="FILE", help="The test file, which is scored once.")
@click.option("--unlabelled", metavar="TEXT", help="A file or folder of raw text, to learn from too.")
@map_option
@set_option
@click.option(
    "-o",
    "--output",
    metavar="MODEL",
    help="[default: the config's output, else $NERWIN_MODEL, else model.nerwin]",
)
@encoding_option
@layout_options
def command(
    corpus: str | None,
    preset: str | None,
    config_path: str | None,
    dev: str | None,
    test: str | None,
    unlabelled: str | None,
    pairs: tuple[str, ...],
    overrides: tuple[str, ...],
    output: str | None,
    encoding: str | None,
    layout: LayoutOptions,
) -> None:
    """Train a model on CORPUS, or on the corpus that a config names, and save it once it is complete.

    \b
    Examples:
      nerwin train train.conll
      nerwin train export.json --preset english --dev dev.json
      nerwin train --config nerwin.yaml --set loss=hinge
    """
    from contextlib import closing

    from nerwin.config import is_config_file, load_config, training_settings
    from nerwin.data.type_map import TypeMap
    from nerwin.files import copies_of_output
    from nerwin.model.container import is_model_file
    from nerwin.model.paths import model_path
    from nerwin.tools.train.run import train_model
    from nerwin.training.progress import Printer

    if corpus is None and config_path is None and not overrides:
        raise ConfigError("name a CORPUS to train on, or a config with --config")
    if corpus is not None and config_path is None and is_config_file(corpus):
        config_path, corpus = corpus, None
    data = {
        "train": corpus,
        "dev": dev,
        "test": test,
        "unlabelled": unlabelled,
        "map": TypeMap.parse(pairs).new_names,
        "layout": layout,
    }
    config = load_config(training_settings(config_path, preset, data), config_overrides(overrides, encoding))
    path = model_path(output, config.output)
    check_model_output(path, [*filter(None, [config_path]), *config.inputs])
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
