"""The configs that ship with nerwin, and the text that `nerwin init` makes from one.

A preset takes what it shares with others from the files that it extends. Those whose names start with `_` are
not presets themselves. A preset gives each of its sections whole, so that `init` can copy its text.
"""

from importlib.resources import files
from pathlib import Path
from typing import Any

from nerwin.config.settings import EXTENDS
from nerwin.config.yaml_reader import read_settings
from nerwin.errors import ConfigError, excerpt, suggest
from nerwin.files import relative_path

DEMO_CORPUS = "_demo-corpus.yaml"  # each preset names it itself, since it is not inherited

_PACKAGE = "nerwin.presets"
_UNLIMITED_WIDTH = 10**6


def preset_names() -> list[str]:
    paths = [Path(entry.name) for entry in files(_PACKAGE).iterdir()]
    return sorted(path.stem for path in paths if path.suffix == ".yaml" and not path.name.startswith("_"))


def preset_path(name: str) -> str:
    if name not in preset_names():
        raise ConfigError(f"unknown preset {excerpt(name)}; {suggest(name, preset_names())}")
    return str(files(_PACKAGE) / f"{name}.yaml")


def config_text(preset: str, data: dict[str, Any], folder: Path, remark: str) -> str:
    """A self-contained config for a file in `folder`: the preset, with `data` in place of the demo corpus."""
    path = Path(preset_path(preset))
    title = _paragraphs(path)[0]
    sections = _section_texts(path)
    sections["data"] = _data_section(data, folder, remark)
    return "\n\n".join([title, *sections.values()]) + "\n"


def _paragraphs(path: Path) -> list[str]:
    """A preset's first paragraph is a comment that describes it. Each of the others is one section."""
    return path.read_text("utf-8").strip().split("\n\n")


def _section_texts(path: Path) -> dict[str, str]:
    """The text of each section by its key, including the sections of the files that the preset extends."""
    values = read_settings(str(path)).values
    sections: dict[str, str] = {}
    for key, text in zip(values, _paragraphs(path)[1:], strict=True):
        if key == EXTENDS:
            for base in values[EXTENDS]:
                sections |= _section_texts(path.with_name(base))
        else:
            sections[key] = text
    return sections


def _data_section(data: dict[str, Any], folder: Path, remark: str) -> str:
    import yaml

    paths = {
        split: _seen_from(folder, data[split])
        for split in ("train", "dev", "test", "unlabelled")
        if split in data
    }
    dumped = yaml.safe_dump(
        {"data": data | paths}, sort_keys=False, allow_unicode=True, width=_UNLIMITED_WIDTH
    )
    _, *entries = dumped.splitlines()
    lines = ["# " + " ".join(remark.split()), "data:  # paths are relative to this file", *entries]
    if "dev" not in data:
        lines.append("  # dev: dev.conll  # without one, parts of train are held out to score the model")
    if "unlabelled" not in data:
        lines.append("  # unlabelled: articles/  # raw text of the same kind helps most when labels are few")
    return "\n".join(lines)


def _seen_from(folder: Path, path: str) -> str:
    if Path(path).is_absolute():
        return path
    return relative_path(path, folder) or str(Path(path).resolve())
