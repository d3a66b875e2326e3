import json
import os
import shutil
import struct
import subprocess
import sys
import zlib
from dataclasses import replace
from functools import reduce
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

import nerwin
from nerwin.errors import ModelError, NerwinError
from nerwin.model import container, serialization
from nerwin.model.container import FORMAT_VERSION, read_container, write_container
from nerwin.model.header import from_format_1
from nerwin.model.paths import check_not_model_or_corpus, found_again, stored_path
from nerwin.tokenize.rules import TokenizerRules

SAVED = Path(__file__).parent.parent / "models"
TEXT = (ROOT / "data/sample.txt").read_text("utf-8")


def assert_gives_the_stored_output(path, name):
    expected = json.loads((SAVED / f"{name}.json").read_text("utf-8"))
    found = nerwin.load(path).tag(expected["text"])
    assert [list(entity[:4]) for entity in found] == [entity[:4] for entity in expected["entities"]]
    assert [entity.score for entity in found] == pytest.approx(
        [e[4] for e in expected["entities"]], abs=0.002
    )


@pytest.mark.parametrize("name", ["format-1", "format-1-gazetteer"])
def test_a_format_1_model_gives_its_stored_output_also_when_saved_again(run, name):
    saved = SAVED / f"{name}.nerwin"
    assert_gives_the_stored_output(saved, name)
    nerwin.load(saved).save("again.nerwin")
    assert_gives_the_stored_output("again.nerwin", name)
    assert nerwin.load("again.nerwin").model.network.clips_terms
    assert "format 1" in run("info", saved).stdout
    assert "format 2" in run("info", "again.nerwin").stdout


def test_a_format_1_model_keeps_its_gazetteer_matching():
    model = nerwin.load(SAVED / "format-1-gazetteer.nerwin").model
    text = "We saw new york city hall ."
    assert [entity.text for entity in nerwin.Tagger(model).tag(text)] == ["new york"]
    gazetteer = replace(model.featurizer.gazetteer, discarded_matches_block=False)
    model = replace(model, featurizer=replace(model.featurizer, gazetteer=gazetteer))
    assert [entity.text for entity in nerwin.Tagger(model).tag(text)] == ["new york", "city hall"]


def test_a_format_1_model_loses_its_clear_names_when_saved_again(tmp_path):
    saved = SAVED / "format-1-gazetteer.nerwin"
    nerwin.load(saved).save(tmp_path / "again")
    assert b"city hall" in saved.read_bytes()
    assert b"city hall" not in (tmp_path / "again").read_bytes()


def test_what_is_written_is_what_the_migration_gives_without_inline_names(tmp_path):
    write_container(str(tmp_path / "migrated"), *read_container(str(SAVED / "format-1.nerwin")))
    nerwin.load(tmp_path / "migrated").save(tmp_path / "again")
    content, arrays = read_container(str(tmp_path / "again"))
    expected_content, expected_arrays = read_container(str(tmp_path / "migrated"))
    for name_list in expected_content["record"]["config"]["gazetteers"].values():
        name_list["name_count"] = len(name_list.pop("names"))
    assert content == expected_content
    np.testing.assert_equal(arrays, expected_arrays)


def test_the_migration_fills_in_absent_tokenizer_rules():
    content, _ = read_container(str(SAVED / "format-1.nerwin"))
    content |= {"conventions": {"ordinals": True}, "calibration": [1, 0], "mention_weight": 0}
    assert from_format_1(content)["conventions"] == TokenizerRules(ordinals=True).to_json()


def test_a_stored_score_shows_its_interval(run, model_path):
    model = nerwin.load(model_path).model
    scores = {"cross-validated": model.metadata.scores["dev"] | {"f1_interval": [0.5, 0.75]}}
    model = replace(model, metadata=replace(model.metadata, data={}, scores=scores))
    nerwin.Tagger(model).save("model.nerwin")
    assert "95% interval 50.00 to 75.00" in run("info").stdout
    result = run("eval")
    assert "cross-validated scores" in result.stderr and "95% interval 50.00 to 75.00" in result.stdout
    assert json.loads(run("eval", "--json").stdout)["f1_interval"] == [0.5, 0.75]


def test_an_output_may_be_neither_a_model_nor_its_corpus(model_path, tmp_path):
    (tmp_path / "dev").mkdir()
    for name in ("train.conll", "dev/a.conll", "other.conll"):
        (tmp_path / name).write_text("Ada B-PER")
    os.link(tmp_path / "train.conll", tmp_path / "link")
    model = nerwin.load(model_path).model
    data = {"train": [str(tmp_path / "train.conll")], "dev": [str(tmp_path / "dev")]}
    model = replace(model, metadata=replace(model.metadata, data=data))
    with pytest.raises(NerwinError, match="is a nerwin model"):
        check_not_model_or_corpus(str(model_path), None)
    for name, split in [("train.conll", "train"), ("link", "train"), ("dev/a.conll", "dev")]:
        with pytest.raises(NerwinError, match=f"the model's {split} data"):
            check_not_model_or_corpus(str(tmp_path / name), model)
    for name in ("other.conll", "new.conll"):
        check_not_model_or_corpus(str(tmp_path / name), model)


def test_saving_again_changes_nothing(model_path):
    nerwin.load(model_path).save(copy := model_path.with_name("copy.nerwin"))
    assert copy.read_bytes() == model_path.read_bytes()


def test_any_flipped_bit_or_cut_is_refused(tmp_path):
    whole, path = (SAVED / "format-1.nerwin").read_bytes(), tmp_path / "m"
    places = [*range(24), *np.random.default_rng(0).integers(0, len(whole), 60).tolist()]
    for at in places:
        for data in (
            whole[:at],
            whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :],
            whole + b"x",
        ):
            path.write_bytes(data)
            with pytest.raises(ModelError):
                nerwin.load(path)


def test_a_newer_format_and_other_files_are_named_as_such(model_path, tmp_path):
    whole = model_path.read_bytes()
    (tmp_path / "new").write_bytes(whole[:8] + struct.pack("<I", FORMAT_VERSION + 1) + whole[12:])
    for path, message in [
        (tmp_path / "new", "upgrade nerwin"),
        (ROOT / "README.md", "is not a nerwin model"),
        (tmp_path / "none", "no such model"),
        (tmp_path, "cannot be read"),
    ]:
        with pytest.raises(ModelError, match=message):
            nerwin.load(path)


def test_parts_that_do_not_fit_are_refused(model_path, tmp_path):
    content, arrays = read_container(str(model_path))
    changes = [
        (content | {"types": ["X"]}, arrays),
        (content | {"activation": "eval"}, arrays),
        (content, arrays | {"W": arrays["W"][:-1]}),
        (content, {name: array for name, array in arrays.items() if name != "b"}),
    ]
    for change in changes:
        write_container(str(tmp_path / "m"), *change)
        with pytest.raises(ModelError, match="damaged"):
            nerwin.load(tmp_path / "m")


NAN = float("nan")
NONSENSE = [
    ("steps.W", NAN),
    ("steps.W", 1e300),
    ("steps.embedding", 0),
    ("stages", [{"name": "confidence", "settings": {"slope": NAN, "offset": 0}}]),
    ("stages", [{"name": "mentions", "settings": {"weight": 1e300}}]),
    ("stages", [{"name": "unknown", "settings": {}}]),
    ("types", [1, 2, 3, 4]),
    ("fields", {"data_key": 1}),
    ("conventions.joins", 7),
    ("conventions.punkt", {}),
    ("conventions.known_words", ["x" * 100_000]),
    ("record.scores", {"dev": {"labels": {"X": {"support": "many"}}}}),
    ("record.scores.dev.f1_interval", [0.5]),
    ("record.sizes", {"tokens": "many"}),
    ("record.epochs", [{}]),
    ("record.zero_share", None),
    ("record.config.data", "x"),
    ("record.config.data.layout", {"token_column": "x"}),
    ("record.config.gazetteers", {"LOC": 1}),
    ("record.config.embeddings", [1]),
    ("record.config.x", json.loads("[" * 500 + "]" * 500)),
    ("record.data", {"test": [str(ROOT / "data/test.conll")]}),
]


def rewritten(model_path, key, value):
    content, arrays = read_container(str(model_path))
    *above, name = key.split(".")
    reduce(dict.get, above, content)[name] = value
    write_container("model.nerwin", content, arrays)


@pytest.mark.parametrize(("key", "value"), NONSENSE, ids=[key for key, _ in NONSENSE])
def test_nonsense_under_a_valid_checksum_is_refused(run, model_path, key, value):
    rewritten(model_path, key, value)
    for command in ("tag", "info", "eval"):
        result = run(command, stdin="Ada left.")
        assert result.exit_code == 1
        assert result.stderr.startswith("error: model.nerwin: the model is damaged")


def test_arrays_that_would_give_wrong_tags_or_take_for_ever_are_refused(model_path, tmp_path):
    content, arrays = read_container(str(model_path))
    keys = arrays["features"]
    for change in [
        {"features": keys[::-1]},
        {"features": np.arange(len(keys), dtype=np.uint64)},
        {"memory.names": keys},
        {"W": np.tile(arrays["W"], (5, 1))},
    ]:
        write_container(str(tmp_path / "m"), content, arrays | change)
        with pytest.raises(ModelError, match="damaged"):
            nerwin.load(tmp_path / "m")


@pytest.mark.parametrize(
    "entry", [["<u8", [2**40], 0], ["<u8", [-1, -1], 0], ["<u8", [10**99] * 50_000, 0], ["|O", [1], 0]]
)
def test_arrays_that_are_huge_or_hold_objects_are_never_made(tmp_path, entry):
    header = json.dumps({"content": {}, "arrays": {"W": entry}}).encode()
    prefix = struct.pack("<8sIII", b"\x89nerwin\n", 1, len(header), zlib.crc32(header))
    (tmp_path / "m").write_bytes(prefix + header + bytes(8))
    with pytest.raises(ModelError, match="damaged"):
        nerwin.load(tmp_path / "m")


def test_loading_opens_only_the_model_and_runs_nothing(model_path):
    script = """if True:
        import sys, nerwin.api
        sys.addaudithook(lambda event, details: print(event, details[0]))
        nerwin.api.load(sys.argv[1]).model
    """
    heard = subprocess.check_output([sys.executable, "-c", script, model_path], text=True).splitlines()
    harmless = ("builtins.id", "object.__", "sys._getframe")
    assert [line for line in heard if not line.startswith(harmless)] == [f"open {model_path}"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
def test_a_model_cannot_make_eval_wait_on_a_pipe(run, model_path):
    os.mkfifo("pipe")
    rewritten(model_path, "record.data", {"test": ["pipe"]})
    assert "stored at training time" in run("eval").stderr


def test_a_model_holds_no_absolute_path_nor_one_that_leads_by_the_root(tmp_path):
    (tmp_path / "names.txt").write_text("Oslo\n")
    (tmp_path / "words.vec").write_text("the 1 2\nOslo 2 1\nof 0 1\n")
    shutil.copy(ROOT / "data/dev.conll", tmp_path)
    config = {
        "data": {"train": tmp_path / "dev.conll", "dev": tmp_path / "dev.conll"},
        "embeddings": tmp_path / "words.vec",
        "gazetteers": {"LOC": tmp_path / "names.txt"},
        "output": tmp_path / "m",
    }
    tagger = nerwin.train(config, ["training.epochs=1"])
    tagger.model.metadata.data["test"] = [
        str(far := Path(tmp_path.anchor, "elsewhere", "secret", "test.conll"))
    ]
    tagger.save(tmp_path / "m")
    header = json.dumps(content := read_container(str(tmp_path / "m"))[0])
    assert content["record"]["data"]["dev"] == ["dev.conll"]
    assert tmp_path.name not in header and "secret" not in header
    near = os.path.normpath(far.parent / stored_path(str(tmp_path / "dev.conll"), far.parent))
    assert tmp_path.name not in near and found_again(near) == str(tmp_path / "dev.conll")


def test_a_failed_save_leaves_the_old_model(model_path, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    old = (SAVED / "format-1.nerwin").read_bytes()
    (tmp_path / "m").write_bytes(old)
    monkeypatch.setattr(container.os, "fsync", full_disk)
    with pytest.raises(NerwinError, match="No space left"):
        nerwin.load(model_path).save(tmp_path / "m")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("m", old)]


def test_a_programming_error_is_not_reported_as_damage(model_path, monkeypatch):
    def faulty(*_):
        raise TypeError("a bug")

    monkeypatch.setattr(serialization, "from_steps", faulty)
    with pytest.raises(TypeError, match="a bug"):
        nerwin.load(model_path)


def variants(value):
    """Copies of the JSON in which one member, at any depth, is absent, added or of another form."""
    yield from (None, "x", -1, [], [[]], {}, {"x": {}})
    if isinstance(value, dict):
        yield value | {"extra": True}
        for name in value:
            yield {other: member for other, member in value.items() if other != name}
            yield from (value | {name: variant} for variant in variants(value[name]))
    elif isinstance(value, list) and value:
        yield from ([variant, *value[1:]] for variant in variants(value[0]))


def test_every_changed_part_loads_or_is_refused_as_damage(tmp_path, monkeypatch):
    content, arrays = read_container(str(SAVED / "format-1.nerwin"))
    content["record"] |= {"config": {}, "scores": {}}  # these are large, and NONSENSE covers them
    changes = [(variant, arrays) for variant in variants(content)]
    for name, array in arrays.items():
        changes.append((content, {other: arrays[other] for other in arrays if other != name}))
        flat = array.ravel()
        for changed in (flat, flat[:0], flat[:, None], flat[:, None][:, :0], array.astype(np.uint64)):
            changes.append((content, arrays | {name: changed}))
    monkeypatch.setattr(container.os, "fsync", lambda _: None)
    messages = []
    for change in changes:
        write_container(str(tmp_path / "m"), *change)
        try:
            serialization.load_model(str(tmp_path / "m"))
        except ModelError as error:
            messages.append(str(error))
    assert len(messages) > len(changes) / 2
    assert all("the model is damaged" in message for message in messages)
