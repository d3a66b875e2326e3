import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from nerwin.cli import nerwin

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def corpora():
    """The folder of real corpora."""
    if not os.environ.get("NERWIN_CORPORA"):
        pytest.skip("NERWIN_CORPORA is not set")
    return Path(os.environ["NERWIN_CORPORA"]).resolve()


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the command in an empty working folder. The result has `stdout`, `stderr` and `exit_code`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NERWIN_MODEL", raising=False)

    def invoke(*arguments, stdin=None):
        return CliRunner().invoke(nerwin, list(map(str, arguments)), input=stdin, catch_exceptions=False)

    return invoke


@pytest.fixture(scope="session")
def model_path(tmp_path_factory):
    """A model trained on the demo corpus."""
    from nerwin import train

    path = tmp_path_factory.mktemp("model") / "demo.nerwin"
    train(ROOT / "configs/default.yaml", ["training.epochs=6", "training.networks=1"]).save(path)
    return path


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    """Tests leave the user's cache of vectors alone."""
    monkeypatch.setenv("NERWIN_CACHE", str(tmp_path / "cache"))


def write_corpus(path, *sentences):
    """`Ada/PER flew` -> a column file."""
    rows = (
        "".join(f"{w.split('/')[0]}\t{'B-' + w.split('/')[1] if '/' in w else 'O'}\n" for w in s.split())
        for s in sentences
    )
    Path(path).write_text("\n".join(rows), "utf-8")
    return str(path)


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "nerwin", *map(str, arguments)]
    lines = subprocess.run(
        command, input="Ada", capture_output=True, text=True, check=True
    ).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}
