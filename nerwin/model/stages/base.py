"""What a stage is. Score stages run before decoding and span stages after it, each in the model's order."""

from dataclasses import asdict, dataclass, fields
from typing import Any, NamedTuple, Self

from nerwin.data.arrays import Arrays, Floats, Ints
from nerwin.data.labels import LabelSet
from nerwin.data.tokens import Spans, Tokens
from nerwin.errors import DamagedModel
from nerwin.features.forms import Forms

_LARGEST_SETTING = 1e6


class Context(NamedTuple):
    """What is being tagged: whole context blocks. Stages see a row for each token that passed the gate."""

    tokens: Tokens
    forms: Forms
    labels: LabelSet
    positions: Ints  # (rows,) the token of each row; every other token is `O`


class Prediction(NamedTuple):
    scores: Floats  # (rows, labels), after the score stages
    labels: Ints  # (rows,) as decoded
    spans: Spans  # of rows
    confidences: Floats  # (spans,) the probability that each is right


@dataclass(frozen=True)
class Stage:
    """A stage whose fields are all numbers is saved as it is. Any other overrides `save` and `load`."""

    def save(self) -> tuple[dict[str, Any], Arrays]:
        """Its settings, which must be JSON, and its arrays."""
        return asdict(self), {}

    @classmethod
    def load(cls, settings: dict[str, Any], arrays: Arrays) -> Self:
        """The stage that `save` described. Raises DamagedModel for anything that it would not write."""
        has_fields = settings.keys() == {field.name for field in fields(cls)}
        are_numbers = all(type(value) in (int, float) for value in settings.values())
        if not (
            has_fields and are_numbers and all(abs(value) <= _LARGEST_SETTING for value in settings.values())
        ):
            raise DamagedModel(f"the settings of {cls.__name__} are not as nerwin writes them")
        return cls(**settings)


class ScoreStage(Stage):
    @property
    def allows_gate(self) -> bool:
        """Whether a window that is certainly `O` stays so. If any stage says no, every window is scored."""
        return False

    def adjust(self, scores: Floats, context: Context) -> None:
        """Changes the scores, (rows, labels), in place."""
        raise NotImplementedError


class SpanStage(Stage):
    def revise(self, prediction: Prediction, context: Context) -> Prediction:
        """The prediction with other spans or other confidences."""
        raise NotImplementedError
