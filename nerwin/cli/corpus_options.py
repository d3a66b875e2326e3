"""The option that names a corpus's format."""

import click

from nerwin.io.formats import KINDS

corpus_format_option = click.option(
    "--from",
    "kind",
    type=click.Choice(KINDS, case_sensitive=False),
    metavar="FORMAT",
    help=f"The corpus's format: {', '.join(KINDS)}.  [default: detected]",
)
