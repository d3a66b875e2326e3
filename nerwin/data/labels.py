"""The IOBES labels that the network scores, and all arithmetic on their numbers.

Label 0 is `O`. Each entity type then has four labels in a row, one for each role that a token can have.
"""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from nerwin.data.arrays import Ints, ranges
from nerwin.data.tokens import Spans

OUTSIDE = 0
BEGIN, INSIDE, END, SINGLE = ROLES = range(4)
NO_TYPE = -1  # the type of `O`
IOBES_PREFIXES = ("B-", "I-", "E-", "S-")

Numbers = TypeVar("Numbers", int, Ints)


class LabelSet:
    """The labels of a list of types. The static methods work on the labels of any list."""

    def __init__(self, types: Sequence[str]) -> None:
        self.types = types
        every = np.arange(len(self))
        # Each of these is (labels,).
        self.label_types = self.type_of(every)
        roles = self.role_of(every)
        is_entity = every != OUTSIDE
        self.starts_entity = is_entity & ((roles == BEGIN) | (roles == SINGLE))
        self.ends_entity = is_entity & ((roles == END) | (roles == SINGLE))

    def __len__(self) -> int:
        return 1 + len(ROLES) * len(self.types)

    @staticmethod
    def label(types: Numbers, roles: Numbers | int) -> Numbers:
        return 1 + len(ROLES) * types + roles

    @staticmethod
    def type_of(labels: Numbers) -> Numbers:
        """The position of each label's type, or NO_TYPE."""
        return (labels - 1) // len(ROLES)

    @staticmethod
    def role_of(labels: Numbers) -> Numbers:
        """The role of each label. It means nothing for `O`."""
        return (labels - 1) % len(ROLES)

    @staticmethod
    def by_role(values: NDArray[Any]) -> NDArray[Any]:
        """A view of (rows, labels) as (rows, types, roles), without `O`."""
        return values[:, 1:].reshape(len(values), values.shape[1] // len(ROLES), len(ROLES))

    @staticmethod
    def per_label(outside: Any, by_type: NDArray[Any]) -> NDArray[Any]:
        """Spreads a value for each type, along the last axis, over that type's labels."""
        return np.insert(by_type.repeat(len(ROLES), axis=-1), OUTSIDE, outside, axis=-1)

    @staticmethod
    def encode(spans: Spans, length: int) -> Ints:
        """The label of each of `length` tokens."""
        labels = np.zeros(length, np.int32)
        sizes = spans.ends - spans.starts
        labels[ranges(spans.starts, spans.ends)] = LabelSet.label(spans.types, INSIDE).repeat(sizes)
        labels[spans.ends - 1] = LabelSet.label(spans.types, END)
        labels[spans.starts] = LabelSet.label(spans.types, np.where(sizes == 1, SINGLE, BEGIN))
        return labels

    def decode(self, labels: Ints) -> Spans:
        """The spans of a legal label sequence."""
        starts = self.starts_entity.take(labels).nonzero()[0]
        ends = self.ends_entity.take(labels).nonzero()[0] + 1
        return Spans(starts, ends, self.label_types.take(labels.take(starts)), self.types)

    def names(self, prefixes: Sequence[str] = IOBES_PREFIXES) -> list[str]:
        """The tag of each label, given the prefix of each role."""
        return ["O", *(prefix + name for name in self.types for prefix in prefixes)]

    def labels_of_types(self, names: Sequence[str]) -> list[int]:
        """`O`, and then the labels of these types in their order."""
        return [OUTSIDE, *(self.label(self.types.index(name), role) for name in names for role in ROLES)]
