"""Runs the examples of the README and the manual, a page at a time, and follows their links."""

import ast
import configparser
import gzip
import inspect
import json
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

import click
import pytest
import yaml
from conftest import ROOT

import nerwin
from nerwin import cli, config
from nerwin.config import load_config

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

# An example that matches is checked but not run: it needs a teacher from the hub, or a cluster.
NOT_RUN = re.compile(r"\bdistill\b|\bspark\.")
# Nor is one run without the library that it needs.
NEEDS = {
    r"^import spacy": "spacy",
    r"^import pandas": "pandas",
    r"^import polars": "polars",
    r"\btune\b(?!.*--grid)": "optuna",
}
SECONDS = "2"  # for any run of tune

STAND_INS = {
    "data/train.conll": ["train.conll", "new.conll", "old.conll"],
    "data/dev.conll": ["dev.conll"],
    "data/test.conll": ["test.conll", "theirs.conll"],
    "data/sample.txt": ["story.txt", "articles/first.txt"],
}


@pytest.fixture
def folder(run, model_path, monkeypatch):
    """The working folder, with every file that the examples name. Training there is short and offline."""
    Path("articles").mkdir()
    for name in ("data", "configs"):
        shutil.copytree(ROOT / name, name)
    for source, names in {**STAND_INS, model_path: ["model.nerwin", "new.nerwin", "old.nerwin"]}.items():
        for name in names:
            shutil.copy(ROOT / source, name)
    Path("nerwin.yaml").write_text("data: {train: train.conll, dev: dev.conll}", "utf-8")
    Path("tickets.csv").write_text("id,body\n1041,She flew to London.\n", "utf-8")
    Path("cities.txt").write_text("London\nNew York\n", "utf-8")
    Path("glove.6B.300d.txt.gz").write_bytes(gzip.compress(b"the 1 0 2\nlondon 0 1 1\noslo 0 2 1\n"))
    assert run("convert", "dev.conll", "--to", "label-studio", "--output", "export.json").exit_code == 0

    def shortened(source, overrides=()):
        loaded = load_config(source, [*overrides, "training.epochs=1", "training.batch_size=2048"])
        local = [table for table in loaded.embeddings if not table.source.startswith(("hub:", "spacy:"))]
        return replace(loaded, embeddings=tuple(local))

    monkeypatch.setattr(config, "load_config", shortened)


def can_run(example):
    missing = (not find_spec(name) for sign, name in NEEDS.items() if re.search(sign, example, re.MULTILINE))
    return not (NOT_RUN.search(example) or any(missing))


def stages(line):
    """The words of each command and redirection in a line."""
    words = shlex.shlex(line, posix=True, punctuation_chars="|&;>")
    words.whitespace_split = True
    return [[*stage] for is_sign, stage in groupby(words, lambda word: word[0] in "|&;>") if not is_sign]


def check_names(words):
    """The command's options, extras, targets and scripts exist."""
    options = {word.partition("=")[0] for word in words if word.startswith("--")}
    match words:
        case ["nerwin", *rest] | ["python", "-m", "nerwin", *rest]:
            name = next((word for word in rest if not word.startswith("-")), None)
            assert name in (None, *cli.COMMANDS), words
            command = cli.nerwin.get_command(None, name) or cli.nerwin
            known = {flag for option in command.get_params(click.Context(command)) for flag in option.opts}
            assert options <= known, words
        case ["pip", "install", *_]:
            setup = configparser.ConfigParser()
            setup.read(ROOT / "setup.cfg", "utf-8")
            extras = re.findall(r"\w+", "".join(re.findall(r"\[.*?\]", " ".join(words))))
            assert {*extras} <= {*setup["options.extras_require"]}, words
        case ["make", target, *_]:
            assert f"\n{target}:" in (ROOT / "Makefile").read_text("utf-8"), words
        case ["python", script, *_] if script.startswith(("benchmarks/", "docs/")):
            source = "".join((ROOT / name).read_text("utf-8") for name in (script, "benchmarks/common.py"))
            assert all(f'"{option}"' in source for option in options), words


def try_shell(run, lines):
    """Only nerwin is run. For pip, make and scripts, what they name must exist."""
    for line in lines:
        piped = None
        for words in stages(line):
            check_names(words)
            if words[0] == "echo":
                piped = " ".join(words[1:])
            elif words[0] == "nerwin" and can_run(line):
                if "init" in words:
                    Path("nerwin.yaml").unlink()
                result = run(*words[1:], *["--seconds", SECONDS] * ("tune" in words), stdin=piped)
                assert result.exit_code == 0, f"{line}\n{result.stderr}"
                piped = result.stdout
            elif words[0] == "nerwin":
                cli.nerwin.get_command(None, words[1]).make_context(words[1], words[2:])


def try_config(text):
    settings = {"data": {"train": "train.conll", "dev": "dev.conll"}} | yaml.safe_load(text)
    assert nerwin.train(settings).labels


def try_python(code, namespace):
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Call(ast.Attribute(ast.Name("nerwin"), name), arguments, keywords):
                inspect.signature(getattr(nerwin, name)).bind(*arguments, **{k.arg: k for k in keywords})
    if not can_run(code):
        return
    if "__main__" in code:  # it starts workers, which must be able to import it
        Path("script.py").write_text(code, "utf-8")
        subprocess.run([sys.executable, "script.py"], check=True, timeout=300)
    else:
        exec(re.sub(r"(?<=seconds=)\d+", SECONDS, code), namespace)


@each_page
def test_examples_run(page, run, folder):
    namespace = {"nerwin": nerwin}
    for language, text in FENCE.findall(page.read_text("utf-8")):
        lines = text.replace("\\\n", "").splitlines()
        match language:
            case "sh" | "bash":
                try_shell(run, lines)
            case "console":
                try_shell(run, [line[2:] for line in lines if line.startswith("$ ")])
            case "":
                try_shell(run, [line for line in lines if line.startswith(("nerwin ", "pip "))])
            case "yaml":
                try_config(text)
            case "python":
                try_python(text, namespace)
            case "json":
                json.loads(text)
            case _:
                assert language in ("text", "csv")


@pytest.mark.parametrize("name", ["", *cli.COMMANDS])
def test_the_examples_in_help_name_real_options(run, name):
    examples = re.findall(
        r"^ {4}(.*nerwin .*)", run(*name.split(), "--help").stdout.partition("Options:")[0], re.M
    )
    assert examples
    for words in (words for line in examples for words in stages(line)):
        check_names(words)


@each_page
def test_names_in_the_prose_exist(page):
    prose, reference = FENCE.sub("", page.read_text("utf-8")), (ROOT / "docs/config.md").read_text("utf-8")
    for code in re.findall(r"`([^`]+)`", prose):
        if code.startswith(("nerwin ", "pip ", "make ", "python ")):
            check_names(stages(code)[0])
        elif re.fullmatch(r"(data|training|loss|regularizer|tokenizer|embeddings|distill)(\.[a-z_]+)+", code):
            assert f"| `{code}" in reference, code


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    prose = re.sub(r"`[^`]+`", "code", FENCE.sub("", page.read_text("utf-8")))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        yield (page.parent / path).resolve() if path else page, anchor


@each_page
def test_links_resolve(page):
    for target, anchor in links(page):
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{target.name}#{anchor}"
