"""Finds listed names in text, whatever their case."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from nerwin.data.arrays import Bools, Ints, leftmost_first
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

    def may_start_name(self, words: Keys) -> Bools:
        return self.index.find(words) >= 0

    def match_labels(self, words: Keys, sentence_bounds: Ints, may_start: Bools | None = None) -> Ints:
        """Each token's IOBES label, with `lists` as the types. The leftmost name wins, then the longest.

        A caller that has `may_start_name(words)` at hand saves most of the work by passing it.
        """
        firsts = (self.may_start_name(words) if may_start is None else may_start).nonzero()[0]
        sentence_ends = sentence_bounds.take(sentence_bounds.searchsorted(firsts, "right"))
        # For each of those tokens, the longest name that starts there.
        lengths = np.zeros(len(firsts), np.intp)
        kinds = np.zeros(len(firsts), np.intp)
        growing = np.arange(len(firsts))
        keys = words.take(firsts)
        for length in range(1, LONGEST_NAME + 1):
            if not len(growing):
                break
            found = self.index.find(keys)
            is_known = (found >= 0).nonzero()[0]
            growing = growing.take(is_known)
            found_kinds = self.kinds.take(found.take(is_known))
            is_name = found_kinds != _PREFIX_ONLY
            lengths[growing[is_name]] = length
            kinds[growing[is_name]] = found_kinds[is_name]
            next_tokens = firsts.take(growing) + length
            has_next = next_tokens < sentence_ends.take(growing)
            growing = growing[has_next]
            keys = combined(keys.take(is_known[has_next]), words.take(next_tokens[has_next]))
        matches = Spans(firsts, firsts + lengths, kinds, self.lists).only(lengths > 0)
        return LabelSet.encode(matches.only(self._are_kept(matches.starts, matches.ends)), len(words))

    def _lists_of_keys(self) -> dict[int, set[str]]:
        return {
            key: set() if kind == _PREFIX_ONLY else set(self.lists[kind].split(_LIST_SEPARATOR))
            for key, kind in zip(self.index.keys.tolist(), self.kinds.tolist())
        }

    def _are_kept(self, starts: Ints, ends: Ints) -> Bools:
        """For matches in order of their starts, whether each overlaps no earlier match that is kept."""
        if self.discarded_matches_block:
            return starts >= np.maximum.accumulate(np.append(0, ends))[:-1]
        return leftmost_first(starts, ends)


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
