"""Variations of the training text, for what users will tag but their corpus hardly shows.

Each variation copies tokens of the corpus with their labels, and changes only how they are written.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Bools, Floats, Ints, bounds_of, ranges
from nerwin.data.corpus import Corpus
from nerwin.data.labels import OUTSIDE, LabelSet
from nerwin.data.tokens import Spans, Vocab
from nerwin.features.forms import CASELESS, CUE_SHIFT, WITHOUT_CUE, form_numbers
from nerwin.features.subwords import SubwordTable
from nerwin.model.network import PAD

FULL_STOPS = frozenset(".。।")
STOPLESS_SHARE = 0.25  # of sentences lose their full stop, as headlines and chat do
MOST_CASELESS_TOKENS = 1_000_000
PRETEND_LISTED = 0.15  # of mentions

# The last stands for every mark that the corpus lacks: like them, it has no feature that training knows.
PUNCTUATION = ("!", "?", ":", ";", ",", ".", "...", "!!", ")", "*", "|", "🙂", "‽")
# With pretrained vectors, every mention gets a copy in a new frame. Without them, frames cost a small corpus
# accuracy, so the share of mentions that get one grows with their number.
FRAMED_SHARES = (0.1, 0.5)
_MENTION_COUNTS = (1000, 5000)
FRAME_WEIGHT = 0.3
_MOST_FRAMES = 20_000
_FEWEST_OPENER_USES = 3  # without pretrained vectors, a rarer word looks just like a first name
# Of the frames:
_OPENED_SHARE = 0.7
_CLOSED_SHARE = 0.5
_ENDED_SHARE = 0.5  # of those with a new mark


class Sentences(NamedTuple):
    """Sentences as the network sees them. All arrays but `bounds` are (tokens,)."""

    forms: Ints
    bounds: Ints
    origins: Ints  # the corpus's token that each stands for
    weights: Floats  # 0 for a token that is only context


def joined(parts: list[Sentences]) -> Sentences:
    return Sentences(
        np.concatenate([part.forms for part in parts]),
        bounds_of(np.concatenate([np.diff(part.bounds) for part in parts])),
        np.concatenate([part.origins for part in parts]),
        np.concatenate([part.weights for part in parts]),
    )


def _copied(original: Sentences, starts: Ints, ends: Ints, weight: float) -> Sentences:
    origins = ranges(starts, ends).astype(np.int32)
    weights = np.full(len(origins), weight, np.float32)
    return Sentences(original.forms[origins], bounds_of(ends - starts), origins, weights)


def caseless_copies(original: Sentences, share: float, rng: np.random.Generator) -> Sentences:
    """Cased sentences with their case hidden, which weigh `share` of the original in all."""
    bounds = original.bounds
    sampled = min(1.0, MOST_CASELESS_TOKENS / len(original.forms))
    is_cased = original.forms[bounds[:-1]] & CASELESS == 0
    chosen = np.flatnonzero(is_cased & (rng.random(len(is_cased)) < sampled) & (share > 0))
    copies = _copied(original, bounds[chosen], bounds[chosen + 1], min(1.0, share / sampled))
    return copies._replace(forms=copies.forms | CASELESS)


def drop_full_stops(sentences: Sentences, corpus: Corpus, gold: Ints, rng: np.random.Generator) -> None:
    """Turns the full stop of some sentences into padding."""
    is_stop = np.array([word in FULL_STOPS for word in corpus.tokens.vocab.words])
    lasts = sentences.bounds[1:] - 1
    origins = sentences.origins[lasts]
    can_go = is_stop[corpus.tokens.ids[origins]] & (gold[origins] == OUTSIDE)
    dropped = lasts[can_go & (rng.random(len(lasts)) < STOPLESS_SHARE)]
    sentences.forms[dropped] = PAD
    sentences.weights[dropped] = 0


def pretend_listed(forms: Ints, spans: Spans, lists: list[str], rng: np.random.Generator) -> None:
    """Gives some mentions the cue of their type's gazetteer, which may share no name with the corpus."""
    list_of_type = np.array([lists.index(name) if name in lists else -1 for name in spans.names])
    matches = spans._replace(types=list_of_type[spans.types], names=lists)
    matches = matches.only((matches.types >= 0) & (rng.random(len(matches.types)) < PRETEND_LISTED))
    cues = LabelSet.encode(matches, len(forms)).astype(np.int64)
    cued = np.flatnonzero(cues)
    forms[cued] = (forms[cued] & WITHOUT_CUE) | (cues[cued] << CUE_SHIFT)


def reframed_mentions(
    original: Sentences,
    corpus: Corpus,
    gold: Ints,
    vocab: Vocab,
    tables: Sequence[SubwordTable],
    rng: np.random.Generator,
) -> Sentences:
    """Mentions after a capitalised common word that starts the sentence, or before another punctuation mark.

    In edited prose, a capitalised word next to a name is nearly always part of it, and most marks never
    follow one. Without these copies, `Dear Ada!` would be one entity. New words are added to `vocab`.
    """
    total = len(corpus.spans.starts)
    share = 1.0 if tables else float(np.interp(total, _MENTION_COUNTS, FRAMED_SHARES))
    mentions = corpus.spans.only(rng.random(total) < min(share, _MOST_FRAMES / max(total, 1)))
    count = len(mentions.starts)
    sentences = original.bounds.searchsorted(mentions.starts, "right")
    sentence_starts = original.bounds[sentences - 1]
    sentence_ends = original.bounds[sentences]
    openers, marks = _frame_words(corpus, gold, vocab, tables)
    caseless = original.forms[mentions.starts] & CASELESS

    can_open = (mentions.starts > sentence_starts) & (gold[mentions.starts - 1] == OUTSIDE) & (caseless == 0)
    next_tokens = np.minimum(mentions.ends, len(gold) - 1)
    is_mark = np.array(
        [not vocab.words[at].isalnum() for at in corpus.tokens.ids[next_tokens].tolist()], bool
    )
    can_close = (mentions.ends < sentence_ends) & (gold[next_tokens] == OUTSIDE) & is_mark
    opens = can_open & (rng.random(count) < _OPENED_SHARE) & (len(openers) > 0)
    closes = can_close & (rng.random(count) < _CLOSED_SHARE) & (len(marks) > 0)
    ends_sentence = closes & (rng.random(count) < _ENDED_SHARE)
    # Two tokens of context fill the windows of the mention, and of the token after it.
    starts = np.where(opens, mentions.starts - 1, np.maximum(mentions.starts - 2, sentence_starts))
    ends = np.where(ends_sentence, mentions.ends + 1, np.minimum(mentions.ends + 3, sentence_ends))
    is_changed = opens | closes
    ends = np.where(is_changed, ends, starts)

    frames = _copied(original, starts, ends, weight=0)
    shifts = frames.bounds[:-1] - starts
    befores = mentions.starts + shifts - 1
    afters = mentions.ends + shifts
    if opens.any():
        # Short words are the commonest, and look most like names.
        chances = np.array([len(vocab.words[at]) for at in openers.tolist()], float) ** -2
        frames.forms[befores[opens]] = form_numbers(
            rng.choice(openers, opens.sum(), p=chances / chances.sum()), caseless[opens]
        )
    if closes.any():
        frames.forms[afters[closes]] = form_numbers(rng.choice(marks, closes.sum()), caseless[closes])
    targets = ranges((befores + 1 - opens)[is_changed], (afters + closes)[is_changed])
    frames.weights[targets] = FRAME_WEIGHT
    return frames._replace(bounds=np.unique(frames.bounds))


def _frame_words(
    corpus: Corpus, gold: Ints, vocab: Vocab, tables: Sequence[SubwordTable]
) -> tuple[Ints, Ints]:
    """The ids of common words with a capital, and of marks, that the corpus keeps out of entities."""
    tokens = corpus.tokens
    words = tokens.vocab.words
    uses = np.bincount(tokens.ids, minlength=len(words))
    is_mostly_inside: Bools = np.bincount(tokens.ids, gold != OUTSIDE, len(words)) > uses / 2
    inside = {words[at].lower() for at in np.flatnonzero(is_mostly_inside).tolist()}
    fewest_uses = 1 if tables else _FEWEST_OPENER_USES
    common = [words[at] for at in np.flatnonzero(uses >= fewest_uses).tolist()]
    letters = set("".join(common))
    if tables:  # these add the everyday words that edited prose lacks
        common += filter(letters.issuperset, tables[0].common_words)
    openers = [word.title() for word in common if word.isalpha() and word.islower() and word not in inside]
    return vocab.number(openers), vocab.number([mark for mark in PUNCTUATION if mark not in inside])
