"""What is known of a corpus's labels beyond the labels themselves."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Bools, Floats, Ints
from nerwin.data.corpus import Corpus, join
from nerwin.data.labels import OUTSIDE, LabelSet
from nerwin.data.tokens import Spans

_LIKELIEST = 4  # labels kept for each token, so that memory does not grow with the number of types


class Unlabelled(NamedTuple):
    """Types that some tokens were never checked for, and which they therefore say nothing against."""

    groups: Ints  # (tokens,) a row of `types`
    types: Bools  # (groups, types)

    def labels(self, tokens: Ints) -> Bools:
        """(tokens, labels): the labels of the unchecked types."""
        by_label = LabelSet.per_label(False, self.types)
        return by_label[self.groups[tokens]]

    def checked(self, predicted: Spans) -> Spans:
        """The predictions that the labels can confirm or refute."""
        return predicted.only(~self.types[self.groups[predicted.starts], predicted.types])


class SoftLabels(NamedTuple):
    """A distribution over labels for each token. Both are (tokens, _LIKELIEST)."""

    labels: Ints
    chances: Floats

    @classmethod
    def of(cls, distribution: Floats) -> "SoftLabels":
        labels = np.argpartition(-distribution, _LIKELIEST, axis=1)[:, :_LIKELIEST]
        chances = np.take_along_axis(distribution, labels, axis=1)
        return cls(labels.astype(np.int16), (chances / chances.sum(axis=1, keepdims=True)).astype(np.float16))

    @classmethod
    def certain(cls, labels: Ints) -> "SoftLabels":
        chances = np.full((len(labels), _LIKELIEST), 1 / _LIKELIEST, np.float16)
        return cls(labels.astype(np.int16)[:, None].repeat(_LIKELIEST, axis=1), chances)

    @classmethod
    def joined(cls, parts: Sequence["SoftLabels"]) -> "SoftLabels":
        return cls(*map(np.concatenate, zip(*parts)))

    def targets(self, tokens: Ints, labels: int) -> Floats:
        """(tokens, labels)"""
        cells = self.labels[tokens] + np.arange(len(tokens))[:, None] * labels
        sums = np.bincount(cells.ravel(), self.chances[tokens].ravel(), len(tokens) * labels)
        return sums.astype(np.float32).reshape(-1, labels)


@dataclass(frozen=True)
class Supervision:
    weights: Floats | None = None  # (tokens,); the visits to each, beside 1 for an ordinary token
    unlabelled: Unlabelled | None = None
    soft: SoftLabels | None = None  # used by the one loss that takes a distribution
    trusted: Bools | None = None  # (tokens,) whether a model may be scored on them; by default, on all
    entries: Ints | None = None  # (tokens,) the entry of `data.train` that each came from

    def extended(self, size: int, added: int, weight: float) -> "Supervision":
        """For training on its `size` tokens and then `added` more, which have complete labels."""
        own_weights = np.ones(size, np.float32) if self.weights is None else self.weights
        weights = np.append(own_weights, np.full(added, weight, np.float32))
        if not self.unlabelled:
            return Supervision(weights)
        groups, types = self.unlabelled
        with_complete_group = np.vstack([types, np.zeros_like(types[0])])
        return Supervision(
            weights, Unlabelled(np.append(groups, np.full(added, len(types))), with_complete_group)
        )

    def are_trusted(self, tokens: Ints) -> Bools:
        return np.ones(len(tokens), bool) if self.trusted is None else self.trusted[tokens]


class TrainingPart(NamedTuple):
    """One of the corpora that are trained on together."""

    corpus: Corpus
    types: Collection[str]  # those that it was labelled for
    weight: float = 1.0
    is_trusted: bool = True


def combine(parts: Sequence[TrainingPart], types: Sequence[str]) -> tuple[Corpus, Supervision]:
    """One corpus with these types. Outside its entities, a part says nothing about types that it lacks."""
    corpus = join([part.corpus for part in parts]).with_types(types)
    entries = np.arange(len(parts), dtype=np.int32).repeat([len(part.corpus.tokens) for part in parts])
    weights = np.array([part.weight for part in parts], np.float32)
    trusted = np.array([part.is_trusted for part in parts])
    unchecked = np.array([[name not in part.types for name in types] for part in parts])
    unlabelled = None
    if unchecked.any():
        is_outside = LabelSet.encode(corpus.spans, len(entries)) == OUTSIDE
        complete_group = len(parts)
        table = np.vstack([unchecked, np.zeros(len(types), bool)])
        unlabelled = Unlabelled(np.where(is_outside, entries, complete_group), table)
    supervision = Supervision(
        weights=weights[entries] if (weights != 1).any() else None,
        unlabelled=unlabelled,
        trusted=None if trusted.all() else trusted[entries],
        entries=entries if len(parts) > 1 else None,
    )
    return corpus, supervision
