"""Makes a config for the user's corpus from a shipped one."""

import re
from importlib.resources import files
from pathlib import Path
from typing import Any

from nerwin.errors import ConfigError, excerpt, suggest
from nerwin.files import relative_path

_DATA_SECTION = re.compile(r"^data:.*\n(?: .*\n)+", re.MULTILINE)


def preset_names() -> list[str]:
    names = (entry.name for entry in files("nerwin.presets").iterdir())
    return sorted(name.removesuffix(".yaml") for name in names if name.endswith(".yaml"))


def preset_path(name: str) -> str:
    if name not in preset_names():
        raise ConfigError(f"unknown preset {excerpt(name)}; {suggest(name, preset_names())}")
    return str(files("nerwin.presets") / f"{name}.yaml")


def config_text(preset: str, data: dict[str, Any], folder: Path, remarks: list[str]) -> str:
    """The preset with its `data` section replaced, for a file in `folder`."""
    import yaml

    text = Path(preset_path(preset)).read_text("utf-8")
    data = data | {
        split: _seen_from(folder, data[split]) for split in ("train", "dev", "test") if split in data
    }
    _, *lines = yaml.safe_dump({"data": data}, sort_keys=False, allow_unicode=True, width=10**6).splitlines()
    if "dev" not in data:
        lines.append("  # dev: dev.conll  # without one, a tenth of train is held out and the model refitted")
    comments = ["# " + " ".join(remark.split()) for remark in remarks]
    section = "\n".join([*comments, "data:  # paths are relative to this file", *lines, ""])
    return _DATA_SECTION.sub(lambda _: section, text)


def _seen_from(folder: Path, path: str) -> str:
    return path if Path(path).is_absolute() else relative_path(path, folder) or str(Path(path).resolve())
