"""A config as plain data, and the reference of all options."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import MISSING, fields, is_dataclass
from inspect import getdoc
from pathlib import PurePath
from typing import Any, get_args, get_origin

from nerwin.config.schema import Config, TrainingData
from nerwin.config.settings import EXTENDS
from nerwin.config.validation import NAMED_SOURCES, without_none
from nerwin.options import Rule, name_of, rule_of

_EXTENDS_HELP = "A preset or a config file to start from, or a list of them. This config's own keys win."


def _file_name(source: str) -> str:
    """The source without its folders. A name such as `hub:org/model` stays whole."""
    if not source.startswith(NAMED_SOURCES):
        return PurePath(source).name
    prefix, _, name = source.partition(":")
    path = PurePath(name)
    return f"{prefix}:{path.name}" if path.is_absolute() else source


def describe(section: Any, show_path: Callable[[str], str] = _file_name) -> dict[str, Any]:
    """Every option that has a value. Paths may be private, so by default only their file names are shown."""
    described = {}
    for field in fields(section):
        if field.name == "output":
            continue
        value = getattr(section, field.name)
        rule = rule_of(field)
        plain = _plain(value, rule, show_path)
        if isinstance(rule.choices, Mapping) and is_dataclass(value):
            plain = {"name": name_of(value, rule.choices)} | plain
        if plain not in (None, [], {}):
            described[field.name] = plain
    return described


def _plain(value: Any, rule: Rule, show_path: Callable[[str], str]) -> Any:
    if isinstance(value, TrainingData) and value == TrainingData(value.file):
        return show_path(value.file)  # the short form, since all else is the default
    if is_dataclass(value):
        return describe(value, show_path)
    if isinstance(value, tuple):
        return [_plain(item, rule, show_path) for item in value]
    if isinstance(value, dict):
        return {name: _plain(item, rule, show_path) for name, item in value.items()}
    if rule.path and value is not None:
        return show_path(value)
    return value


def reference() -> str:
    """Markdown tables of every option, loss and regularizer."""
    lines = ["| key | default | meaning |", "|---|---|---|", f"| `{EXTENDS}` |  | {_EXTENDS_HELP} |"]
    lines += _option_rows(Config, "")
    for field in fields(Config):
        classes = rule_of(field).choices
        if isinstance(classes, Mapping):
            lines += ["", f"| `{field.name}` | value | options |", "|---|---|---|"]
            lines += [_choice_row(name, section_class) for name, section_class in classes.items()]
    return "\n".join(lines)


def _choice_row(name: str, section_class: Any) -> str:
    """One loss or regularizer, with its options and their defaults."""
    options = [f"`{field.name}`" + _default(field.default, " ({})") for field in fields(section_class)]
    return f"| `{name}` | {getdoc(section_class)} | {', '.join(options)} |"


def _option_rows(section_class: Any, prefix: str, show_defaults: bool = True) -> Iterator[str]:
    for field in fields(section_class):
        key = prefix + field.name
        rule = rule_of(field)
        if isinstance(rule.choices, Mapping) and is_dataclass(field.default):
            yield f"| `{key}.name` | `{name_of(field.default, rule.choices)}` | {rule.help} See below. |"
            yield from _rows_of_all_choices(rule.choices, key)
            continue
        if rule.help:
            default = "required" if field.default is MISSING else _default(field.default, "`{}`")
            yield f"| `{key}` | {default if show_defaults else 'below'} | {_meaning(rule)} |"
        yield from _inner_rows(without_none(field.type), key)


def _rows_of_all_choices(classes: Mapping[str, Any], key: str) -> list[str]:
    """An option that several losses share gets one row. Its default depends on the loss."""
    rows: list[str] = []
    for section_class in classes.values():
        rows += _option_rows(section_class, f"{key}.", show_defaults=False)
    return list(dict.fromkeys(rows))


def _inner_rows(annotation: Any, key: str) -> Iterator[str]:
    """The rows of a section, of a list of sections, or of sections by entity type."""
    if get_origin(annotation) is dict:
        _, annotation = get_args(annotation)
        key += ".TYPE"
    elif get_origin(annotation) is tuple:
        annotation, _ = get_args(annotation)
    if is_dataclass(annotation):
        yield from _option_rows(annotation, f"{key}.")


def _meaning(rule: Rule) -> str:
    allowed = ", ".join(f"`{name}`" for name in rule.choices) if rule.choices else rule.limits
    return f"{rule.help} ({allowed})" if allowed else rule.help


def _default(value: Any, template: str) -> str:
    """The default in the template, or nothing for one that is empty or a section."""
    if value in (None, ()) or is_dataclass(value):
        return ""
    return template.format(value)
