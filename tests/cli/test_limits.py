"""Input that is no corpus, or far too much of one."""

import gzip
import json
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

from nerwin.data.tokens import Tokens, Vocab
from nerwin.features.gazetteer import Gazetteer
from nerwin.io import gzipped, input_files
from nerwin.io.reading import MOST_SENTENCE_TOKENS

READERS = {
    "init": "init {}",
    "check": "check {}",
    "train": "train --config c.yaml --set data.train={} -o new.nerwin",
    "tune": "tune --config c.yaml --set data.train={} --grid loss --workers 1",
    "tag": "tag {}",
    "eval": "eval {}",
    "convert": "convert {} --to jsonl",
}
TRAINERS = ("init", "train", "tune")
BUT_TAG = [command for command in READERS if command != "tag"]
CORPUS = (ROOT / "data/dev.conll").read_bytes() + b"\n"
# Each file, the commands that refuse it, and what they say. The others take it.
INPUTS = {
    "binary.conll": (random.Random(0).randbytes(5000), READERS, "not valid utf-8"),
    "empty.conll": (b"", BUT_TAG, "holds no tokens"),
    "plain.conll": (b"no\tO\nnames\tO\n", TRAINERS, "has no entities"),
    "types.conll": (b"".join(b"a\tB-%d\nb\tO\n\n" % n for n in range(3000)), TRAINERS, "3,000 entity types"),
    "sentence.conll": (b"a\tO\nb\tB-X\n" * 500_000, READERS, "sentence.conll:1: a sentence of over"),
    "deep.jsonl": (b'{"text": "a", "entities": ' + b"[" * 100_000, READERS, "nested"),
    "cut.conll.gz": (gzip.compress(CORPUS)[:-99], READERS, "cannot be read"),
}


@pytest.fixture(autouse=True)
def project(run, model_path, monkeypatch):
    monkeypatch.setenv("NERWIN_MODEL", str(model_path))
    Path("c.yaml").write_text("training: {epochs: 1}\nmodel: {hidden: 8}\n")


@pytest.mark.parametrize("name", INPUTS)
def test_each_command_takes_the_file_or_says_why_not(run, name):
    data, refusing, cause = INPUTS[name]
    Path(name).write_bytes(data)
    for command, arguments in READERS.items():
        result = run(*arguments.format(name).split())
        assert result.exit_code == (command in refusing), command
        assert command not in refusing or cause in result.stderr, command


def test_a_sentence_is_counted_across_pieces_and_named_by_its_first_line(run, monkeypatch):
    monkeypatch.setattr(input_files, "READ_BYTES", 30_000)
    longest = "a\tB-X\n" + "a\tO\n" * (MOST_SENTENCE_TOKENS - 1)
    assert run("check", "-", stdin=f"b\tO\n\n{longest}\n{longest}").exit_code == 0
    assert run("check", "-", stdin=f"b\tO\n\n{longest}a\tO\n").stderr.startswith("error: -:3: a sentence")


def test_a_huge_sentence_of_tokens_is_skipped_and_the_rest_tagged(run):
    result = run("tag", "--from", "tokens", stdin="before\n" + "a " * 1_000_000 + "\nafter\n")
    assert (result.exit_code, result.stdout) == (1, "before\nafter\n")
    assert result.stderr.startswith("-:2: skipped: a sentence of over")


def test_a_name_too_long_to_find_is_not_stored():
    names = Tokens.of_sentences([["a"] * 1_000_000], Vocab())
    gazetteer = Gazetteer.build({"X": names})
    assert len(gazetteer.index) == 0
    assert not gazetteer.match_labels(np.ones(3, np.uint64), np.array([0, 3])).any()


def test_a_span_cannot_make_a_huge_sentence(run):
    text = "a " * (MOST_SENTENCE_TOKENS + 1)
    record = json.dumps({"text": text, "label": [[0, len(text), "X"]]})
    assert "a sentence of over" in run("check", "-", "--from", "jsonl", stdin=record).stderr


@pytest.mark.parametrize(
    "arguments",
    [
        "check bomb.jsonl.gz",
        "tag bomb.txt.gz",
        "train --config c.yaml --set data.train=a.conll --set embeddings=bomb.vec.gz -o m",
        "train --config c.yaml --set data.train=a.conll --set gazetteers.X=bomb.txt.gz -o m",
    ],
)
def test_only_gzip_that_is_both_large_and_dense_is_refused(run, monkeypatch, arguments):
    monkeypatch.setattr(gzipped, "FREE_BYTES", 10_000)
    Path("a.conll").write_bytes(CORPUS)
    Path("a.conll.gz").write_bytes(gzip.compress(CORPUS))
    assert run("check", "a.conll.gz").exit_code == 0
    for kind in ("jsonl", "txt", "vec"):
        Path(f"bomb.{kind}.gz").write_bytes(gzip.compress(b"\n" * 1_000_000))
    result = run(*arguments.split())
    assert result.exit_code == 1 and "gunzip it first" in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce a cap on memory")
@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        *((READERS[command].format("token.conll"), 0) for command in ("train", "tag", "eval", "convert")),
        ("tag token.conll --from text", 0),
        ("check bomb.json.gz", 1),
    ],
)
def test_megabyte_tokens_and_a_bomb_stay_under_a_cap(arguments, status):
    accents = "a" + "\u0301\u0323" * 250_000  # which take quadratic time to put in order
    Path("token.conll").write_bytes(CORPUS + f"{'x' * 2**20}\tB-PER\n{accents}\tB-LOC\n".encode())
    Path("bomb.json.gz").write_bytes(gzip.compress(b"{}\n" * 2**20) * 1000)
    script = """if True:
        import resource
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
        from nerwin.cli import main
        main()
    """
    result = subprocess.run(
        [sys.executable, "-c", script, *arguments.split()], capture_output=True, check=False
    )
    assert result.returncode == status
    assert b"memory" not in result.stderr and b"Traceback" not in result.stderr
