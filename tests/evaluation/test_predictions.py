"""Another system's predictions: spans by their character offsets, and lists of tags."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, write_corpus
from hypothesis import given
from hypothesis import strategies as st

import nerwin
from nerwin import evaluate_predictions
from nerwin.evaluation.scores import Counts

GOLD = [("The U.S.-led team met Ada Byron.", [(4, 8, "LOC"), (22, 31, "PER")]), ("Bo left", [(0, 2, "PER")])]
THEIRS = [(GOLD[0][0], [(4, 12, "LOC"), (22, 31, "PER")]), ("Bo left", [(0, 2, "PER"), (4, 6, "PER")])]
EXPECTED = {"LOC": Counts(1, 1, 0), "PER": Counts(2, 3, 2)}


def write(name, records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
    return name


def records(pairs, key="entities"):
    return [{"text": text, key: spans} for text, spans in pairs]


def counts(result):
    assert result.exit_code == 0, result.stderr
    labels = json.loads(result.stdout)["labels"]
    return {name: Counts(row["support"], row["predicted"], row["correct"]) for name, row in labels.items()}


@st.composite
def spans_in(draw, text):
    edges = sorted(draw(st.sets(st.integers(0, len(text)), max_size=6)))
    ranges = [(start, end) for start, end in pairwise(edges) if text[start:end].strip() == text[start:end]]
    return [(start, end, draw(st.sampled_from("AB"))) for start, end in ranges if draw(st.booleans())]


@pytest.mark.filterwarnings("ignore::nerwin.NerwinWarning")
@given(st.data(), st.lists(st.text("aB.-é李 \n", min_size=1).filter(str.strip), min_size=1, max_size=4))
def test_scores_are_those_of_sets_of_offsets(data, texts):
    texts = [f"{number} {text}" for number, text in enumerate(texts)]
    gold, theirs = ([(text, data.draw(spans_in(text))) for text in texts] for _ in range(2))
    gold_set, their_set = (
        {(text, span) for text, spans in side for span in spans} for side in (gold, theirs)
    )

    def quoted(side):  # so that a reader cannot take ends inside words for inclusive ones
        return [
            (text, [nerwin.Entity(*span[:2], text[slice(*span[:2])], span[2], 1) for span in spans])
            for text, spans in side
        ]

    result = evaluate_predictions(quoted(data.draw(st.permutations(theirs))), quoted(gold))
    assert (result.support, result.predicted) == (len(gold_set), len(their_set))
    assert result.correct == len(gold_set & their_set)
    assert len(list(result.mistakes())) == sum(result.errors.values())


def test_spans_are_compared_by_offsets(run):
    write("gold.jsonl", records(GOLD)), write("theirs.jsonl", records(THEIRS))
    assert counts(run("eval", "gold.jsonl", "--predictions", "theirs.jsonl", "--json")) == EXPECTED
    piped = run("eval", "gold.jsonl", "--predictions", "-", "--json", stdin=Path("theirs.jsonl").read_text())
    assert counts(piped) == EXPECTED
    listed = run("eval", "gold.jsonl", "--predictions", "theirs.jsonl", "--errors", "--html", "page").stdout
    assert "gold.jsonl:1: wrong boundary: " in listed and "gold.jsonl:2: spurious: Bo l [ef PER] t" in listed


def test_either_side_may_be_tokens(run):
    write_corpus("gold.conll", "Ada/PER saw Oslo/LOC .", "Bo/PER left .")
    raw = [("Ada saw  Oslo.\nBo left.", [(0, 3, "PER"), (9, 17, "LOC")])]
    write("theirs.txt", records(raw))
    result = run("eval", "gold.conll", "--predictions", "theirs.txt", "--json")
    assert counts(result) == {"LOC": Counts(1, 1, 0), "PER": Counts(2, 1, 1)}
    result = run("eval", "theirs.txt", "--predictions", "gold.conll", "--json")
    assert counts(result) == {"LOC": Counts(1, 1, 0), "PER": Counts(1, 2, 1)}
    pieces = [
        (["Ada", "saw", "Os", "lo", ".", "Bo", "left."], ["B-PER", "O", "B-LOC", "I-LOC", "O", "O", "O"])
    ]
    assert evaluate_predictions(pieces, "gold.conll").labels == {
        "LOC": Counts(1, 1, 1),
        "PER": Counts(2, 1, 1),
    }


def test_a_bad_gold_sentence_is_left_out_with_its_prediction(tmp_path):
    (tmp_path / "gold").write_text("Bo\tB-PER\nleft\tO\n\n" * 20 + "Cy\tB-PER\nwent\n")
    with pytest.warns(nerwin.NerwinWarning, match="bad sentence left out|is not in the gold data"):
        result = evaluate_predictions([GOLD[1]] * 20 + [("Cy went", [(0, 2, "PER")])], tmp_path / "gold")
    assert (result.support, result.f1) == (20, 1)


def test_a_difference_that_cannot_be_seen_is_named():
    with pytest.raises(nerwin.NerwinError, match="another Unicode form"):
        evaluate_predictions([("in A\u030arhus", [])], [("in \u00c5rhus", [(3, 8, "LOC")])])


def test_an_entity_may_cross_the_gold_texts():
    gold = [("Ada saw Oslo", [(8, 12, "LOC")]), ("Bo left", [(0, 2, "PER")]), ("Cy too", [(0, 2, "PER")])]
    result = evaluate_predictions([("Ada saw Oslo Bo left Cy too", [(8, 15, "LOC"), (21, 23, "PER")])], gold)
    assert (result.correct, [mistake.line for mistake in result.mistakes()]) == (1, [1, 2])


def test_extra_texts_are_not_scored_and_repeats_share_a_prediction():
    theirs = [("Cy too", [(0, 2, "PER")]), *THEIRS]
    with pytest.warns(nerwin.NerwinWarning, match="<predictions>:1: this text is not in the gold data"):
        result = evaluate_predictions(theirs, [*GOLD, GOLD[1], ("", [])])
    assert result.labels["PER"] == Counts(3, 5, 3)


@pytest.mark.parametrize(
    ("theirs", "message"),
    [
        (THEIRS[:1], "<gold>:2: <predictions> ends before the text 'Bo left'"),
        ([THEIRS[0], ("Bo went", [])], "<predictions>:2: has 'went' where <gold>:2 has 'left'"),
        ([THEIRS[0], ("Bo left us", [])], "<gold>:2: <predictions> has no prediction for the text 'Bo left'"),
        ([("", [])], "<gold>:1: <predictions> ends before"),
        ([["B-PER", "O"]], "has only tags, which cannot be placed in the raw text"),
        ([[], []], "holds no tags"),
    ],
)
def test_predictions_for_other_texts_are_refused(theirs, message):
    with pytest.raises(nerwin.NerwinError, match=message):
        evaluate_predictions(theirs, GOLD)


@pytest.mark.parametrize("kind", ["doccano", "prodigy"])
def test_the_output_of_tag_scores_as_the_model_does(run, model_path, kind):
    """It keeps the gold spans of its input, which must not be taken for its own."""
    run("convert", ROOT / "data/test.conll", "--to", kind, "--output", "tokens.jsonl")
    lines = map(json.loads, Path("tokens.jsonl").read_text("utf-8").splitlines())
    write("gold.jsonl", ({key: value for key, value in line.items() if key != "nerwin"} for line in lines))
    run("tag", "gold.jsonl", "--model", model_path, "--output", "tagged.jsonl")
    direct = run("eval", "gold.jsonl", "--model", model_path, "--json")
    scored = run("eval", "gold.jsonl", "--predictions", "tagged.jsonl", "--against", model_path, "--json")
    assert counts(scored) == counts(direct)
    report = json.loads(scored.stdout)
    assert 0 < report["f1"] < 1 and report["against"]["difference"] == 0


def test_a_model_is_compared_on_the_gold_tokens(model_path):
    tagger = nerwin.load(model_path)
    gold = ROOT / "data/test.conll"
    words = [line.split()[0] for line in gold.read_text("utf-8").splitlines() if line.strip()]
    text = " ".join(word for word in words if word != "-DOCSTART-")
    result = evaluate_predictions([(text, [])], gold, against=tagger)
    assert result.against.scores.labels == nerwin.evaluate(tagger, gold).labels


def test_the_predicted_field_is_found_or_asked_for(run):
    def both(key):
        return write("both.jsonl", [gold | own for gold, own in zip(records(GOLD), records(THEIRS, key))])

    assert counts(run("eval", both("predicted"), "--predictions", "both.jsonl", "--json")) == EXPECTED
    assert "give the gold file too" in run("eval", "--predictions", "both.jsonl").stderr
    arguments = ("eval", write("gold.jsonl", records(GOLD)), "--predictions", both("spacy"), "--json")
    assert "--predictions-field" in run(*arguments).stderr
    assert "did you mean 'spacy'" in run(*arguments, "--predictions-field", "spcy").stderr
    assert counts(run(*arguments, "--predictions-field", "spacy")) == EXPECTED
    rows = [{"tokens": ["Bo", "left"], "ner_tags": ["B-PER", "O"], "preds": ["B-LOC", "O"]}]
    assert evaluate_predictions(rows, rows).confusion == {"PER": {"LOC": 1}}


def test_gold_spans_beside_the_predictions_are_never_scored_as_them():
    assert evaluate_predictions([row | {"predicted": []} for row in records(GOLD)], GOLD).predicted == 0
    nested = [{"text": text, "gold": {"spans": spans}, "ents": []} for text, spans in GOLD]
    assert evaluate_predictions(nested, GOLD).predicted == 0

    frame = pytest.importorskip("pandas").DataFrame(
        {"word": ["Bo", "left", "Oslo"], "tag": ["B-PER", "O", "B-LOC"], "spacy": ["B-PER", "O", "O"]}
    )
    gold = frame[["word", "tag"]]
    assert evaluate_predictions(frame, gold).recall == 0.5
    assert evaluate_predictions(frame, gold, field="tag").recall == 1


def test_spans_that_count_tokens_stay_so_with_scores():
    rows = [
        {"tokens": ["Ada", "Byron", "left"], "entities": [{"type": "PER", "start": 0, "end": 2, "score": 1}]}
    ]
    assert evaluate_predictions(rows, [("Ada Byron left", [(0, 9, "PER")])]).f1 == 1


def test_spacys_documents_are_scored(run):
    spacy = pytest.importorskip("spacy")
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("entity_ruler").add_patterns(
        [{"label": "PERSON", "pattern": name} for name in ("Ada", "Bo")]
    )
    docs = list(nlp.pipe(text for text, _ in GOLD))
    spacy.tokens.DocBin(docs=docs).to_disk("theirs.spacy")
    write("gold.jsonl", records(GOLD)), write("theirs.jsonl", [doc.to_json() for doc in docs])
    expected = {"PER": Counts(2, 2, 1)}
    assert evaluate_predictions(docs, GOLD, rename={"PERSON": "PER"}, types="PER").labels == expected
    for name in ("theirs.jsonl", "theirs.spacy"):
        options = ("--map", "PERSON=PER", "--types", "PER", "--json")
        assert counts(run("eval", "gold.jsonl", "--predictions", name, *options)) == expected


TRUE = [["O", "B-MISC", "I-MISC", "O"], [], ["B-PER", "I-PER", "O"]]
PREDICTED = [["B-MISC", "I-MISC", "I-MISC", "O"], [], ["I-PER", "I-PER", "O"]]


def test_lists_of_tags_are_scored():
    result = evaluate_predictions(PREDICTED, TRUE)
    assert result.labels == {"MISC": Counts(1, 1, 0), "PER": Counts(1, 1, 1)}
    assert "wrong boundary" in result.to_html()
    assert evaluate_predictions(map(np.array, PREDICTED), tuple(TRUE)) == result
    assert evaluate_predictions(PREDICTED, TRUE, strict=True).labels["PER"] == Counts(1, 0, 0)
    assert evaluate_predictions(PREDICTED[2], TRUE[2]).f1 == 1
    assert evaluate_predictions([["O", "O"]], [["B-PER", "O"]]).f1 == 0
    layout = nerwin.LayoutOptions(tag_names="O,B-PER")
    assert (
        evaluate_predictions(np.array([[1, 0], [1, 1]]), [[1, 0], [0, 1]], layout=layout).precision == 2 / 3
    )


def test_lists_of_tags_are_scored_against_gold_tokens(tmp_path):
    tags = [["B-PER", "O"], ["O", "B-PER"]]
    pairs = [(["Bo", "left"], ["B-PER", "O"]), (["in", "Oslo"], ["O", "B-LOC"])]
    for gold in (pairs, write_corpus(tmp_path / "gold", "Bo/PER left", "in Oslo/LOC")):
        (mistake,) = evaluate_predictions(tags, gold).mistakes()
        assert (mistake.kind, mistake.context) == ("wrong_type", "in Oslo")


@pytest.mark.parametrize(
    ("predicted", "gold", "message"),
    [
        ([*PREDICTED[:2], ["O"]], TRUE, "<predictions>:3: differs from <gold>:3; its sentence has 1 token"),
        (PREDICTED[:1], TRUE, "<gold>:3: this sentence is missing from <predictions>"),
        (PREDICTED, None, "give the gold data too"),
    ],
)
def test_lists_of_other_lengths_are_refused(predicted, gold, message):
    with pytest.raises(nerwin.NerwinError, match=message):
        evaluate_predictions(predicted, gold)


@pytest.mark.parametrize("strict", [False, True])
def test_lists_of_tags_score_as_their_file_does(corpora, strict):
    path = corpora / "scorer/output.txt"
    sentences = [
        [line.split() for line in block.splitlines()] for block in path.read_text().strip().split("\n\n")
    ]
    gold, predicted = ([[row[column] for row in rows] for rows in sentences] for column in (-2, -1))
    expected = evaluate_predictions(path, strict=strict)
    assert evaluate_predictions(predicted, gold, strict=strict).labels == expected.labels
