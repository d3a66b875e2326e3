"""The fast path: from the tokens of one vocab to spans and their scores."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from nerwin.data.arrays import Floats
from nerwin.data.tokens import Spans, Tagged, Tokens, Vocab
from nerwin.features.forms import Forms
from nerwin.model.confidence import probabilities, weakest_leads
from nerwin.model.decoding import Decoder
from nerwin.model.mentions import mention_votes
from nerwin.model.model import Model
from nerwin.model.network import windows_of
from nerwin.tagging.blas import one_blas_thread
from nerwin.tagging.scorer import Lookup, WordTable

_FEW_TOKENS = 100  # for so few, BLAS starts no threads, and limiting it would only cost time
_BLOCK_SCORES = 1 << 20  # tokens times labels


class Pipeline:
    """Holds caches, so it serves one thread at a time."""

    def __init__(self, model: Model, vocab: Vocab) -> None:
        featurizer = model.featurizer
        self.forms = Forms(vocab, featurizer.cased, featurizer.gazetteer, featurizer.are_never_capitalised)
        self.decoder = Decoder(model.types)
        self._model = model
        self._lookup = Lookup(model.network)
        self._table = WordTable(featurizer, self._lookup)

    def window_scores(self, tokens: Tokens) -> Floats:
        """(tokens, labels), from each token's window alone."""
        windows = windows_of(self.forms.of(tokens), tokens.sentence_bounds, self._lookup.window)
        if len(tokens) < _FEW_TOKENS:
            return self._table.scores(windows, self.forms)
        with one_blas_thread:
            return self._table.scores(windows, self.forms)

    def add_mentions(self, scores: Floats, tokens: Tokens) -> None:
        """Add to window scores what the other mentions of each word say."""
        if self._model.mention_weight and tokens.has_context:
            at, votes = mention_votes(scores, tokens, self.forms)
            scores[at] += self._model.mention_weight * votes

    def predict(self, tokens: Tokens) -> Tagged:
        if not len(tokens):
            nothing = np.zeros(0, np.intp)
            return Tagged(
                tokens, Spans(nothing, nothing, nothing, self._model.types), np.zeros(0, np.float32)
            )
        if len(tokens) * self._lookup.labels <= _BLOCK_SCORES:
            return self._predict_block(tokens)
        columns = []
        for start, block in self.blocks(tokens):
            _, spans, scores = self._predict_block(block)
            columns.append((spans.starts + start, spans.ends + start, spans.types, scores))
        starts, ends, types, scores = map(np.concatenate, zip(*columns))
        return Tagged(tokens, Spans(starts, ends, types, self._model.types), scores)

    def _predict_block(self, tokens: Tokens) -> Tagged:
        model, scores = self._model, self.window_scores(tokens)
        self.add_mentions(scores, tokens)
        labels = self.decoder.best_labels(scores, tokens.sentence_bounds)
        spans = self.decoder.spans(labels)
        return Tagged(tokens, spans, probabilities(weakest_leads(scores, labels, spans), model.calibration))

    def blocks(self, tokens: Tokens) -> Iterator[tuple[int, Tokens]]:
        """Runs of whole passages, each with the position of its first token."""
        passages = tokens.passage_bounds()
        wanted = np.arange(0, len(tokens), _BLOCK_SCORES // self._lookup.labels // 2 + 1)
        cuts = {*tokens.sentence_bounds[passages].searchsorted(wanted).tolist(), len(passages) - 1}
        for first, last in pairwise(sorted(cuts)):
            bounds = tokens.sentence_bounds[passages[first] : passages[last] + 1]
            ids, documents = tokens.ids[bounds[0] : bounds[-1]], passages[first : last + 1] - passages[first]
            yield int(bounds[0]), Tokens(tokens.vocab, ids, bounds - bounds[0], documents)
