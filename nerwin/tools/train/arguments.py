"""Trains on what a Python caller has passed: a config, paths, or examples in memory."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from nerwin.config import ConfigSource, is_config_file, load_config, training_settings
from nerwin.config.loading import CONFIG_KEYS
from nerwin.errors import ConfigError
from nerwin.files import STANDARD_STREAM
from nerwin.io.in_memory import InMemory, holds_examples, labelled, splits_of
from nerwin.model.model import Model
from nerwin.tools.train.preparation import prepare
from nerwin.tools.train.run import train_prepared
from nerwin.training.progress import Listener


def train_on(
    splits: Mapping[str, Any],
    source: ConfigSource | None,
    preset: str | None,
    data: Mapping[str, Any],
    overrides: Sequence[str],
    listener: Listener,
) -> Model:
    """`splits` holds train, dev and test, and `data` other keys of that section. Any may be None."""
    given = {split: examples for split, examples in splits.items() if examples is not None}
    if "train" not in given:
        if source is None:
            raise ConfigError("train needs examples, a corpus or a config")
    elif source is None and _is_config(given["train"]):
        source = given.pop("train")
    else:
        own_splits = splits_of(given.pop("train"))
        given = own_splits | given
    if isinstance(overrides, str) or not all(isinstance(override, str) for override in overrides):
        raise TypeError(
            "overrides are a list of KEY=VALUE strings; to pair tokens with tags, pass zip(tokens, tags)"
        )

    corpora = {
        split: labelled(own, "examples" if split == "train" else split) for split, own in given.items()
    }
    in_memory = {split: own for split, own in corpora.items() if isinstance(own, InMemory)}
    # The schema requires a file, and standard input is one that always exists.
    paths = corpora | dict.fromkeys(in_memory, STANDARD_STREAM)
    config = load_config(training_settings(source, preset, {**data, **paths}), overrides)
    no_files: dict[str, Any] = dict.fromkeys(in_memory, ())
    config = replace(config, data=replace(config.data, **no_files))
    readings = {split: own.read(config.data.layout) for split, own in in_memory.items()}
    return train_prepared(prepare(config, listener, readings), config)


def _is_config(given: Any) -> bool:
    if isinstance(given, Mapping):
        return given.keys() <= CONFIG_KEYS or not holds_examples(given)
    return isinstance(given, str | os.PathLike) and is_config_file(os.fspath(given))
