"""`distill` with a function or a spaCy pipeline as the teacher."""

import re
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

import nerwin

QUICK = ["training.epochs=4", "model.dimensions=16"]
CITIES = ["Oslo", "Lima", "New York", "Cairo", "Quito", "Perth"]
PATTERNS = {"CITY": "|".join(CITIES), "MONEY": r"\$\d+"}

pytestmark = pytest.mark.filterwarnings("ignore:a student of only")


@pytest.fixture
def text(tmp_path):
    rng = np.random.default_rng(0)
    frames = [
        "She paid ${n} in {city}.",
        "The {city}-based firm has {n} staff.",
        "Flights to {city} cost ${n}!",
    ]
    lines = [rng.choice(frames).format(city=rng.choice(CITIES), n=rng.integers(10**5)) for _ in range(600)]
    (tmp_path / "text.lines").write_text("\n".join(lines))
    return tmp_path / "text.lines"


def by_patterns(texts):
    return [
        [
            (*match.span(), label)
            for label, pattern in PATTERNS.items()
            for match in re.finditer(pattern, text)
        ]
        for text in texts
    ]


def found_by(tagger, text):
    return [(entity.text, entity.label) for entity in tagger.tag(text)]


def test_a_function_gets_the_text_as_written_and_its_spans_shape_the_tokenizer(text):
    asked = []

    def teacher(texts):
        asked.extend(texts)
        return by_patterns(texts)

    tagger = nerwin.distill(text, teacher, None, QUICK)
    assert set(asked) == set(text.read_text().splitlines()) and len(asked) == len(set(asked))
    assert found_by(tagger, "The Lima-based firm has 7 staff. She paid $5 in New York.") == [
        ("Lima", "CITY"),
        ("$5", "MONEY"),
        ("New York", "CITY"),
    ]
    description = tagger.model.metadata.config["teacher"]
    assert description["name"] == "teacher" and description["agreement"] > 0.95


def test_spans_may_be_mappings_with_numpy_numbers_and_may_overlap(text):
    def teacher(texts):
        for spans in by_patterns(texts):
            shorter = [(start, end - 1, "PART") for start, end, _ in spans]
            yield [
                {"start": np.int64(start), "end": np.int64(end), "label": label, "score": np.float32(1)}
                for start, end, label in shorter + spans
            ]

    tagger = nerwin.distill(text, teacher, None, QUICK, rename={"CITY": "LOC", "MONEY": "O", "PART": "O"})
    assert tagger.labels == ["LOC"]
    assert found_by(tagger, "She paid $5 in Oslo.") == [("Oslo", "LOC")]


def test_a_function_is_cached_only_under_a_key(text):
    calls = []

    def teacher(texts):
        calls.append(len(texts))
        return by_patterns(texts)

    def texts_asked(**options):
        calls.clear()
        nerwin.distill(text, teacher, None, ["training.epochs=1"], **options)
        return sum(calls)

    assert texts_asked() == texts_asked() == texts_asked(cache_key="one") == texts_asked(cache_key="two") > 0
    assert texts_asked(cache_key="one") == 0


def test_gold_gives_the_types_and_a_function_the_rest(text):
    with pytest.warns(nerwin.NerwinWarning) as warnings:
        tagger = nerwin.distill(
            text, by_patterns, None, QUICK, gold=ROOT / "data/dev.conll", rename={"CITY": "LOC"}
        )
    assert any("the gold data has no MONEY" in str(warning.message) for warning in warnings)
    assert tagger.labels == ["LOC", "MISC", "ORG", "PER"]
    assert found_by(tagger, "Flights to Quito cost $5!") == [("Quito", "LOC")]


@pytest.mark.parametrize(
    ("teacher", "message"),
    [
        (lambda texts: None, "gave 0 answers for 64 texts"),
        (lambda texts: [[]], "gave 1 answers for 64 texts"),
        (lambda texts: [[(0, 999, "X")] for _ in texts], "the span 0-999 is not within the text"),
        (lambda texts: [["Oslo"] for _ in texts], "a span needs whole numbers"),
        (lambda texts: [[] for _ in texts], "the teacher found no entity"),
    ],
)
def test_a_function_that_answers_wrongly_is_told_so(text, teacher, message):
    with pytest.raises(nerwin.NerwinError, match=message):
        nerwin.distill(text, teacher)


def test_an_error_in_the_function_is_its_own(text):
    def teacher(texts):
        raise ConnectionError("the service is down")

    with pytest.raises(ConnectionError):
        nerwin.distill(text, teacher)


def test_a_spacy_pipeline_is_distilled_and_cached(text, run):
    spacy = pytest.importorskip("spacy")
    nlp = spacy.blank("en")
    nlp.to_disk("blank")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "GPE", "pattern": city} for city in CITIES])
    nlp.to_disk("pipeline")
    folder = Path("pipeline").resolve()
    result = run("distill", text, "--teacher", f"spacy:{folder}", "--set", QUICK[0])
    assert result.exit_code == 0, result.stderr
    assert "[New York GPE]-based" in run("tag", stdin="The New York-based firm has 3 staff.").stdout
    assert "name: spacy:pipeline" in run("info").stdout.replace("'", "")
    assert "labelled 0 tokens" in run("distill", text, "--teacher", "spacy:pipeline", "-o", "again").stderr

    assert "finds no entities" in run("distill", text, "--teacher", "spacy:blank", "-o", "other").stderr
    assert "neither an installed spaCy" in run("distill", text, "--teacher", "spacy:os", "-o", "other").stderr
