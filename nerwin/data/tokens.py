"""Tokenized text and its spans, in flat arrays so that no later step loops over it in Python."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, islice, pairwise
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Bools, Floats, Ints, bounds_of, distinct, join_bounds, look_up, owners, ranges
from nerwin.data.byte_strings import ByteStrings, StringCache

# A tag depends on the rest of its document only within a context block: this many sentences, counted from
# the document's start. A stream that is split between blocks therefore gets the same tags as the whole.
CONTEXT_BLOCK_SENTENCES = 64


class Vocab:
    """Numbers distinct words in order of first sight."""

    def __init__(self, words: Collection[str] = ()) -> None:
        self.ids: defaultdict[str, int] = defaultdict(count().__next__)  # a look-up adds the word
        self._words: list[str] = []
        self._cache = StringCache()
        self.number(words)

    def __len__(self) -> int:
        return len(self.ids)

    def __reduce__(self) -> tuple[type["Vocab"], tuple[list[str]]]:
        return Vocab, (self.words,)  # from Python 3.14, a `count` does not pickle

    def number(self, words: Collection[str] | ByteStrings) -> Ints:
        """The id of each word. New words are added. Many words are quickest as `ByteStrings`."""
        if isinstance(words, ByteStrings):
            return self._cache.look_up(words, lambda missed: look_up(self.ids, missed.decode()))
        return look_up(self.ids, words)

    @property
    def words(self) -> list[str]:
        """The word of each id. Look-ups in `ids` add words, so this list catches up when it is read."""
        missing = len(self.ids) - len(self._words)
        if missing:
            newest_first = list(islice(reversed(self.ids), missing))
            self._words.extend(reversed(newest_first))
        return self._words


class Spans(NamedTuple):
    """Entities in order, none overlapping, none across a sentence break."""

    starts: Ints  # token positions
    ends: Ints  # exclusive
    types: Ints  # positions in `names`
    names: Sequence[str]

    @classmethod
    def empty(cls, names: Sequence[str] = ()) -> "Spans":
        nothing = np.zeros(0, np.intp)
        return cls(nothing, nothing, nothing, names)

    def only(self, kept: Bools) -> "Spans":
        return Spans(self.starts[kept], self.ends[kept], self.types[kept], self.names)


@dataclass(slots=True)
class Tokens:
    """Documents, sentences and tokens. A document may be empty; a sentence never is."""

    vocab: Vocab
    ids: Ints  # (tokens,)
    sentence_bounds: Ints  # (sentences + 1,), in tokens
    document_bounds: Ints  # (documents + 1,), in sentences
    # Only for tokenized raw text: where each token starts and ends in its document's text.
    starts: Ints | None = None
    ends: Ints | None = None

    @classmethod
    def of_sentences(cls, sentences: Sequence[Sequence[str]], vocab: Vocab) -> "Tokens":
        """Each sentence as a document of its own."""
        lengths = np.fromiter(map(len, sentences), np.intp, len(sentences))
        ids = vocab.number(list(chain.from_iterable(sentences)))
        sentence_counts = np.sign(lengths)  # an empty sentence gives an empty document
        return cls(vocab, ids, bounds_of(lengths[lengths > 0]), bounds_of(sentence_counts))

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def sentence_count(self) -> int:
        return len(self.sentence_bounds) - 1

    @property
    def has_context(self) -> bool:
        """Whether any document has more than one sentence."""
        bounds = self.document_bounds
        return self.sentence_count > 1 and bool((bounds[1:] - bounds[:-1] > 1).any())

    def token_documents(self) -> Ints:
        """The document of each token."""
        return owners(self.sentence_bounds[self.document_bounds])

    def context_block_bounds(self) -> Ints:
        """(context blocks + 1,), in sentences."""
        document_starts = self.document_bounds[:-1]
        sizes = self.document_bounds[1:] - document_starts
        block_counts = (sizes + (CONTEXT_BLOCK_SENTENCES - 1)) // CONTEXT_BLOCK_SENTENCES  # rounded up
        numbers = ranges(np.zeros_like(block_counts), block_counts)  # of each block within its document
        block_starts = document_starts.repeat(block_counts) + CONTEXT_BLOCK_SENTENCES * numbers
        return np.append(block_starts, self.sentence_count)

    def select(self, sentences: Ints) -> "Tokens":
        """The given sentences, in ascending order, without offsets. Emptied documents are dropped."""
        starts = self.sentence_bounds[sentences]
        ends = self.sentence_bounds[sentences + 1]
        _, sizes = np.unique(owners(self.document_bounds)[sentences], return_counts=True)
        return Tokens(self.vocab, self.ids[ranges(starts, ends)], bounds_of(ends - starts), bounds_of(sizes))

    def only(self, kept: Bools) -> "Tokens":
        """The kept tokens. Emptied sentences are dropped, and every document stays."""
        new_positions = bounds_of(kept.astype(np.intp))
        sentence_bounds, _ = distinct(new_positions[self.sentence_bounds])
        document_starts = self.sentence_bounds[self.document_bounds]  # in tokens
        document_bounds = sentence_bounds.searchsorted(new_positions[document_starts])
        starts = None if self.starts is None else self.starts[kept]
        ends = None if self.ends is None else self.ends[kept]
        return Tokens(self.vocab, self.ids[kept], sentence_bounds, document_bounds, starts, ends)

    def with_own_vocab(self) -> "Tokens":
        """The same tokens, with a vocab of only their words."""
        used, ids = np.unique(self.ids, return_inverse=True)
        vocab = Vocab([self.vocab.words[at] for at in used.tolist()])
        return replace(self, vocab=vocab, ids=ids.astype(np.int32))

    def words(self, start: int = 0, end: int | None = None) -> list[str]:
        return list(map(self.vocab.words.__getitem__, self.ids[start:end].tolist()))

    def sentences(self) -> Iterator[list[str]]:
        return (self.words(start, end) for start, end in pairwise(self.sentence_bounds.tolist()))


class Tagged(NamedTuple):
    tokens: Tokens
    spans: Spans
    scores: Floats  # for each span, the probability that it is right


def join_tokens(parts: Sequence[Tokens]) -> Tokens:
    """Tokens of one vocab, laid end to end. Character offsets are kept if all parts have them."""
    joined = Tokens(
        parts[0].vocab,
        np.concatenate([part.ids for part in parts]),
        join_bounds([part.sentence_bounds for part in parts]),
        join_bounds([part.document_bounds for part in parts]),
    )
    starts = [part.starts for part in parts if part.starts is not None]
    ends = [part.ends for part in parts if part.ends is not None]
    if len(starts) == len(parts):
        joined.starts = np.concatenate(starts)
        joined.ends = np.concatenate(ends)
    return joined


def join_spans(parts: Sequence[Spans], sizes: Sequence[int], names: Sequence[str] = ()) -> Spans:
    """The spans of token sequences of these sizes, once those are laid end to end.

    Their types are numbered by `names`, by default in sorted order.
    """
    if not names:
        names = sorted({name for spans in parts for name in spans.names})
    shifts = bounds_of(sizes)
    return Spans(
        np.concatenate([spans.starts + shift for spans, shift in zip(parts, shifts)]),
        np.concatenate([spans.ends + shift for spans, shift in zip(parts, shifts)]),
        np.concatenate([renamed(spans, names).types for spans in parts]),
        names,
    )


def renamed(spans: Spans, names: Sequence[str]) -> Spans:
    """The same spans, numbered by `names`, which holds the type of each span."""
    position = {name: number for number, name in enumerate(names)}
    numbers = np.array([position.get(name, -1) for name in spans.names], np.intp)
    return spans._replace(types=numbers[spans.types], names=names)
