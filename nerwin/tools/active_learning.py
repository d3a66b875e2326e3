"""Picks the sentences most worth labelling from a stream of any length.

A token is doubtful when its label won narrowly, be that label `O` or an entity's. Its label is worth more
if its word is in doubt elsewhere in the text too. A sentence is worth what its words are, less the words
that better sentences already settle.
"""

import heapq
import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nerwin.data.arrays import Floats, Ints
from nerwin.data.entities import Entity, entities_of
from nerwin.data.tokens import Spans, Tagged, Tokens, Vocab
from nerwin.errors import ConfigError
from nerwin.io.documents.parsing import Documents
from nerwin.io.input_files import count_line_ends
from nerwin.tagging.pipeline import Pipeline
from nerwin.tokenize.tokenizer import Tokenizer
from nerwin.tools.decisions import in_passages

if TYPE_CHECKING:
    from nerwin.api.tagger import Tagger

DOUBT_POWER, ELSEWHERE_POWER = 0.75, 0.5
NEAR_DUPLICATE = 0.6  # the share of its pairs of neighbouring words that a sentence has from one other
_SHARERS = 16  # chosen sentences remembered for each pair, which keeps the search linear
_SLOTS = 1 << 21  # words share these by their hash, which bounds the memory
_DIGITS = re.compile(r"\d+")


class Sentence(NamedTuple):
    document: int  # which of the texts
    start: int  # in that text
    text: str
    entities: list[Entity]  # with offsets into the sentence


@dataclass(slots=True)
class Candidate:
    documents: Documents  # the sentence as a record of its own
    tagged: Tagged
    start: int  # in its record
    words: list[str]  # in lower case, with a zero for each number
    doubts: dict[int, float]  # the greatest of each word, by its slot

    def sentence(self) -> Sentence:
        texts = self.documents.texts
        return Sentence(self.documents.lines[0], self.start, texts[0], entities_of(self.tagged, texts)[0])


class UncertaintySampler:
    """Holds a few times `count` sentences: a spare for each, and those that came since the last sifting."""

    def __init__(self, tagger: "Tagger", count: int) -> None:
        if count < 1:
            raise ConfigError(f"ask for 1 uncertain sentence or more, not {count}")
        self._tagger, self._count = tagger, count
        self._candidates: list[Candidate] = []
        self._floor = -1.0  # what the last of the spares was worth
        self._totals = np.zeros(_SLOTS)  # of the doubt about each word so far

    def offer(self, documents: Documents) -> None:
        for part in in_passages(documents):
            self._tagger.with_caches(partial(self._offer, part))

    def best(self) -> list[Candidate]:
        """The most valuable first."""
        self._sift()
        return self._candidates[: self._count]

    def _offer(self, documents: Documents, tokenizer: Tokenizer, pipeline: Pipeline) -> None:
        if not len(tokens := documents.tokenize(tokenizer)):
            return
        decisions = pipeline.decide(tokens)
        tokens, doubts = decisions.tagged.tokens, decisions.doubts
        bounds = tokens.sentence_bounds
        slots = (pipeline.forms.folded >> np.uint64(32)).take(tokens.ids).astype(np.intp) % _SLOTS
        np.add.at(self._totals, slots, doubts)
        at_most = np.add.reduceat(self._worths(slots, doubts), bounds[:-1])
        for at in self._unlabelled(tokens, (at_most > self._floor).nonzero()[0], at_most):
            if at_most[at] <= self._floor:
                break
            self._candidates.append(_candidate(documents, decisions.tagged, slots, doubts, at))
            if len(self._candidates) >= 4 * self._count:
                self._sift()

    def _worths(self, slots: Ints, doubts: Floats) -> Floats:
        return doubts**DOUBT_POWER * self._totals[slots] ** ELSEWHERE_POWER

    def _unlabelled(self, tokens: Tokens, sentences: Ints, worth: Floats) -> list[int]:
        """Those of the sentences that the model has had no good labels for, best first."""
        if (memory := self._tagger.model.hashes) and len(sentences):
            bounds = tokens.sentence_bounds
            words = list(map(tokens.words, bounds[sentences].tolist(), bounds[sentences + 1].tolist()))
            sentences = sentences[~memory.has_good_labels(Tokens.of_sentences(words, Vocab()))]
        return sentences[np.argsort(-worth[sentences], kind="stable")].tolist()

    def _sift(self) -> None:
        kept: list[Candidate] = []
        worths = [
            dict(zip(own, self._worths(np.array([*own]), np.array([*own.values()])).tolist()))
            for own in (candidate.doubts for candidate in self._candidates)
        ]
        for candidate, worth in _by_added_worth(self._candidates, worths):
            kept.append(candidate)
            if len(kept) == 2 * self._count:
                self._floor = worth
                break
        self._candidates = kept


def _by_added_worth(
    candidates: list[Candidate], worths: list[dict[int, float]]
) -> Iterator[tuple[Candidate, float]]:
    """Greedily, without near-duplicates. A worth can only fall, so only the leader's is updated."""
    settled: set[int] = set()
    sharers: defaultdict[tuple[str, str], deque[int]] = defaultdict(partial(deque, maxlen=_SHARERS))
    heap = sorted((-sum(own.values()), at) for at, own in enumerate(worths))
    while heap:
        at = heapq.heappop(heap)[1]
        candidate = candidates[at]
        worth = sum(own for slot, own in worths[at].items() if slot not in settled)
        if heap and (-worth, at) > heap[0]:
            heapq.heappush(heap, (-worth, at))
            continue
        pairs = {*pairwise(["", *candidate.words, ""])}
        shared = Counter(chain.from_iterable(sharers.get(pair, ()) for pair in pairs))
        if max(shared.values(), default=0) < NEAR_DUPLICATE * len(pairs):
            settled.update(candidate.doubts)
            for pair in pairs:
                sharers[pair].append(at)
            yield candidate, worth


def _candidate(documents: Documents, tagged: Tagged, slots: Ints, doubts: Floats, sentence: int) -> Candidate:
    """Copies one sentence out of its block, with the tags that it has in its context."""
    tokens, spans, scores = tagged
    first, last = tokens.sentence_bounds[sentence : sentence + 2].tolist()
    words, inside = tokens.words(first, last), slice(*spans.starts.searchsorted([first, last]))
    own = Tokens.of_sentences([words], Vocab())
    if tokens.starts is None or tokens.ends is None:  # a sentence is a record already
        start, files, lines = 0, [documents.files[sentence]], [documents.lines[sentence]]
        record = Documents(documents.kind, documents.text_field, files, lines)
    else:
        at, start = int(tokens.document_bounds.searchsorted(sentence, "right")) - 1, int(tokens.starts[first])
        own = replace(own, starts=tokens.starts[first:last] - start, ends=tokens.ends[first:last] - start)
        whole, name = documents.texts[at], documents.text_field
        text = whole[start : tokens.ends[last - 1]]
        line = documents.lines[at] + (count_line_ends(whole[:start]) if documents.kind == "text" else 0)
        fields = [{**fields, name: text} for fields in documents.fields[at : at + 1]]
        record = Documents("lines", name, [documents.files[at]], [line], [text], fields=fields)
        start += documents.offsets[at] if documents.offsets else 0
    moved = Spans(
        spans.starts[inside] - first, spans.ends[inside] - first, spans.types[inside].copy(), spans.names
    )
    plain = [_DIGITS.sub("0", word.casefold()) for word in words]
    greatest = dict(sorted(zip(slots[first:last].tolist(), doubts[first:last].tolist())))  # it comes last
    return Candidate(record, Tagged(own, moved, scores[inside].copy()), start, plain, greatest)
