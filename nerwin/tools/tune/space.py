"""The settings that tuning tries. Each is a choice relative to the user's own hyperparameters."""

from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from math import ceil
from typing import Any

from nerwin.model.network import ModelOptions
from nerwin.options import name_of
from nerwin.training.losses import LOSSES, Loss
from nerwin.training.options import Hyperparameters
from nerwin.training.regularizers import REGULARIZERS, Regularizer

Choices = Mapping[str, Any]

# Strengths and sizes are factors on the user's own values.
STRENGTHS = (0.1, 10.0, 100.0)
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
        "size": [1.0, *SIZES] if resizable else [1.0],
        "dropout": [hyperparameters.training.dropout, *DROPOUTS],
    }
    return {name: list(dict.fromkeys(values)) for name, values in axes.items()}


def varied(hyperparameters: Hyperparameters, choices: Choices) -> Hyperparameters:
    """`hyperparameters` with these choices applied.

    A loss or regularizer that is the user's own keeps its options. Any other has its defaults.
    """
    dropout = choices.get("dropout", hyperparameters.training.dropout)
    return replace(
        hyperparameters,
        model=_resized(hyperparameters.model, choices.get("size", 1)),
        loss=_varied_loss(hyperparameters.loss, choices),
        regularizer=_varied_regularizer(hyperparameters.regularizer, choices),
        training=replace(hyperparameters.training, dropout=dropout),
    )


def _resized(model: ModelOptions, factor: float) -> ModelOptions:
    hidden = min(ceil(factor * model.hidden), _LIMITS["hidden"])
    dimensions = min(ceil(factor * model.dimensions), _LIMITS["dimensions"])
    return replace(model, hidden=hidden, dimensions=dimensions)


def _varied_loss(own: Loss, choices: Choices) -> Loss:
    kind = LOSSES[choices["loss"]] if "loss" in choices else type(own)
    return own if kind is type(own) else kind()


def _varied_regularizer(own: Regularizer, choices: Choices) -> Regularizer:
    kind = REGULARIZERS[choices["regularizer"]] if "regularizer" in choices else type(own)
    regularizer = own if kind is type(own) else kind()
    factor = choices.get("strength", 1)
    if factor == 1:
        return regularizer
    defaults = asdict(kind())
    strengths = {}
    for name, strength in asdict(regularizer).items():
        base = strength if strength else defaults[name]  # a factor could not move a strength of 0
        strengths[name] = float(f"{factor * base:.3g}")  # rounded, to read well in the written config
    return kind(**strengths)
