"""Options and printing that the commands share."""

import os
import re
import shlex

import click

from nerwin.io.documents import INPUT_KINDS
from nerwin.terminal import printable

encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    help="Python codec of files without a byte-order mark.  [default: utf-8]",
)
input_kind_option = click.option(
    "--from",
    "input_kind",
    type=click.Choice(list(INPUT_KINDS), case_sensitive=False),
    help="What the input is.  [default: by its extension, else text]",
)
text_field_option = click.option(
    "--text-field", default="text", metavar="NAME", help="Where jsonl or csv has its text.", show_default=True
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
model_option = click.option(
    "--model", metavar="MODEL", help="The model file.  [default: $NERWIN_MODEL, else model.nerwin]"
)


def say(note: str) -> None:
    """A line on standard error that --quiet hides."""
    import logging  # late, as --help does not need it

    logging.getLogger(__name__).info(note)


def warn(warning: str) -> None:
    import logging

    logging.getLogger(__name__).warning(warning)


def show(result: str) -> None:
    click.echo(printable(result))


def quoted(path: str) -> str:
    """As the user's shell needs it typed. cmd.exe knows only double quotes."""
    if os.name != "nt":
        return shlex.quote(path)
    return path if re.fullmatch(r"[\w.:\\/-]+", path) else f'"{path}"'
