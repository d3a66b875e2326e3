import json
from pathlib import Path

import pytest
from conftest import write_corpus

import nerwin
from nerwin.config import is_config_file, load_config, training_settings
from nerwin.config.presets import preset_names, preset_path

QUICK = ("--set", "training.epochs=1", "--set", "training.networks=1")
SENTENCES = ["Ada/PERSON flew to Oslo/GPE", "Bo/PERSON saw Etna/LOC on Monday/DATE"] * 10


def trained(run, *arguments):
    result = run("train", *arguments, *QUICK)
    assert result.exit_code == 0, result.stderr
    return nerwin.load().model


def test_a_corpus_alone_is_enough(run):
    model = trained(run, write_corpus("[a] #1: b.conll", *SENTENCES))
    assert model.types == ["DATE", "GPE", "LOC", "PERSON"]
    assert model.metadata.config["data"]["train"] == ["[a] #1: b.conll"]
    assert list(model.metadata.data) == ["train"]  # nothing of the preset's demo corpus


@pytest.mark.parametrize("preset", preset_names())
def test_a_preset_gives_all_its_settings_and_none_of_its_corpus(tmp_path, preset):
    corpus = write_corpus(tmp_path / "train", *SENTENCES)
    config = load_config(training_settings(None, preset, {"train": corpus}))
    assert config == load_config(preset_path(preset), [f"data.train={corpus}"])
    assert config.data.files == [corpus]


def test_a_config_lies_on_the_preset_and_arguments_on_both(run):
    for name in ("train", "dev", "test", "other"):
        write_corpus(name, *SENTENCES)
    Path("own.yaml").write_text("data: {dev: dev}\nmodel: {dimensions: 8}")
    config = trained(
        run, "train", "--preset", "fast", "--config", "own.yaml", "--test", "test"
    ).metadata.config
    assert (config["model"]["hidden"], config["model"]["dimensions"]) == (64, 8)
    assert [config["data"][split] for split in ("train", "dev", "test")] == [["train"], ["dev"], ["test"]]

    Path("own.yaml").write_text("data: {train: gone, dev: dev}")
    assert list(trained(run, "other", "--config", "own.yaml").metadata.data) == ["train"]


def test_a_config_in_the_place_of_the_corpus_is_a_config(run):
    Path("own.yaml").write_text(f"data: {{train: {write_corpus('train', *SENTENCES)}}}\nmodel: {{hidden: 8}}")
    assert trained(run, "own.yaml").metadata.config["model"]["hidden"] == 8


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.yaml", "dta: [", True),
        ("a.yml", "version: '3.1'\nnlu:\n- intent: greet", False),
        ("a.json", '{"data": {"train": "x"}, "modle": 1}', True),
        ("config", "# mine\n\nextends: base.yaml", True),
        ("a.json", '{"data": {"text": "Ada"}, "annotations": []}', False),
        ("a.jsonl", '{"data": "Ada", "label": []}\n{"data": "Bo", "label": []}', False),
        ("a.conll", "data\tO\n:\tO\n", False),
    ],
)
def test_a_config_is_told_from_a_corpus(tmp_path, name, text, expected):
    (tmp_path / name).write_text(text)
    assert is_config_file(str(tmp_path / name)) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "name a CORPUS"),
        (("--preset", "fast"), "name a CORPUS"),
        (("gone.conll",), "error: there is no file gone.conll\n"),
        (("train", "--dev", "gone"), "error: there is no file gone\n"),
        (("train", "--preset", "englsh"), "did you mean 'english'"),
        (("train", "--output", "train"), "train"),
        (("train", "--map", "PERSONS=PER"), "data.map: the corpus has no type 'PERSONS'"),
        (("train", "--set", "data.map=PERSON"), "must be a mapping, such as {PERSON: PER}"),
        (("train", "--set", "data.map={PERSON: }"), "data.map.PERSON: must be text"),
    ],
)
def test_wrong_calls(run, arguments, message):
    write_corpus("train", *SENTENCES)
    result = run("train", *arguments)
    assert result.exit_code == 2 and message in result.stderr


def test_layout_options_apply(run):
    Path("train").write_text("Ada B-PER B-NAME\nleft O O\n\n" * 20)
    assert trained(run, "train", "--tag-column", 3).types == ["NAME"]
    Path("train.json").write_text('{"w": ["Ada", "left"], "y": ["B-WHO", "O"], "z": ["B-X", "O"]}\n' * 20)
    model = trained(run, "train.json", "--from", "huggingface", "--fields", "tokens=w,tags=y")
    assert model.types == ["WHO"]
    assert model.metadata.config["data"]["layout"] == {"format": "huggingface", "fields": "tokens=w,tags=y"}


def test_data_map_applies_to_every_split_and_to_eval(run):
    for name in ("train", "dev", "test"):
        write_corpus(name, *SENTENCES)
    Path("own.yaml").write_text(
        "data: {train: train, dev: dev, test: test, map: {PERSON: PER, GPE: LOC, DATE: O}}"
    )
    trained(run, "train")
    Path("model.nerwin").rename("unmapped.nerwin")
    model = trained(run, "--config", "own.yaml")
    against = json.loads(run("eval", "--against", "unmapped.nerwin", "--json").stdout)["against"]
    assert list(against["labels"]) == ["LOC", "PER"]
    assert model.types == ["LOC", "PER"]
    for split in ("dev", "test"):
        assert {name: row["support"] for name, row in model.metadata.scores[split]["labels"].items()} == {
            "LOC": 20,
            "PER": 20,
        }
    for arguments in ((), ("test",), ("test", "--map", "PERSON=PER")):
        report = json.loads(run("eval", *arguments, "--json").stdout)
        assert (report["f1"], report["support"]) == (model.metadata.scores["test"]["f1"], 40)
    report = json.loads(run("eval", "test", "--map", "PER=NAME", "--types", "NAME", "--json").stdout)
    assert (list(report["labels"]), report["support"]) == (["NAME"], 20)


def test_a_bare_eval_swaps_the_types_that_training_swapped(run):
    write_corpus("train", *SENTENCES), write_corpus("test", "Ada/PERSON met Bo/PERSON on Etna/LOC")
    trained(run, "train", "--test", "test", "--map", "PERSON=LOC,LOC=PERSON")
    labels = json.loads(run("eval", "--json").stdout)["labels"]
    assert (labels["LOC"]["support"], labels["PERSON"]["support"]) == (2, 1)
