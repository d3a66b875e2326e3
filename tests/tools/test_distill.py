"""`nerwin distill`, with a tiny BERT whose weights are a dictionary of tags, and once with a real teacher."""

import json
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

import nerwin
from nerwin.data.schemes import tags_of
from nerwin.io.corpora import read_corpus
from nerwin.tools.distill import sampling
from nerwin.tools.distill.teacher import Teacher
from nerwin.tools.distill.transformer import Transformer
from nerwin.training.fitting import score_model

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

TRAIN, DEV = ROOT / "data/train.conll", ROOT / "data/dev.conll"
QUICK = ["--set", "training.epochs=2", "--set", "model.dimensions=24"]
REAL_TEACHER = "dslim/bert-base-NER"


@pytest.fixture(scope="module")
def teacher(tmp_path_factory):
    corpus = read_corpus([str(TRAIN)]).corpus
    numbers, names = tags_of(corpus.spans, corpus.tokens)
    seen = defaultdict(Counter)
    for word, number in zip(corpus.tokens.words(), numbers):
        seen[word][names[number]] += 1
    tags, words = sorted(set(names)), ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "##s", *seen]
    config = transformers.BertConfig(
        vocab_size=len(words),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=8,
        max_position_embeddings=40,
        id2label=dict(enumerate(tags)),
    )
    torch.manual_seed(0)
    model = transformers.BertForTokenClassification(config)
    own_tags = [tags.index(max(seen[word] or "O", key=seen[word].__getitem__)) for word in words]
    with torch.no_grad():
        model.get_input_embeddings().weight[range(len(words)), own_tags] = 1
        model.classifier.weight[:] = 2 * torch.eye(len(tags), 32)
    folder = tmp_path_factory.mktemp("teachers") / "dictionary"
    model.save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(words), "utf-8")
    transformers.BertTokenizer.from_pretrained(folder, do_lower_case=False).save_pretrained(folder)
    return folder


@pytest.fixture
def distill(run, teacher):
    def invoke(*arguments, text=TRAIN, teacher=teacher, stdin=None):
        return run("distill", text, "--teacher", teacher, *QUICK, *arguments, stdin=stdin)

    return invoke


@pytest.fixture
def asked(monkeypatch):
    """The sentences that the teacher is given."""
    sentences, scores = [], Teacher.scores

    def recording(self, given):
        sentences.extend(map(tuple, given))
        return scores(self, given)

    monkeypatch.setattr(Teacher, "scores", recording)
    return sentences


def tags_by(teacher, sentences):
    found = dict(pair for batch in teacher.scores(sentences) for pair in batch)
    return [[teacher.tags[number] for number in found[at].argmax(axis=1)] for at in range(len(sentences))]


def test_pieces_are_aligned_to_tokens_and_long_sentences_are_windowed(teacher):
    odd = ["Oslos", "\u200b", "[SEP]", "a b", "x" * 10**6, "\ud800", "Oslo"]
    long = ["in", "Oslo", "-", "Oslos"] * 100
    assert tags_by(Teacher(Transformer(str(teacher))), [long, odd]) == [
        ["O", "B-LOC", "O", "B-LOC"] * 100,
        ["B-LOC", "O", "O", "O", "O", "O", "B-LOC"],
    ]


@pytest.mark.parametrize("loss", ["max_margin", "cross_entropy"])
def test_the_student_learns_what_the_teacher_says(distill, run, teacher, loss):
    result = distill("--set", f"loss={loss}")
    assert result.exit_code == 0, result.stderr
    first, last = result.stdout.splitlines()
    assert first.startswith("agreement with the teacher on held-out text: ") and float(first.split()[-1]) > 80
    assert last == "nerwin tag file.txt" and "F1" not in result.output
    assert "[Oslo LOC]" in run("tag", stdin="She flew to Oslo on Monday.").stdout
    assert len(run("tag", TRAIN, "--uncertain", 300, "--to", "jsonl").stdout.splitlines()) == 300
    info = run("info").stdout
    assert first in info and "name: dictionary" in info and "F1" not in info
    assert str(teacher.parent).encode() not in Path("model.nerwin").read_bytes()


def test_a_student_needs_no_torch(distill):
    assert distill("--max-tokens", 2000).exit_code == 0
    script = "import nerwin, sys; nerwin.load().tag('Oslo'); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_no_sentence_is_labelled_twice(distill, asked, monkeypatch):
    monkeypatch.setattr(sampling, "FIRST_ROUND", 1000)
    said = distill(TRAIN, "--max-tokens", 3000).stderr
    assert "repeat others and are dropped" in said
    assert f"labelled {sum(map(len, asked)):,} tokens, and 0 were in" in said
    assert 2900 < sum(map(len, asked)) <= 3000
    first = Path("model.nerwin").read_bytes()
    assert "labelled 0 tokens" in distill("--max-tokens", 3000, "--output", "model.nerwin").stderr
    assert Path("model.nerwin").read_bytes() == first
    distill(
        "--max-tokens", 3000, "--set", "training.seed=5", "--set", "model.hidden=32", "-o", "other.nerwin"
    )
    assert sum(map(len, asked)) <= 3000
    distill("--max-tokens", 6000, "--output", "model.nerwin")
    assert 5800 < sum(map(len, asked)) <= 6000 and len(set(asked)) == len(asked)


def test_the_budget_goes_to_sentences_that_teach(distill, asked, monkeypatch):
    monkeypatch.setattr(sampling, "FIRST_ROUND", 3000)
    sentences = [" ".join(words) for words in read_corpus([str(TRAIN)]).corpus.tokens.sentences()]
    sentences += [f"It was said that {n} of them were not there at all ." for n in range(4000)]
    Path("text.tokens").write_text("\n".join(sentences), "utf-8")
    assert distill("--max-tokens", 6000, text="text.tokens").exit_code == 0
    dull = np.array([words[:3] == ("It", "was", "said") for words in asked])
    assert dull[:200].mean() > 0.5 and dull[260:-50].mean() < 0.05


KILLED = """
import os, sys
from nerwin.cli import main
from nerwin.tools.distill.teacher import Teacher
scores, left = Teacher.scores, 12
def dying(self, sentences):
    global left
    for batch in scores(self, sentences):
        yield batch
        print(*(" ".join(sentences[at]) for at, _ in batch), sep="\\n", flush=True)
        if not (left := left - 1):
            os._exit(9)
Teacher.scores = dying
main()
"""


def test_a_killed_run_resumes_where_it_was(distill, teacher, asked):
    command = [sys.executable, "-c", KILLED, "distill", TRAIN, "--teacher", teacher]
    killed = subprocess.run(command, capture_output=True, encoding="utf-8")
    done = {tuple(line.split(" ")) for line in killed.stdout.splitlines()}
    assert killed.returncode == 9 and len(done) > 200 and not Path("model.nerwin").exists()
    assert distill().exit_code == 0
    assert not done & {*asked}
    assert done | {*asked} == set(map(tuple, read_corpus([str(TRAIN)]).corpus.tokens.sentences()))


def test_a_teacher_that_was_trained_again_is_asked_again(teacher, tmp_path):
    model = transformers.AutoModelForTokenClassification.from_pretrained(teacher)
    copy = shutil.copytree(teacher, tmp_path / "copy")
    assert Transformer(str(copy)).fingerprint() == Transformer(str(teacher)).fingerprint()
    model.classifier.bias.data += 1
    model.save_pretrained(copy)
    assert Transformer(str(copy)).fingerprint() != Transformer(str(teacher)).fingerprint()


def test_gold_is_used_only_when_asked_for(distill, run):
    Path("lost.yaml").write_text("data: {train: gone.conll, dev: gone.conll}", "utf-8")
    for config in (ROOT / "configs/default.yaml", "lost.yaml"):
        assert distill("--config", config, "--output", "model.nerwin", text=DEV).exit_code == 0
        record = nerwin.load().model.metadata
        assert record.sizes["tokens"] == record.config["teacher"]["tokens"]
        assert not (record.scores or record.data or "train" in record.config["data"])


def test_gold_sets_the_types_and_mismatches_are_reported(distill, asked):
    Path("gold.conll").write_text(
        DEV.read_text("utf-8").replace("-PER", "-HUMAN").replace("-MISC", "-X"), "utf-8"
    )
    result = distill(DEV, "--gold", "gold.conll", "--map", "PER=HUMAN", "--set", "training.epochs=8")
    assert "warning: the gold data has no MISC" in result.stderr
    assert "warning: the teacher has no X" in result.stderr
    assert result.stdout.startswith("cross-validated F1") and "agreement" not in result.output
    assert not {*asked} & set(map(tuple, read_corpus([str(DEV)]).corpus.tokens.sentences()))
    tagger = nerwin.load()
    assert tagger.labels == ["HUMAN", "LOC", "ORG", "X"]
    # The teacher's text, where such words are outside, has not untaught the type that only gold has.
    assert score_model(tagger.model, read_corpus(["gold.conll"]).corpus).labels["X"].recall > 0.7


def test_the_python_call_takes_records_and_a_dev_file(teacher, tmp_path):
    sentences = (" ".join(words) for words in read_corpus([str(TRAIN)]).corpus.tokens.sentences())
    (tmp_path / "a.jsonl").write_text("".join(json.dumps({"body": text}) + "\n" for text in sentences))
    test, quick = ROOT / "data/test.conll", QUICK[1::2]
    tagger = nerwin.distill(tmp_path / "a.jsonl", teacher, None, quick, gold=test, dev=DEV, text_field="body")
    alone = nerwin.train({"data": {"train": test, "dev": DEV}}, quick)
    assert tagger.model.metadata.scores["dev"]["f1"] > alone.model.metadata.scores["dev"]["f1"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "model.nerwin: exists already; name it with --output"),
        (["-o", "a.txt"], 2, "is not a nerwin model"),
        (["-o", "m", "--map", "PER"], 2, "write OLD=NEW"),
        (["-o", "m", "--set", "data.train=a.txt"], 2, "from --gold and --dev"),
        (["-o", "m", "--dev", DEV], 2, "go with --gold"),
        (["-o", "m", "--preset", "englsh"], 2, "did you mean 'english'"),
        (["-o", "m", "--gold", DEV, "--max-tokens", 1], 2, "less than a sentence"),
        (["-o", "m", "--max-tokens", 999], 2, "needs at least 1,000 tokens; raise --max-tokens"),
        (["-o", "m", "none.txt"], 1, "none.txt: cannot be read"),
        (["-o", "m", "bad.jsonl"], 1, "bad.jsonl:2: "),
        (["-o", "m", "--gold", TRAIN], 1, "every sentence is in the gold data"),
    ],
)
def test_a_run_that_cannot_work_says_so_before_any_labelling(
    distill, asked, model_path, arguments, status, message
):
    shutil.copy(model_path, "model.nerwin")
    Path("a.txt").write_text("Oslo")
    Path("bad.jsonl").write_text('{"text": "Oslo"}\n{"text"\n')
    result = distill(*arguments)
    assert (result.exit_code, result.stdout, asked) == (status, "", [])
    assert message in result.stderr.splitlines()[-1]
    assert Path("model.nerwin").read_bytes() == model_path.read_bytes()


def test_too_little_text_is_refused_and_little_text_gets_a_warning(distill, asked):
    result = distill(text=ROOT / "data/sample.txt")
    assert result.exit_code == 1 and "needs at least 1,000 tokens; give more text" in result.stderr
    assert not asked and not Path("model.nerwin").exists()
    assert "warning: a student of only 2,000 tokens" in distill("--max-tokens", 2000, "-q").stderr


def test_the_python_call_passes_on_warnings(teacher):
    with pytest.warns(nerwin.NerwinWarning, match="a student of only 2,000 tokens"):
        nerwin.distill(TRAIN, teacher, None, QUICK[1::2], max_tokens=2000)


def test_text_without_entities_and_a_damaged_cache_are_named(distill):
    sentences = map(" ".join, permutations(["nothing", "is", "here", "at", "all", "."]))
    result = distill("--from", "tokens", text="-", stdin="\n".join(sentences))
    assert result.exit_code == 1 and "found no entity" in result.stderr
    (store,) = Path("cache").glob("*.labels")
    store.write_bytes(b"not a database" * 100)
    result = distill()
    assert result.exit_code == 1 and f"{store.name}: the teacher's labels cannot be kept" in result.stderr


def test_a_model_that_is_no_tagger_is_refused_and_its_code_never_runs(distill, teacher):
    transformers.AutoModel.from_pretrained(teacher).save_pretrained(shutil.copytree(teacher, "base"))
    assert "was not trained to tag tokens; give --gold" in distill(teacher="base").stderr

    folder = Path(shutil.copytree(teacher, "custom"))
    (folder / "own.py").write_text("open('ran', 'w')")
    own = {"AutoConfig": "own.Config", "AutoModelForTokenClassification": "own.Model"}
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": own}))
    result = distill(teacher="custom", stdin="y\n")
    assert result.exit_code == 1 and "nerwin never runs that" in result.stderr and not Path("ran").exists()

    Path("bare").mkdir()
    for name in ("config.json", "model.safetensors"):
        shutil.copy(teacher / name, "bare")
    assert "tokenizer" in distill(teacher="bare").stderr.splitlines()[-1]


def test_the_whole_path_with_a_real_teacher(distill, run, asked):
    sample = ROOT / "data/sample.txt"
    own_vectors = ["--set", f"embeddings=hub:{REAL_TEACHER}"]
    result = distill(DEV, "--set", "training.epochs=14", *own_vectors, text=sample, teacher=REAL_TEACHER)
    assert result.exit_code == 0, result.stderr
    assert nerwin.load().labels == ["LOC", "MISC", "ORG", "PER"]
    assert "[Helena Brandvik PER] left [Oslo LOC]" in run("tag", sample).stdout
    count = len(asked)
    assert distill(DEV, "-o", "again.nerwin", *own_vectors, text=sample, teacher=REAL_TEACHER).exit_code == 0
    assert 0 < count == len(asked)
