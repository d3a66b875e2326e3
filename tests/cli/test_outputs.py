"""What a command or call may replace, and what it says when it does."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT

import nerwin

DEV = ROOT / "data/dev.conll"
TRAIN = ("train", "--config", ROOT / "configs/fast.yaml", "--set", "training.epochs=1")


def test_convert_does_not_replace_a_model(run, model_path):
    shutil.copy(model_path, "m")
    result = run("convert", DEV, "--to", "conll", "--output", "m")
    assert result.exit_code == 2 and "m: is a nerwin model" in result.stderr
    assert Path("m").read_bytes() == model_path.read_bytes()


def test_save_replaces_only_a_model_or_an_empty_file(model_path, tmp_path):
    tagger = nerwin.load(model_path)
    corpus = Path(shutil.copy(DEV, tmp_path))
    with pytest.raises(nerwin.NerwinError, match="is not a nerwin model"):
        tagger.save(corpus)
    assert corpus.read_bytes() == DEV.read_bytes()
    (tmp_path / "m").touch()
    tagger.save(tmp_path / "m")
    tagger.save(tmp_path / "m")
    assert nerwin.load(tmp_path / "m").labels == tagger.labels


def test_eval_replaces_only_a_page_from_nerwin(run, model_path):
    page = '<!doctype html>\n<html lang="en"><meta charset="utf-8">\n<title>My site</title>'
    Path("index.html").write_text(page)
    result = run("eval", DEV, "--model", model_path, "--html", "index.html")
    assert result.exit_code == 2 and "is not a page from nerwin" in result.stderr
    assert Path("index.html").read_text() == page
    for _ in range(2):
        assert run("eval", DEV, "--model", model_path, "--html", "report.html").exit_code == 0


def test_train_says_before_and_after_that_it_replaces_a_model(run):
    assert "replac" not in run(*TRAIN).stderr
    lines = run(*TRAIN).stderr.splitlines()
    assert lines[0].startswith("model.nerwin will be replaced")
    assert lines[-1].startswith("Saved model.nerwin, replacing the earlier model.")


@pytest.mark.parametrize("setting", ["output=", "output=model.nerwin", "output=link"])
def test_the_base_model_is_replaced_only_when_the_option_names_it(run, model_path, setting):
    shutil.copy(model_path, "model.nerwin")
    os.link("model.nerwin", "link")
    Path("c.yaml").write_text(
        f"data: {{train: '{DEV}', old: '{DEV}'}}\ntraining: {{start_from: model.nerwin, epochs: 1}}"
    )
    result = run("train", "--config", "c.yaml", "--set", setting)
    assert result.exit_code == 2 and "name a new file with --output" in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert Path("model.nerwin").read_bytes() == model_path.read_bytes()
    assert run("train", "--config", "c.yaml", "--output", "model.nerwin").exit_code == 0
    assert Path("model.nerwin").read_bytes() != model_path.read_bytes()


def test_inline_gazetteer_names_are_not_stored_in_clear_text(tmp_path):
    config = {"data": {"train": DEV}, "gazetteers": {"PER": {"names": ["Zebulon Quartermain"]}}}
    nerwin.train(config, ["training.epochs=1"]).save(tmp_path / "m")
    assert b"Quartermain" not in (tmp_path / "m").read_bytes()
    assert nerwin.load(tmp_path / "m").model.metadata.config["gazetteers"] == {"PER": {"name_count": 1}}


HANG_UP_WHILE_WRITING = """
import os, signal, sys
from nerwin.cli import main
signal.signal(signal.SIGHUP, getattr(signal, sys.argv.pop(1)))
os.fsync = lambda _: os.kill(os.getpid(), signal.SIGHUP)
main()
"""


@pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="needs SIGHUP")
@pytest.mark.parametrize(("inherited", "status", "left"), [("SIG_DFL", 129, []), ("SIG_IGN", 0, ["out"])])
def test_a_hang_up_leaves_no_draft_and_nohup_still_works(tmp_path, inherited, status, left):
    arguments = [inherited, "convert", DEV, "--to", "conll", "--output", tmp_path / "out"]
    result = subprocess.run([sys.executable, "-c", HANG_UP_WHILE_WRITING, *arguments], capture_output=True)
    assert result.returncode == status
    assert [path.name for path in tmp_path.iterdir()] == left
