"""The whole config: each section is declared beside the code that it steers."""

from dataclasses import dataclass

from nerwin.data.layout_options import LayoutOptions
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
        1.0, "How often it is visited, beside the others. Only the heaviest are held out.", above=0
    )
    types: tuple[str, ...] = option(
        (), "The types that it was labelled for; by default those that it has. It says nothing about others."
    )


@dataclass(frozen=True)
class DataOptions:
    train: tuple[TrainingData, ...] = option(help="The corpus: one entry or a list of them.")
    dev: tuple[str, ...] = option(
        (), "Chooses the epoch. Without it a share of train is held out.", path=True
    )
    test: tuple[str, ...] = option((), "Scored once, after training.", path=True)
    old: tuple[str, ...] = option(
        (), "The corpus of `training.start_from`, which is replayed to keep its types.", path=True
    )
    encoding: str = option("utf-8", "The Python codec of files without a byte-order mark.")
    layout: LayoutOptions = option(LayoutOptions())

    @property
    def files(self) -> list[str]:
        """Of every split, those to train on first."""
        return [*(entry.file for entry in self.train), *self.dev, *self.test, *self.old]


@dataclass(frozen=True)
class NameList:
    file: tuple[str, ...] = option((), "Files with a name on each line.", path=True)
    names: tuple[str, ...] = option((), "Names given in place.")


@dataclass(frozen=True)
class Config:
    data: DataOptions = option()
    model: ModelOptions = option(ModelOptions())
    embeddings: tuple[EmbeddingOptions, ...] = option((), "Pretrained vectors: one source or a list of them.")
    gazetteers: dict[str, NameList] | None = option(None, "Lists of names, by type.")
    tokenizer: TokenizerOptions = option(TokenizerOptions())
    loss: Loss = option(MaxMargin(), "What training minimises.", choices=LOSSES)
    regularizer: Regularizer = option(L2(), "The penalty on weights.", choices=REGULARIZERS)
    training: TrainingOptions = option(TrainingOptions())
    output: str | None = option(None, "Where `nerwin train` saves the model.")

    @property
    def hyperparameters(self) -> Hyperparameters:
        return Hyperparameters(self.model, self.loss, self.regularizer, self.training)

    @property
    def inputs(self) -> list[str]:
        """The files and folders that a run reads, but for a model that it goes on from."""
        lists = (file for names in (self.gazetteers or {}).values() for file in names.file)
        return [*self.data.files, *(options.source for options in self.embeddings), *lists]
