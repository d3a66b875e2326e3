"""Hashes of the names and sentences that a model was trained on, so that scoring can tell what is new to it.

Past a limit only the smallest hashes are kept. They are a fair sample, and anything whose hash is as small
can still be looked up. Saved models hold these hashes: a change in them is a new model format.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nerwin.data.arrays import Bools, Ints, bounds_of, code_points, ranges
from nerwin.data.duplicates import sequence_keys
from nerwin.data.tokens import Spans, Tokens
from nerwin.features.hashing import Strings, joined

if TYPE_CHECKING:
    from nerwin.data.corpus import Corpus

MOST_KEYS = 100_000  # of names, and of sentences


class Recalled(NamedTuple):
    """For each item, whether training had it. Both are false for an item outside the sample."""

    seen: Bools
    unseen: Bools


@dataclass(frozen=True, eq=False)
class TrainingHashes:
    names: Ints = field(default_factory=lambda: np.zeros(0, np.int32))  # sorted, as are the others
    sentences: Ints = field(default_factory=lambda: np.zeros(0, np.int32))
    # The sentences whose labels were not trusted: a teacher's, of low weight, or for only some types.
    rough: Ints = field(default_factory=lambda: np.zeros(0, np.int32))

    def __bool__(self) -> bool:
        return len(self.names) > 0 and len(self.sentences) > 0

    def extended(self, corpus: "Corpus", trusted: Bools) -> "TrainingHashes":
        """These hashes and those of the corpus. `trusted` says for each sentence whether its labels are."""
        names, sentences = _hashes(corpus.tokens, corpus.spans)
        untrusted = _merged(self.rough, sentences[~trusted])
        rough = np.setdiff1d(untrusted, sentences[trusted])
        return TrainingHashes(_merged(self.names, names), _merged(self.sentences, sentences), rough)

    def has_good_labels(self, tokens: Tokens) -> Bools:
        """For each sentence, whether training had trusted labels for it."""
        _, keys = _hashes(tokens, Spans.empty())
        return _look_up(self.sentences, keys).seen & ~np.isin(keys, self.rough)

    def share_seen(self, corpus: "Corpus") -> float:
        """The share of the corpus's tokens that are in sentences of the training data."""
        if not self:
            return 0.0
        lengths = np.diff(corpus.tokens.sentence_bounds)
        _, sentences = self.recall(corpus)
        seen = int(lengths[sentences.seen].sum())
        unseen = int(lengths[sentences.unseen].sum())
        return seen / max(seen + unseen, 1)

    def recall(self, corpus: "Corpus") -> tuple[Recalled, Recalled]:
        """Which of the corpus's entities, and which of its sentences, were in the training data."""
        names, sentences = _hashes(corpus.tokens, corpus.spans)
        return _look_up(self.names, names), _look_up(self.sentences, sentences)


def _hashes(tokens: Tokens, spans: Spans) -> tuple[Ints, Ints]:
    """A 32-bit hash of each entity's words, and one of each sentence's."""
    word_hashes = Strings(code_points(joined(tokens.vocab.words))).whole()
    upper_halves = (word_hashes >> np.uint64(32)).astype(np.uint32)
    token_hashes = upper_halves.take(tokens.ids)
    entity_token_hashes = token_hashes.take(ranges(spans.starts, spans.ends))
    names = sequence_keys(entity_token_hashes, bounds_of(spans.ends - spans.starts))
    sentences = sequence_keys(token_hashes, tokens.sentence_bounds)
    return names.astype(np.int32), sentences.astype(np.int32)


def _merged(kept: Ints, new: Ints) -> Ints:
    """The smallest distinct hashes of both, in order."""
    keys = np.sort(np.concatenate([kept, new]))
    is_first = np.ones(len(keys), bool)
    is_first[1:] = keys[1:] != keys[:-1]
    return keys[is_first][:MOST_KEYS]


def _look_up(kept: Ints, wanted: Ints) -> Recalled:
    seen = kept.take(kept.searchsorted(wanted), mode="clip") == wanted
    if len(kept) < MOST_KEYS:
        return Recalled(seen, ~seen)
    is_in_sample = wanted < kept[-1]
    return Recalled(seen, ~seen & is_in_sample)
