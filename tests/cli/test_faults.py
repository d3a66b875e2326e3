"""Every command as a process that is killed, runs out of room, or loses its reader."""

import gzip
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from conftest import ROOT

import nerwin
from nerwin.io.pages import opening
from nerwin.tools.tune.report import HEADING

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals, limits or a pseudo-terminal")

CONFIG = "data: {train: a.conll}\ntraining: {epochs: 1}\nmodel: {hidden: 8}\n"
# Each command that writes a file, and an earlier output that it may replace.
WRITERS = {
    "init": ("init a.conll -o out", None),
    "train": ("train --config c.yaml -o out", b"\x89nerwin\nearlier"),
    "tag": ("tag a.conll -o out", b"earlier"),
    "eval": ("eval a.conll --html out", opening("earlier", "eval.js").encode()),
    "tune": ("tune --config c.yaml --seconds 0.01 --workers 1 -o out", HEADING.encode()),
    "convert": ("convert a.conll --to jsonl -o out", b"earlier"),
}
PRINTERS = ["init a.conll -o -", "check a.conll", "eval a.conll", "info", "convert a.conll --to jsonl"]
# Runs `{}` at the worst moment: the new file is written, and the old one still stands.
BEFORE_REPLACING = "import os, sys; os.fsync = lambda _: {}"


@pytest.fixture(autouse=True)
def project(run, model_path):
    shutil.copy(ROOT / "data/dev.conll", "a.conll")
    shutil.copy(model_path, "model.nerwin")
    Path("c.yaml").write_text(CONFIG)


def start(arguments, setup="", **streams):
    command = [sys.executable, "-B", "-c", f"{setup}\nfrom nerwin.cli import main; main()"]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
    return subprocess.Popen([*command, *arguments.split()], text=True, **streams)


def finish(process):
    """The exit status, and the last line of standard error."""
    said = process.communicate(timeout=60)[1]
    assert "Traceback" not in said
    return process.returncode, said.strip().rpartition("\n")[2]


def files(pattern="*"):
    return {path: path.read_bytes() for path in Path().glob(pattern) if path.is_file()}


def with_earlier_output(command):
    arguments, earlier = WRITERS[command]
    if command == "tune":
        pytest.importorskip("optuna")
    if earlier:
        Path("out").write_bytes(earlier)
    return arguments


@pytest.mark.parametrize("command", WRITERS)
def test_a_full_disk_changes_nothing(command):
    arguments, before = with_earlier_output(command), files()
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert finish(start(arguments, limit)) == (1, "error: out: cannot be written: File too large")
    assert files() == before


@pytest.mark.parametrize(
    ("command", "name"), [*((command, "SIGINT") for command in WRITERS), ("train", "SIGTERM")]
)
def test_ctrl_c_or_a_polite_kill_changes_nothing(command, name):
    arguments, before = with_earlier_output(command), files()
    kill = BEFORE_REPLACING.format(f"os.kill(os.getpid(), signal.{name})")
    setup = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler); {kill}"
    assert finish(start(arguments, setup))[0] != 0
    assert files() == before


def test_a_hard_kill_leaves_only_a_hidden_draft():
    arguments, before = with_earlier_output("train"), files()
    assert finish(start(arguments, BEFORE_REPLACING.format("os.kill(os.getpid(), 9)")))[0] == -signal.SIGKILL
    assert files("[!.]*") == before


def test_of_two_runs_that_write_one_model_the_last_to_finish_wins_whole(run):
    arguments = WRITERS["train"][0]
    wait = BEFORE_REPLACING.format("(print('written', flush=True), sys.stdin.read())")
    slow = start(f"{arguments} --set model.hidden=4", wait)
    assert slow.stdout.readline() == "written\n"
    assert run(*arguments.split()).exit_code == 0
    assert nerwin.load("out").model.network.options.hidden == 8
    assert finish(slow)[0] == 0
    assert nerwin.load("out").model.network.options.hidden == 4
    assert not files(".*")


@pytest.mark.parametrize(
    "arguments",
    [
        "init a.conll -o a.conll",
        "train --config c.yaml -o c.yaml",
        "train --config c.yaml -o link",
        "train --config c.yaml --set embeddings=words.vec -o words.vec",
        "train --config c.yaml --set gazetteers.LOC=names.txt -o names.txt",
        "train --config c.yaml --set data.train=folder -o folder/b.conll",
        "tune --config c.yaml -o a.conll",
        "eval a.conll --html link",
        "eval a.conll --html model.nerwin",
        "eval --predictions a.conll --html a.conll",
        "convert folder --to conll -o folder/b.conll",
    ],
)
def test_an_output_that_is_an_input_is_refused(run, arguments):
    Path("link").symlink_to("a.conll")
    Path("words.vec").write_text("the 1 2\n")
    Path("names.txt").write_text("Oslo\n")
    Path("folder").mkdir()
    shutil.copy("a.conll", "folder/b.conll")
    before = files("**/*")
    assert run(*arguments.split()).exit_code == 2
    assert files("**/*") == before


def test_a_redirection_does_not_hide_that_the_output_is_the_input():
    before = files()
    with Path("a.conll").open() as source, Path("a.conll").open("a") as end:
        assert finish(start("convert - --to jsonl -o a.conll", stdin=source))[0] == 2
        assert finish(start("convert a.conll --to jsonl", stdout=end))[0] == 2
    assert files() == before


def test_an_output_named_gz_can_be_read_again(run):
    for _ in range(2):
        assert run("convert", "a.conll", "--to", "conll", "-o", "b.conll.gz").exit_code == 0
        assert run("eval", "b.conll.gz", "--html", "page.html.gz").exit_code == 0
        assert run("train", "--config", "c.yaml", "-o", "m.gz").exit_code == 0
    assert gzip.decompress(Path("page.html.gz").read_bytes()).startswith(b"<!doctype")
    assert run("info", "m.gz").exit_code == 0


def test_a_pipe_in_a_folder_is_not_waited_for(run):
    Path("folder").mkdir()
    os.mkfifo("folder/pipe")
    shutil.copy("a.conll", "folder")
    assert run("check", "folder").exit_code == 0


def test_closed_standard_streams_get_a_line():
    assert finish(start("info", "import sys; sys.stdout = None")) == (1, "error: standard output is closed")
    assert finish(start("check -", "import sys; sys.stdin = None")) == (
        1,
        "error: standard input is closed; name a file",
    )


@pytest.mark.parametrize("arguments", PRINTERS)
def test_a_closed_pipe_ends_the_run_quietly(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        status, said = finish(start(arguments, stdout=pipe))
    assert status == 1 and "error" not in said.lower()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", ["info", "tag a.conll", "convert a.conll --to jsonl"])
def test_a_full_standard_output_gets_a_line(arguments):
    with Path("/dev/full").open("w") as full:
        status, said = finish(start(arguments, stdout=full))
    assert status == 1 and "No space left" in said


def on_terminal(arguments):
    ours, theirs = os.openpty()
    process, shown = start(arguments, stdout=theirs, stderr=theirs), b""
    os.close(theirs)
    with os.fdopen(ours, "rb", buffering=0) as terminal, suppress(OSError):
        while data := terminal.read(4096):
            shown += data
    process.communicate()
    return shown.decode()


@pytest.mark.parametrize(
    "arguments",
    [
        "init {}.conll -o -",
        "check {}.conll",
        "check {}.tag",
        "train --config c.yaml --set data.train={}.conll -o {}",
        "train --config c.yaml --set {}=1",
        "tag {}.conll --explain --model {}.nerwin",
        "eval {}.conll --errors --model {}.nerwin",
        "info {}.nerwin",
        "convert {}.conll --to conll",
        "convert a.conll {}.conll --to conll",
    ],
)
def test_escape_codes_in_text_types_and_file_names_do_not_reach_a_terminal(arguments):
    code = "\x1b]0;x\x07\x9b2J"
    Path(f"{code}.conll").write_text(f"{code}\tB-X\nleft\tO\n\nin\tO\nParis\tB-X\n\n" * 9, "utf-8")
    Path(f"{code}.tag").write_text(f"Ada\tB-{code}\nleft\tO\n", "utf-8")
    tagger = nerwin.load()
    model = replace(tagger.model, types=[name + code for name in tagger.labels])
    nerwin.Tagger(model).save(f"{code}.nerwin")
    shown = on_terminal(arguments.replace("{}", code))
    assert "\\u001b" in shown
    assert not any(part in shown for part in ("\x1b]", "\x07", "\x9b"))
