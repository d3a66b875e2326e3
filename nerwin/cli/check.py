"""The `nerwin check` command."""

import click

from nerwin.cli.corpus_options import corpus_format_option
from nerwin.cli.options import (
    CommandWithLayout,
    encoding_option,
    json_option,
    layout_options,
)
from nerwin.cli.output import (
    show,
    show_json,
)
from nerwin.data.layout_options import LayoutOptions

SHOWN_SUSPECTS = 50


@click.command("check", cls=CommandWithLayout)
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@corpus_format_option
@click.option(
    "--suspects", is_flag=True, help="Cross-validate, and rank the labels most likely wrong or missing."
)
@click.option(
    "--top",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"How many suspects to list.  [default: {SHOWN_SUSPECTS}; all with --json]",
)
@click.option(
    "--workers",
    type=click.IntRange(min=1),
    metavar="N",
    help="Processes for --suspects.  [default: one per CPU]",
)
@json_option
@encoding_option
@layout_options
def command(
    files: tuple[str, ...],
    kind: str | None,
    suspects: bool,
    top: int | None,
    workers: int | None,
    as_json: bool,
    encoding: str | None,
    layout: LayoutOptions,
) -> None:
    """Show a corpus's layout, sizes, types and problems.

    The training file is the first one with `train` in its name, or else the first one.
    A folder counts as one file.

    \b
    Examples:
      nerwin check train.conll dev.conll test.conll
      nerwin check train.conll --suspects
    """
    from nerwin.io.corpora import read_corpus
    from nerwin.tools.check import check_report, report_lines

    if (top or workers) and not suspects:
        raise click.UsageError("--top and --workers need --suspects")
    readings = {path: read_corpus([path], encoding or "utf-8", layout, kind) for path in dict.fromkeys(files)}
    report = check_report(readings)
    if not as_json:
        show("\n".join(report_lines(report)))
    if suspects:
        from nerwin.data.corpus import join
        from nerwin.tagging.workers import allowed_cpus
        from nerwin.tools.label_errors import suspect_lines, suspects_of
        from nerwin.training.progress import Printer

        corpus = join([reading.corpus for reading in readings.values()])
        found = suspects_of(corpus, Printer(), workers or allowed_cpus())
        if as_json:
            report["suspects"] = [suspect.to_json() for suspect in found[:top]]
        else:
            show("\n".join(suspect_lines(found, top or SHOWN_SUSPECTS)))
    if as_json:
        show_json(report)
