"""The options of the training loop, and all the hyperparameters of a run."""

from dataclasses import dataclass

from nerwin.model.network import ModelOptions
from nerwin.options import option
from nerwin.training.losses import Loss
from nerwin.training.regularizers import Regularizer


@dataclass(frozen=True)
class TrainingOptions:
    seed: int = option(0, "The same seed and data give the same model file.", minimum=0)
    epochs: int = option(10, "The most epochs. An epoch passes over a small corpus several times.", minimum=1)
    patience: int = option(5, "Stop after this many epochs without a better dev F1.", minimum=1)
    networks: int | None = option(
        None,
        "Networks that are trained on all the data and merged into one; by default from 5 down to 1 by the "
        "corpus's size. Cross-validation merges its own.",
        minimum=1,
        maximum=20,
    )
    batch_size: int | None = option(
        None, "Windows in a step; by default from 96 to 512 by the corpus's size.", minimum=2, maximum=65536
    )
    learning_rate: float = option(0.002, "Adam's rate, for the layers.", above=0)
    feature_rate: float = option(0.05, "AdaGrad's rate, for the features' vectors.", above=0)
    dropout: float | None = option(
        None,
        "The share of a window's numbers dropped; by default from 0.5 down to 0.35 by the corpus's size.",
        minimum=0,
        below=1,
    )
    caseless: float = option(
        0.25,
        "The share of visits added with the case hidden, for lower-case and ALL-CAPS text.",
        minimum=0,
        maximum=1,
    )
    start_from: str | None = option(None, "A model to fine-tune, with new words and new types.", path=True)
    old_types: str = option(
        "keep",
        "`keep` needs `data.old`. With `drop`, only the types of `data.train` remain.",
        choices=("keep", "drop"),
    )


@dataclass(frozen=True)
class Hyperparameters:
    model: ModelOptions
    loss: Loss
    regularizer: Regularizer
    training: TrainingOptions
