"""The models and inputs of the speed benchmark. Each is made when first needed, and kept in one folder."""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path
from random import Random

import crfsuite_peer
import prose
from common import Splits, config, write_columns

import nerwin

NERWIN = [str(Path(sys.executable).with_name("nerwin"))]
CRFSUITE = [sys.executable, crfsuite_peer.__file__]
LARGE_TOKENS = 20_000_000
LARGE_FILES = 10_000
CHINESE_CHARACTERS = 1_000_000
SHORT_TEXTS = 100_000
SHORT_TEXT_WORDS = 20
_MANY_TYPES_SENTENCES = 5000


def run(command):
    done = subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr.decode()}")


@contextmanager
def _making(folder):
    """A scratch folder that gets this name once it is complete, so that an interrupted run keeps nothing."""
    scratch = folder.with_name("unfinished")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    yield scratch
    scratch.rename(folder)


class Workspace:
    def __init__(self, folder, corpora, nltk_data, chinese, size):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.nltk_data = Path(nltk_data)
        self.conll = Splits(corpora / "conll2003")
        self.resume = Splits(corpora / "resume")
        self._chinese = chinese
        self._size = size
        self._inputs = self.folder / f"inputs-{size:g}"

    def write(self, name, text):
        (self.folder / name).write_text(text, "utf-8")
        return self.folder / name

    def train_command(self, preset, overrides, output="scratch"):
        settings = [part for setting in overrides for part in ("--set", setting)]
        return [*NERWIN, "train", "--config", config(preset), *settings, "--output", self.folder / output]

    def tag_command(self, path, source, target, model="default", workers=1):
        kinds = ["--from", source, "--to", target, "--workers", workers]
        return [*NERWIN, "tag", path, "--model", self.model(model), *kinds]

    def model(self, name):
        """The path of a preset's conll2003 model, or of one that `_training` knows."""
        path = self.folder / name
        if not path.exists():
            print(f"training {name}", file=sys.stderr)
            run(self._training(name))
        return path

    def _training(self, name):
        match name.split("-"):
            case ["crfsuite", *language]:  # L-BFGS gives the sparser model, which tags faster
                splits = self.resume if language else self.conll
                columns = write_columns(splits.read("train"), self.folder / "train")
                return [*CRFSUITE, "train", "lbfgs", columns, self.folder / name]
            case ["chinese"]:
                return self.train_command("default", self.resume.overrides(), name)
            case ["gazetteers"]:
                lists = [f"gazetteers.{kind}={path}" for kind, path in self._gazetteers().items()]
                return self.train_command("default", [*self.conll.overrides(), *lists], name)
            case [count, "types"]:
                from synthetic import with_many_types

                train = self.conll.read("train")
                train = with_many_types(train, int(count), _MANY_TYPES_SENTENCES, self.folder / "train")
                dev = with_many_types(self.conll.read("dev"), int(count), 2000, self.folder / "dev")
                return self.train_command("default", [f"data.train={train}", f"data.dev={dev}"], name)
        return self.train_command(name, self.conll.overrides(), name)

    def _gazetteers(self):
        lists = {}
        for kind, corpus in (("LOC", "gazetteers"), ("PER", "names")):
            files = [file for file in prose.files(self.nltk_data, corpus) if file.name != "LICENSE.txt"]
            names = "\n".join(file.read_bytes().decode("latin-1") for file in files)
            lists[kind] = self.write(f"{kind}.txt", names)
        return lists

    @cached_property
    def texts(self):
        documents = prose.documents(self.nltk_data)
        return documents[: self._scaled(len(documents))]

    def prose(self, name):
        """The same prose as `prose.KIND` for each input kind, and as a folder `files`."""
        folder = self._inputs / "prose"
        if not folder.exists():
            with _making(folder) as scratch:
                prose.write_inputs(self.texts, scratch)
                _write_files(self.texts, scratch / "files")
        return folder / name

    def short(self, kind):
        """Most of that prose as short records, in the kinds that have records."""
        folder = self._inputs / "short"
        if not folder.exists():
            words = iter(" ".join(self.texts).split())
            texts = [" ".join(islice(words, SHORT_TEXT_WORDS)) for _ in range(self._scaled(SHORT_TEXTS))]
            with _making(folder) as scratch:
                prose.write_inputs(list(filter(None, texts)), scratch)
        return folder / f"prose.{kind}"

    def chinese(self, kind):
        """Raw `text`, or its `tokens` as the Chinese model splits them."""
        folder = self._inputs / f"chinese-{self._chinese.stem if self._chinese else 'resume'}"
        if not folder.exists():
            if self._chinese:
                text = self._chinese.read_text("utf-8")
            else:
                text = "\n".join(map("".join, self.resume.read("train").tokens.sentences()))
            rules = nerwin.load(self.model("chinese")).model.rules
            with _making(folder) as scratch:
                prose.write_inputs([text[: self._scaled(CHINESE_CHARACTERS)]], scratch, rules)
        return folder / f"prose.{kind}"

    def large(self, name):
        """`whole.txt`, its halves `0.txt` and `1.txt`, or the folder `files`, which holds `0` and `1`."""
        folder = self._inputs / "large"
        if not folder.exists():
            with _making(folder) as scratch:
                self._write_large(scratch)
        return folder / name

    def _write_large(self, folder):
        documents = prose.documents(self.nltk_data, prose.LARGE_CORPORA)
        Random(0).shuffle(documents)  # so that the halves are equally hard
        chosen = []
        count = 0
        for document in cycle(documents):
            chosen.append(document)
            count += prose.rough_token_count(document)
            if count >= self._scaled(LARGE_TOKENS):
                break
        file_count = self._scaled(LARGE_FILES)
        texts = ["\n\n".join(chosen[first::file_count]) for first in range(file_count)]
        (folder / "whole.txt").write_text("\n\n".join(texts), "utf-8")
        for half, own_texts in enumerate((texts[: file_count // 2], texts[file_count // 2 :])):
            (folder / f"{half}.txt").write_text("\n\n".join(own_texts), "utf-8")
            _write_files(own_texts, folder / "files" / str(half))
        repeated = max(1 - len(documents) / len(chosen), 0)
        (folder / "title").write_text(f"about {count:,} tokens, {repeated:.0%} of the documents repeats")

    def _scaled(self, count):
        return max(round(count * self._size), 2)


def token_count(path):
    """Of a file with spaces between its tokens."""
    with path.open(encoding="utf-8") as lines:
        return sum(len(line.split()) for line in lines)


def _write_files(texts, folder):
    folder.mkdir(parents=True)
    for number, text in enumerate(texts):
        (folder / f"{number}.txt").write_text(text, "utf-8")
