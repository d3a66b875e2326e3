import click

from nerwin.cli.common import json_option, show


@click.command("info", short_help="Show a model's types, size, config and scores.")
@click.argument("model", required=False)
@json_option
def command(model: str | None, as_json: bool) -> None:
    """Show a model's types, size, config and scores.

    \b
    Example:
      nerwin info model.nerwin
    """
    import json

    from nerwin.model.paths import model_path
    from nerwin.tools.info import format_model_report, model_report

    report = model_report(model_path(model))
    show(json.dumps(report, indent=2, ensure_ascii=False) if as_json else format_model_report(report))
