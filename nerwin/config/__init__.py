"""Assembles the options that each part declares, from YAML, a mapping and `--set`."""

from nerwin.config.loading import (
    ConfigSource,
    is_config_file,
    load_config,
    load_student_config,
    preset_hyperparameters,
    training_settings,
)
from nerwin.config.schema import Config

__all__ = [
    "Config",
    "ConfigSource",
    "is_config_file",
    "load_config",
    "load_student_config",
    "preset_hyperparameters",
    "training_settings",
]
