"""A config as plain data, and the reference of all options."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import MISSING, fields, is_dataclass
from inspect import getdoc
from pathlib import PurePath
from typing import Any, get_args, get_origin

from nerwin.config.schema import Config, TrainingData
from nerwin.config.validation import NAMED_SOURCES, without_none
from nerwin.options import name_of


def _file_name(source: str) -> str:
    prefix = next((prefix for prefix in NAMED_SOURCES if source.startswith(prefix)), "")
    path = PurePath(source.removeprefix(prefix))
    return source if prefix and not path.is_absolute() else prefix + path.name


def describe(section: Any, shown: Callable[[str], str] = _file_name) -> dict[str, Any]:
    """Every option that has a value. By default a path, which is private, is `shown` as its file name."""
    described = {}
    for field in fields(section):
        value, rule = getattr(section, field.name), field.metadata["rule"]
        if isinstance(rule.choices, Mapping) and is_dataclass(value):
            described[field.name] = {"name": name_of(value, rule.choices)} | describe(value, shown)
        elif field.name != "output" and (plain := _plain(value, rule.path, shown)) not in (None, [], {}):
            described[field.name] = plain
    return described


def _plain(value: Any, is_path: bool, shown: Callable[[str], str]) -> Any:
    if isinstance(value, TrainingData) and value == TrainingData(value.file):
        return shown(value.file)
    if is_dataclass(value):
        return describe(value, shown)
    if isinstance(value, tuple):
        return [_plain(item, is_path, shown) for item in value]
    if isinstance(value, dict):
        return {name: _plain(item, is_path, shown) for name, item in value.items()}
    return shown(value) if is_path and value is not None else value


def reference() -> str:
    """Markdown tables of every option, loss and regularizer."""
    lines = ["| key | default | meaning |", "|---|---|---|", *_rows(Config, "")]
    for field in fields(Config):
        if isinstance(table := field.metadata["rule"].choices, Mapping):
            lines += ["", f"| `{field.name}` | value | options |", "|---|---|---|"]
            for name, kind in table.items():
                options = (f"`{f.name}`" + _default(f.default, " ({})") for f in fields(kind))
                lines.append(f"| `{name}` | {getdoc(kind)} | {', '.join(options)} |")
    return "\n".join(lines)


def _rows(section: Any, prefix: str, show_defaults: bool = True) -> Iterator[str]:
    for field in fields(section):
        key, rule, kind = prefix + field.name, field.metadata["rule"], without_none(field.type)
        inner = get_args(kind)[-1 if get_origin(kind) is dict else 0] if get_args(kind) else kind
        if isinstance(rule.choices, Mapping) and is_dataclass(field.default):
            yield f"| `{key}.name` | `{name_of(field.default, rule.choices)}` | {rule.help} See below. |"
            rows = (row for choice in rule.choices.values() for row in _rows(choice, key + ".", False))
            yield from dict.fromkeys(rows)
            continue
        if rule.help:
            values = ", ".join(f"`{name}`" for name in rule.choices or ()) or rule.limits
            default = "required" if field.default is MISSING else _default(field.default, "`{}`")
            meaning = f"{rule.help} ({values})" if values else rule.help
            yield f"| `{key}` | {default if show_defaults else 'below'} | {meaning} |"
        if is_dataclass(inner):
            yield from _rows(inner, key + (".TYPE." if get_origin(kind) is dict else "."))


def _default(value: Any, form: str) -> str:
    return "" if value in (None, ()) or is_dataclass(value) else form.format(value)
