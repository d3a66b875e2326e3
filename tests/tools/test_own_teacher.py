"""`nerwin distill` with an encoder that it fine-tunes: a tiny BERT, and once a real one."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

import nerwin
from nerwin.config import preset_hyperparameters
from nerwin.data.labels import LabelSet
from nerwin.data.tokens import Tokens, Vocab
from nerwin.io.corpora import read_corpus
from nerwin.tools.distill import fine_tuning, language, own_teacher
from nerwin.tools.distill.fine_tuning import FineTuning, Schedule
from nerwin.tools.distill.language import ENGLISH, OTHER, language_of
from nerwin.tools.distill.teacher import Teacher
from nerwin.tools.distill.transformer import Transformer
from nerwin.training.progress import Listener
from nerwin.training.supervision import Unlabelled
from nerwin.training.validation import Validation

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

TRAIN, DEV, TEST = (ROOT / f"data/{split}.conll" for split in ("train", "dev", "test"))
GOLD = read_corpus([str(DEV)]).corpus
QUICK = ["--set", "training.epochs=3", "--set", "model.dimensions=16", "--max-tokens", 4000]
SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *(f"##{letter}" for letter in "aeinorst")]
    words += GOLD.tokens.vocab.words
    config = transformers.BertConfig(
        vocab_size=len(words),
        hidden_size=32,
        num_hidden_layers=3,
        num_attention_heads=1,
        intermediate_size=32,
    )
    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("encoders") / "tiny"
    model = transformers.BertForMaskedLM(config)
    # As in a pretrained encoder, a word's vector says something about its label.
    rows = GOLD.tokens.ids + words.index(GOLD.tokens.vocab.words[0])
    model.get_input_embeddings().weight.data[rows, LabelSet.encode(GOLD.spans, len(rows))] = 0.2
    model.save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(words), "utf-8")
    transformers.BertTokenizer.from_pretrained(folder, do_lower_case=False).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def distill(run, encoder, monkeypatch):
    monkeypatch.setattr(own_teacher, "preset_hyperparameters", lambda _: preset_hyperparameters("fast"))

    def invoke(*arguments, teacher=("--teacher", encoder), gold=DEV):
        return run("distill", TRAIN, "--gold", gold, *teacher, "--teacher-epochs", 1, *QUICK, *arguments)

    return invoke


def tuning(encoder, folder, gold=None, epochs=2):
    transformer = Transformer(encoder, LabelSet(GOLD.spans.names).names())
    folder.mkdir(exist_ok=True)
    return transformer, FineTuning(transformer, gold or Validation(GOLD), Schedule(epochs, 300, 1e-3), folder)


def logits_of(transformer):
    found = dict(
        pair for batch in Teacher(transformer).scores(list(GOLD.tokens.sentences())) for pair in batch
    )
    return np.concatenate([found[sentence] for sentence in sorted(found)])


def test_fine_tuning_learns_the_labels_and_leaves_the_lower_layers(encoder, tmp_path):
    transformer, run = tuning(encoder, tmp_path, epochs=12)
    transformer.to_best_device()
    before = {name: weights.clone() for name, weights in transformer.model.named_parameters()}
    run.run(Listener())
    changed = [
        name for name, weights in transformer.model.named_parameters() if (weights != before[name]).any()
    ]
    assert {re.sub(r"(layer\.\d|classifier).*", r"\1", name) for name in changed} == {
        "bert.encoder.layer.1",
        "bert.encoder.layer.2",
        "classifier",
    }
    labels = LabelSet.encode(GOLD.spans, len(GOLD.tokens))
    assert (logits_of(transformer).argmax(axis=1) == labels).mean() > (labels == 0).mean() + 0.03


def test_an_interrupted_run_resumes_and_gives_the_same_teacher(encoder, tmp_path, monkeypatch):
    class Interrupting(Listener):
        def __init__(self, last_step):
            self.last_step = last_step
            self.steps = []

        def advanced(self, activity, done, total, unit):
            self.steps.append(done)
            if done == self.last_step:
                raise KeyboardInterrupt

    whole, run = tuning(encoder, tmp_path / "whole")
    assert run.seconds() > 0
    run.run(Listener())
    monkeypatch.setattr(fine_tuning, "CHECKPOINT_SECONDS", -1)
    with pytest.raises(KeyboardInterrupt):
        tuning(encoder, tmp_path / "resumed")[1].run(Interrupting(last_step=9))
    resumed, run = tuning(encoder, tmp_path / "resumed")
    listener = Interrupting(last_step=None)
    run.run(listener)
    assert listener.steps[0] == 9
    assert (logits_of(resumed) == logits_of(whole)).all()
    assert list((tmp_path / "resumed").iterdir()) == [run.path]


def test_other_labels_give_another_teacher(encoder, tmp_path):
    fewer = GOLD.select(np.arange(GOLD.tokens.sentence_count))
    fewer.spans = fewer.spans.only(fewer.spans.types > 0)
    lacking_first = Unlabelled(np.zeros(len(GOLD.tokens), int), np.array([[True, False, False, False]]))
    golds = [Validation(GOLD), Validation(fewer), Validation(fewer, lacking_first), Validation(GOLD)]
    paths = [tuning(encoder, tmp_path, gold)[1].path for gold in golds]
    assert len(set(paths)) == 3 and paths[0] == paths[-1]


def test_the_run_reports_three_scores_and_keeps_its_teacher_private(distill, run, encoder):
    result = distill()
    assert result.exit_code == 0, result.stderr
    comparison = re.search(
        r"held-out F1 of the teacher \S+ of its student \S+ of plain training .*", result.stdout
    )
    assert comparison[0] in run("info").stdout
    assert "will take about" in result.stderr
    (teacher,) = Path("cache/teachers").glob("*.teacher")
    assert re.search(rf"kept in \S+{teacher.name} \(\d+ MB\)", result.stderr)
    assert not list(Path("cache").glob("*.labels"))
    if os.name == "posix":
        assert teacher.parent.stat().st_mode & 0o777 == 0o700
    assert encoder.encode() not in Path("model.nerwin").read_bytes()

    again = distill("--output", "again.nerwin")
    assert "was fine-tuned on this data before" in again.stderr and "labelled 0 tokens" in again.stderr
    assert Path("again.nerwin").read_bytes() == Path("model.nerwin").read_bytes()
    teacher.write_bytes(b"damaged")
    assert f"{teacher.name}: is damaged; delete it" in distill("--output", "again.nerwin").stderr


def test_the_teacher_never_sees_what_it_is_scored_on(distill, monkeypatch):
    seen = {}
    fine_tune, teacher_f1 = own_teacher._fine_tune, own_teacher.teacher_f1

    def recording(name, function, position):
        def record(*arguments):
            seen[name] = set(map(tuple, arguments[position].corpus.tokens.sentences()))
            return function(*arguments)

        return record

    monkeypatch.setattr(own_teacher, "_fine_tune", recording("trained", fine_tune, 1))
    monkeypatch.setattr(own_teacher, "teacher_f1", recording("scored", teacher_f1, 2))
    assert distill().exit_code == 0
    assert seen["scored"] and not seen["trained"] & seen["scored"]
    assert distill("--dev", TEST, "--output", "model.nerwin").exit_code == 0
    assert seen["trained"] == set(map(tuple, GOLD.tokens.sentences()))
    assert seen["scored"] == set(map(tuple, read_corpus([str(TEST)]).corpus.tokens.sentences()))


def test_a_student_that_is_worse_than_plain_training_is_not_returned(distill, monkeypatch):
    monkeypatch.setattr(own_teacher, "PLAIN_WEIGHT", -5)
    result = distill()
    assert "so the model is trained without the teacher" in result.stderr
    metadata = nerwin.load().model.metadata
    assert metadata.config["teacher"]["used"] is False
    assert metadata.sizes["tokens"] == len(GOLD.tokens) and "cross-validated" in metadata.scores


def test_without_a_teacher_one_is_chosen_for_the_language(distill, encoder, monkeypatch):
    monkeypatch.setattr(language, "ENGLISH", ENGLISH._replace(encoder=encoder))
    result = distill(teacher=())
    assert f"The text is English, so the teacher is {encoder}." in result.stderr and result.exit_code == 0


def test_the_language_of_real_corpora(corpora):
    english = ["conll2003", "wnut17", "mit-restaurant", "ncbi-disease", "bc5cdr", "uner-en-ewt"]
    others = ["conll2002-es", "uner-da-ddt", "resume", "germeval2014", "uner-sv-talbanken", "klue"]
    for name in english + others:
        encoding = "latin-1" if name == "conll2002-es" else "utf-8"
        tokens = read_corpus([str(next((corpora / name).glob("dev.*")))], encoding).corpus.tokens
        assert language_of(tokens) == (ENGLISH if name in english else OTHER), name


def test_dutch_is_not_english():
    words = "Het was in de zomer of de herfst dat we in Amsterdam of Gent een huis zochten , maar er is geen"
    tokens = Tokens.of_sentences(
        [(words + " huis te koop en wij gaan nu naar het strand" * 2).split()], Vocab()
    )
    assert language_of(tokens) == OTHER


def test_a_sentence_classifier_is_an_encoder_too(encoder, tmp_path):
    folder = shutil.copytree(encoder, tmp_path / "classifier")
    transformers.BertForSequenceClassification.from_pretrained(encoder).save_pretrained(folder)
    assert not Transformer(str(folder)).has_trained_head


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--map", "PER=PERSON"], "--map renames a teacher's types"),
        (["--teacher-epochs", 0], "--teacher-epochs must be from 1"),
    ],
)
def test_options_that_cannot_apply_are_refused(distill, arguments, message):
    result = distill(*arguments)
    assert result.exit_code == 2 and message in result.stderr


def test_without_gold_or_a_teacher_there_is_nothing_to_learn_from(run):
    result = run("distill", TRAIN)
    assert result.exit_code == 2 and "give --gold" in result.stderr


def test_the_whole_path_with_a_real_encoder(run, monkeypatch):
    monkeypatch.setattr(own_teacher, "preset_hyperparameters", lambda _: preset_hyperparameters("fast"))
    Path("gold.conll").write_text("\n\n".join(DEV.read_text("utf-8").split("\n\n")[:100]), "utf-8")
    options = ["--max-tokens", 5000, "--set", f"embeddings=hub:{SMALL_ENCODER}", "--set", "training.epochs=6"]
    result = run("distill", TRAIN, "--gold", "gold.conll", "--teacher", SMALL_ENCODER, *options)
    assert result.exit_code == 0, result.stderr
    assert nerwin.load().model.metadata.config["teacher"]["f1"]["teacher"] > 0.4
    assert nerwin.evaluate(nerwin.load(), TEST).f1 > 0.5
