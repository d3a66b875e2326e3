"""Tagged documents as the records that are written out: flat columns, computed with numpy."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Ints, code_points, owners
from nerwin.data.documents import Documents, GivenTokens
from nerwin.data.entities import thousandths
from nerwin.data.tokens import Tagged, Tokens

_SCORE_TEXTS = np.array([f"{score / 1000:.3f}" for score in range(1001)], object)


class Entities(NamedTuple):
    """Each list has an item for each entity."""

    records: list[int]  # the record that it is in
    starts: list[int]  # in that record's text
    ends: list[int]
    texts: list[str]
    types: list[int]
    scores: list[str]


class Records(NamedTuple):
    files: Sequence[str]
    place_name: str  # what `places` holds: "offset" or "line"
    places: Sequence[int]
    texts: Sequence[str]
    entities: Entities
    entity_bounds: list[int]  # (records + 1,)


def records_of(documents: Documents, tagged: Tagged, *, by_sentence: bool = False) -> Records:
    """A record for each document or, with `by_sentence`, for each sentence of the passages of raw text."""
    if by_sentence and documents.are_passages:
        return _sentence_records(documents, tagged)
    if documents.given_tokens is not None:
        tagged = tagged._replace(tokens=_with_offsets(tagged.tokens, documents.given_tokens))
    tokens = tagged.tokens
    entity_bounds = tagged.spans.starts.searchsorted(tokens.sentence_bounds[tokens.document_bounds])
    entities = _entities(tagged, documents.texts, entity_bounds)
    origins = documents.origins
    return Records(origins.files, "line", origins.lines, documents.texts, entities, entity_bounds.tolist())


def _sentence_records(documents: Documents, tagged: Tagged) -> Records:
    tokens = tagged.tokens
    assert tokens.starts is not None and tokens.ends is not None
    # The passage of each sentence, and where the sentence lies in it.
    passages = owners(tokens.document_bounds).tolist()
    starts = tokens.starts[tokens.sentence_bounds[:-1]]
    ends = tokens.ends[tokens.sentence_bounds[1:] - 1]

    files = list(map(documents.origins.files.__getitem__, passages))
    offsets = np.take(documents.origins.offsets, passages) + starts
    texts = _slices(documents.texts, passages, starts.tolist(), ends.tolist())
    entity_bounds = tagged.spans.starts.searchsorted(tokens.sentence_bounds)
    entities = _entities(tagged, texts, entity_bounds, starts)
    return Records(files, "offset", offsets.tolist(), texts, entities, entity_bounds.tolist())


def _entities(
    tagged: Tagged, texts: Sequence[str], entity_bounds: Ints, record_starts: Ints | None = None
) -> Entities:
    """`record_starts` says where each record starts in its document, if records are parts of documents."""
    tokens, spans, scores = tagged
    assert tokens.starts is not None and tokens.ends is not None
    owning_records = owners(entity_bounds)
    shifts = 0 if record_starts is None else record_starts[owning_records]
    records = owning_records.tolist()
    starts = (tokens.starts[spans.starts] - shifts).tolist()
    ends = (tokens.ends[spans.ends - 1] - shifts).tolist()
    entity_texts = _slices(texts, records, starts, ends)
    score_texts = _SCORE_TEXTS[thousandths(scores)].tolist()
    return Entities(records, starts, ends, entity_texts, spans.types.tolist(), score_texts)


def _slices(texts: Sequence[str], indices: list[int], starts: list[int], ends: list[int]) -> list[str]:
    return [texts[index][start:end] for index, start, end in zip(indices, starts, ends)]


def _with_offsets(tokens: Tokens, given: GivenTokens) -> Tokens:
    """Given tokens with each sentence as a document, whose text has a space between its tokens."""
    # Finding separators is faster than taking lengths. A token may hold a space, but never a zero.
    joined = "\0".join(given.words) + "\0"
    ends = np.flatnonzero(code_points(joined) == 0)
    starts = np.append(0, ends[:-1] + 1)
    bounds = tokens.sentence_bounds
    shifts = starts[bounds[:-1]].repeat(np.diff(bounds))
    return replace(tokens, document_bounds=np.arange(len(bounds)), starts=starts - shifts, ends=ends - shifts)
