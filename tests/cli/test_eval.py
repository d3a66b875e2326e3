import json
import re
from pathlib import Path

import pytest

import nerwin
from nerwin import evaluate_predictions
from nerwin.evaluation.scores import Counts, Scores

WORDS = "Ada Byron saw Oslo | Bo left"
GOLD = "B-PER I-PER O B-LOC | B-PER O"


def write(name, *columns):
    rows = zip(*(column.split() for column in columns), strict=True)
    Path(name).write_text("".join("\n" if "|" in row else " ".join(row) + "\n" for row in rows), "utf-8")
    return name


def f1(result):
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)["f1"]


def test_an_entity_is_right_only_with_its_ends_and_type(run):
    write("both", WORDS, GOLD, "B-PER O O B-ORG | B-PER O")
    scores = evaluate_predictions("both")
    assert scores.labels == {"LOC": Counts(1, 0, 0), "ORG": Counts(0, 1, 0), "PER": Counts(2, 2, 1)}
    printed = json.loads(run("eval", "--predictions", "both", "--json").stdout)
    assert printed == scores.to_json()
    assert Scores.from_json(printed).labels == scores.labels
    assert run("eval", "--predictions", "both").stdout.splitlines() == [
        "type     precision  recall      F1  support",
        "LOC           0.00    0.00    0.00        1",
        "ORG           0.00    0.00    0.00        0",
        "PER          50.00   50.00   50.00        2",
        "overall      33.33   33.33   33.33        3",
        "",
        "type      right  as ORG  boundary  missed  spurious",
        "LOC           0       1         0       0         0",
        "ORG           0       0         0       0         0",
        "PER           1       0         1       0         0",
        "overall       1       1         1       0         0",
        "",
        "Errors: 1 wrong type, 1 wrong boundary, 0 missed, 0 spurious.",
    ]


@pytest.mark.parametrize("columns", [(WORDS,), (WORDS, "O O O O | O O"), ()])
def test_the_prediction_is_the_last_column_of_tags_in_any_scheme(run, columns):
    write("theirs", *columns, "B-PER L-PER O U-LOC | U-PER O")
    result = run("eval", write("gold", WORDS, GOLD), "--predictions", "theirs", "--json", "--strict")
    assert f1(result) == 1
    assert "warning" not in result.stderr


def test_no_entities_score_zero(run):
    assert f1(run("eval", "--predictions", write("both", WORDS, GOLD, "O O O O | O O"), "--json")) == 0


def test_gold_without_entities_is_warned_of(run):
    result = run("eval", "--predictions", write("both", WORDS, "O O O O | O O", GOLD), "--errors")
    assert "the gold data has no entities" in result.stderr
    assert "both:4: spurious: Ada Byron saw [Oslo LOC]\n" in result.stdout


def test_strict_leaves_out_illegal_entities(run):
    write("both", WORDS, GOLD, "I-PER I-PER O I-LOC | B-PER O")
    assert f1(run("eval", "--predictions", "both", "--json")) == 1
    assert f1(run("eval", "--predictions", "both", "--json", "--strict")) == 0.5


def test_changed_tokens_are_counted_in_a_warning(run):
    write("gold", WORDS, GOLD), write("theirs", WORDS.replace("B", "b"), GOLD)
    result = run("eval", "gold", "--predictions", "theirs", "--json")
    assert f1(result) == 1
    assert "warning: theirs:2: 'byron' is 'Byron' in gold; 2 tokens changed" in result.stderr
    with pytest.warns(UserWarning, match="2 tokens changed"):
        evaluate_predictions(Path("theirs"), Path("gold"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (
            "Ada saw Oslo | Bo left",
            "theirs:2: differs from gold:2; its sentence has 3 tokens, the gold one 4",
        ),
        ("Ada Byron saw Oslo Bo left", "theirs:5: differs from gold:5"),
        ("Ada Byron saw Oslo", "gold:6: this sentence is missing from theirs"),
        (WORDS + " | More", "theirs:9: this sentence is missing from gold"),
    ],
)
def test_other_sentence_lengths_are_refused(run, words, message):
    write("theirs", words, re.sub(r"\w+", "O", words))
    result = run("eval", write("gold", WORDS, GOLD), "--predictions", "theirs")
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


def test_wrong_calls(run, model_path):
    write("gold", WORDS, GOLD)
    assert run("eval", "gold", "--predictions", "gold", "--model", "m").exit_code == 2
    assert run("eval", "--predictions", write("tags", GOLD, GOLD), "--against", model_path).exit_code == 2
    assert run("eval", "-", "--predictions", "-").exit_code == 2
    assert "give the gold file too" in run("eval", "--predictions", "gold").stderr


def test_layout_options_apply_to_the_gold_file(run):
    write("gold", WORDS, "O O B-ACT O | O O", GOLD), write("theirs", WORDS, GOLD)
    assert run("eval", "gold", "--predictions", "theirs").exit_code == 1
    assert f1(run("eval", "gold", "--predictions", "theirs", "--tag-column", 3, "--json")) == 1


def test_a_bare_eval_scores_test_else_dev_else_what_training_stored(run):
    for name, copies in (("train", 30), ("dev", 2), ("test", 1)):
        rows = Path(write(name, WORDS.replace("Oslo", "Århus"), GOLD)).read_text("utf-8") + "\n"
        Path(name).write_text(rows.replace("\n", " x\n").replace("\n x", "\n") * copies, "latin-1")
    data = {
        "train": "train",
        "dev": "dev",
        "test": "test",
        "encoding": "latin-1",
        "layout": {"tag_column": 2},
    }
    tagger = nerwin.train({"data": data})
    tagger.save("model.nerwin")
    named = run("eval", "test", "--encoding", "latin-1", "--json")
    with pytest.warns(UserWarning, match="100% of the text is in sentences that the model was trained on"):
        assert f1(named) == nerwin.evaluate(tagger, "test", encoding="latin-1").f1 == 1
    for gone, said, support in (("train", "test data", 3), ("test", "dev data", 6), ("dev", "stored at", 3)):
        Path(gone).unlink()
        result = run("eval", "--json")
        assert said in result.stderr
        assert json.loads(result.stdout)["support"] == support
    assert run("eval", "--errors").exit_code == 2
    assert "not trained on ACT" in run("eval", write("other", WORDS, "O O B-ACT O | O O")).stderr


def test_conllevals_published_example(corpora):
    scores = evaluate_predictions(corpora / "scorer/output.txt")
    expected = (corpora / "scorer/expected.txt").read_text()
    assert (
        f"{scores.support} phrases; found: {scores.predicted} phrases; correct: {scores.correct}." in expected
    )
    rows = re.findall(r"(?:(\w+): )?precision: +(\S+)%; recall: +(\S+)%; FB1: +(\S+)", expected)
    assert {name: figures for name, *figures in rows} == {
        name: [f"{100 * share:.2f}" for share in (row.precision, row.recall, row.f1)]
        for name, row in [("", scores), *scores.labels.items()]
    }


@pytest.mark.parametrize(
    ("system", "expected"),
    [
        ("uh_ritual", 41.86),
        ("spinningbytes.txt", 40.78),
        ("sjtu_adapt.txt", 40.42),
        ("arcada", 39.98),
        ("flytxt", 38.35),
        ("mic-cis.txt", 37.06),
        ("drexel_cci", 26.30),
    ],
)
def test_conllevals_figures_for_the_wnut_systems(run, corpora, system, expected):
    predictions = corpora / "scorer/wnut17-systems" / system
    result = run("eval", corpora / "wnut17/test.conll", "--predictions", predictions, "--json")
    assert round(100 * f1(result), 2) == expected
    assert ("changed" in result.stderr) == (system == "mic-cis.txt")


def test_repeats_of_a_mistake_are_one_line_with_a_count(run):
    words = " | ".join(["Bo left", *["in Oslo"] * 13, "in oslo", "to Oslo"])
    write("both", words, " | ".join(["B-PER O", *["O B-LOC"] * 15]), "O O" + " | O B-ORG" * 14 + " | O B-PER")
    assert run("eval", "--predictions", "both", "--errors").stdout.splitlines()[:5] == [
        "both:5: wrong type: in [Oslo LOC]  -> [Oslo ORG]  "
        "(13 times; also at 8, 11, 14, 17, 20, 23, 26, 29, 32, 35, …)",
        "both:1: missed: [Bo PER] left",
        "both:44: wrong type: in [oslo LOC]  -> [oslo ORG]",
        "both:47: wrong type: to [Oslo LOC]  -> [Oslo PER]",
        "",
    ]
    assert (
        len(json.loads(run("eval", "--predictions", "both", "--errors", "--json").stdout)["mistakes"]) == 16
    )


def test_map_and_types_apply_to_both_sides(run):
    write("both", WORDS, GOLD, "B-PERSON I-PERSON B-DATE B-GPE | B-PERSON O")
    arguments = ("eval", "--predictions", "both", "--json")
    assert "none of the predicted types" in run(*arguments).stderr
    mapped = run(*arguments, "--map", "PERSON=PER,GPE=LOC", "--map", "DATE=O")
    assert f1(mapped) == 1 and "warning" not in mapped.stderr
    report = json.loads(run(*arguments, "--map", "PER=PERSON", "--types", "PERSON,LOC").stdout)
    assert {name: row["f1"] for name, row in report["labels"].items()} == {"LOC": 0, "PERSON": 1}
    refused = run(*arguments, "--types", "ORG")
    assert refused.exit_code == 2 and "has no type 'ORG'; choose from DATE, GPE, LOC, PER" in refused.stderr


def test_a_models_types_are_renamed_and_filtered(run, model_path):
    arguments = ("eval", "--model", model_path, "--against", model_path, "--json")
    whole = json.loads(run(*arguments).stdout)
    result = run(*arguments, "--map", "PER=PERSON", "--types", "PERSON")
    report = json.loads(result.stdout)
    assert list(report["labels"]) == list(report["against"]["labels"]) == ["PERSON"]
    assert report["f1"] == report["against"]["f1"] == whole["labels"]["PER"]["f1"]
    assert report["seen"]["support"] + report["unseen"]["support"] == report["support"]
    assert "not trained on" not in result.stderr
