import ast
import configparser
import subprocess
import sys

from conftest import ROOT

LAYERS = [
    "cli",
    "integrations",
    "api",
    "runs",
    "config",
    "distillation",
    "training",
    "evaluation",
    "tagging",
    "model",
    "formats",
    "messages",
    "text",
    "options",
    "errors",
]


def test_imports_run_down_the_layers():
    upward = []
    for path in (ROOT / "nerwin").rglob("*.py"):
        layer = path.relative_to(ROOT / "nerwin").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if layer[0] != "_" and isinstance(node, ast.ImportFrom) and node.module.startswith("nerwin."):
                upward += [(path.name, node.module)] * (
                    LAYERS.index(node.module.split(".")[1]) < LAYERS.index(layer)
                )
    assert upward == []


def test_every_package_is_installed():
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    found = {".".join(path.parent.relative_to(ROOT).parts) for path in (ROOT / "nerwin").rglob("__init__.py")}
    assert set(setup["options"]["packages"].split()) == found | {"nerwin.presets"}


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "nerwin", *map(str, arguments)]
    lines = subprocess.run(
        command, input="Ada", capture_output=True, text=True, check=True
    ).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


def test_slow_imports_wait_until_they_are_needed(model_path):
    assert "numpy" not in imported_by("--help")
    modules = imported_by("tag", "--model", model_path)
    assert "numpy" in modules and not modules & {"nltk", "yaml", "tqdm", "multiprocessing", "nerwin.training"}
