"""Tagged documents as the records that are written out: flat columns, computed with numpy."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Ints, bounds_of, owners
from nerwin.data.documents import Documents, GivenTokens
from nerwin.data.entities import thousandths
from nerwin.data.string_column import StringColumn, concatenated, grouped
from nerwin.data.tokens import Spans, Tagged


class Entities(NamedTuple):
    """Each column has an item for each entity."""

    records: Ints  # the record that it is in
    starts: Ints  # in that record's text
    ends: Ints
    types: Ints
    scores: Ints  # in thousandths


class Records(NamedTuple):
    file_names: Sequence[str]
    files: Ints  # positions in `file_names`
    place_name: str  # what `places` holds: "offset" or "line"
    places: Ints
    texts: StringColumn
    entities: Entities
    entity_bounds: Ints  # (records + 1,)

    def file_texts(self, quote: Callable[[str], str]) -> StringColumn:
        """The file of each record, as the function writes it."""
        return StringColumn.of(list(map(quote, self.file_names)))[self.files]

    def entity_texts(self) -> StringColumn:
        """They get a buffer of their own, so that escaping them does not search the text between them."""
        return concatenated(self._entity_slices())

    def marked_texts(
        self,
        openers: StringColumn,
        closers: StringColumn,
        escape: Callable[[StringColumn], StringColumn] | None = None,
    ) -> StringColumn:
        """Each text, escaped, with each entity between its opener and its closer."""
        # The texts are cut into segments: for each entity the gap before it and itself, then the text's tail.
        entities = self._entity_slices()
        gaps = 2 * np.arange(len(entities)) + self.entities.records
        tails = 2 * self.entity_bounds[1:] + np.arange(len(self.texts))
        ends = np.empty(2 * len(entities) + len(self.texts), np.intp)
        ends[gaps] = entities.starts
        ends[gaps + 1] = entities.ends
        ends[tails] = self.texts.ends
        starts = np.roll(ends, 1)
        starts[tails - 2 * np.diff(self.entity_bounds)] = self.texts.starts
        segments = StringColumn(self.texts.data, starts, ends)
        if escape is not None:
            segments = escape(segments)
        heads = grouped(self.entity_bounds, "", segments[gaps], openers, segments[gaps + 1], closers)
        return concatenated(heads, segments[tails])

    def _entity_slices(self) -> StringColumn:
        return self.texts.substrings(self.entities.records, self.entities.starts, self.entities.ends)


def score_texts(scores: Ints) -> StringColumn:
    """980 -> `0.980`"""
    return _all_score_texts()[scores]


@cache
def _all_score_texts() -> StringColumn:
    return StringColumn.of([f"{score / 1000:.3f}" for score in range(1001)])


def records_of(documents: Documents, tagged: Tagged, *, by_sentence: bool = False) -> Records:
    """A record for each document or, with `by_sentence`, for each sentence of the passages of raw text."""
    tokens, spans, scores = tagged
    origins = documents.origins
    file_names, files = _numbered(origins.files)
    texts = StringColumn.of(documents.texts)
    place_name = "line"
    places = np.array(origins.lines, np.intp)

    if documents.given_tokens is not None:  # each sentence is a record already
        entity_bounds = spans.starts.searchsorted(tokens.sentence_bounds)
        starts, ends = _offsets_in_sentences(documents.given_tokens, spans, owners(entity_bounds))
    else:
        assert tokens.starts is not None and tokens.ends is not None
        starts = tokens.starts[spans.starts]
        ends = tokens.ends[spans.ends - 1]
        if by_sentence and documents.are_passages:
            entity_bounds = spans.starts.searchsorted(tokens.sentence_bounds)
            passages = owners(tokens.document_bounds)
            sentence_starts = tokens.starts[tokens.sentence_bounds[:-1]]
            sentence_ends = tokens.ends[tokens.sentence_bounds[1:] - 1]
            files = files[passages]
            texts = texts.substrings(passages, sentence_starts, sentence_ends)
            place_name = "offset"
            places = np.take(origins.offsets, passages) + sentence_starts
            shifts = sentence_starts[owners(entity_bounds)]
            starts = starts - shifts
            ends = ends - shifts
        else:
            entity_bounds = spans.starts.searchsorted(tokens.sentence_bounds[tokens.document_bounds])
    entities = Entities(owners(entity_bounds), starts, ends, spans.types, thousandths(scores))
    return Records(file_names, files, place_name, places, texts, entities, entity_bounds)


def _numbered(files: Sequence[str]) -> tuple[list[str], Ints]:
    """The distinct files, and the position of each file among them."""
    if files.count(files[0]) == len(files):  # the usual case, and much faster
        return [files[0]], np.zeros(len(files), np.intp)
    numbers = {file: number for number, file in enumerate(dict.fromkeys(files))}
    return list(numbers), np.fromiter(map(numbers.__getitem__, files), np.intp, len(files))


def _offsets_in_sentences(given: GivenTokens, spans: Spans, sentences: Ints) -> tuple[Ints, Ints]:
    """Where each span starts and ends in its sentence's text, which has a space between its tokens."""
    token_starts = bounds_of(StringColumn.of(given.words).lengths() + 1)
    shifts = token_starts[given.sentence_bounds[sentences]]
    return token_starts[spans.starts] - shifts, token_starts[spans.ends] - 1 - shifts
