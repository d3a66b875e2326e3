"""Assembles the options that each part declares, from YAML, a mapping and `--set`."""

from nerwin.config.loading import ConfigSource, load_config, load_student_config, preset_hyperparameters
from nerwin.config.schema import Config

__all__ = ["Config", "ConfigSource", "load_config", "load_student_config", "preset_hyperparameters"]
