"""Each family of transformers, with tiny random weights and a tokenizer trained on the demo corpus."""

import json
from collections import Counter
from itertools import chain
from pathlib import Path

import pytest
from conftest import ROOT

import nerwin
from nerwin.config import preset_hyperparameters
from nerwin.io.corpora import read_corpus
from nerwin.tools.distill import own_teacher
from nerwin.tools.distill import transformer as transformer_module
from nerwin.tools.distill.transformer import Transformer

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
tokenizers = pytest.importorskip("tokenizers")
sentencepiece = pytest.importorskip("sentencepiece")

TRAIN, DEV = ROOT / "data/train.conll", ROOT / "data/dev.conll"
SENTENCES = list(read_corpus([str(TRAIN)]).corpus.tokens.sentences())
TEXTS = [" ".join(words) for words in SENTENCES]
TAGS = {"id2label": dict(enumerate(["PAD", "O", "B-PER", "I-PER"]))}
SIZES = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 16}
VOCABULARY = 600
QUICK = ["--set", "training.epochs=1", "--set", "model.dimensions=8", "--max-tokens", 1200]


def byte_level(folder):
    """As ModernBERT's: the generic class, which adds no space before a text."""
    special = {"pad_token": "[PAD]", "cls_token": "[CLS]", "sep_token": "[SEP]", "unk_token": "[UNK]"}
    own = tokenizers.ByteLevelBPETokenizer(add_prefix_space=False)
    own.train_from_iterator(TEXTS, VOCABULARY, special_tokens=list(special.values()), show_progress=False)
    own.post_processor = tokenizers.processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    tokenizer = tokenizers.Tokenizer.from_str(own.to_str())
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)


def sentence_pieces(file_name, **special):
    """Only the SentencePiece model, with no tokenizer.json."""

    def write(folder):
        with (folder / file_name).open("wb") as file:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=iter(TEXTS), model_writer=file, vocab_size=500, minloglevel=2, **special
            )

    return write


def fast_bpe(folder):
    """As BERTweet's: `@@` ends a piece that does not end its word, and each line has a count."""
    letters = Counter(chain.from_iterable(chain.from_iterable(SENTENCES)))
    pieces = ["the", "th@@", *letters, *(f"{letter}@@" for letter in letters)]
    (folder / "vocab.txt").write_text("".join(f"{piece} 1\n" for piece in pieces), "utf-8")
    (folder / "bpe.codes").write_text("t h 1\nth e</w> 1\n")
    (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "BertweetTokenizer"}))


BERT_PIECES = {"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3, "user_defined_symbols": ["[MASK]"]}
BERT_PIECES |= {"pad_piece": "[PAD]", "bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"}
MODERN_IDS = dict.fromkeys(["bos_token_id", "cls_token_id"], 1) | dict.fromkeys(
    ["eos_token_id", "sep_token_id"], 2
)
FAMILIES = {
    "modernbert": (byte_level, SIZES | MODERN_IDS | {"pad_token_id": 0}),
    "xlnet": (sentence_pieces("spiece.model"), {"d_model": 16, "n_layer": 3, "n_head": 2, "d_inner": 16}),
    "deberta-v2": (sentence_pieces("spm.model", **BERT_PIECES), SIZES | {"relative_attention": True}),
    "xlm-roberta": (sentence_pieces("sentencepiece.bpe.model"), SIZES),
    "albert": (sentence_pieces("spiece.model", **BERT_PIECES), SIZES | {"embedding_size": 8}),
    "roberta": (fast_bpe, SIZES | {"max_position_embeddings": 130}),
}


def save(family, folder, model_class, **options):
    write_tokenizer, sizes = FAMILIES[family]
    folder.mkdir()
    write_tokenizer(folder)
    config = transformers.AutoConfig.for_model(family, vocab_size=VOCABULARY, **sizes, **options)
    torch.manual_seed(0)
    model = model_class.from_config(config)
    if options:  # so that the random head finds entities
        model.classifier.bias.data[2] = 5
    model.save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_tagger_splits_words_as_in_running_text_and_is_distilled(family, tmp_path, run):
    folder = save(family, tmp_path / "teacher", transformers.AutoModelForTokenClassification, **TAGS)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    words = SENTENCES[0]
    pieces = Transformer(folder).pieces(words)
    in_text = tokenizer(f"the {' '.join(words)}", add_special_tokens=False)["input_ids"]
    own = [piece for word in words for piece in pieces[word]]
    assert own == in_text[-len(own) :] and len(in_text) - len(own) <= 2

    Path("long.tokens").write_text(" ".join(words * 40), "utf-8")
    result = run("distill", TRAIN, "long.tokens", "--teacher", folder, *QUICK)
    assert result.exit_code == 0, result.stderr
    assert nerwin.load().labels == ["PER"] and nerwin.load().model.featurizer.tables


@pytest.mark.parametrize("family", FAMILIES)
def test_an_encoder_is_fine_tuned(family, tmp_path, run, monkeypatch):
    monkeypatch.setattr(own_teacher, "preset_hyperparameters", lambda _: preset_hyperparameters("fast"))
    folder = save(family, tmp_path / "encoder", transformers.AutoModel)
    Path("gold.conll").write_text("\n\n".join(DEV.read_text("utf-8").split("\n\n")[:30]), "utf-8")
    result = run("distill", TRAIN, "--teacher", folder, "--gold", "gold.conll", "--teacher-epochs", 1, *QUICK)
    assert result.exit_code == 0, result.stderr
    assert "held-out F1 of the teacher" in result.stdout


def test_another_way_of_splitting_words_is_another_teacher(tmp_path):
    folder = save("modernbert", tmp_path / "teacher", transformers.AutoModelForTokenClassification, **TAGS)
    before = Transformer(folder).fingerprint()
    file = Path(folder, "tokenizer.json")
    file.write_text(json.dumps(json.loads(file.read_bytes()) | {"normalizer": {"type": "Lowercase"}}))
    assert Transformer(folder).fingerprint() != before


def test_without_sentencepiece_the_error_names_it(tmp_path, run, monkeypatch):
    folder = save("deberta-v2", tmp_path / "teacher", transformers.AutoModelForTokenClassification, **TAGS)

    def advise_tiktoken(*arguments, **options):
        raise ValueError("`tiktoken` is required to read a `tiktoken` file")

    monkeypatch.setattr(transformers.AutoTokenizer, "from_pretrained", advise_tiktoken)
    monkeypatch.setattr(transformer_module, "find_spec", lambda name: None)
    error = run("distill", TRAIN, "--teacher", folder).stderr
    assert "needs sentencepiece and protobuf" in error and "tiktoken" not in error
