"""Tagged documents as the records that are written out: flat columns, with the arithmetic done in numpy."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import code_points, owners
from nerwin.data.entities import thousandths
from nerwin.data.tokens import Tagged, Tokens
from nerwin.io.documents.parsing import Documents

_SCORES = np.array([f"{score / 1000:.3f}" for score in range(1001)], object)


class Entities(NamedTuple):
    records: list[int]
    starts: list[int]  # in the record's text
    ends: list[int]
    texts: list[str]
    types: list[int]
    scores: list[str]


class Records(NamedTuple):
    files: list[str]
    place_name: str  # "offset" or "line"
    places: list[int]
    texts: list[str]
    entities: Entities
    entity_bounds: list[int]  # (records + 1,)


def records_of(documents: Documents, tagged: Tagged, *, by_sentence: bool = False) -> Records:
    """A record for each document. `by_sentence` makes it one for each sentence of a passage."""
    tokens, spans, scores = tagged
    files, place_name, places, texts = documents.files, "line", documents.lines, documents.texts
    if tokens.starts is None:
        tokens, texts = _spell_out(tokens, texts)
    assert tokens.starts is not None and tokens.ends is not None
    starts, ends = tokens.starts[spans.starts], tokens.ends[spans.ends - 1]
    bounds = tokens.sentence_bounds
    if by_sentence and documents.offsets:
        passages, firsts = owners(tokens.document_bounds), tokens.starts[bounds[:-1]]
        files = list(map(files.__getitem__, passages.tolist()))
        place_name, places = "offset", (np.array(documents.offsets)[passages] + firsts).tolist()
        texts = _slices(texts, passages.tolist(), firsts.tolist(), tokens.ends[bounds[1:] - 1].tolist())
        entity_bounds = spans.starts.searchsorted(bounds)
        shifts = firsts.repeat(np.diff(entity_bounds))
        starts, ends = starts - shifts, ends - shifts
    else:
        entity_bounds = spans.starts.searchsorted(bounds[tokens.document_bounds])
    where = owners(entity_bounds).tolist(), starts.tolist(), ends.tolist()
    shown = _SCORES[thousandths(scores)].tolist()
    entities = Entities(*where, _slices(texts, *where), spans.types.tolist(), shown)
    return Records(files, place_name, places, texts, entities, entity_bounds.tolist())


def _slices(texts: list[str], which: list[int], starts: list[int], ends: list[int]) -> list[str]:
    return [texts[at][start:end] for at, start, end in zip(which, starts, ends)]


def _spell_out(tokens: Tokens, texts: list[str]) -> tuple[Tokens, list[str]]:
    """For tokens without offsets: each sentence as a document, with a space between its tokens."""
    # The tokens of a column file have no text yet, and may hold spaces.
    gap, parts = (" ", texts) if texts else ("\0", tokens.words())
    joined, bounds = gap.join([*parts, ""]), tokens.sentence_bounds
    ends = np.flatnonzero(code_points(joined) == ord(gap))
    starts = np.append(0, ends + 1)
    edges = starts[bounds]
    if not texts:
        joined = joined.replace(gap, " ")
        texts = [joined[start : end - 1] for start, end in pairwise(edges.tolist())]
    shifts = edges[:-1].repeat(np.diff(bounds))
    sentences = np.arange(len(bounds))
    return replace(tokens, document_bounds=sentences, starts=starts[:-1] - shifts, ends=ends - shifts), texts
