"""Reads settings by the types and rules that their options declare."""

import math
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import MISSING, fields, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, NoReturn, get_args, get_origin

from nerwin.config.schema import Config
from nerwin.config.settings import SHORT_FORM, Key, Settings
from nerwin.errors import ConfigError, excerpt, suggest
from nerwin.files import NLTK_PREFIX, STANDARD_STREAM
from nerwin.io.input_files import find_codec
from nerwin.options import Rule, name_of

NAMED_SOURCES = ("hub:", "spacy:", NLTK_PREFIX)
KIND_NAMES = {int: "a whole number", float: "a number", str: "text"}


def validate(settings: Settings) -> Config:
    reader = _Reader(settings)
    config: Config = reader.section(
        Config, {**settings.values, "data": settings.values.get("data") or {}}, ()
    )
    try:
        find_codec(config.data.encoding)
    except ConfigError as error:
        reader.fail(("data", "encoding"), str(error))
    if config.data.old and not config.training.start_from:
        reader.fail(
            ("data", "old"), "needs training.start_from; to train on several corpora, list them in data.train"
        )
    return config


def without_none(kind: Any) -> Any:
    return next(k for k in get_args(kind) if k is not NoneType) if isinstance(kind, UnionType) else kind


class _Reader:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def fail(self, key: Key, cause: str) -> NoReturn:
        raise ConfigError(f"{self._settings.origin(key).place}: {'.'.join(key)}: {cause}")

    def section(self, kind: Any, value: Any, key: Key) -> Any:
        declared = {field.name: field for field in fields(kind)}
        given = self._mapping(value, key, next(iter(declared), ""))
        for name in given:
            if name not in declared:
                self.fail((*key, name), f"unknown key; {self._advice(name, key, declared)}")
        values = {}
        for name, field in declared.items():
            if given.get(name) not in (None, []):
                values[name] = self._value(
                    field.type, field.metadata["rule"], given[name], (*key, name), field.default
                )
            elif field.default is MISSING:
                self.fail((*key, name), "is missing")
        return kind(**values)

    def _advice(self, name: str, key: Key, declared: Mapping[str, Any]) -> str:
        for section in fields(Config):
            kind: Any = section.type
            if is_dataclass(kind) and name in [field.name for field in fields(kind)]:
                return f"did you mean {section.name}.{name}?"
        return suggest(name, declared) if declared else f"this {key[-1]} has no options"

    def _mapping(self, value: Any, key: Key, first: str) -> dict[str, Any]:
        """A value where a section belongs is short for the section's first key."""
        given = (
            {str(name): item for name, item in value.items()}
            if isinstance(value, Mapping)
            else {SHORT_FORM: value}
        )
        if SHORT_FORM in given:
            given.setdefault(first, given.pop(SHORT_FORM))
        return given

    def _value(self, kind: Any, rule: Rule, value: Any, key: Key, default: Any = None) -> Any:
        kind = without_none(kind)
        if get_origin(kind) is tuple:
            if not isinstance(value, list | tuple):
                return (self._value(get_args(kind)[0], rule, value, key),)
            return tuple(
                self._value(get_args(kind)[0], rule, v, (*key, str(at))) for at, v in enumerate(value)
            )
        if get_origin(kind) is dict:
            if not isinstance(value, Mapping):
                self.fail(key, "must be a mapping, such as {LOC: cities.txt}")
            return {
                str(name): self.section(get_args(kind)[1], v, (*key, str(name))) for name, v in value.items()
            }
        if kind in KIND_NAMES:
            return self._scalar(kind, rule, value, key)
        if isinstance(rule.choices, Mapping):
            return self._chosen(rule.choices, value, key, default)
        return self.section(kind, value, key)

    def _chosen(self, table: Mapping[str, Any], value: Any, key: Key, default: Any) -> Any:
        """A section whose `name` picks its class."""
        given = self._mapping(value, key, "name")
        name = given.pop("name", None) or name_of(default, table)
        kind = table[self._scalar(str, Rule("", choices=table), name, (*key, "name"))]
        if self._settings.origin((*key, "name")).is_override:  # the file's options were for another choice
            given = {k: v for k, v in given.items() if self._settings.origin((*key, k)).is_override}
        return self.section(kind, given, key)

    def _scalar(self, kind: type, rule: Rule, value: Any, key: Key) -> Any:
        read: Any = None
        if isinstance(value, os.PathLike):
            value = os.fspath(value)
        if kind is str:
            read = value if isinstance(value, str) and value and "\0" not in value else None
        elif not isinstance(value, bool):
            with suppress(ValueError, TypeError, OverflowError):
                if math.isfinite(number := float(value)) and (kind is float or number.is_integer()):
                    read = kind(number)
        if read is None:
            shown = f"a {type(value).__name__}" if isinstance(value, list | dict) else excerpt(value)
            self.fail(key, f"must be {KIND_NAMES[kind]}, not {shown}")
        if rule.choices and read not in rule.choices:
            self.fail(key, f"unknown name {excerpt(read)}; {suggest(read, rule.choices)}")
        if kind is not str and not rule.allows(read):
            self.fail(key, f"must be {rule.limits}, not {read:g}")
        return self._path(read, key) if rule.path or key == ("output",) else read

    def _path(self, text: str, key: Key) -> str:
        folder = self._settings.origin(key).folder
        if text.startswith(NAMED_SOURCES):
            prefix, _, name = text.partition(":")
            return f"{prefix}:{folder / name}" if prefix != "nltk" and (folder / name).is_dir() else text
        if text == STANDARD_STREAM:
            return text
        path = os.path.normpath(folder / os.path.expanduser(text))  # noqa: PTH111 (Path's raises)
        if not os.path.exists(path) and os.path.exists(folder / text):  # noqa: PTH110 (Path's raises)
            path = str(folder / text)  # `..` out of a linked folder
        if key != ("output",) and not os.path.exists(path):  # noqa: PTH110
            relative = (
                "" if folder == Path() or Path(text).is_absolute() else "; paths are relative to the config"
            )
            self.fail(key, f"there is no file {path}{relative}")
        return path
