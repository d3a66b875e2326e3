"""The options that several commands share."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, fields
from functools import wraps
from typing import Any

import click

from nerwin.data.layout_options import LayoutOptions
from nerwin.io.documents import INPUT_KINDS
from nerwin.options import Rule, rule_of

encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    help="Python codec of files without a byte-order mark.  [default: utf-8]",
)
input_kind_option = click.option(
    "--from",
    "input_kind",
    type=click.Choice(list(INPUT_KINDS), case_sensitive=False),
    help="The input format.  [default: by the file extension, else text]",
)
text_field_option = click.option(
    "--text-field",
    default="text",
    metavar="NAME",
    help="The jsonl field or csv column that holds the text.",
    show_default=True,
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
map_option = click.option(
    "--map",
    "pairs",
    multiple=True,
    metavar="OLD=NEW",
    help="Rename an entity type; OLD=O drops it. Can be repeated.",
)
model_option = click.option(
    "--model", metavar="MODEL", help="The model file.  [default: $NERWIN_MODEL, else model.nerwin]"
)
set_option = click.option(
    "--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Override a key of the config."
)


def complete_preset(_context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
    from nerwin.config.presets import preset_names

    return [name for name in preset_names() if name.startswith(start)]


def config_overrides(assignments: Iterable[str], encoding: str | None) -> list[str]:
    """What --set and --encoding change in a config."""
    overrides = list(assignments)
    if encoding:
        overrides.append(f"data.encoding={encoding}")
    return overrides


def type_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds --map and --types; the command gets them as one `TypeMap`, the argument `type_map`."""

    @map_option
    @click.option("--types", multiple=True, metavar="A,B", help="Keep only these types, as --map names them.")
    @wraps(command)
    def with_type_map(pairs: tuple[str, ...], types: tuple[str, ...], **arguments: Any) -> None:
        from nerwin.data.type_map import TypeMap  # late, as it imports numpy

        command(**arguments, type_map=TypeMap.parse(pairs, types))

    return with_type_map


_PREFIX = "layout_"  # keeps the layout's parameters apart from the command's own
# The flags that differ from their fields' names. On the command line, --scheme is what `convert` writes.
_LAYOUT_FLAGS = {"scheme": "--from-scheme", "format": "--from"}
_REPLACED_FIELDS = {"--from": _PREFIX + "format", "--text-field": _PREFIX + "fields"}


class _LayoutOption(click.Option):
    """An option that overrides the layout detected in a column file."""


class CommandWithLayout(click.Command):
    """Lists the column layout options, which few users need, in their own section of --help."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        """Leaves out the layout options for which the command has an option of its own."""
        super().__init__(*arguments, **settings)
        own = [parameter for parameter in self.params if not isinstance(parameter, _LayoutOption)]
        replaced = {_REPLACED_FIELDS.get(flag) for parameter in own for flag in parameter.opts}
        self.params = [one for one in self.params if one in own or one.name not in replaced]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        main_rows: list[tuple[str, str]] = []
        layout_rows: list[tuple[str, str]] = []
        for parameter in self.get_params(ctx):
            row = parameter.get_help_record(ctx)
            if row is None or not isinstance(parameter, click.Option):
                continue
            rows = layout_rows if isinstance(parameter, _LayoutOption) else main_rows
            rows.append(row)
        with formatter.section("Options"):
            formatter.write_dl(main_rows)
        with formatter.section("Column layout and fields of the input (detected unless given)"):
            formatter.write_dl(layout_rows)


def layout_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds an option for each field of `LayoutOptions`; the command gets them as one argument, `layout`."""

    @wraps(command)
    def with_layout(**arguments: Any) -> None:
        values = {field.name: arguments.pop(_PREFIX + field.name, None) for field in fields(LayoutOptions)}
        command(**arguments, layout=LayoutOptions(**values))

    decorated: Callable[..., None] = with_layout
    for field in reversed(fields(LayoutOptions)):  # decorators apply from the bottom up
        flag = _LAYOUT_FLAGS.get(field.name, "--" + field.name.replace("_", "-"))
        rule = rule_of(field)
        add_option = click.option(
            flag, _PREFIX + field.name, cls=_LayoutOption, help=rule.help, **_value_settings(field.name, rule)
        )
        decorated = add_option(decorated)
    return decorated


def given_layout(layout: LayoutOptions) -> dict[str, Any]:
    """The layout options that the user set, by their config keys."""
    return {name: value for name, value in asdict(layout).items() if value is not None}


def _value_settings(name: str, rule: Rule) -> dict[str, Any]:
    if rule.choices:
        return {"type": click.Choice(list(rule.choices), case_sensitive=False)}
    if rule.minimum is not None:
        return {"type": click.IntRange(min=int(rule.minimum)), "metavar": "N"}
    return {"metavar": "FORMAT" if name == "format" else "NAMES"}
