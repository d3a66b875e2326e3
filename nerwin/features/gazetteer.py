"""Finds listed names in text, whatever their case."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from nerwin.data.arrays import Bools, Ints
from nerwin.data.labels import LabelSet
from nerwin.data.tokens import Spans, Tokens
from nerwin.features.hashing import KeyIndex, Keys, combined
from nerwin.features.spelling import Spelling

LONGEST_NAME = 30  # tokens
_GOES_ON = -1  # the start of a name, but no name itself


@dataclass
class Gazetteer:
    index: KeyIndex  # every name, and every start of one
    kinds: Ints  # for each key, its place in `lists` or _GOES_ON
    lists: list[str]  # a name on several lists is of a kind of its own, such as `LOC|PER`
    discarded_matches_block: bool = False  # as in format 1, where they also displace later matches

    @classmethod
    def build(cls, names: Mapping[str, Tokens], base: "Gazetteer | None" = None) -> "Gazetteer":
        """Each document of `names` is a name. The entries of `base` stay, and keep their kinds' numbers."""
        lists = list(base.lists) if base else []
        entries: dict[int, set[str]] = {}
        if base:
            for key, kind in zip(base.index.keys.tolist(), base.kinds.tolist()):
                entries[key] = set() if kind == _GOES_ON else set(lists[kind].split("|"))
        for label, tokens in names.items():
            bounds = tokens.sentence_bounds[tokens.document_bounds]
            words = Spelling(tokens.vocab.words).folded.whole()[tokens.ids]
            at, ends, keys = bounds[:-1], bounds[1:], np.zeros(len(bounds) - 1, np.uint64)
            ends = np.where(ends - at > LONGEST_NAME, at, ends)  # such a name could never be found
            while (going := at < ends).any():
                at, ends, keys = at[going], ends[going], keys[going]
                at, keys = at + 1, combined(keys, words[at])
                for key, is_whole in zip(keys.tolist(), (at == ends).tolist()):
                    entries.setdefault(key, set()).update([label] * is_whole)
        ordered = sorted(entries)
        kinds = ["|".join(sorted(entries[key])) for key in ordered]
        lists += sorted({*names, *kinds} - {"", *lists})
        numbers = {"": _GOES_ON} | {kind: number for number, kind in enumerate(lists)}
        return cls(
            KeyIndex(np.array(ordered, np.uint64)), np.array([numbers[k] for k in kinds], np.int32), lists
        )

    def marks(self, words: Keys, sentence_bounds: Ints) -> Ints:
        """A label for each token, with `lists` as the types. The leftmost name wins, then the longest."""
        ends, kinds = np.zeros((2, len(words)), np.intp)
        limits = sentence_bounds[1:].repeat(np.diff(sentence_bounds))
        starts, keys = np.arange(len(words)), words
        for length in range(1, LONGEST_NAME + 1):
            found = self.index.find(keys)
            starts, keys, kind = starts[found >= 0], keys[found >= 0], self.kinds[found[found >= 0]]
            whole = starts[kind != _GOES_ON]
            ends[whole], kinds[whole] = whole + length, kind[kind != _GOES_ON]
            has_room = starts + length < limits[starts]
            starts = starts[has_room]
            if not len(starts):
                break
            keys = combined(keys[has_room], words[starts + length])
        starts = ends.nonzero()[0]
        starts = starts[self._are_kept(starts, ends[starts])]
        return LabelSet.encode(Spans(starts, ends[starts], kinds[starts], self.lists), len(words))

    def _are_kept(self, starts: Ints, ends: Ints) -> Bools:
        """For matches in order of their starts, whether each overlaps no earlier match that is kept."""
        furthest_earlier_end = np.maximum.accumulate(np.append(0, ends))[:-1]
        kept = starts >= furthest_earlier_end
        if self.discarded_matches_block:
            return kept
        # Few matches overlap only discarded or undecided ones, so a loop can decide those.
        undecided = starts >= np.maximum.accumulate(ends * kept)
        end_of_last_kept = 0
        for match in undecided.nonzero()[0].tolist():
            if starts[match] >= end_of_last_kept:
                kept[match] = True
                end_of_last_kept = ends[match]
        return kept
