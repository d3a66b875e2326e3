"""How the commands that make a model begin and end."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from nerwin.cli.common import quoted, say, show
from nerwin.errors import ConfigError

if TYPE_CHECKING:
    from nerwin.model.model import Model


def check_output(path: str, inputs: Iterable[str]) -> None:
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
    show("nerwin tag" + ("" if path == model_path() else f" --model {quoted(path)}") + " file.txt")
