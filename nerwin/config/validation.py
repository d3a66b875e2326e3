"""Converts settings to a `Config`, by the types and rules that the options declare."""

import math
import os
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, NoReturn, get_args, get_origin

from nerwin.config.schema import Config
from nerwin.config.settings import ARGUMENT, EXTENDS, SHORT_FORM, Key, Settings
from nerwin.errors import ConfigError, excerpt, suggest
from nerwin.files import NLTK_PREFIX, STANDARD_STREAM
from nerwin.io.input_files import find_codec
from nerwin.io.reading import is_type_name
from nerwin.options import Rule, name_of, rule_of

NAMED_SOURCES = ("hub:", "spacy:", NLTK_PREFIX)  # prefixes of names that stand where a path may
_SCALAR_TYPES = {int: "a whole number", float: "a number", str: "text"}  # as messages name them
_OUTPUT = ("output",)  # a path, but one that need not exist


def validate(settings: Settings) -> Config:
    validator = _Validator(settings)
    # Without a data section, the message should ask for `data.train` and not only for `data`.
    values = settings.values | {"data": settings.values.get("data") or {}}
    config: Config = validator.section(Config, values, ())
    try:
        find_codec(config.data.encoding)
    except ConfigError as error:
        validator.fail(("data", "encoding"), str(error))
    for old, new in (config.data.map or {}).items():
        if not is_type_name(new):
            validator.fail(("data", "map", old), f"{excerpt(new)} cannot be a type's name")
    if config.data.old and not config.training.start_from:
        validator.fail(
            ("data", "old"), "needs training.start_from; to train on several corpora, list them in data.train"
        )
    return config


def without_none(annotation: Any) -> Any:
    """`int | None` -> `int`"""
    if not isinstance(annotation, UnionType):
        return annotation
    return next(member for member in get_args(annotation) if member is not NoneType)


class _Validator:
    """Each method converts the value at `key`, or fails with the file and line where that key was written."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def fail(self, key: Key, cause: str) -> NoReturn:
        origin = self._settings.origin(key)
        if origin == ARGUMENT:  # the user wrote no key
            raise ConfigError(cause)
        raise ConfigError(f"{origin.place}: {'.'.join(key)}: {cause}")

    def section(self, section_class: Any, value: Any, key: Key) -> Any:
        declared = {field.name: field for field in fields(section_class)}
        given = _as_mapping(value, first_key=next(iter(declared), ""))
        for name in given:
            if name not in declared:
                self.fail((*key, name), f"unknown key; {_unknown_key_advice(name, key, declared)}")
        values = {}
        for name, field in declared.items():
            if given.get(name) not in (None, []):
                values[name] = self._value(
                    field.type, rule_of(field), given[name], (*key, name), field.default
                )
            elif field.default is MISSING:
                self.fail((*key, name), "is missing")
        return section_class(**values)

    def _value(self, annotation: Any, rule: Rule, value: Any, key: Key, default: Any = None) -> Any:
        annotation = without_none(annotation)
        if get_origin(annotation) is tuple:
            item_type, _ = get_args(annotation)
            return self._list(item_type, rule, value, key)
        if get_origin(annotation) is dict:
            _, item_type = get_args(annotation)
            return self._by_entity_type(item_type, rule, value, key)
        if annotation in _SCALAR_TYPES:
            return self._scalar(annotation, rule, value, key)
        if isinstance(rule.choices, Mapping):
            return self._chosen_section(rule.choices, value, key, default)
        return self.section(annotation, value, key)

    def _list(self, item_type: Any, rule: Rule, value: Any, key: Key) -> tuple[Any, ...]:
        """A single value stands for a list of one."""
        if not isinstance(value, list | tuple):
            return (self._value(item_type, rule, value, key),)
        return tuple(self._value(item_type, rule, item, (*key, str(at))) for at, item in enumerate(value))

    def _by_entity_type(self, item_type: Any, rule: Rule, value: Any, key: Key) -> dict[str, Any]:
        if not isinstance(value, Mapping):
            example = "{PERSON: PER}" if item_type is str else "{LOC: cities.txt}"
            self.fail(key, f"must be a mapping, such as {example}")
        return {
            str(name): self._value(item_type, rule, item, (*key, str(name))) for name, item in value.items()
        }

    def _chosen_section(self, classes: Mapping[str, Any], value: Any, key: Key, default: Any) -> Any:
        """A section whose `name` selects its class, such as the loss."""
        given = _as_mapping(value, first_key="name")
        name_key = (*key, "name")
        name = given.pop("name", None) or name_of(default, classes)
        name = self._scalar(str, Rule("", choices=classes), name, name_key)
        if self._is_override(name_key):  # the file's options were for another choice
            given = {option: item for option, item in given.items() if self._is_override((*key, option))}
        return self.section(classes[name], given, key)

    def _is_override(self, key: Key) -> bool:
        return self._settings.origin(key).is_override

    def _scalar(self, scalar_type: type, rule: Rule, value: Any, key: Key) -> Any:
        if isinstance(value, os.PathLike):
            value = os.fspath(value)
        converted: Any = _as_text(value) if scalar_type is str else _as_number(value, scalar_type)
        if converted is None:
            shown = f"a {type(value).__name__}" if isinstance(value, list | dict) else excerpt(value)
            self.fail(key, f"must be {_SCALAR_TYPES[scalar_type]}, not {shown}")
        if rule.choices and converted not in rule.choices:
            self.fail(key, f"unknown name {excerpt(converted)}; {suggest(converted, rule.choices)}")
        if scalar_type is not str and not rule.allows(converted):
            self.fail(key, f"must be {rule.limits}, not {converted:g}")
        if rule.path or key == _OUTPUT:
            return self._path(converted, key)
        return converted

    def _path(self, text: str, key: Key) -> str:
        """The path as it works from the working folder."""
        folder = self._settings.origin(key).folder
        if text == STANDARD_STREAM or text.startswith(NLTK_PREFIX):
            return text
        if text.startswith(NAMED_SOURCES):
            prefix, _, name = text.partition(":")
            is_local = (folder / name).is_dir()
            return f"{prefix}:{folder / name}" if is_local else text
        path = os.path.normpath(folder / os.path.expanduser(text))  # noqa: PTH111 (Path's raises)
        if _exists(path):
            return path
        if _exists(folder / text):  # normalizing changes where `..` leads out of a linked folder
            return str(folder / text)
        if key == _OUTPUT:
            return path
        cause = f"there is no file {path}"
        if folder != Path() and not Path(text).is_absolute():
            cause += "; paths are relative to the config"
        self.fail(key, cause)


def _exists(path: str | Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (Path's raises for a name that is too long)


def _as_mapping(value: Any, first_key: str) -> dict[str, Any]:
    """A single value in place of a section is short for the section's first key."""
    if not isinstance(value, Mapping):
        return {first_key: value}
    mapping = {str(name): item for name, item in value.items()}
    if SHORT_FORM in mapping:
        short_form = mapping.pop(SHORT_FORM)
        mapping.setdefault(first_key, short_form)
    return mapping


def _as_text(value: Any) -> str | None:
    is_text = isinstance(value, str) and value != "" and "\0" not in value
    return value if is_text else None


def _as_number(value: Any, number_type: type) -> int | float | None:
    """A whole number may be written as a float, such as `1e5`."""
    if isinstance(value, bool):
        return None
    try:
        number = float(value)
    except (ValueError, TypeError, OverflowError):
        return None
    if not math.isfinite(number):
        return None
    if number_type is float:
        return number
    return int(number) if number.is_integer() else None


def _unknown_key_advice(name: str, section_key: Key, declared: Mapping[str, Any]) -> str:
    """The key may belong in another section, or be misspelled."""
    for section in fields(Config):
        section_class: Any = section.type
        if is_dataclass(section_class) and name in [field.name for field in fields(section_class)]:
            return f"did you mean {section.name}.{name}?"
    if not declared:
        return f"this {section_key[-1]} has no options"
    if not section_key:
        return suggest(name, [*declared, EXTENDS])
    return suggest(name, declared)
