import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, write_corpus

import nerwin
from nerwin.config import load_config
from nerwin.model.network import Network
from nerwin.tools.train.preparation import prepare
from nerwin.training import ensemble, task
from nerwin.training.losses import LOSSES
from nerwin.training.progress import Listener

DEFAULT = ROOT / "configs/default.yaml"
QUICK = ["--config", DEFAULT, "--set", "training.epochs=1", "--set", "training.networks=1"]


def test_init_train_tag_eval_and_info_follow_each_other(run):
    shutil.copytree(ROOT / "data", "my data")
    Path("conf").mkdir()
    started = run("init", "my data/train.conll", "--dev", "my data/dev.conll", "--output", "conf/a.yaml")
    assert started.stdout == "nerwin train --config conf/a.yaml\n"
    trained = run("train", "--config", "conf/a.yaml", "--set", "training.epochs=2")
    assert re.search(r"epoch +2 +loss [\d.]+ +inside margin +[\d.]+% +dev F1 [\d.]+", trained.stderr)
    assert trained.stdout.endswith("nerwin tag file.txt\n")
    assert "[Oslo LOC]" in run("tag", "my data/sample.txt").stdout
    info = json.loads(run("info", "--json").stdout)
    assert info["labels"] == ["LOC", "MISC", "ORG", "PER"]
    assert json.loads(run("eval", "--json").stdout)["f1"] == info["scores"]["dev"]["f1"] > 0.55
    assert "max_margin" in run("info").stdout
    assert str(Path.cwd()).encode() not in Path("model.nerwin").read_bytes()


def test_init_overwrites_nothing_and_keeps_what_it_was_told(run):
    Path("a.conll").write_bytes("B-LOC\tMálaga\nO\tes\n".encode("latin-1"))
    assert run("init", "a.conll").exit_code == 1
    assert "did you mean 'english'" in run("init", "a.conll", "--preset", "englsh").stderr
    assert run("init", "a.conll", "--encoding", "latin-1", "--tag-column", "1").exit_code == 0
    written = Path("nerwin.yaml").read_text("utf-8")
    assert "encoding: latin-1" in written and "tag_column: 1" in written and "types: LOC" in written
    assert run("init", ROOT / "data/dev.conll").exit_code == 2
    assert Path("nerwin.yaml").read_text("utf-8") == written
    assert "too few entities to hold some out" in run("train", "--config", "nerwin.yaml").stderr
    assert nerwin.load().tag_tokens([["Málaga", "es"]]) == [["B-LOC", "O"]]


def test_the_same_seed_gives_the_same_bytes_from_the_cli_and_python(run):
    run("train", *QUICK, "--output", "a")
    tagger = nerwin.train(DEFAULT, ["training.epochs=1", "training.networks=1"])
    tagger.save("b")
    run("train", *QUICK, "--output", "c", "--set", "training.seed=1")
    assert Path("a").read_bytes() == Path("b").read_bytes() != Path("c").read_bytes()
    text = (ROOT / "data/sample.txt").read_text("utf-8")
    assert tagger.tag(text) == nerwin.load("a").tag(text)


def test_where_the_model_goes(run, monkeypatch):
    monkeypatch.setenv("NERWIN_MODEL", "env.nerwin")
    small = [*QUICK, "--set", f"data.train={write_corpus('t.conll', 'Ada/PER ran')}"]
    assert run("train", *small).stdout.endswith("nerwin tag file.txt\n")
    assert "--model 'my own'" in run("train", *small, "--set", "output=my own").stdout
    run("train", *small, "--set", "output=unused", "--output", "option")
    assert {path.name for path in Path().iterdir()} == {"t.conll", "env.nerwin", "my own", "option"}


@pytest.mark.parametrize(
    "setting",
    [
        *(f"loss={name}" for name in LOSSES),
        *(f"loss.negatives.source={name}" for name in ("windows", "both", "sequences")),
        "model.hidden=0",
    ],
)
def test_every_choice_learns(setting):
    tagger = nerwin.train(DEFAULT, [setting, "training.epochs=2", "training.networks=2"])
    assert nerwin.evaluate(tagger, ROOT / "data/dev.conll").f1 > 0.5


def test_l1_gives_exact_zeros_and_l2_none():
    sparse, dense = (
        nerwin.train(DEFAULT, [f"regularizer={name}", "training.epochs=2"]).model for name in ("l1", "l2")
    )
    assert sparse.metadata.zero_share > 0.05 > 0.001 > dense.metadata.zero_share


def test_windows_past_the_margin_are_visited_less_and_never_go_backward(monkeypatch):
    forward, counts = Network.forward, np.zeros(2)

    def counting(self, features, windows, dropout=None):
        scores, backward = forward(self, features, windows, dropout)

        def counted(chosen, d_scores):
            assert d_scores.any(axis=1).all()
            counts[:] += len(windows), len(chosen)
            return backward(chosen, d_scores)

        return scores, counted

    monkeypatch.setattr(Network, "forward", counting)
    epochs = nerwin.train(
        DEFAULT, ["training.epochs=10", "training.patience=10", "training.networks=1"]
    ).model.metadata.epochs
    assert counts[1] < 0.6 * counts[0]
    assert epochs[-1]["visited"] < 0.6 * epochs[0]["visited"]


def test_the_last_good_epoch_is_kept_and_a_fall_stops_training(monkeypatch):
    f1s = iter([0.5, 0.7, 0.699, 0.5, 0.5, 0.9])
    monkeypatch.setattr(ensemble.Scores, "f1", property(lambda scores: next(f1s)))
    prepared = prepare(load_config(DEFAULT, ["training.patience=2"]), Listener())
    trained = ensemble.train_ensemble(prepared.task, [task.Fold(validation=prepared.dev)], 50, "dev F1")
    assert (trained.epochs, len(trained.history)) == (3, 5)


def test_a_dev_file_with_few_entities_chooses_nothing(run):
    dev = write_corpus("dev.conll", "Ada/PER ran", "Oslo/LOC sleeps")
    result = run("train", *QUICK, "--set", f"data.dev={dev}")
    assert "The dev data has few entities: cross-validating" in result.stderr
    assert list(nerwin.load().model.metadata.scores) == ["cross-validated", "dev", "test"]


def test_without_dev_a_small_corpus_is_cross_validated_and_the_networks_merged(run):
    result = run("train", *QUICK, "--set", f"data.train={ROOT / 'data/train.conll'}")
    assert "cross-validating on 5 folds" in result.stderr and "Merging 5 networks" in result.stderr
    assert re.match(r"cross-validated F1 .*95% interval [\d.]+ to [\d.]+", result.stdout)
    record = nerwin.load().model.metadata
    assert record.sizes["sentences"] == 1163
    assert record.scores["cross-validated"]["support"] == record.sizes["entities"]
    assert "cross-validated" in run("eval").output


def test_without_dev_a_large_corpus_holds_out_a_tenth(monkeypatch):
    monkeypatch.setattr(task, "SMALL_TOKENS", 1000)
    monkeypatch.setattr(task, "_SPARSE_TOKENS", 1000)
    record = nerwin.train(
        DEFAULT, [f"data.train={ROOT / 'data/train.conll'}", "training.epochs=1"]
    ).model.metadata
    assert 0.05 < record.scores["held-out"]["support"] / record.sizes["entities"] < 0.15


def test_the_score_of_a_small_corpus_holds_on_unseen_text(corpora, tmp_path):
    lines = (corpora / "bc5cdr/train.tsv").read_text("utf-8").splitlines(keepends=True)
    (tmp_path / "small.tsv").write_text("".join(lines[:5000]), "utf-8")
    tagger = nerwin.train({"data": {"train": tmp_path / "small.tsv", "test": corpora / "bc5cdr/test.tsv"}})
    scores = tagger.model.metadata.scores
    assert abs(scores["cross-validated"]["f1"] - scores["test"]["f1"]) < 0.12


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--set", "training.learning_rate=1000"], 1, "diverged in epoch 1; lower training.learning_rate"),
        (["--set", "data.dev=genes.conll"], 1, "genes.conll: shares no type with the training data"),
        (["--set", "data.train=plain.conll"], 1, "plain.conll: has no entities"),
        (["--set", "data.train=none.conll"], 2, "there is no file none.conll"),
        (["--output", "none/m"], 2, "there is no folder none"),
        (["--output", "genes.conll"], 2, "is not a nerwin model"),
        (["--set", "data.train=genes.conll", "--output", "genes.conll"], 2, "is both an input"),
    ],
)
def test_a_failed_run_says_why_and_leaves_the_old_model(run, model_path, arguments, status, message):
    write_corpus("genes.conll", "p53/GENE binds", "so does BRCA1/GENE")
    write_corpus("plain.conll", "nothing is here", "nor here")
    shutil.copy(model_path, "model.nerwin")
    result = run("train", *QUICK, *arguments)
    assert (result.exit_code, result.stdout) == (status, "")
    assert message in result.stderr.splitlines()[-1]
    assert Path("model.nerwin").read_bytes() == model_path.read_bytes()


def test_conll2003(corpora):
    folder = corpora / "conll2003"
    tagger = nerwin.train({"data": {"train": folder / "train.txt", "dev": folder / "dev.txt"}})
    assert nerwin.evaluate(tagger, folder / "dev.txt").f1 > 0.90


def disagreeing_corpora(folder):
    """Two files that give the same name another type."""
    for name in ("LOC", "ORG"):
        rows = (f"We\tO\nsaw\tO\nAvalon\tB-{name}\non\tO\nday\tO\n{day}\tO\n" for day in range(60))
        (folder / name).write_text("\n".join(rows))
    return [str(folder / name) for name in ("LOC", "ORG")]


@pytest.mark.parametrize(("weights", "winner"), [((10, 1), "LOC"), ((0.1, 1), "ORG")])
def test_the_heavier_entry_wins_and_alone_is_held_out(tmp_path, weights, winner):
    files = disagreeing_corpora(tmp_path)
    train = [{"file": file, "weight": weight} for file, weight in zip(files, weights)]
    tagger = nerwin.train({"data": {"train": train}, "training": {"epochs": 2}})
    assert tagger.tag_tokens([["We", "saw", "Avalon", "on", "day", "7"]])[0][2] == f"B-{winner}"
    scored = tagger.model.metadata.scores["cross-validated"]["labels"]
    assert [name for name, scores in scored.items() if scores["support"]] == [winner]
    assert {"file": "LOC", "weight": weights[0]} in tagger.model.metadata.config["data"]["train"]


def test_a_type_that_is_only_on_white_space_tokens_is_left_out(tmp_path):
    (tmp_path / "a.conll").write_text("Ada\tB-PER\n \tB-X\nran\tO\n")
    assert nerwin.train({"data": {"train": tmp_path / "a.conll"}}, ["training.epochs=1"]).labels == ["PER"]
    (tmp_path / "a.conll").write_text("Ada\tO\n \tB-X\nran\tO\n")
    with pytest.raises(nerwin.NerwinError, match="has no entities"):
        nerwin.train({"data": {"train": tmp_path / "a.conll"}})
