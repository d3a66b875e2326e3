"""From a teacher's scores for its tags, in any scheme, to our spans and a distribution over our labels."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from nerwin.data.arrays import Bools, Floats, Ints
from nerwin.data.labels import BEGIN, END, INSIDE, OUTSIDE, LabelSet
from nerwin.data.layout_options import LayoutOptions
from nerwin.data.tokens import Spans
from nerwin.errors import ConfigError, DataError, excerpt, suggest
from nerwin.io.columns.tags import read_tags
from nerwin.io.reading import is_type_name
from nerwin.model.decoding import Decoder

_BLOCK_SCORES = 1 << 21
_FILLERS = re.compile(r"\[(PAD|CLS|SEP|UNK)\]|</?(pad|s|unk)>|X")  # some models list these among their tags


class Scheme:
    def __init__(self, tags: Sequence[str], teacher: str) -> None:
        if unnamed := [tag for tag in tags if re.fullmatch(r"LABEL_\d+", tag)]:
            raise DataError(
                f"{teacher}: its tags have no names, only {excerpt(unnamed[0])} and the like; "
                "write them into id2label in its config.json"
            )
        tags = ["O" if _FILLERS.fullmatch(tag) else tag for tag in tags]
        self._labels, self.types, *_ = read_tags(
            tags, np.ones(len(tags), int), LayoutOptions(), lambda _: teacher
        )

    def rename(self, names: Mapping[str, str], types: list[str]) -> None:
        """Number the labels by `types`. A type whose name, or new name, is not among them becomes `O`."""
        kinds = LabelSet.type_of(self._labels)
        roles = LabelSet.role_of(self._labels)
        renamed = [names.get(name, name) for name in self.types]
        kinds = np.array([types.index(name) if name in types else -1 for name in renamed])[kinds]
        self._labels = np.where(
            (self._labels == OUTSIDE) | (kinds < 0), OUTSIDE, LabelSet.label(kinds, roles)
        )
        self.types = types

    def lacking_types(self) -> Bools:
        """Which of our types the teacher never gives."""
        given = LabelSet.type_of(self._labels)
        return np.isin(range(len(self.types)), given, invert=True)

    def distribution(self, scores: Floats, bounds: Ints, temperature: float = 1.0) -> Floats:
        """(tokens, tags) -> (tokens, labels)

        A teacher speaks of each token alone. Its doubts about neighbours are taken to be the same doubt,
        so an entity goes on from one token to the next as far as both allow it.
        """
        chances = np.exp(scores.astype(np.float32) / temperature)
        chances /= chances.sum(axis=1, keepdims=True)
        chances = chances @ np.eye(len(LabelSet(self.types)), dtype=np.float32)[self._labels]
        by_role = LabelSet.by_role(chances)
        of_type = by_role.sum(axis=2)  # (tokens, types)
        links = np.zeros((len(chances) + 1, len(self.types)), np.float32)  # with the token before
        links[1:-1] = np.minimum(
            by_role[:-1, :, BEGIN] + by_role[:-1, :, INSIDE], by_role[1:, :, INSIDE] + by_role[1:, :, END]
        )
        links[bounds] = 0
        before, after = (link / np.maximum(of_type, 1e-30) for link in (links[:-1], links[1:]))
        roles = [(1 - before) * after, before * after, before * (1 - after), (1 - before) * (1 - after)]
        chances[:, 1:] = (np.stack(roles, axis=2) * of_type[..., None]).reshape(len(chances), -1)
        return chances

    def spans(self, scores: Floats, bounds: Ints) -> Spans:
        """Those of the likeliest legal labels."""
        label_set = LabelSet(self.types)
        decoder, labels = Decoder(label_set), []
        for block, own in self.blocks(bounds):
            chances = self.distribution(scores[block], own)
            labels.append(decoder.best_labels(np.log(np.maximum(chances, 1e-30)), own))
        return label_set.decode(np.concatenate(labels))

    def blocks(self, bounds: Ints) -> list[tuple[slice, Ints]]:
        """Runs of whole sentences: their tokens, and their own bounds."""
        wanted = np.arange(0, bounds[-1], _BLOCK_SCORES // len(LabelSet(self.types)))
        cuts = sorted({*bounds.searchsorted(wanted).tolist(), len(bounds) - 1})
        return [(slice(bounds[a], bounds[b]), bounds[a : b + 1] - bounds[a]) for a, b in pairwise(cuts)]


# MERGED: Lines a teacher's entity types up with those of the user's own corpus.

DROPPED = "O"


def student_types(teacher: Sequence[str], gold: Sequence[str] | None, names: Mapping[str, str]) -> list[str]:
    """The gold's types if there is gold: a type that it never labels would be taught two ways at once."""
    for old, new in names.items():
        if old not in teacher:
            raise ConfigError(f"--map: the teacher has no type {excerpt(old)}; {suggest(old, teacher)}")
        if not (new and is_type_name(new)):
            raise ConfigError(f"--map: {excerpt(new)} cannot be a type's name")
        if gold is not None and new not in (*gold, DROPPED):
            raise ConfigError(f"--map: the gold data has no type {excerpt(new)}; {suggest(new, gold)}")
    taught = taught_types(teacher, names)
    if not taught:
        raise ConfigError("--map: leaves the teacher with no type")
    if gold is not None and not taught & {*gold}:
        raise ConfigError(
            f"none of the teacher's types ({', '.join(teacher)}) is among the gold's ({', '.join(gold)}); "
            "pair them with --map TEACHER_TYPE=GOLD_TYPE"
        )
    return sorted(taught) if gold is None else list(gold)


def taught_types(teacher: Sequence[str], names: Mapping[str, str]) -> set[str]:
    return {names.get(name, name) for name in teacher} - {DROPPED}


def mismatches(taught: set[str], gold: Sequence[str]) -> list[str]:
    lines = []
    if spare := sorted(taught - {*gold}):
        lines.append(
            f"the gold data has no {', '.join(spare)}, so the teacher's labels of that kind are dropped; "
            f"rename one with --map {spare[0]}=GOLD_TYPE, or confirm with --map {spare[0]}={DROPPED}"
        )
    if lacking := [name for name in gold if name not in taught]:
        lines.append(f"the teacher has no {', '.join(lacking)}, so only the gold data teaches that")
    return lines
