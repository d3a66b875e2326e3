"""The settings that tuning tries. Each is a choice relative to the user's own hyperparameters."""

from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from math import ceil
from typing import Any

from nerwin.model.network import ModelOptions
from nerwin.options import name_of
from nerwin.training.losses import LOSSES
from nerwin.training.options import Hyperparameters
from nerwin.training.regularizers import REGULARIZERS

Choices = Mapping[str, Any]

STRENGTHS = (0.1, 10.0, 100.0)  # factors, as the sizes are
SIZES = (0.5, 1.5, 2.0)
DROPOUTS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6)
# A short budget has room for few trials, so the first are single steps from the user's own settings.
FIRST_STEPS: tuple[Choices, ...] = (
    {"size": 2.0},
    {"dropout": 0.5},
    {"loss": "cross_entropy"},
    {"strength": 10.0},
    {"dropout": 0.2},
)
_LIMITS = {field.name: field.metadata["rule"].maximum for field in fields(ModelOptions)}


def axes_around(hyperparameters: Hyperparameters, resizable: bool) -> dict[str, list[Any]]:
    """The values of each choice, the user's own first."""
    axes: dict[str, list[Any]] = {
        "loss": [name_of(hyperparameters.loss, LOSSES), *LOSSES],
        "regularizer": [name_of(hyperparameters.regularizer, REGULARIZERS), *REGULARIZERS],
        "strength": [1.0, *STRENGTHS],
        "size": [1.0, *(SIZES if resizable else ())],
        "dropout": [hyperparameters.training.dropout, *DROPOUTS],
    }
    return {name: list(dict.fromkeys(values)) for name, values in axes.items()}


def varied(hyperparameters: Hyperparameters, choices: Choices) -> Hyperparameters:
    """A loss or regularizer that is the user's own keeps its options; another has its defaults."""
    loss, regularizer, model = hyperparameters.loss, hyperparameters.regularizer, hyperparameters.model
    if (loss_kind := LOSSES.get(choices.get("loss", ""), type(loss))) is not type(loss):
        loss = loss_kind()
    if (kind := REGULARIZERS.get(choices.get("regularizer", ""), type(regularizer))) is not type(regularizer):
        regularizer = kind()
    if (factor := choices.get("strength", 1)) != 1:
        usual, strengths = asdict(kind()), asdict(regularizer)
        regularizer = kind(**{k: float(f"{factor * (v or usual[k]):.3g}") for k, v in strengths.items()})
    size = choices.get("size", 1)
    hidden, dimensions = (min(ceil(size * getattr(model, k)), _LIMITS[k]) for k in ("hidden", "dimensions"))
    training = replace(
        hyperparameters.training, dropout=choices.get("dropout", hyperparameters.training.dropout)
    )
    model = replace(model, hidden=hidden, dimensions=dimensions)
    return replace(hyperparameters, model=model, loss=loss, regularizer=regularizer, training=training)
