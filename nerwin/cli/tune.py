"""The `nerwin tune` command."""

import click

from nerwin.cli.options import (
    config_overrides,
    encoding_option,
    set_option,
)
from nerwin.cli.output import (
    say,
    show,
    suggest_training,
)
from nerwin.errors import ConfigError

DEFAULT_OUTPUT = "tuned.yaml"
DEFAULT_SECONDS = 60


@click.command("tune", short_help="Search for better settings within a time budget.")
@click.option("--config", "config_path", required=True, metavar="FILE", help="The config to start from.")
@set_option
@click.option(
    "--seconds",
    type=float,
    metavar="N",
    help=f"The time budget.  [default: {DEFAULT_SECONDS}; none with --grid]",
)
@click.option(
    "-o",
    "--output",
    metavar="CONFIG",
    help=f"May replace only a config that tune wrote.  [default: {DEFAULT_OUTPUT}, which must not exist yet]",
)
@click.option(
    "--grid",
    metavar="CHOICES",
    help="Only compare all combinations of some of: loss, regularizer, strength, size, dropout.",
)
@click.option(
    "--workers",
    type=click.IntRange(min=1),
    metavar="N",
    help="Parallel trials.  [default: one per CPU, up to 8]",
)
@encoding_option
def command(
    config_path: str,
    overrides: tuple[str, ...],
    seconds: float | None,
    output: str | None,
    grid: str | None,
    workers: int | None,
    encoding: str | None,
) -> None:
    """Search loss, regularizer, strength, size and dropout on dev, and write a config.

    Your settings are kept unless others also beat them on new seeds. The test file is never read.

    \b
    Examples:
      nerwin tune --config nerwin.yaml --seconds 60
      nerwin tune --config nerwin.yaml --grid loss,regularizer
    """
    from nerwin.config import load_config
    from nerwin.files import STANDARD_STREAM
    from nerwin.io.output_files import writing
    from nerwin.tagging.workers import MOST_BY_DEFAULT, allowed_cpus
    from nerwin.tools.tune import compare_choices, tune_config
    from nerwin.tools.tune.report import config_text
    from nerwin.training.progress import Printer

    config = load_config(config_path, config_overrides(overrides, encoding))
    workers = workers or min(allowed_cpus(), MOST_BY_DEFAULT)
    if grid is not None:
        if output:
            raise ConfigError("--grid only compares, and writes no config; leave out --output")
        choices = [name.strip() for name in grid.split(",")]
        show(compare_choices(config, choices, seconds, Printer(), workers))
        return
    path = output or DEFAULT_OUTPUT
    if path != STANDARD_STREAM:
        _check_output(path, config_path, is_named=bool(output))
    if seconds is None:
        seconds = DEFAULT_SECONDS
    tuning = tune_config(config, seconds, Printer(), workers)
    summary = f"{tuning.table}\n\n{tuning.verdict}"
    if path == STANDARD_STREAM:
        say(summary)  # standard output is for the config
    else:
        show(summary)
    with writing(path) as stream:
        stream.write(config_text(tuning.config, tuning.verdict).encode())
    if path != STANDARD_STREAM:
        suggest_training(path)


def _check_output(path: str, config_path: str, is_named: bool) -> None:
    """An existing file is replaced only if --output names it, and it is empty or tune wrote it."""
    from pathlib import Path

    from nerwin.io.input_files import reading
    from nerwin.io.output_files import check_not_input, check_writable
    from nerwin.tools.tune.report import HEADING

    check_writable(path)
    check_not_input(path, [config_path])
    if not Path(path).is_file():
        return
    if not is_named:
        raise ConfigError(f"{path}: exists already; name it with --output to replace it, or name another")
    with reading(path) as stream:
        if stream.read(len(HEADING)) not in (b"", HEADING.encode()):
            raise ConfigError(
                f"{path}: exists and is not from tune; name another with --output, or delete it"
            )
