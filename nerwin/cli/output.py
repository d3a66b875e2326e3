"""What the commands print, and how they save a model."""

import os
import re
import shlex
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from nerwin.errors import ConfigError
from nerwin.terminal import printable

if TYPE_CHECKING:
    from nerwin.model.model import Model


def say(note: str) -> None:
    """Prints a line on standard error that --quiet hides."""
    import logging  # late, as --help does not need it

    logging.getLogger(__name__).info(note)


def warn(warning: str) -> None:
    """Prints a warning on standard error, even with --quiet."""
    import logging

    logging.getLogger(__name__).warning(warning)


def show(result: str) -> None:
    """Prints a result on standard output."""
    click.echo(printable(result))


def show_json(report: dict[str, Any]) -> None:
    import json

    show(json.dumps(report, ensure_ascii=False, indent=2))


def quoted(path: str) -> str:
    """The path as it must be typed in the user's shell. cmd.exe knows only double quotes."""
    if os.name != "nt":
        return shlex.quote(path)
    return path if re.fullmatch(r"[\w.:\\/-]+", path) else f'"{path}"'


def suggest_training(config_path: str) -> None:
    say(f"Wrote {config_path}. Train with:")
    show(f"nerwin train --config {quoted(config_path)}")


def check_model_output(path: str, inputs: Iterable[str]) -> None:
    """Refuses, before any training, a path at which the model cannot or must not be saved."""
    from nerwin.files import STANDARD_STREAM
    from nerwin.io.output_files import check_not_input, check_writable
    from nerwin.model.container import check_replaceable

    if path == STANDARD_STREAM:
        raise ConfigError("a model cannot go to standard output; name a file")
    check_writable(path)
    check_not_input(path, inputs)
    check_replaceable(path)


def save_and_report(model: "Model", path: str) -> None:
    from nerwin.model.container import is_model_file
    from nerwin.model.paths import model_path
    from nerwin.model.serialization import save_model
    from nerwin.tools.info import score_lines

    replacement = ", replacing the earlier model" if is_model_file(path) else ""
    save_model(model, path)
    for line in score_lines(model.metadata.scores, model.metadata.config):
        show(line)
    say(f"Saved {path}{replacement}. Tag text with:")
    if path == model_path():
        show("nerwin tag file.txt")
    else:
        show(f"nerwin tag --model {quoted(path)} file.txt")
