"""The options that override the layout found in a column file."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Any

import click

from nerwin.data.layout_options import LayoutOptions

# On the command line `--scheme` is the scheme that `convert` writes.
_FLAGS = {"scheme": "from_scheme"}


def layout_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds an option for each field of `LayoutOptions`; the command gets them as one argument, `layout`."""
    names = {_FLAGS.get(field.name, field.name): field for field in fields(LayoutOptions)}

    @wraps(command)
    def with_layout(**arguments: Any) -> None:
        layout = LayoutOptions(**{field.name: arguments.pop(name) for name, field in names.items()})
        command(**arguments, layout=layout)

    decorated: Callable[..., None] = with_layout
    for name, field in reversed(names.items()):
        rule = field.metadata["rule"]
        kind: Any = click.STRING
        metavar: str | None = "NAMES"
        if rule.choices:
            kind, metavar = click.Choice(list(rule.choices), case_sensitive=False), None
        elif rule.minimum is not None:
            kind, metavar = click.IntRange(min=rule.minimum), "N"
        flag = "--" + name.replace("_", "-")
        decorated = click.option(flag, type=kind, metavar=metavar, help=rule.help)(decorated)
    return decorated
