"""Loads a config: reads it and the configs that it extends, applies `--set`, and validates the result."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, fields, replace
from functools import cache
from pathlib import Path
from typing import Any

from nerwin.config.presets import DEMO_CORPUS, preset_path
from nerwin.config.schema import Config
from nerwin.config.settings import EXTENDS, Settings
from nerwin.config.validation import validate
from nerwin.config.yaml_reader import read_override, read_settings
from nerwin.errors import ConfigError, DataError
from nerwin.files import STANDARD_STREAM
from nerwin.io.input_files import extension, read_chunks
from nerwin.training.options import Hyperparameters

ConfigSource = str | os.PathLike[str] | Mapping[str, Any]

CONFIG_KEYS = {EXTENDS, *(section.name for section in fields(Config))}

_MOST_BASES = 20  # files that one config may extend, directly or not
_FIRST_KEY = re.compile(r"""(?:\s|#.*|---)*+\{?\s*["']?(\w+)["']?\s*:""")  # of a YAML or JSON mapping
_RASA_EXAMPLES = re.compile(r"^nlu:", re.MULTILINE)


def load_config(source: ConfigSource | Settings, overrides: Sequence[str] = ()) -> Config:
    """A validated config, whose paths work from the working folder. Each override is `KEY=VALUE`."""
    return validate(_settings(source, overrides))


def load_student_config(source: ConfigSource, overrides: Sequence[str] = ()) -> Config:
    """The same without its corpus, whose files need not exist: a student gets gold only when asked to."""
    settings = _settings(source, overrides)
    for split in ("train", "dev", "test", "old"):
        key = ("data", split)
        if key in settings.origins and settings.origins[key].is_override:
            raise ConfigError(f"--set data.{split}: distill takes labelled files from --gold and --dev")
    # The schema requires a training file, and standard input is one that always exists.
    _override(settings, [f"data.train={STANDARD_STREAM}", "data.old="])
    config = validate(settings)
    if config.training.start_from:
        raise ConfigError("training.start_from: distill trains a new model; fine-tune that model with train")
    return replace(config, data=replace(config.data, train=()))


@cache
def preset_hyperparameters(name: str) -> Hyperparameters:
    """The hyperparameters of a preset. Its demo corpus need not be installed."""
    return load_student_config(preset_path(name)).hyperparameters


def training_settings(source: ConfigSource | None, preset: str | None, data: Mapping[str, Any]) -> Settings:
    """The preset, the config on top of it, and on top of both the keys of `data` that are not None.

    Without a config, the preset is `default` unless another is named. `layout` is given as `LayoutOptions`.
    """
    if source is None and preset is None:
        preset = "default"
    settings = _settings({} if source is None else source, ())
    if preset is not None:
        base = _with_bases(read_settings(preset_path(preset)), [], is_base=True)
        base.origins[()] = settings.origin(())
        base.merge(settings)
        settings = base
    arguments = _without_none(data)
    if "layout" in arguments:
        arguments["layout"] = _without_none(asdict(arguments["layout"]))
    settings.add_data_arguments({name: value for name, value in arguments.items() if value != {}})
    return settings


def _without_none(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def is_config_file(path: str) -> bool:
    """Whether a file that is given to train on is a config. A corpus can be YAML or JSON too."""
    start = ""
    if os.path.isfile(path):  # noqa: PTH113 (Path's raises); a pipe could be read only once
        with suppress(DataError):  # the file's reader will report it
            start = next(read_chunks(path, strict=False), "")
    if extension(path) in ("yaml", "yml"):
        return not _RASA_EXAMPLES.search(start)
    first_key = _FIRST_KEY.match(start)
    if not first_key or first_key[1] not in CONFIG_KEYS:
        return False
    try:
        values = read_settings(path).values
    except ConfigError:
        return False
    data = values.get("data")
    return values.keys() <= CONFIG_KEYS or (isinstance(data, Mapping) and "train" in data)


def _settings(source: ConfigSource | Settings, overrides: Sequence[str]) -> Settings:
    if isinstance(source, Settings):
        settings = source
    else:
        own = Settings(dict(source)) if isinstance(source, Mapping) else read_settings(os.fspath(source))
        settings = _with_bases(own, [], is_base=False)
    _override(settings, overrides)
    return settings


def _override(settings: Settings, assignments: Sequence[str]) -> None:
    for assignment in assignments:
        key, assigned = read_override(assignment)
        settings.take(key, assigned)


def _with_bases(settings: Settings, bases_read: list[str], is_base: bool) -> Settings:
    """The settings on top of the configs that their `extends` names. A later one wins over an earlier one."""
    bases = settings.values.pop(EXTENDS, None)
    if not bases:
        return settings
    if not isinstance(bases, list | tuple):
        bases = [bases]
    origin = settings.origin((EXTENDS,))
    merged = Settings(origins={(): settings.origin(())})
    for base in bases:
        try:
            path = _base_path(base, origin.folder)
            bases_read.append(path)
            if len(bases_read) > _MOST_BASES:
                raise ConfigError(f"reaches more than {_MOST_BASES} configs; does one extend itself?")
        except ConfigError as error:
            raise ConfigError(f"{origin.place}: {EXTENDS}: {error}") from None
        if is_base and Path(path).name == DEMO_CORPUS:
            continue  # a preset passes on its settings, but not its corpus
        merged.merge(_with_bases(read_settings(path), bases_read, is_base=True))
    merged.merge(settings)
    return merged


def _base_path(base: Any, folder: Path) -> str:
    """A name without an extension or a folder is a preset's. Anything else is a file."""
    if not isinstance(base, str | os.PathLike):
        raise ConfigError("must be a preset, a file or a list of them")
    name = os.fspath(base)
    if name == Path(name).stem:
        return preset_path(name)
    path = folder / os.path.expanduser(name)  # noqa: PTH111 (Path's raises)
    if not os.path.isfile(path):  # noqa: PTH113 (Path's raises)
        raise ConfigError(f"there is no file {path}")
    return str(path)
