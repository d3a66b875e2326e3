from pathlib import Path

import pytest
from conftest import ROOT

from nerwin.config import load_config, preset_hyperparameters
from nerwin.config.description import describe, reference
from nerwin.config.presets import config_text, preset_names, preset_path
from nerwin.errors import ConfigError
from nerwin.training.losses import Hinge, MaxMargin
from nerwin.training.regularizers import L2, ElasticNet, Regularizer


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sub").mkdir()
    for name in ("sub/a.conll", "sub/b.conll", "c #1.conll"):
        Path(name).touch()

    def load(text, *overrides, data="data: {train: a.conll, dev: b.conll}\n"):
        Path("sub/c.yaml").write_bytes((data + text).encode())
        return load_config("sub/c.yaml", overrides)

    return load


def test_defaults_short_forms_and_numbers(load):
    assert load("").loss == MaxMargin()
    config = load("loss: hinge\nregularizer: {name: elastic_net, l1: 1e-6}\ntraining: {epochs: 1e1}")
    assert (config.loss, config.regularizer, config.training.epochs) == (Hinge(), ElasticNet(l1=1e-6), 10)
    assert load("regularizer: none").regularizer == Regularizer()
    assert load("regularizer: {strength: 1e-3}\nmodel:\n").regularizer == L2(1e-3)
    assert load("gazetteers: {NO: {names: [yes, 007]}}").gazetteers["NO"].names == ("yes", "007")


def test_paths_follow_the_file_and_overrides_the_working_folder(load):
    config = load("output: m.nerwin")
    assert [Path(p) for p in (config.data.train[0].file, config.output)] == [
        Path("sub/a.conll"),
        Path("sub/m.nerwin"),
    ]
    assert load("", "data.test=c #1.conll").data.test == ("c #1.conll",)
    assert len(load("", "data.train=[sub/a.conll, sub/b.conll]").data.train) == 2


def test_another_corpus_clears_dev_and_test(load):
    assert load("", "data.train=sub/b.conll").data.dev == ()
    assert load("", "data.dev=sub/a.conll", "data.train=sub/b.conll").data.dev != ()
    assert load("", "data.dev=").data.dev == ()


def test_overriding_a_choice(load):
    text = "loss: {name: max_margin, margin: 3, negatives: {count: 2}}"
    assert load(text, "loss=hinge").loss == load(text, "loss.name=hinge").loss == Hinge()
    assert (
        load(text, "loss=hinge", "loss.margin=2").loss
        == load("loss: hinge", "loss.margin=2").loss
        == Hinge(2)
    )
    changed = load(text, "loss.negatives.source=labels").loss
    assert (changed.margin, changed.negatives.count, changed.negatives.source) == (3, 2, ("labels",))


@pytest.mark.parametrize("saved", ["\ufeff{}", "{}\n\n", "---\n{}"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", " \t\n"])
def test_files_as_people_save_them(load, saved, end):
    text = "data:\n  train: a.conll\n\nmodel:\n  hidden: 7"
    assert load(text.replace(" ", "\xa0"), data="") == load(text, data="")
    assert load(saved.format(text.replace("\n", end)), data="") == load(text, data="")


BOMB = "a: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{name}: &{name} [{', '.join([f'*{before}'] * 9)}]\n" for before, name in zip("abcdefghi", "bcdefghij")
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("modle: {}", r"c.yaml:2: modle: unknown key; did you mean 'model'\?"),
        ("epochs: 3", r"did you mean training.epochs\?"),
        ("loss: hindge", r"c.yaml:2: loss.name: unknown name 'hindge'; did you mean 'hinge'\?"),
        ("loss: {name: log, margin: 1}", "loss.margin: unknown key"),
        ("model:\n  hidden: many", "c.yaml:3: model.hidden: must be a whole number, not 'many'"),
        ("model: {hidden: 1.5}", "must be a whole number"),
        ("model: {hidden: [1]}", "must be a whole number, not a list"),
        ("model: {window: 4}", "model.window: must be odd"),
        ("training: {dropout: 1}", "must be at least 0 and below 1, not 1"),
        ("training: {learning_rate: .nan}", "must be a number"),
        ("model: {}\nmodel: {}", "c.yaml:3: the key 'model' is given twice"),
        ("model:\n\thidden: 1", "c.yaml:3: not valid YAML: a tab"),
        ("embeddings: glove.txt", "there is no file .*glove.txt; paths are relative to the config"),
        ("model: {hidden: [", "not valid YAML"),
        ("x: " + "[" * 5000, "too deeply nested"),
        ("x: &x [*x]", "too large or too deeply nested"),
        (BOMB, "too large"),
        ("y: [&y " + "y" * 100_000 + ", *y" * 20 + "]", "too large"),
        ('x: "\\UFFFFFFFF"', "not valid YAML"),
    ],
    ids=lambda value: value[:20],
)
def test_each_mistake_gets_one_line(load, text, message):
    with pytest.raises(ConfigError, match=message) as caught:
        load(text)
    assert "\n" not in str(caught.value)


def test_mistakes_outside_the_file(load):
    for call, message in [
        (lambda: load("", data=""), "data.train: is missing"),
        (lambda: load("", "seed"), "write KEY=VALUE"),
        (lambda: load("", "data.encoding=klingon"), "--set: data.encoding: unknown encoding"),
        (lambda: load_config("none.yaml"), "none.yaml: cannot be read"),
        (
            lambda: load_config({"data": {"train": Path("sub/a.conll")}, "model": {"hidden": True}}),
            "whole number",
        ),
    ]:
        with pytest.raises(ConfigError, match=message):
            call()


def test_a_mapping_is_left_as_it_was(load):
    mapping = {"data": {"train": "sub/a.conll"}, "training": {"seed": 1}}
    assert load_config(mapping, ["training.seed=2"]).training.seed == 2
    assert mapping["training"] == {"seed": 1}


@pytest.mark.parametrize("name", preset_names())
def test_presets_load_and_describe_themselves_without_paths(name):
    config = load_config(ROOT / "configs" / f"{name}.yaml")
    assert config.output is None
    assert describe(config)["data"]["train"] == ["train.conll"]


def test_the_reference_in_the_docs_is_current():
    assert reference() in (ROOT / "docs/config.md").read_text("utf-8"), "run `make docs`"


def test_merge_keys_work_as_in_yaml(load):
    config = load(
        "embeddings:\n"
        "  - &first {source: 'hub:a', dimensions: 8}\n"
        "  - &second {<<: *first, source: 'hub:b', max_words: 5}\n"
        "  - {dimensions: 9, <<: [*first, *second]}\n"
    )
    found = [(table.source, table.dimensions, table.max_words) for table in config.embeddings[1:]]
    assert found == [("hub:b", 8, 5), ("hub:a", 9, 5)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model: {<<: 3}", "`<<` takes a mapping"),
        ("model: &own {<<: *own}", "too deeply nested"),
        ("model: {<<: {hiden: 3}}", "did you mean 'hidden'"),
    ],
)
def test_a_wrong_merge_is_named(load, text, message):
    with pytest.raises(ConfigError, match=message):
        load(text)


@pytest.mark.parametrize("path", [r"C:\Users\me", r"C:\data"])
def test_a_windows_path_in_double_quotes_gets_advice(load, path):
    with pytest.raises(ConfigError, match=r"c.yaml:2: not valid YAML: .*single quotes"):
        load(f'output: "{path}"')


def test_extending_merges_sections_and_keeps_each_files_paths(load):
    Path("base.yaml").write_text(
        "data: {train: sub/b.conll, test: sub/b.conll}\nmodel: {hidden: 7, window: 3}\n"
        "loss: {name: max_margin, margin: 3, negatives: {count: 2}}\n"
    )
    config = load(
        "extends: ../base.yaml\nmodel: {hidden: 9}\nloss: {margin: 2}", "model.dimensions=5", data=""
    )
    assert (config.model.hidden, config.model.window, config.model.dimensions) == (9, 3, 5)
    assert (config.loss.margin, config.loss.negatives.count) == (2, 2)
    assert Path(config.data.test[0]) == Path("sub/b.conll")
    config = load(
        "extends: ../base.yaml\nmodel:\nloss: {name: hinge}", data="data: {dev: b.conll, train: a.conll}\n"
    )
    assert (config.model.hidden, config.loss) == (7, Hinge())
    assert (len(config.data.dev), config.data.test) == (1, ())


def test_a_preset_can_be_extended_without_its_corpus(load):
    config = load_config({"extends": "fast", "data": {"train": "sub/a.conll"}})
    assert config.hyperparameters == preset_hyperparameters("fast") != load("").hyperparameters
    assert config.data.files == [str(Path("sub/a.conll"))]


@pytest.mark.parametrize("base", ["fast", "english", ROOT / "configs" / "student-english.yaml"])
def test_an_extended_preset_does_not_pass_on_the_demo_corpus(load, base):
    with pytest.raises(ConfigError, match=r"c\.yaml.*data.* is missing"):
        load(f"extends: '{base}'", data="")
    with pytest.raises(ConfigError, match=r"data\.train.* is missing"):
        load(f"extends: '{base}'", data="data: {dev: b.conll}\n")


def test_a_preset_leaves_the_corpus_of_an_earlier_base_alone(load):
    Path("sub/base.yaml").write_text("data: {train: a.conll, dev: b.conll}")
    config = load("extends: [base.yaml, fast]", data="")
    assert [Path(file).name for file in config.data.files] == ["a.conll", "b.conll"]


@pytest.mark.parametrize("name", preset_names())
def test_a_preset_by_itself_has_the_demo_corpus(name):
    data = load_config(ROOT / "configs" / f"{name}.yaml").data
    paths = [Path(file).resolve() for file in data.files]
    assert paths == [ROOT / "data" / f"{split}.conll" for split in ("train", "dev", "test")]


@pytest.mark.parametrize(
    ("base", "message"),
    [
        ("englsh", "c.yaml:2: extends: unknown preset 'englsh'; did you mean 'english'"),
        ("none.yaml", "c.yaml:2: extends: there is no file"),
        ("c.yaml", "extend itself"),
        ("{a: b}", "must be a preset, a file or a list"),
        ("wrong.yaml", "wrong.yaml:2: model.hiden: unknown key"),
    ],
)
def test_a_wrong_base_is_named(load, base, message):
    Path("sub/wrong.yaml").write_text("model:\n  hiden: 3")
    with pytest.raises(ConfigError, match=message):
        load(f"extends: {base}")


@pytest.mark.parametrize("name", preset_names())
def test_init_writes_all_of_a_preset_into_one_file(load, name):
    text = config_text(name, {"train": "sub/a.conll"}, Path("sub"), "A remark.")
    assert "extends" not in text and text.startswith("# ")
    assert load(text, data="") == load_config(preset_path(name), ["data.train=sub/a.conll"])
