"""Maps a teacher's tags, in any tagging scheme, and its entity types to the student's labels."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from nerwin.data.arrays import Floats, Ints
from nerwin.data.labels import BEGIN, END, INSIDE, NO_TYPE, OUTSIDE, ROLES, SINGLE, LabelSet
from nerwin.data.layout_options import LayoutOptions
from nerwin.data.tokens import Spans
from nerwin.data.type_map import DROPPED
from nerwin.errors import ConfigError, DataError, excerpt, suggest
from nerwin.io.columns.tags import read_tags
from nerwin.io.reading import is_type_name
from nerwin.model.decoding import Decoder
from nerwin.training.supervision import SoftLabels

TEMPERATURE = 2.0  # a fine-tuned teacher is so confident that its plain distribution is nearly one-hot
_BLOCK_SCORES = 1 << 21
_TINY = 1e-30
# Some models list these as tags.
_SPECIAL_TAG = re.compile(r"[\[<_]*(?i:pad)[\]>_]*|\[(CLS|SEP|UNK)\]|</?(s|unk)>|X")
_UNNAMED_TAG = re.compile(r"LABEL_\d+")


class Scheme:
    def __init__(self, labels: Ints, types: list[str]) -> None:
        """`labels` has the student's label for each of the teacher's tags."""
        self._labels = labels
        self.types = types
        self._has_all_roles = {*LabelSet.role_of(labels[labels != OUTSIDE]).tolist()} == {*ROLES}

    @classmethod
    def of_types(cls, types: list[str]) -> "Scheme":
        """For a teacher whose tags are the student's labels."""
        return cls(np.arange(len(LabelSet(types))), types)

    @classmethod
    def of_tags(cls, tags: Sequence[str], teacher: str) -> "Scheme":
        for tag in tags:
            if _UNNAMED_TAG.fullmatch(tag):
                raise DataError(
                    f"{teacher}: its tags have no names, only {excerpt(tag)} and the like; "
                    "write them into id2label in its config.json"
                )
        tags = ["O" if _SPECIAL_TAG.fullmatch(tag) else tag for tag in tags]
        labels, types, *_ = read_tags(tags, np.ones(len(tags), int), LayoutOptions(), lambda _: teacher)
        return cls(labels, list(types))

    def rename(self, names: Mapping[str, str], types: list[str]) -> None:
        """Numbers the labels by `types`. A type whose name, or new name, is not among them becomes `O`."""
        new_names = [names.get(name, name) for name in self.types]
        new_numbers = np.array([types.index(name) if name in types else NO_TYPE for name in new_names])
        tag_types = new_numbers[LabelSet.type_of(self._labels)]
        tag_roles = LabelSet.role_of(self._labels)
        is_outside = (self._labels == OUTSIDE) | (tag_types == NO_TYPE)
        self._labels = np.where(is_outside, OUTSIDE, LabelSet.label(tag_types, tag_roles))
        self.types = types

    def taught_types(self) -> set[str]:
        """Those of the student's types that the teacher can predict."""
        return {self.types[number] for number in LabelSet.type_of(self._labels[self._labels != OUTSIDE])}

    def distribution(self, scores: Floats, bounds: Ints, temperature: float = 1.0) -> Floats:
        """(tokens, tags) logits -> (tokens, labels) probabilities

        A teacher scores each token separately, and a scheme other than IOBES does not show where an entity
        ends. Its errors on neighbouring tokens are then taken to be fully correlated: the probability that an
        entity continues from one token to the next is the highest that both tokens allow.
        """
        of_tags = np.exp(scores.astype(np.float32) / temperature)
        of_tags /= of_tags.sum(axis=1, keepdims=True)
        tags_to_labels = np.eye(len(LabelSet(self.types)), dtype=np.float32)[self._labels]
        probabilities = of_tags @ tags_to_labels
        if self._has_all_roles:
            return probabilities
        by_role = LabelSet.by_role(probabilities)  # a view

        # The arrays below have a column for each type. Row i of `links` is between tokens i - 1 and i.
        of_type = by_role.sum(axis=2)
        may_continue = by_role[:-1, :, BEGIN] + by_role[:-1, :, INSIDE]
        may_be_continuation = by_role[1:, :, INSIDE] + by_role[1:, :, END]
        links = np.zeros((len(probabilities) + 1, len(self.types)), np.float32)
        links[1:-1] = np.minimum(may_continue, may_be_continuation)
        links[bounds] = 0
        # Given the token's type, the probability that it is linked with the token before, and the one after.
        before = links[:-1] / np.maximum(of_type, _TINY)
        after = links[1:] / np.maximum(of_type, _TINY)
        by_role[..., BEGIN] = (1 - before) * after * of_type
        by_role[..., INSIDE] = before * after * of_type
        by_role[..., END] = before * (1 - after) * of_type
        by_role[..., SINGLE] = (1 - before) * (1 - after) * of_type
        return probabilities

    def spans(self, scores: Floats, bounds: Ints) -> Spans:
        """The spans of the most probable legal label sequence."""
        label_set = LabelSet(self.types)
        decoder = Decoder(label_set)
        labels = []
        for block, block_bounds in self._blocks(bounds):
            probabilities = self.distribution(scores[block], block_bounds)
            log_probabilities = np.log(np.maximum(probabilities, _TINY))
            labels.append(decoder.best_labels(log_probabilities, block_bounds))
        return label_set.decode(np.concatenate(labels))

    def soft_labels(self, scores: Floats, bounds: Ints) -> SoftLabels:
        parts = [
            SoftLabels.of(self.distribution(scores[block], block_bounds, TEMPERATURE))
            for block, block_bounds in self._blocks(bounds)
        ]
        return SoftLabels.joined(parts)

    def _blocks(self, bounds: Ints) -> Iterator[tuple[slice, Ints]]:
        """Runs of whole sentences that limit memory use: their tokens, and their bounds counted from 0."""
        block_tokens = _BLOCK_SCORES // len(LabelSet(self.types))
        first_sentences = bounds.searchsorted(np.arange(0, bounds[-1], block_tokens)).tolist()
        sentence_count = len(bounds) - 1
        for first, last in pairwise(sorted({*first_sentences, sentence_count})):
            yield slice(bounds[first], bounds[last]), bounds[first : last + 1] - bounds[first]


def student_types(teacher: Sequence[str], gold: Sequence[str] | None, names: Mapping[str, str]) -> list[str]:
    """The gold data's types if there is gold data, or else the teacher's after renaming by `names`.

    A type that the gold data never labels is left out, because the two would contradict each other on it.
    """
    for old, new in names.items():
        if old not in teacher:
            raise ConfigError(f"--map: the teacher has no type {excerpt(old)}; {suggest(old, teacher)}")
        if not new or not is_type_name(new):
            raise ConfigError(f"--map: {excerpt(new)} cannot be a type's name")
        if gold is not None and new not in (*gold, DROPPED):
            raise ConfigError(f"--map: the gold data has no type {excerpt(new)}; {suggest(new, gold)}")
    taught = taught_types(teacher, names)
    if not taught:
        raise ConfigError("--map: leaves the teacher with no type")
    if gold is not None and taught.isdisjoint(gold):
        raise ConfigError(
            f"none of the teacher's types ({', '.join(teacher)}) is among the gold's ({', '.join(gold)}); "
            "pair them with --map TEACHER_TYPE=GOLD_TYPE"
        )
    return sorted(taught) if gold is None else list(gold)


def taught_types(teacher: Sequence[str], names: Mapping[str, str]) -> set[str]:
    """The teacher's types after renaming."""
    return {names.get(name, name) for name in teacher} - {DROPPED}


def mismatches(taught: set[str], gold: Sequence[str]) -> list[str]:
    """Warnings about the types that only one side has."""
    lines = []
    spare = sorted(taught - set(gold))
    if spare:
        lines.append(
            f"the gold data has no {', '.join(spare)}, so the teacher's labels of that kind are dropped; "
            f"rename one with --map {spare[0]}=GOLD_TYPE, or confirm with --map {spare[0]}={DROPPED}"
        )
    lacking = [name for name in gold if name not in taught]
    if lacking:
        lines.append(f"the teacher has no {', '.join(lacking)}, so only the gold data teaches that")
    return lines
