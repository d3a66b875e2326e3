"""Assembles the options that each part declares, from YAML, a mapping and `--set`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from nerwin.config.schema import Config
from nerwin.config.settings import Settings
from nerwin.config.validation import validate
from nerwin.errors import ConfigError
from nerwin.files import STANDARD_STREAM

__all__ = ["Config", "ConfigSource", "load_config", "load_student_config"]

ConfigSource = str | os.PathLike[str] | Mapping[str, Any]


def load_config(source: ConfigSource, overrides: Sequence[str] = ()) -> Config:
    """A checked config, whose paths work from the working folder. Each override is `KEY=VALUE`."""
    return validate(_settings(source, overrides))


def load_student_config(source: ConfigSource, overrides: Sequence[str] = ()) -> Config:
    """The same without its corpus, whose files need not exist: a student gets gold only when asked to."""
    settings = _settings(source, overrides)
    for split in ("train", "dev", "test", "old"):
        if ("data", split) in settings.origins and settings.origin(("data", split)).is_override:
            raise ConfigError(f"--set data.{split}: distill takes labelled files from --gold and --dev")
    settings.override([f"data.train={STANDARD_STREAM}", "data.old="])
    config = validate(settings)
    if config.training.start_from:
        raise ConfigError("training.start_from: distill starts afresh; go on from its model with train")
    return replace(config, data=replace(config.data, train=()))


def _settings(source: ConfigSource, overrides: Sequence[str]) -> Settings:
    settings = (
        Settings.of_mapping(source) if isinstance(source, Mapping) else Settings.of_file(os.fspath(source))
    )
    settings.override(overrides)
    return settings
