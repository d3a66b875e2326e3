"""The `nerwin info` command."""

import click

from nerwin.cli.options import (
    json_option,
)
from nerwin.cli.output import (
    show,
    show_json,
)


@click.command("info", short_help="Show a model's types, size, config and scores.")
@click.argument("model", required=False)
@json_option
def command(model: str | None, as_json: bool) -> None:
    """Show a model's types, size, config and scores.

    \b
    Example:
      nerwin info model.nerwin
    """
    from nerwin.model.paths import model_path
    from nerwin.tools.info import format_model_report, model_report

    report = model_report(model_path(model))
    if as_json:
        show_json(report)
    else:
        show(format_model_report(report))
