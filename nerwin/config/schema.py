"""The whole config: each section is declared next to the code that it controls."""

from dataclasses import dataclass

from nerwin.data.layout_options import LayoutOptions
from nerwin.data.type_map import TypeMap
from nerwin.embeddings.reduction import EmbeddingOptions
from nerwin.model.network import ModelOptions
from nerwin.options import option
from nerwin.tokenize.rules import TokenizerOptions
from nerwin.training.losses import LOSSES, Loss, MaxMargin
from nerwin.training.options import Hyperparameters, TrainingOptions
from nerwin.training.regularizers import L2, REGULARIZERS, Regularizer


@dataclass(frozen=True)
class TrainingData:
    file: str = option(help="A file, a folder or an `nltk:` name.", path=True)
    weight: float = option(
        1.0,
        "How often training samples it, relative to the others. Held-out data comes from the top weight.",
        above=0,
    )
    types: tuple[str, ...] = option(
        (), "The types that it was labelled for; by default those in it. It gives no evidence about others."
    )


@dataclass(frozen=True)
class UnlabelledData:
    file: str = option(
        help="A file or folder of any kind that `tag` reads; the kind follows the extension.", path=True
    )
    text_field: str = option("text", "The field that holds the text of a JSONL or CSV record.")
    encoding: str | None = option(None, "Its Python codec; by default `data.encoding`.")


@dataclass(frozen=True)
class DataOptions:
    train: tuple[TrainingData, ...] = option(help="The training corpus: one entry or a list of them.")
    dev: tuple[str, ...] = option(
        (), "Used to select the best epoch. Without it, part of the training corpus is held out.", path=True
    )
    test: tuple[str, ...] = option((), "Scored once, after training.", path=True)
    unlabelled: tuple[UnlabelledData, ...] = option(
        (), "Raw text to learn word vectors from and to self-train on: one entry or a list of them."
    )
    old: tuple[str, ...] = option(
        (), "The corpus of `training.start_from`, which is replayed to keep its types.", path=True
    )
    map: dict[str, str] | None = option(
        None, "New names for the types of train, dev and test, such as `{PERSON: PER}`; `O` drops a type."
    )
    encoding: str = option("utf-8", "The Python codec of files without a byte-order mark.")
    layout: LayoutOptions = option(LayoutOptions())

    @property
    def type_map(self) -> TypeMap:
        return TypeMap(self.map or {}, option_names=("data.map", ""))

    @property
    def files(self) -> list[str]:
        """The files of every split, with the training files first."""
        return [*(entry.file for entry in self.train), *self.dev, *self.test, *self.old]


@dataclass(frozen=True)
class NameList:
    file: tuple[str, ...] = option((), "Files with one name per line.", path=True)
    names: tuple[str, ...] = option((), "Names listed in the config itself.")


@dataclass(frozen=True)
class Config:
    data: DataOptions = option()
    model: ModelOptions = option(ModelOptions())
    embeddings: tuple[EmbeddingOptions, ...] = option((), "Pretrained vectors: one source or a list of them.")
    gazetteers: dict[str, NameList] | None = option(None, "Lists of names, by type.")
    tokenizer: TokenizerOptions = option(TokenizerOptions())
    loss: Loss = option(MaxMargin(), "The loss that training minimizes.", choices=LOSSES)
    regularizer: Regularizer = option(L2(), "The penalty on weights.", choices=REGULARIZERS)
    training: TrainingOptions = option(TrainingOptions())
    output: str | None = option(None, "Where `nerwin train` saves the model.")

    @property
    def hyperparameters(self) -> Hyperparameters:
        return Hyperparameters(self.model, self.loss, self.regularizer, self.training)

    @property
    def inputs(self) -> list[str]:
        """The files and folders that a run reads, except for the model that it fine-tunes."""
        vector_sources = [options.source for options in self.embeddings]
        gazetteers = self.gazetteers or {}
        name_files = [file for name_list in gazetteers.values() for file in name_list.file]
        texts = [entry.file for entry in self.data.unlabelled]
        return [*self.data.files, *texts, *vector_sources, *name_files]
