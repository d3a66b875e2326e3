"""Finds listed names in text, whatever their case."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from nerwin.data.arrays import Bools, Ints
from nerwin.data.labels import LabelSet
from nerwin.data.tokens import Spans, Tokens
from nerwin.features.hashing import KeyIndex, Keys, combined
from nerwin.features.spelling import Spelling

LONGEST_NAME = 30  # tokens
_PREFIX_ONLY = -1  # the start of a name that is no name itself
_LIST_SEPARATOR = "|"


@dataclass(frozen=True, eq=False)
class Gazetteer:
    index: KeyIndex  # the hash of every name, and of every prefix of one
    kinds: Ints  # for each key, its place in `lists`, or _PREFIX_ONLY
    lists: list[str]  # a name on several lists is of a kind of its own, such as `LOC|PER`
    discarded_matches_block: bool = False  # as in format 1, where they also displace later matches

    @classmethod
    def build(cls, names: Mapping[str, Tokens], base: "Gazetteer | None" = None) -> "Gazetteer":
        """Each document of `names` is a name. The entries of `base` stay, and keep their kinds' numbers."""
        lists_of_key = base._lists_of_keys() if base else {}
        for label, tokens in names.items():
            for key, is_whole_name in _prefix_keys(tokens):
                own_lists = lists_of_key.setdefault(key, set())
                if is_whole_name:
                    own_lists.add(label)
        keys = sorted(lists_of_key)
        kinds = [_LIST_SEPARATOR.join(sorted(lists_of_key[key])) for key in keys]
        lists = list(base.lists) if base else []
        lists += sorted({*names, *kinds} - {"", *lists})
        numbers = {"": _PREFIX_ONLY} | {kind: number for number, kind in enumerate(lists)}
        return cls(
            KeyIndex(np.array(keys, np.uint64)), np.array([numbers[kind] for kind in kinds], np.int32), lists
        )

    def match_labels(self, words: Keys, sentence_bounds: Ints) -> Ints:
        """Each token's IOBES label, with `lists` as the types. The leftmost name wins, then the longest."""
        # For each token, the longest name that starts there.
        ends = np.zeros(len(words), np.intp)
        kinds = np.zeros(len(words), np.intp)
        sentence_ends = sentence_bounds[1:].repeat(np.diff(sentence_bounds))
        starts = np.arange(len(words))
        keys = words
        for length in range(1, LONGEST_NAME + 1):
            found = self.index.find(keys)
            is_known = found >= 0
            starts = starts[is_known]
            found_kinds = self.kinds[found[is_known]]
            is_name = found_kinds != _PREFIX_ONLY
            ends[starts[is_name]] = starts[is_name] + length
            kinds[starts[is_name]] = found_kinds[is_name]
            has_next_word = starts + length < sentence_ends[starts]
            starts = starts[has_next_word]
            if not len(starts):
                break
            keys = combined(keys[is_known][has_next_word], words[starts + length])
        starts = ends.nonzero()[0]
        starts = starts[self._are_kept(starts, ends[starts])]
        return LabelSet.encode(Spans(starts, ends[starts], kinds[starts], self.lists), len(words))

    def _lists_of_keys(self) -> dict[int, set[str]]:
        return {
            key: set() if kind == _PREFIX_ONLY else set(self.lists[kind].split(_LIST_SEPARATOR))
            for key, kind in zip(self.index.keys.tolist(), self.kinds.tolist())
        }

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


def _prefix_keys(names: Tokens) -> Iterator[tuple[int, bool]]:
    """The key of every prefix of every name, and whether that prefix is the whole name."""
    bounds = names.sentence_bounds[names.document_bounds]
    words = Spelling(names.vocab.words).folded.whole()[names.ids]
    can_be_found = np.diff(bounds) <= LONGEST_NAME
    positions = bounds[:-1][can_be_found]
    ends = bounds[1:][can_be_found]
    keys = np.zeros(len(positions), np.uint64)
    while (positions < ends).any():
        has_more = positions < ends
        keys = combined(keys[has_more], words[positions[has_more]])
        positions = positions[has_more] + 1
        ends = ends[has_more]
        yield from zip(keys.tolist(), (positions == ends).tolist())
