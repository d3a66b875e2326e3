"""From a teacher's scores for its tags, in any scheme, to our spans and a distribution over our labels."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from nerwin.errors import DataError, excerpt
from nerwin.formats.columns.tags import read_tags
from nerwin.formats.layout_options import LayoutOptions
from nerwin.model.decoding import Decoder
from nerwin.text.arrays import Bools, Floats, Ints
from nerwin.text.labels import BEGIN, END, INSIDE, OUTSIDE, ROLES, label_count
from nerwin.text.tokens import Spans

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
        kinds, roles = np.divmod(self._labels - 1, len(ROLES))
        renamed = [names.get(name, name) for name in self.types]
        kinds = np.array([types.index(name) if name in types else -1 for name in renamed])[kinds]
        self._labels = np.where(
            (self._labels == OUTSIDE) | (kinds < 0), OUTSIDE, 1 + len(ROLES) * kinds + roles
        )
        self.types = types

    def lacking_types(self) -> Bools:
        """Which of our types the teacher never gives."""
        given = (self._labels[self._labels != OUTSIDE] - 1) // len(ROLES)
        return np.isin(range(len(self.types)), given, invert=True)

    def distribution(self, scores: Floats, bounds: Ints, temperature: float = 1.0) -> Floats:
        """(tokens, tags) -> (tokens, labels)

        A teacher speaks of each token alone. Its doubts about neighbours are taken to be the same doubt,
        so an entity goes on from one token to the next as far as both allow it.
        """
        chances = np.exp(scores.astype(np.float32) / temperature)
        chances /= chances.sum(axis=1, keepdims=True)
        chances = chances @ np.eye(label_count(len(self.types)), dtype=np.float32)[self._labels]
        by_role = chances[:, 1:].reshape(len(chances), -1, len(ROLES))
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
        decoder, labels = Decoder(self.types), []
        for block, own in self.blocks(bounds):
            chances = self.distribution(scores[block], own)
            labels.append(decoder.best_labels(np.log(np.maximum(chances, 1e-30)), own))
        return decoder.spans(np.concatenate(labels))

    def blocks(self, bounds: Ints) -> list[tuple[slice, Ints]]:
        """Runs of whole sentences: their tokens, and their own bounds."""
        wanted = np.arange(0, bounds[-1], _BLOCK_SCORES // label_count(len(self.types)))
        cuts = sorted({*bounds.searchsorted(wanted).tolist(), len(bounds) - 1})
        return [(slice(bounds[a], bounds[b]), bounds[a : b + 1] - bounds[a]) for a, b in pairwise(cuts)]
