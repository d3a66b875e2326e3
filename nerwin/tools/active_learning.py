"""Uncertainty sampling: picks the sentences most worth labelling from a stream of any length.

A token is doubtful when its label won by a small margin, whether that label is `O` or an entity's. Labelling
it is worth more if its word is also doubtful elsewhere in the text. A sentence's value is the sum of the
values of its words, without the words that better sentences already cover.
"""

import heapq
import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Floats, Ints
from nerwin.data.documents import Documents, Fields, GivenTokens, Origins
from nerwin.data.entities import Entity, entities_of
from nerwin.data.tokens import Spans, Tagged, Tokens, Vocab
from nerwin.errors import ConfigError
from nerwin.io.input_files import count_line_ends
from nerwin.tagging.session import DecidedPassages, Session

DOUBT_POWER = 0.75  # of the doubt about a token
ELSEWHERE_POWER = 0.5  # of the total doubt about its word
NEAR_DUPLICATE = 0.6  # a sentence that shares this much of its bigrams with one chosen sentence is left out
_SENTENCES_PER_BIGRAM = 16  # remembering only so many keeps the search for duplicates linear
_BUCKETS = 1 << 21  # words share these by their hash, which bounds the memory
_HASH_SHIFT = np.uint64(32)  # buckets come from the upper half of a hash
# Candidates for each sentence that is asked for: how many start a pruning, and how many it leaves.
_BEFORE_PRUNING = 4
_AFTER_PRUNING = 2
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
    start: int  # in the record that it came from
    words: list[str]  # in lower case, with a zero for each number
    doubts: dict[int, float]  # the greatest for each word, by its bucket

    def sentence(self) -> Sentence:
        documents = self.documents
        entities = entities_of(self.tagged, documents.texts)[0]
        return Sentence(documents.origins.lines[0], self.start, documents.texts[0], entities)


class UncertaintySampler:
    """Finds the best `count` sentences of all that it is offered, and holds only a few times that many."""

    def __init__(self, session: Session, count: int) -> None:
        if count < 1:
            raise ConfigError(f"ask for 1 uncertain sentence or more, not {count}")
        self._session = session
        self._count = count
        self._candidates: list[Candidate] = []
        self._threshold = -1.0  # the value of the worst candidate that the last pruning left
        self._total_doubts = np.zeros(_BUCKETS)  # about each word so far

    def offer(self, documents: Documents) -> None:
        for decided in self._session.decide(documents):
            self._offer_passages(documents, decided)

    def best(self) -> list[Candidate]:
        """The chosen sentences, the most valuable first."""
        self._prune()
        return self._candidates[: self._count]

    def _offer_passages(self, documents: Documents, decided: DecidedPassages) -> None:
        tokens = decided.decisions.tagged.tokens
        doubts = decided.decisions.doubts
        word_hashes = decided.forms.folded >> _HASH_SHIFT
        buckets = word_hashes.take(tokens.ids).astype(np.intp) % _BUCKETS
        np.add.at(self._total_doubts, buckets, doubts)

        # A sentence has this value if none of its words is repeated or already covered.
        upper_bounds = np.add.reduceat(self._token_values(buckets, doubts), tokens.sentence_bounds[:-1])
        promising = np.flatnonzero(upper_bounds > self._threshold)
        sentences = self._not_yet_labelled(tokens, promising)
        best_first = np.argsort(-upper_bounds[sentences], kind="stable")
        for sentence in sentences[best_first].tolist():
            if upper_bounds[sentence] <= self._threshold:
                break
            self._candidates.append(_candidate(documents, decided, buckets, sentence))
            if len(self._candidates) >= _BEFORE_PRUNING * self._count:
                self._prune()

    def _token_values(self, buckets: Ints, doubts: Floats) -> Floats:
        return doubts**DOUBT_POWER * self._total_doubts[buckets] ** ELSEWHERE_POWER

    def _word_values(self, candidate: Candidate) -> dict[int, float]:
        buckets = np.array(list(candidate.doubts))
        doubts = np.array(list(candidate.doubts.values()))
        return dict(zip(candidate.doubts, self._token_values(buckets, doubts).tolist()))

    def _not_yet_labelled(self, tokens: Tokens, sentences: Ints) -> Ints:
        """The sentences, without those that the model was trained on with good labels."""
        hashes = self._session.model.hashes
        if not hashes or not len(sentences):
            return sentences
        starts = tokens.sentence_bounds[sentences].tolist()
        ends = tokens.sentence_bounds[sentences + 1].tolist()
        words = list(map(tokens.words, starts, ends))
        return sentences[~hashes.has_good_labels(Tokens.of_sentences(words, Vocab()))]

    def _prune(self) -> None:
        word_values = [self._word_values(candidate) for candidate in self._candidates]
        kept: list[Candidate] = []
        for candidate, value in _by_added_value(self._candidates, word_values):
            kept.append(candidate)
            if len(kept) == _AFTER_PRUNING * self._count:
                self._threshold = value
                break
        self._candidates = kept


def _by_added_value(
    candidates: list[Candidate], word_values: list[dict[int, float]]
) -> Iterator[tuple[Candidate, float]]:
    """The candidates in greedy order, without near-duplicates, each with the value that it adds.

    A value can only fall as words get covered, so only the value at the top of the heap is updated.
    """
    covered: set[int] = set()
    chosen_with: defaultdict[tuple[str, str], deque[int]]
    chosen_with = defaultdict(partial(deque, maxlen=_SENTENCES_PER_BIGRAM))
    heap = sorted((-sum(values.values()), index) for index, values in enumerate(word_values))
    while heap:
        _, index = heapq.heappop(heap)
        value = sum(word_value for bucket, word_value in word_values[index].items() if bucket not in covered)
        if heap and (-value, index) > heap[0]:
            heapq.heappush(heap, (-value, index))
            continue
        candidate = candidates[index]
        bigrams = set(pairwise(["", *candidate.words, ""]))
        shared_counts = Counter(chain.from_iterable(chosen_with.get(bigram, ()) for bigram in bigrams))
        if max(shared_counts.values(), default=0) >= NEAR_DUPLICATE * len(bigrams):
            continue
        covered.update(candidate.doubts)
        for bigram in bigrams:
            chosen_with[bigram].append(index)
        yield candidate, value


def _candidate(documents: Documents, decided: DecidedPassages, buckets: Ints, sentence: int) -> Candidate:
    """Copy one sentence out of its batch, with the tags that it has in its context."""
    tokens, spans, scores = decided.decisions.tagged
    first, last = tokens.sentence_bounds[sentence : sentence + 2].tolist()
    words = tokens.words(first, last)
    own_tokens = Tokens.of_sentences([words], Vocab())
    if tokens.starts is None or tokens.ends is None:  # each tokenized sentence is a record already
        start = 0
        origins = Origins([documents.origins.files[sentence]], [documents.origins.lines[sentence]])
        given = GivenTokens(words, own_tokens.sentence_bounds, own_tokens.document_bounds)
        record = Documents([" ".join(words)], origins, Fields(documents.fields.text_field), given)
    else:
        own_tokens.starts = tokens.starts[first:last] - tokens.starts[first]
        own_tokens.ends = tokens.ends[first:last] - tokens.starts[first]
        passage = int(tokens.document_bounds.searchsorted(sentence, "right")) - 1
        offset = decided.passages.offsets[passage]
        start = offset + int(tokens.starts[first])
        end = offset + int(tokens.ends[last - 1])
        record = _excerpt(documents, decided.passages.owners[passage], start, end)

    inside = slice(*spans.starts.searchsorted([first, last]))
    own_spans = Spans(
        spans.starts[inside] - first, spans.ends[inside] - first, spans.types[inside].copy(), spans.names
    )
    tagged = Tagged(own_tokens, own_spans, scores[inside].copy())
    normalized = [_DIGITS.sub("0", word.casefold()) for word in words]
    # Sorting puts each word's greatest doubt last, and that is the one which a dict keeps.
    doubts = sorted(zip(buckets[first:last].tolist(), decided.decisions.doubts[first:last].tolist()))
    return Candidate(record, tagged, start, normalized, dict(doubts))


def _excerpt(documents: Documents, index: int, start: int, end: int) -> Documents:
    """A stretch of one document's text as a record of its own, with that document's other fields."""
    whole = documents.texts[index]
    text = whole[start:end]
    line = documents.origins.lines[index]
    if documents.are_passages:
        line += count_line_ends(whole[:start])
    text_field = documents.fields.text_field
    values = []
    if documents.fields.values:
        values.append({**documents.fields.values[index], text_field: text})
    return Documents([text], Origins([documents.origins.files[index]], [line]), Fields(text_field, values))
