"""Most of these replace training by a formula, and the clock by one that only training moves."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from conftest import ROOT

import nerwin
from nerwin.config import load_config
from nerwin.errors import TrainingError
from nerwin.tools import tune as tuning
from nerwin.tools.tune import search, trials
from nerwin.tools.tune.confirmation import Confirmation
from nerwin.tools.tune.space import varied
from nerwin.training.losses import LOSSES
from nerwin.training.regularizers import REGULARIZERS

CONFIG = """
data: {train: train.conll, dev: dev.conll, test: test.conll}
gazetteers: {LOC: places.txt, "NO": {names: ["null"]}}
loss: {margin: 2}
training: {epochs: 1}
output: mine.nerwin
"""
TUNE = ("tune", "--config", "project/my.yaml", "--workers", 1)


@pytest.fixture
def project(run):
    Path("project").mkdir()
    for split in ("train", "dev"):
        shutil.copy(ROOT / "data/dev.conll", f"project/{split}.conll")
    Path("project/test.conll").write_bytes(b"\xff\0 is never read")
    Path("project/places.txt").write_text("Lima\n")
    Path("project/my.yaml").write_text(CONFIG)
    return Path("project").absolute()


@pytest.fixture
def pretend(project, monkeypatch):
    pytest.importorskip("optuna")
    world = SimpleNamespace(
        now=0.0, tried=[], f1=lambda hyperparameters: 0.8, seconds=lambda hyperparameters: 1
    )

    def fit(task, dev):
        world.tried.append(task.hyperparameters)
        for _ in range(world.seconds(task.hyperparameters)):
            world.now += 1
            task.listener.step(1, 0)
        return SimpleNamespace(f1=world.f1(task.hyperparameters))

    for module in (tuning, search, trials):
        monkeypatch.setattr(module, "monotonic", lambda: world.now)
    monkeypatch.setattr(trials, "fit", fit)
    monkeypatch.setattr(trials.Validation, "score_model", lambda dev, model: model)
    return world


def test_a_real_gain_is_written_and_the_config_works_from_anywhere(pretend, project, run, monkeypatch):
    pretend.f1 = lambda hyperparameters: 0.8 + 0.05 * (hyperparameters.model.hidden == 256)
    Path("elsewhere").mkdir()
    result = run(*TUNE, "--seconds", 20, "-o", "elsewhere/t.yaml")
    assert "Taking the new settings" in result.stdout and "(yours)" in result.stdout
    monkeypatch.chdir("elsewhere")
    tuned, own = load_config("t.yaml"), load_config(project / "my.yaml")
    assert tuned.model.hidden == 256 and tuned.training.seed == 0
    assert (tuned.data, tuned.gazetteers, tuned.output) == (own.data, own.gazetteers, own.output)


def test_a_lucky_seed_does_not_displace_the_users_settings(pretend, project):
    pretend.f1 = lambda hyperparameters: 0.9 if hyperparameters.training.seed == 2 else 0.8
    found = nerwin.tune(project / "my.yaml", seconds=20)
    assert found.rows[0].f1 == 0.9 and not found.improved
    assert load_config(found.config) == load_config(project / "my.yaml")


def test_slow_and_diverging_trials_neither_end_it_nor_make_it_late(pretend, project):
    def f1(hyperparameters):
        if hyperparameters.model.hidden == 256:
            raise TrainingError("diverged")
        return 0.8

    pretend.f1, pretend.seconds = (
        f1,
        lambda hyperparameters: 1000 if hyperparameters.training.dropout == 0.2 else 1,
    )
    found = nerwin.tune(project / "my.yaml", seconds=30)
    assert pretend.now <= 31 and found.confirmation
    assert {row.status for row in found.rows} == {"finished", "diverged", "out of time"}


def test_too_little_time_keeps_the_users_settings(pretend, run):
    pretend.seconds = lambda hyperparameters: 1000
    result = run(*TUNE, "--seconds", 10)
    assert pretend.now <= 11 and "too little time" in result.stdout
    assert load_config("tuned.yaml").hyperparameters == load_config("project/my.yaml").hyperparameters


def test_nothing_is_overwritten_unasked(pretend, project, run):
    assert run(*TUNE, "--seconds", 3).exit_code == 0
    assert run(*TUNE, "--seconds", 3).exit_code == 2
    assert run(*TUNE, "--seconds", 3, "-o", "tuned.yaml").exit_code == 0
    for name in ("my.yaml", "train.conll"):
        before = (project / name).read_bytes()
        assert run(*TUNE, "-o", project / name).exit_code == 2 and (project / name).read_bytes() == before


def test_the_grid_needs_no_optuna_and_has_every_combination(pretend, run, monkeypatch):
    monkeypatch.setattr(search, "find_spec", lambda name: None)
    refused = run(*TUNE)
    assert refused.exit_code == 2 and refused.stderr.count("\n") == 1 and ".[tune]" in refused.stderr
    rows = run(*TUNE, "--grid", "loss,regularizer").stdout.splitlines()[1:]
    assert len(rows) == len({*pretend.tried}) == len(LOSSES) * len(REGULARIZERS)
    assert not Path("tuned.yaml").exists()


@pytest.mark.parametrize("wrong", [("--grid", "los"), ("--seconds", "nan"), ("--grid", "loss", "-o", "a")])
def test_a_wrong_call_gets_one_line(project, run, wrong):
    result = run(*TUNE, *wrong)
    assert result.exit_code == 2 and result.stderr.count("\n") == 1


def test_real_trials_run_in_workers_on_a_held_out_share(project, run):
    result = run(*TUNE, "--set", "data.dev=", "--grid", "size", "--workers", 2)
    header, *rows = result.stdout.splitlines()
    scores = [float(row.replace("(yours)", "").split()[1]) for row in rows]
    assert "held-out F1" in header and len(scores) == 4 and scores == sorted(scores)[::-1] and scores[0] > 0


def test_choices_start_from_the_users_own(project):
    own = load_config(project / "my.yaml", ["regularizer={name: elastic_net, l1: 2e-5}"]).hyperparameters
    hyperparameters = varied(own, {"loss": "max_margin", "strength": 10, "size": 0.5})
    assert (hyperparameters.loss.margin, hyperparameters.regularizer.l1, hyperparameters.model.hidden) == (
        2,
        2e-4,
        own.model.hidden / 2,
    )


def test_a_gain_must_stand_out_from_the_seeds_and_from_a_small_dev_file():
    assert Confirmation([0.80, 0.801, 0.80], [0.81, 0.811, 0.81], 5000).holds
    assert not Confirmation([0.78, 0.82, 0.80], [0.79, 0.83, 0.81], 5000).holds
    assert not Confirmation([0.80, 0.801, 0.80], [0.81, 0.811, 0.81], 50).holds
