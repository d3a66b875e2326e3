"""The `nerwin tag` command."""

import os
import sys
from typing import TYPE_CHECKING

import click

from nerwin.cli.options import (
    CommandWithLayout,
    encoding_option,
    input_kind_option,
    layout_options,
    model_option,
    text_field_option,
    type_options,
)
from nerwin.cli.output import say
from nerwin.data.layout_options import LayoutOptions
from nerwin.errors import DataError
from nerwin.io.writers import OUTPUT_KINDS

if TYPE_CHECKING:
    from nerwin.data.type_map import TypeMap


@click.command("tag", cls=CommandWithLayout, short_help="Find the entities in text.")
@click.argument("files", nargs=-1, metavar="[FILE]...")
@model_option
@input_kind_option
@click.option(
    "--to",
    "output_kind",
    type=click.Choice(list(OUTPUT_KINDS), case_sensitive=False),
    help="The output format.  [default: by the extension of --output, else text]",
)
@text_field_option
@click.option(
    "-o",
    "--output",
    default="-",
    metavar="FILE",
    help="Replaced only when the run is complete.  [default: standard output]",
)
@click.option(
    "--min-score", default=0.0, metavar="P", help="Leave out entities with a lower score, from 0 to 1."
)
@type_options
@click.option(
    "--explain", is_flag=True, help="Show what contributed to each entity's label, in text or jsonl."
)
@click.option(
    "--uncertain",
    type=click.IntRange(min=1),
    metavar="N",
    help="Write only the N most uncertain sentences, for labelling.",
)
@click.option(
    "--workers",
    type=click.IntRange(min=1),
    metavar="N",
    help="Number of processes.  [default: by the input size and the CPUs]",
)
@encoding_option
@layout_options
def command(
    files: tuple[str, ...],
    model: str | None,
    input_kind: str | None,
    output_kind: str | None,
    text_field: str,
    output: str,
    min_score: float,
    type_map: "TypeMap",
    explain: bool,
    uncertain: int | None,
    workers: int | None,
    encoding: str | None,
    layout: LayoutOptions,
) -> None:
    """Find the entities in files, folders or standard input.

    A malformed record or unreadable file is reported and skipped. The exit status is then 1, and an existing
    --output is left unchanged.

    \b
    Examples:
      echo "Ada flew to Paris." | nerwin tag
      nerwin tag articles/ --output entities.jsonl
      nerwin tag tickets.csv --text-field body --output entities.csv
      nerwin tag posts.parquet --types PER,ORG --output tagged.parquet
      nerwin tag articles/ --uncertain 100 --to label-studio --output tasks.json
    """
    import nerwin
    from nerwin.api.tag_files import describe_skipped, tag_files
    from nerwin.io.output_files import check_not_input
    from nerwin.messages import shows_notes
    from nerwin.model.paths import model_path

    # Arrow's own allocator keeps tens of megabytes that it has freed.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    check_not_input(output, [model_path(model)])
    tagger = nerwin.load(model)
    type_map.check(tagger.labels, "the model")  # here, so that a message names the command's options
    if not files and sys.stdin and sys.stdin.isatty():
        say("Type or paste text, and end the input to finish.")
    skipped = tag_files(
        tagger,
        files or "-",
        output,
        input_kind=input_kind,
        output_kind=output_kind,
        text_field=text_field,
        encoding=encoding or "utf-8",
        layout=layout,
        min_score=min_score,
        rename=type_map.new_names,
        types=type_map.kept,
        explain=explain,
        uncertain=uncertain,
        workers=workers,
        progress_bar=shows_notes(),
    )
    if skipped:
        raise DataError(f"the output is incomplete: {describe_skipped(skipped)}, as named above")
