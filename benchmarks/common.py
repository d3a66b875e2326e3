"""What the benchmarks share: the corpora, the presets and CRFsuite."""

import argparse
import os
from dataclasses import dataclass
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for us and every peer that we start

import crfsuite_peer

import nerwin
from nerwin.io.corpora import read_corpus
from nerwin.io.writers.conll import column_strings
from nerwin.tokenize.alignment import without_space_tokens

ROOT = Path(__file__).resolve().parent.parent
# The seven corpora, and the preset for the language of each.
PRESETS = {
    "conll2003": "english",
    "conll2002-es": "multilingual",
    "wnut17": "english",
    "uner-da-ddt": "multilingual",
    "resume": "multilingual",
    "mit-restaurant": "english",
    "ncbi-disease": "english",
}
# No setting was chosen on these. Where one has no dev file, the files that serve as train and test are named.
UNSEEN = {
    "bc5cdr": {},
    "btc": {"train": "f", "test": "h"},
    "uner-en-ewt": {"train": "dev", "test": "test"},
}
TRAINERS = ("pa", "lbfgs")


@dataclass(frozen=True)
class Splits:
    """A folder with train.*, dev.* and test.*"""

    folder: Path

    @property
    def encoding(self):
        return "latin-1" if self.folder.name == "conll2002-es" else "utf-8"

    @property
    def preset(self):
        return PRESETS.get(self.folder.name, "english")

    def file(self, split):
        """The empty string if there is no such split."""
        renamed = UNSEEN.get(self.folder.name)
        name = renamed.get(split) if renamed else split
        return str(next(self.folder.glob(f"{name}.*"))) if name else ""

    def read(self, split):
        return without_space_tokens(read_corpus([self.file(split)], self.encoding).corpus)

    def overrides(self):
        return [
            *(f"data.{split}={self.file(split)}" for split in ("train", "dev")),
            f"data.encoding={self.encoding}",
        ]


def config(preset):
    return ROOT / "configs" / f"{preset}.yaml"


def write_columns(corpus, path, scheme="iobes", shuffle=None):
    """`shuffle` is a seed for the order of the sentences."""
    text = "".join(column_strings(corpus.tokens.words(), corpus.tokens, corpus.spans, scheme))
    sentences = text.removesuffix("\n\n").split("\n\n")
    if shuffle is not None:
        Random(shuffle).shuffle(sentences)
    Path(path).write_text("\n\n".join(sentences) + "\n\n", "utf-8")
    return path


def f1_of_tags(corpus, tags):
    """`tags` has a list for each sentence of the corpus."""
    with TemporaryDirectory() as folder:
        gold, predicted = write_columns(corpus, Path(folder, "gold")), Path(folder, "predicted")
        rows = ("".join(map("{}\t{}\n".format, *pair)) for pair in zip(corpus.tokens.sentences(), tags))
        predicted.write_text("\n".join(rows), "utf-8")
        return 100 * nerwin.evaluate_predictions(predicted, gold).f1


def crfsuite_model_f1(model, test):
    tagger = crfsuite_peer.open_model(model)
    return f1_of_tags(test, [tagger.tag(crfsuite_peer.features(words)) for words in test.tokens.sentences()])


def crfsuite_f1s(algorithm, train, *tests):
    with TemporaryDirectory() as folder:
        crfsuite_peer.train(algorithm, write_columns(train, Path(folder, "train")), Path(folder, "model"))
        return [crfsuite_model_f1(Path(folder, "model"), test) for test in tests]


def parser(description, parts):
    arguments = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter
    )
    arguments.add_argument("corpora", type=Path, help="the folder that holds a folder for each corpus")
    if parts:
        arguments.add_argument("--parts", nargs="+", choices=parts, default=parts[:1])
    return arguments


def print_row(*cells):
    print(
        "|",
        " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )


def print_header(*names):
    print()
    print_row(*names)
    print("|" + "---|" * len(names))
