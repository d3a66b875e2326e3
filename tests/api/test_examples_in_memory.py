"""Examples in memory give what the same examples give in a file. The libraries are the real ones."""

import json

import numpy as np
import pytest
from conftest import ROOT

import nerwin
from nerwin.data.schemes import tags_of
from nerwin.io.corpora import read_corpus
from nerwin.io.in_memory import InMemory

QUICK = ["training.epochs=1", "training.networks=1"]
TOKENS = [["Ada", "Byron", "saw", "Oslo"], ["Bo", "left"], ["It", "rained", "."]]
TAGS = [["B-PER", "I-PER", "O", "B-LOC"], ["B-PER", "O"], ["O", "O", "O"]]
NAMES = ["O", "B-LOC", "B-PER", "I-PER"]
NUMBERS = [[NAMES.index(tag) for tag in tags] for tags in TAGS]
TEXTS = ["Ada Byron saw Oslo", "Bo left", "It rained."]
SPANS = [[(0, 9, "PER"), (14, 18, "LOC")], [(0, 2, "PER")], []]
OBJECTS = [[dict(zip(("start", "end", "label"), span)) for span in spans] for spans in SPANS]
BY_TOKEN = {
    "Sentence #": ["Sentence: 1", None, None, None, "Sentence: 2", None, "Sentence: 3", None, None],
    "Word": [word for words in TOKENS for word in words],
    "Tag": [tag for tags in TAGS for tag in tags],
}
ENTITIES = [("Ada Byron", "PER"), ("Oslo", "LOC"), ("Bo", "PER")]


def class_labels(datasets, tokens=TOKENS, numbers=NUMBERS, names=NAMES):
    features = {
        "tokens": datasets.Sequence(datasets.Value("string")),
        "pos_tags": datasets.Sequence(datasets.ClassLabel(names=["NN", "VB"])),
        "ner_tags": datasets.Sequence(datasets.ClassLabel(names=names)),
    }
    columns = {"tokens": tokens, "pos_tags": [[1] * len(own) for own in tokens], "ner_tags": numbers}
    return datasets.Dataset.from_dict(columns, datasets.Features(features))


def span_columns(datasets):
    label = datasets.ClassLabel(names=["LOC", "PER"])
    span = {"start": datasets.Value("int32"), "end": datasets.Value("int32"), "label": label}
    features = datasets.Features({"text": datasets.Value("string"), "entities": datasets.Sequence(span)})
    entities = [{key: [span[key] for span in spans] for key in span} for spans in OBJECTS]
    return datasets.Dataset.from_dict({"text": TEXTS, "entities": entities}, features)


def docs(spacy):
    made = list(spacy.blank("en").pipe(TEXTS))
    for doc, spans in zip(made, SPANS):
        doc.ents = [doc.char_span(*span) for span in spans]
    return made


def entity_tuples(text, spans):
    return [nerwin.Entity(start, end, text[start:end], label, 0.9) for start, end, label in spans]


def read_back(pandas):
    from io import StringIO

    return pandas.read_csv(StringIO(pandas.DataFrame({"text": TEXTS, "entities": SPANS}).to_csv(index=False)))


KINDS = {
    "tokens and tags": ("json", lambda _: zip(TOKENS, TAGS)),
    "arrays": ("json", lambda _: zip(map(np.array, TOKENS), map(np.array, TAGS))),
    "text and spans": ("json", lambda _: list(zip(TEXTS, SPANS))),
    "text and objects": ("json", lambda _: tuple(zip(TEXTS, OBJECTS))),
    "text and entities": ("json", lambda _: zip(TEXTS, map(entity_tuples, TEXTS, SPANS))),
    "spaCy's pairs": ("json", lambda _: [(text, {"entities": own}) for text, own in zip(TEXTS, SPANS)]),
    "NLTK's sentences": ("json", lambda _: [list(zip(*pair)) for pair in zip(TOKENS, TAGS)]),
    "records": ("json", lambda _: [{"text": text, "spans": own} for text, own in zip(TEXTS, OBJECTS)]),
    "columns": ("json", lambda _: {"tokens": TOKENS, "ner_tags": TAGS}),
    "docs": ("spacy", docs),
    "dataset": ("datasets", lambda lib: lib.Dataset.from_dict({"tokens": TOKENS, "ner_tags": TAGS})),
    "class labels": ("datasets", class_labels),
    "dataset as numpy": ("datasets", lambda lib: class_labels(lib).with_format("numpy")),
    "streamed dataset": ("datasets", lambda lib: class_labels(lib).to_iterable_dataset()),
    "dataset of spans": ("datasets", lambda lib: lib.Dataset.from_dict({"text": TEXTS, "spans": OBJECTS})),
    "dataset of span columns": ("datasets", span_columns),
    "pandas tags": ("pandas", lambda lib: lib.DataFrame({"words": TOKENS, "labels": TAGS, "test": False})),
    "pandas arrays": ("polars", lambda lib: lib.DataFrame({"text": TEXTS, "ents": OBJECTS}).to_pandas()),
    "pandas spans": (
        "pandas",
        lambda lib: lib.DataFrame({"body": TEXTS, "entities": SPANS}, index=[7, 7, 1]),
    ),
    "pandas pairs": ("pandas", lambda lib: lib.DataFrame(zip(TEXTS, SPANS))),
    "pandas by token": ("pandas", lambda lib: lib.DataFrame(BY_TOKEN)),
    "pandas from CSV": ("pandas", read_back),
    "polars tags": ("polars", lambda lib: lib.DataFrame({"tokens": TOKENS, "ner_tags": TAGS})),
    "polars spans": ("polars", lambda lib: lib.LazyFrame({"text": TEXTS, "entities": OBJECTS})),
    "polars columns": ("polars", lambda lib: zip(lib.Series(TOKENS), lib.Series(TAGS))),
    "polars by token": ("polars", lambda lib: lib.DataFrame(BY_TOKEN)),
    "arrow": ("pyarrow", lambda lib: lib.table({"tokens": TOKENS, "ner_tags": TAGS})),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_examples_is_read(kind, model_path):
    library, make = KINDS[kind]
    module = pytest.importorskip(library)
    corpus = InMemory.of(make(module), "examples").read(nerwin.LayoutOptions()).corpus
    starts, ends, types, names = corpus.spans
    assert list(corpus.tokens.sentences()) == TOKENS
    assert [
        (" ".join(corpus.tokens.words(*span)), names[at]) for *span, at in zip(starts, ends, types)
    ] == ENTITIES
    assert nerwin.evaluate(nerwin.load(model_path), make(module), types=["PER", "LOC"]).support == 3


def pairs_of(split):
    corpus = read_corpus([str(ROOT / f"data/{split}.conll")]).corpus
    numbers, names = tags_of(corpus.spans, corpus.tokens)
    tags = iter(numbers.tolist())
    return [(words, [names[next(tags)] for _ in words]) for words in corpus.tokens.sentences()]


def test_examples_train_the_model_that_their_file_trains(tmp_path):
    pairs = pairs_of("dev")
    lines = (json.dumps({"tokens": tokens, "ner_tags": tags}) + "\n" for tokens, tags in pairs)
    (tmp_path / "corpus.jsonl").write_text("".join(lines))
    from_file = nerwin.train(tmp_path / "corpus.jsonl", QUICK, preset="fast")
    nerwin.train(iter(pairs), QUICK, preset="fast").save(tmp_path / "model")
    from_memory = nerwin.load(tmp_path / "model")
    text = (ROOT / "data/sample.txt").read_text("utf-8")
    assert from_memory.tag(text) == from_file.tag(text) != []
    assert from_memory.model.network.options.hidden == 64
    assert from_memory.model.metadata.data == {}
    with pytest.warns(nerwin.NerwinWarning, match="was trained on"):
        assert nerwin.evaluate(from_memory, pairs) == nerwin.evaluate(from_file, tmp_path / "corpus.jsonl")


def test_a_model_of_examples_serves_the_commands(run):
    nerwin.train(pairs_of("dev"), QUICK).save("model.nerwin")
    for command in ("info", "eval"):
        assert run(command).exit_code == 0


def test_a_dataset_dict_gives_dev_and_test():
    datasets = pytest.importorskip("datasets")
    names = ["O", *(f"{prefix}-{name}" for name in ("PER", "ORG", "LOC", "MISC") for prefix in "BI")]
    splits = {}
    for split, name in (("train", "train"), ("dev", "validation"), ("test", "test")):
        tokens, tags = zip(*pairs_of(split))
        splits[name] = class_labels(datasets, tokens, [list(map(names.index, own)) for own in tags], names)
    splits = datasets.DatasetDict(splits)
    tagger = nerwin.train(splits, QUICK, rename={"MISC": "O"})
    assert tagger.labels == ["LOC", "ORG", "PER"]
    scores = tagger.model.metadata.scores
    assert scores["test"]["f1"] == nerwin.evaluate(tagger, splits["test"]).f1 > 0
    assert scores["dev"]["f1"] == nerwin.evaluate(tagger, splits["validation"]).f1
    with pytest.raises(nerwin.NerwinError, match="pass one of them"):
        nerwin.evaluate(tagger, splits)


def test_files_and_examples_mix_and_a_config_stays_a_config(tmp_path):
    dev = ROOT / "data/dev.conll"
    settings = {"data": {"train": str(dev), "test": str(ROOT / "data/test.conll")}, "model": {"hidden": 8}}
    (tmp_path / "config.json").write_text(json.dumps(settings))
    for tagger in (
        nerwin.train(settings, QUICK),
        nerwin.train(config=settings, overrides=QUICK),
        nerwin.train(tmp_path / "config.json", QUICK, preset="fast"),
    ):
        assert (tagger.model.network.options.hidden, list(tagger.model.metadata.data)) == (
            8,
            ["train", "test"],
        )
    metadata = nerwin.train(pairs_of("test"), QUICK, config=settings, dev=dev).model.metadata
    assert (metadata.config["model"]["hidden"], list(metadata.data)) == (8, ["dev"])
    assert "test" not in metadata.scores
    assert "dev" in nerwin.train([dev], QUICK, dev=zip(TEXTS, SPANS)).model.metadata.scores


def test_numbers_take_their_names_from_the_layout():
    layout = nerwin.LayoutOptions(tag_names=",".join(NAMES))
    assert nerwin.train(list(zip(TOKENS, NUMBERS)) * 10, QUICK, layout=layout).labels == ["LOC", "PER"]


def test_a_bad_example_is_left_out_and_named(model_path):
    pandas = pytest.importorskip("pandas")
    tagger = nerwin.load(model_path)
    with pytest.warns(
        nerwin.NerwinWarning, match="<examples>:4: 1 bad sentence left out.*2 tokens but 1 tags"
    ):
        assert nerwin.evaluate(tagger, [*zip(TOKENS, TAGS), (["Cy", "left"], ["B-PER"])]).support == 3
    frame = pandas.DataFrame({"text": [*TEXTS, "Cy left"], "entities": [*SPANS, float("nan")]})
    with pytest.warns(nerwin.NerwinWarning, match="unannotated tasks skipped: 1"):
        assert nerwin.evaluate(tagger, frame).support == 3


@pytest.mark.parametrize(
    ("examples", "message"),
    [
        ([], "<examples>: is empty"),
        (None, "needs examples"),
        (list(zip(TOKENS, NUMBERS)), "name each number"),
        ([{"text": "She flew to London today."}] * 3, "unlabelled"),
        ({"text": TEXTS, "entities": SPANS[:2]}, "columns of one length"),
        ({"train": zip(TOKENS, TAGS), "extra": []}, "cannot tell what the splits"),
        ({"dta": {"train": "x"}}, "did you mean 'data'"),
        ([1, 2, 3], "<examples>:1: expected"),
        (TAGS, "<examples>:1: expected"),
    ],
)
def test_wrong_examples_get_a_message(examples, message):
    with pytest.raises(nerwin.NerwinError, match=message):
        nerwin.train(examples)


def test_wrong_calls_get_a_message():
    with pytest.raises(TypeError, match="zip"):
        nerwin.train(TOKENS, TAGS)
    with pytest.raises(TypeError, match="not int"):
        nerwin.train(3)
