"""`nerwin tag` as a process: workers, pipes, terminals and faults."""

import gzip
import io
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

import nerwin
from nerwin.api.tag_files import tag_files
from nerwin.io.documents import InputOptions, blocks
from nerwin.io.documents.pauses import with_pauses
from nerwin.io.writers import OUTPUT_KINDS

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals or a pseudo-terminal")
pytestmark = pytest.mark.filterwarnings("error")

LINES = [f"Ms Word{n % 97} flew from Paris to London on day {n} ." for n in range(800)]
INPUTS = {
    "a.txt": "\n".join(LINES),
    "b.lines": "\n".join(LINES),
    "c.tokens": "\n".join(LINES),
    "d.conll": "\n\n".join(line.replace(" ", "\n") for line in LINES),
    "e.jsonl": "".join(f'{{"n": {n}, "text": "{line}"}}\n' for n, line in enumerate(LINES)) + "bad\n",
    "f.csv": "n,text\n" + "".join(f'{n},"{line}\nbye"\n' for n, line in enumerate(LINES)),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    for name, text in INPUTS.items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def start(model_path, tmp_path):
    """Starts the command in a process group of its own, with pipes. `setup` is Python to run before it."""
    started = []

    def launch(*arguments, setup="", **streams):
        command = [sys.executable, "-c", f"{setup}\nfrom nerwin.cli import main; main()"]
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
        command += ["tag", "--model", model_path, *arguments]
        started.append(subprocess.Popen(command, cwd=tmp_path, start_new_session=True, bufsize=0, **streams))
        return started[-1]

    yield launch
    for process in started:
        with process:
            process.kill()


@pytest.mark.parametrize("kind", [kind for kind in OUTPUT_KINDS if kind != "parquet"])
def test_the_output_is_the_same_for_any_workers_and_blocks(model_path, folder, tmp_path, monkeypatch, kind):
    def output(workers):
        said, target = [], tmp_path / f"out{workers}"
        tagger = nerwin.load(model_path)
        assert tag_files(tagger, folder, target, output_kind=kind, workers=workers, report=said.append) == 1
        return target.read_bytes(), said

    alone = output(1)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 20_000)
    assert output(3) == alone


def test_small_files_are_left_unread_and_give_the_same_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 400)
    contents = {f"{n:02}.{'lines' if n % 7 == 0 else 'txt'}": LINES[n].encode() for n in range(30)}
    contents |= {"10-binary.txt": b"\0", "12-large.txt": b"a " * 200, "20.txt.gz": gzip.compress(b"zipped")}
    for name, data in contents.items():
        (tmp_path / name).write_bytes(data)
    files = sorted(str(tmp_path / name) for name in [*contents, "25-missing.txt"])
    options = InputOptions()
    jobs = list(blocks.read_jobs(files, options))
    unread = [file for job in jobs if isinstance(job, blocks.SmallFiles) for file in job.files]
    assert len(unread) == len(files) - 3

    def parts(found):
        return [(block.kind, part) for block in found for part in block.parts]

    by_jobs = [block for job in jobs for block in blocks.blocks_of(job, options)]
    assert parts(by_jobs) == parts(blocks.read_blocks(files, options))


def test_spawned_workers_give_the_same_output(start, folder):
    spawn = "import multiprocessing; multiprocessing.set_start_method('spawn')"
    alone = start(folder, "--to", "csv", "--workers", "1").communicate()
    assert start(folder, "--to", "csv", "--workers", "2", setup=spawn).communicate() == alone
    assert alone[0].count(b",Paris,") == len(INPUTS) * len(LINES)


def test_a_trickle_is_a_pause_too():
    def trickle():
        for _ in range(20):
            time.sleep(0.01)
            yield "a"

    items = list(with_pauses(trickle(), 0.05, len))
    assert None in items[:10]
    assert items.count("a") == 20


@pytest.mark.parametrize("workers", [[], ["--workers", "2"]])
@pytest.mark.parametrize(
    ("kind", "head", "record"),
    [
        ("lines", "", "She flew to {}.\n"),
        ("jsonl", "", '{{"text": "She flew to {}."}}\n'),
        ("csv", "id,text\n", '1,"She flew to {}."\n'),
    ],
)
def test_piped_input_is_answered_as_it_arrives(start, kind, head, record, workers):
    process = start("--from", kind, *workers)
    process.stdin.write(head.encode())
    for city in ("Paris", "London"):
        process.stdin.write(record.format(city).encode())
        assert process.stdout.readline() == f"She flew to [{city} LOC].\n".encode()
    assert process.communicate() == (b"", b"")


@posix
def test_raw_text_that_is_typed_is_answered_at_once(start):
    ours, theirs = os.openpty()
    process = start(stdin=theirs)
    os.close(theirs)
    with os.fdopen(ours, "wb", buffering=0) as keyboard:
        for city in ("Paris", "London"):
            keyboard.write(f"She flew to {city}.\n".encode())
            assert process.stdout.readline() == f"She flew to [{city} LOC].\n".encode()
        keyboard.write(b"\x04")
        assert process.wait(30) == 0


class SlowPipe(io.RawIOBase):
    """Gives its pieces one at a time, and stops for a while after the first."""

    def __init__(self, pieces):
        self.pieces, self.given = pieces, 0

    def readable(self):
        return True

    def readinto(self, buffer):
        time.sleep(0.3 * (self.given == 1))
        piece = self.pieces[self.given] if self.given < len(self.pieces) else b""
        self.given += 1
        buffer[: len(piece)] = piece
        return len(piece)


@pytest.mark.parametrize("options", [{}, {"uncertain": 5}])
@pytest.mark.parametrize(
    ("kind", "first", "rest"),
    [
        ("text", "She went to the station to meet Maria\n", "Okafor and flew with her to London.\n"),
        ("lines", "In Paris.\r", "\n" + INPUTS["b.lines"]),
        ("tokens", "She met Maria", " Okafor\n" + INPUTS["c.tokens"]),
        ("conll", "She\nmet\nMaria\n", "Okafor\n\n" + INPUTS["d.conll"]),
        ("jsonl", "bad\n", INPUTS["e.jsonl"]),
        ("csv", 'id\ttext\n1\t"In Paris"\n', '2\t"We won," said Maria Okafor.\n'),
    ],
    ids=lambda value: value[:6],
)
def test_the_output_does_not_depend_on_a_pipes_timing(
    model_path, tmp_path, monkeypatch, kind, first, rest, options
):
    def output(name, stream):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
        tag_files(nerwin.load(model_path), "-", tmp_path / name, input_kind=kind, **options)
        return (tmp_path / name).read_text()

    pieces = [first.encode(), *(rest[at : at + 999].encode() for at in range(0, len(rest), 999))]
    at_once = output("a.csv", io.BytesIO(b"".join(pieces)))
    assert output("b.csv", io.BufferedReader(SlowPipe(pieces))) == at_once
    assert at_once.count("\n") > 1


@posix
@pytest.mark.parametrize("workers", ["1", "2"])
def test_a_closed_pipe_ends_the_run_quietly(start, workers):
    process = start("--from", "lines", "--workers", workers)
    process.stdout.close()
    process.stdin.write(b"She flew to Paris.\n")
    assert process.stderr.read() == b""  # it ends once the workers have, too
    assert process.wait() == 1


@posix
@pytest.mark.parametrize("workers", ["1", "2"])
def test_ctrl_c_leaves_the_earlier_output_and_nothing_else(start, tmp_path, workers):
    (tmp_path / "out.txt").write_text("earlier")
    process = start("--from", "jsonl", "--workers", workers, "--output", "out.txt")
    process.stdin.write(b'{"text": "She flew to Paris."}\nbad\n')
    assert b"skipped" in process.stderr.readline()
    os.killpg(process.pid, signal.SIGINT)
    assert len(process.stderr.read().strip().splitlines()) <= 1
    assert process.wait() in (1, 130, -signal.SIGINT)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.txt", "earlier")]


def test_workers_end_with_a_parent_that_is_killed(start):
    process = start("--from", "lines", "--workers", "3")
    process.stdin.write(b"hello\n")
    assert process.stdout.readline() == b"hello\n"
    process.kill()
    assert process.communicate(timeout=30) == (b"", b"")  # an orphan would hold these pipes open


def test_a_redirection_into_the_input_folder_is_not_read(start, tmp_path):
    (tmp_path / "a.txt").write_text("hello\n")
    with (tmp_path / "z.txt").open("wb") as output:
        assert start(".", stdout=output).wait() == 0
        assert start("z.txt", stdout=output).wait() == 2
    assert (tmp_path / "z.txt").read_text() == "hello\n"


def on_terminal(start, stream, *arguments, **options):
    """What the command shows on a terminal that is one of its streams."""
    import termios

    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    process = start(*arguments, **{stream: theirs}, **options)
    os.close(theirs)
    shown = b""
    with os.fdopen(ours, "rb", buffering=0) as terminal, suppress(OSError):
        while data := terminal.read(4096):
            shown += data
    assert process.wait() == 0
    return shown.decode()


@posix
@pytest.mark.parametrize("kind", [kind for kind in OUTPUT_KINDS if kind != "parquet"])
def test_escape_codes_do_not_reach_a_terminal(start, tmp_path, monkeypatch, kind):
    monkeypatch.setenv("NO_COLOR", "1")
    Path(tmp_path, "a\x1b.csv").write_text(
        "note,text\n\x1b[2J,She flew to Paris . \x1b]0;x\x07 \x9b2J", "utf-8"
    )
    shown = on_terminal(start, "stdout", "a\x1b.csv", "--to", kind)
    assert "\\u001b" in shown
    assert not set(shown) & set("\x1b\x07\x9b")


@posix
def test_a_terminal_gets_colour(start, tmp_path, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    (tmp_path / "a.txt").write_bytes(b"She flew to Paris.\r\n")
    assert on_terminal(start, "stdout", "a.txt").endswith("m[Paris LOC]\x1b[0m.\r\n")


@posix
def test_only_a_long_run_shows_a_bar(start, folder):
    long_run = "import nerwin.api.progress as progress; progress.LONG_RUN = {}".format
    arguments = (folder / "a.txt", "--output", "out.txt")
    assert "tagging: 100%" in on_terminal(start, "stderr", *arguments, setup=long_run(0))
    assert on_terminal(start, "stderr", *arguments, setup=long_run(1000)) == ""
