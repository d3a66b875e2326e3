"""Turns a corpus into the windows that the network trains on."""

from dataclasses import dataclass, replace

import numpy as np

from nerwin.data.arrays import Bools, Floats, Ints, bounds_of, ranges
from nerwin.data.corpus import Corpus
from nerwin.data.labels import OUTSIDE, LabelSet
from nerwin.data.tokens import Spans
from nerwin.features.featurizer import Features, Featurizer, feature_keys
from nerwin.features.forms import CASELESS, CUE_SHIFT, Forms
from nerwin.features.hashing import KeyIndex
from nerwin.features.spelling import Spelling
from nerwin.model.network import PAD, Windows, windows_of

FULL_STOPS = frozenset(".。।")
STOPLESS_SHARE = 0.25  # of sentences lose their full stop, as headlines and chat do
MOST_CASELESS_TOKENS = 1_000_000
COMMON = 10.0  # a word seen more often than this, and never in an entity, starts with rarer visits
LEAST_RATE = 0.05  # no window's chance of a visit falls below it
PRETEND_LISTED = 0.15  # of mentions
_BLOCK_FORMS = 1 << 15


@dataclass
class Examples:
    featurizer: Featurizer  # with this corpus's features in its vocabulary
    features: Features  # of each distinct form; the first is the padding
    sightings: Ints  # of each form, in the corpus itself
    windows: Windows  # of positions in `features`
    gold: Ints  # (windows,)
    tokens: Ints  # (windows,) the corpus's token that each is about
    shares: Floats  # (windows,) how much each counts, as a factor on the chance of a visit
    rates: Floats  # (windows,) the chance of a first visit


def make_examples(
    corpus: Corpus, start: Featurizer, window: int, caseless_share: float, rng: np.random.Generator
) -> Examples:
    tokens, bounds = corpus.tokens, corpus.tokens.sentence_bounds
    forms = Forms(tokens.vocab, start.cased, start.gazetteer)
    numbers = forms.of(tokens)
    if start.gazetteer:
        _pretend_listed(numbers, corpus.spans, start.gazetteer.lists, rng)
    gold = LabelSet.encode(corpus.spans, len(tokens))

    copied, share = _caseless_sentences(numbers[bounds[:-1]] & CASELESS == 0, bounds, caseless_share, rng)
    copies = ranges(bounds[copied], bounds[copied + 1])
    numbers = np.concatenate([numbers, numbers[copies] | CASELESS])
    bounds = np.concatenate([bounds, len(tokens) + bounds_of(bounds[copied + 1] - bounds[copied])[1:]])
    origins = np.concatenate([np.arange(len(tokens), dtype=np.int32), copies.astype(np.int32)])
    shares = np.concatenate([np.ones(len(tokens), np.float32), np.full(len(copies), share, np.float32)])

    lasts = origins[bounds[1:] - 1]
    is_stop = np.array([word in FULL_STOPS for word in tokens.vocab.words])[tokens.ids[lasts]]
    dropped = bounds[1:][is_stop & (gold[lasts] == OUTSIDE) & (rng.random(len(lasts)) < STOPLESS_SHARE)] - 1
    numbers[dropped], shares[dropped] = PAD, 0

    present = np.unique(np.append(numbers, PAD))
    places = present.searchsorted(numbers).astype(np.int32)
    featurizer, features = _featurize(forms, present[1:], start)
    sightings = np.bincount(places[: len(tokens)], minlength=len(present))
    rates = _first_rates(tokens.ids, gold)[origins]
    windows = windows_of(places, bounds, window)
    return Examples(featurizer, features, sightings, windows, gold[origins], origins, shares, rates)


def _caseless_sentences(
    is_cased: Bools, bounds: Ints, share: float, rng: np.random.Generator
) -> tuple[Ints, float]:
    """The sentences to copy with their case hidden, and how much each copy counts."""
    sampled = min(1.0, MOST_CASELESS_TOKENS / int(bounds[-1])) if share else 0.0
    copied = (is_cased & (rng.random(len(is_cased)) < sampled)).nonzero()[0]
    return copied, min(1.0, share / sampled) if share else 0.0


def _pretend_listed(numbers: Ints, spans: Spans, lists: list[str], rng: np.random.Generator) -> None:
    """Marks some mentions as if their type's list had them: it may share no name with the corpus."""
    kinds = np.array([lists.index(name) if name in lists else -1 for name in spans.names])[spans.types]
    chosen = (kinds >= 0) & (rng.random(len(kinds)) < PRETEND_LISTED)
    cues = LabelSet.encode(
        Spans(spans.starts[chosen], spans.ends[chosen], kinds[chosen], lists), len(numbers)
    )
    at = cues.nonzero()[0]
    numbers[at] = numbers[at] & ((1 << CUE_SHIFT) - 1) | cues[at].astype(np.int64) << CUE_SHIFT


def _featurize(forms: Forms, numbers: Ints, start: Featurizer) -> tuple[Featurizer, Features]:
    blocks = [forms.parts(numbers[at : at + _BLOCK_FORMS]) for at in range(0, len(numbers), _BLOCK_FORMS)]
    keys = [feature_keys(Spelling(words), caseless, cues).ravel() for words, caseless, cues in blocks]
    every = np.sort(np.concatenate([start.vocabulary.keys, *keys]))
    featurizer = replace(start, vocabulary=KeyIndex(every[every != np.append(np.uint64(0), every[:-1])]))
    parts = [featurizer.padding(), *(featurizer.features(*block) for block in blocks)]
    return featurizer, Features(*map(np.concatenate, zip(*parts)))


def _first_rates(ids: Ints, gold: Ints) -> Floats:
    counts, in_entities = np.bincount(ids), np.bincount(ids, gold != OUTSIDE)
    rates = np.clip(COMMON * (1 + in_entities) / np.maximum(counts, 1), LEAST_RATE, 1).astype(np.float32)
    return np.where(gold == OUTSIDE, rates[ids], np.float32(1))
