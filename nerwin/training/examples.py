"""Turns a corpus into the windows that the network trains on."""

from dataclasses import dataclass, replace

import numpy as np

from nerwin.data.arrays import Bools, Floats, Ints
from nerwin.data.corpus import Corpus
from nerwin.data.labels import OUTSIDE, LabelSet
from nerwin.data.tokens import Vocab
from nerwin.features.featurizer import Features, Featurizer, feature_keys
from nerwin.features.forms import Forms
from nerwin.features.hashing import KeyIndex
from nerwin.features.spelling import Spelling
from nerwin.model.network import PAD, Windows, windows_of
from nerwin.training import augmentation
from nerwin.training.augmentation import Sentences

_BLOCK_FORMS = 1 << 15


@dataclass(frozen=True)
class Examples:
    """A window for each token of the corpus, in order, and then for each token of its variations."""

    featurizer: Featurizer  # with this corpus's features in its vocabulary
    features: Features  # of each distinct form; the first is the padding
    form_counts: Ints  # how often the corpus itself has each form
    windows: Windows  # of positions in `features`
    bounds: Ints  # of the sentences
    # Each of these is (windows,).
    tokens: Ints  # the corpus's token that each window stands for
    words: Ints  # the id of that token's word
    gold: Ints
    weights: Floats  # a factor on the chance of a visit

    def weighted(self, token_weights: Floats) -> "Examples":
        """The examples with a further factor for each token of the corpus."""
        return replace(self, weights=self.weights * token_weights[self.tokens])


def make_examples(
    corpus: Corpus, featurizer: Featurizer, window: int, caseless_share: float, rng: np.random.Generator
) -> Examples:
    """`featurizer` has the features that the network knows before it trains on this corpus."""
    tokens = corpus.tokens
    gold = LabelSet.encode(corpus.spans, len(tokens))
    vocab = Vocab(tokens.vocab.words)  # a copy, since the variations add words
    forms = Forms(vocab, featurizer.cased, featurizer.gazetteer)
    original = Sentences(
        forms.of(tokens),
        tokens.sentence_bounds,
        origins=np.arange(len(tokens), dtype=np.int32),
        weights=np.ones(len(tokens), np.float32),
    )
    if featurizer.gazetteer:
        augmentation.pretend_listed(original.forms, corpus.spans, featurizer.gazetteer.lists, rng)
    whole = augmentation.joined([original, augmentation.caseless_copies(original, caseless_share, rng)])
    augmentation.drop_full_stops(whole, corpus, gold, rng)
    frames = augmentation.reframed_mentions(original, corpus, gold, vocab, featurizer.tables, rng)
    sentences = augmentation.joined([whole, frames])

    numbers = np.unique(np.append(sentences.forms, PAD))
    positions = numbers.searchsorted(sentences.forms).astype(np.int32)
    # A frame's new words teach how to treat words that the corpus lacks, so they add no features.
    adds_features = np.bincount(positions[: len(whole.forms)], minlength=len(numbers)) > 0
    featurizer, features = _featurize(forms, numbers[1:], adds_features[1:], featurizer)
    return Examples(
        featurizer,
        features,
        form_counts=np.bincount(positions[: len(tokens)], minlength=len(numbers)),
        windows=windows_of(positions, sentences.bounds, window),
        bounds=sentences.bounds,
        tokens=sentences.origins,
        words=tokens.ids[sentences.origins],
        gold=np.where(sentences.weights > 0, gold[sentences.origins], OUTSIDE),
        weights=sentences.weights,
    )


def _featurize(
    forms: Forms, numbers: Ints, adds_features: Bools, start: Featurizer
) -> tuple[Featurizer, Features]:
    """The featurizer with the new features added, and the features of the padding and of each form."""
    blocks = []
    for first in range(0, len(numbers), _BLOCK_FORMS):
        words, caseless, cues = forms.parts(numbers[first : first + _BLOCK_FORMS])
        spelling = Spelling(words)
        blocks.append((feature_keys(spelling, caseless, cues), spelling, caseless))
    new_keys = np.concatenate([keys for keys, _, _ in blocks])[adds_features]
    keys = np.sort(np.append(start.vocabulary.keys, new_keys))
    is_first = keys != np.append(np.uint64(0), keys[:-1])  # which also drops 0, the key of no feature
    featurizer = replace(start, vocabulary=KeyIndex(keys[is_first]))
    parts = [featurizer.padding(), *(featurizer.look_up(*block) for block in blocks)]
    return featurizer, Features(*map(np.concatenate, zip(*parts)))
