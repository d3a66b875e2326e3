import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.shell_completion import ShellComplete
from click.testing import CliRunner
from conftest import ROOT

from nerwin import __version__
from nerwin.cli import COMMANDS, nerwin, output

TRAIN = ("train", "--config", ROOT / "configs/fast.yaml", "--set", "training.epochs=1")


@pytest.mark.parametrize("name", ["", *COMMANDS])
def test_each_help_has_an_example(run, name):
    result = run(*name.split(), "--help")
    assert result.exit_code == 0 and "--quiet" in result.stdout
    assert re.search(rf"Examples?:\n.*nerwin {name}", result.stdout)


@pytest.mark.parametrize("name", ["init", "train", "check", "tag", "eval", "distill", "convert"])
def test_the_layout_options_have_their_own_section(run, name):
    main, _, layout = run(name, "--help").stdout.partition("Column layout")
    flags = re.findall(r"^  (--[\w-]+)", layout, re.M)
    assert len(flags) >= 7 and "--separator" in flags
    assert ("--from" in flags) == (name in ("init", "train"))  # the others have their own
    assert ("--fields" in flags) == (name not in ("tag", "distill"))
    assert "--help" in main and not set(flags) & set(re.findall(r"--[\w-]+", main))


def test_every_command_is_listed():
    modules = (ROOT / "nerwin/cli").glob("*.py")
    assert {path.stem for path in modules if "@click.command(" in path.read_text("utf-8")} == {*COMMANDS}


def test_the_module_runs_and_knows_its_version():
    shown = subprocess.check_output([sys.executable, "-m", "nerwin", "--version"], encoding="utf-8")
    assert shown == f"nerwin, version {__version__}\n"


def test_quiet_hides_notes_and_keeps_results(run):
    before, after, loud = run("--quiet", *TRAIN), run(*TRAIN, "-q"), run(*TRAIN)
    assert before.stderr == after.stderr == "" and "epoch  1" in loud.stderr
    assert before.stdout == after.stdout == loud.stdout != ""
    assert run("-q", "eval", "-q").stderr == "" != run("eval").stderr


def test_quiet_hides_no_error_warning_or_skipped_data(run, model_path):
    assert run("-q", "info", "none.nerwin").stderr.startswith("error: none.nerwin")
    result = run("-q", "tag", "--model", model_path, "--from", "jsonl", stdin='{"text": "a"}\n{\n')
    assert result.exit_code == 1 and ":2: skipped" in result.stderr
    Path("a.txt").write_text("London", "utf-8")
    assert "none.txt" in run("-q", "tag", "--model", model_path, "a.txt", "none.txt").stderr

    task = {"text": "Ada flew", "spans": [{"start": 0, "end": 3, "label": "PER"}]}
    lines = [json.dumps(task | {"answer": answer, "_input_hash": answer}) for answer in ("accept", "ignore")]
    Path("export.jsonl").write_text("\n".join(lines), "utf-8")
    result = run("-q", "init", "export.jsonl")
    assert (
        "tasks skipped: 1" in result.stderr and "warning: " in result.stderr and "Wrote" not in result.stderr
    )


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(
    "arguments, variables, sign, shown",
    [
        (TRAIN, {}, "%|", True),
        ((*TRAIN, "--quiet"), {}, "epoch", False),
        (("tag", ROOT / "data/sample.txt"), {}, "\x1b[", True),
        (("tag", ROOT / "data/sample.txt"), {"NO_COLOR": "1"}, "\x1b[", False),
    ],
)
def test_bars_and_colours_on_a_terminal(model_path, tmp_path, arguments, variables, sign, shown):
    import termios

    (tmp_path / "model.nerwin").write_bytes(model_path.read_bytes())
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": "", "NERWIN_MODEL": ""} | variables
    command, seen = [sys.executable, "-m", "nerwin", *arguments], b""
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, cwd=tmp_path, env=environment) as process:
        os.close(theirs)
        with suppress(OSError):  # how Linux ends a terminal's output
            while piece := os.read(ours, 4096):
                seen += piece
    os.close(ours)
    assert process.returncode == 0 and seen and (sign.encode() in seen) == shown


def completions(line):
    *words, last = line.split(" ")
    items = ShellComplete(nerwin, {}, "nerwin", "_NERWIN_COMPLETE").get_completions(words, last)
    return [item.value if item.type == "plain" else f"<{item.type}>" for item in items]


def test_completion_knows_commands_options_and_files():
    assert completions("") == list(COMMANDS)
    assert completions("tag --to js") == ["jsonl"]
    assert completions("eval --qu") == ["--quiet"]
    assert completions("init x --preset f") == ["fast"]
    assert completions("train --set ") == completions("tag --text-field ") == completions("nothing x") == []
    for line in ("tag a ", "init ", "info ", "-q eval --against ", "train --config ", "tune -o ", "check "):
        assert completions(line) == ["<file>"]


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_each_shell_gets_its_script(shell):
    result = CliRunner().invoke(nerwin, env={"_NERWIN_COMPLETE": f"{shell}_source"})
    assert result.exit_code == 0 and f"_NERWIN_COMPLETE={shell}_complete" in result.stdout


def test_printed_commands_suit_the_shell(monkeypatch):
    monkeypatch.setattr(output, "os", SimpleNamespace(name="posix"))
    assert shlex.split(output.quoted("Ada's $model")) == ["Ada's $model"]
    monkeypatch.setattr(output, "os", SimpleNamespace(name="nt"))
    assert [*map(output.quoted, [r"C:\models\a.nerwin", "my model"])] == [r"C:\models\a.nerwin", '"my model"']
