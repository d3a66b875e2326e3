"""Hashes of the names and sentences that a model was trained on, so that scoring can tell what is new to it.

Past a limit only the smallest hashes are kept. They are a fair sample, and anything whose hash is as small
can still be looked up. Saved models hold these hashes: a change in them is a new model format.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Bools, Ints, bounds_of, code_points, ranges
from nerwin.data.corpus import Corpus
from nerwin.data.duplicates import sequence_keys
from nerwin.data.tokens import Tokens
from nerwin.features.hashing import Strings, joined

MOST_KEYS = 100_000  # of names, and of sentences


class Recalled(NamedTuple):
    """Both are false for an item outside the sample."""

    seen: Bools
    unseen: Bools


@dataclass(frozen=True)
class TrainingHashes:
    names: Ints = field(default_factory=lambda: np.zeros(0, np.int32))  # sorted, as are the others
    sentences: Ints = field(default_factory=lambda: np.zeros(0, np.int32))
    # Those of the sentences that had only a teacher's labels, or light or partial ones.
    rough: Ints = field(default_factory=lambda: np.zeros(0, np.int32))

    def __bool__(self) -> bool:
        return len(self.names) > 0 and len(self.sentences) > 0

    def extended(self, corpus: Corpus, trusted: Bools) -> "TrainingHashes":
        """`trusted` is for each sentence."""
        names, sentences = _keys(corpus)
        rough = np.setdiff1d(_merged(self.rough, sentences[~trusted]), sentences[trusted])
        return TrainingHashes(_merged(self.names, names), _merged(self.sentences, sentences), rough)

    def has_good_labels(self, tokens: Tokens) -> Bools:
        """For each sentence, whether training had trusted labels for it."""
        _, keys = _keys(Corpus.of(tokens))
        return _look_up(self.sentences, keys).seen & ~np.isin(keys, self.rough)

    def share_seen(self, corpus: Corpus) -> float:
        """The share of the corpus's tokens that are in sentences of the training data."""
        if not self:
            return 0.0
        lengths = np.diff(corpus.tokens.sentence_bounds)
        _, sentences = self.recall(corpus)
        seen = int(lengths[sentences.seen].sum())
        return seen / max(seen + int(lengths[sentences.unseen].sum()), 1)

    def recall(self, corpus: Corpus) -> tuple[Recalled, Recalled]:
        """For the corpus's entities, and for its sentences."""
        names, sentences = _keys(corpus)
        return _look_up(self.names, names), _look_up(self.sentences, sentences)


def _keys(corpus: Corpus) -> tuple[Ints, Ints]:
    tokens, (starts, ends, *_) = corpus.tokens, corpus.spans
    words = (Strings(code_points(joined(tokens.vocab.words))).whole() >> np.uint64(32)).astype(np.uint32)
    values = words.take(tokens.ids)
    names = sequence_keys(values.take(ranges(starts, ends)), bounds_of(ends - starts))
    return names.astype(np.int32), sequence_keys(values, tokens.sentence_bounds).astype(np.int32)


def _merged(kept: Ints, new: Ints) -> Ints:
    keys = np.sort(np.concatenate([kept, new]))
    return np.append(keys[:1], keys[1:][keys[1:] != keys[:-1]])[:MOST_KEYS]


def _look_up(kept: Ints, wanted: Ints) -> Recalled:
    seen = kept.take(kept.searchsorted(wanted), mode="clip") == wanted
    return Recalled(seen, ~seen & ((len(kept) < MOST_KEYS) | (wanted < kept[-1])))
