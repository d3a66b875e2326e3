"""The one way from tokens to entities: window scores, score stages, decoding, span stages.

Tagging, evaluation, explanations, calibration and cross-validation all run it.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Floats, Ints
from nerwin.data.labels import LabelSet
from nerwin.data.tokens import Spans, Tagged, Tokens, Vocab, join_spans
from nerwin.features.forms import Forms
from nerwin.model.decoding import Decoder, runner_ups
from nerwin.model.model import Model
from nerwin.model.network import windows_of
from nerwin.model.stages.base import Context, Prediction, ScoreStage, SpanStage, Stage
from nerwin.tagging.blas import one_blas_thread
from nerwin.tagging.scorer import Lookup, WordTable

_FEW_TOKENS = 100  # for so few, BLAS starts no threads, and limiting it would only cost time
_BLOCK_SCORES = 1 << 20  # tokens times labels
_CERTAIN = np.ones(1, np.float32)  # an entity's confidence until a span stage estimates it
_BLANKS = ("", " ", "\xa0", "\u3000")


class Decisions(NamedTuple):
    """What lies behind the tags. Each array is (tokens,), for the tokens of `tagged`."""

    tagged: Tagged
    labels: Ints
    runner_ups: Ints
    margins: Floats
    adjustments: Floats  # what the score stages added to the margin
    doubts: Floats  # about the chance that the label is wrong


class Pipeline:
    """Tags the tokens of one vocabulary. It holds caches, so each thread needs its own."""

    def __init__(self, model: Model, vocab: Vocab) -> None:
        featurizer = model.featurizer
        self.model = model
        self.labels = LabelSet(model.types)
        self.forms = Forms(vocab, featurizer.cased, featurizer.gazetteer, featurizer.are_never_capitalised)
        self._decoder = Decoder(self.labels)
        self._table = WordTable(featurizer, Lookup(model.network))
        self._window = model.network.window

    def predict(self, tokens: Tokens) -> Tagged:
        """The entities, with their confidences."""
        shown, positions = self._without_blanks(tokens)
        if 0 < len(shown) * len(self.labels) <= _BLOCK_SCORES:
            _, _, spans, confidences = self.decode(self.window_scores(shown), shown)
        else:
            predictions = [_without_scores(prediction) for _, prediction in self.predictions(shown)]
            _, spans, confidences = self._joined(shown, predictions)
        if positions is not None:
            spans = spans._replace(starts=positions[spans.starts], ends=positions[spans.ends - 1] + 1)
        return Tagged(tokens, spans, confidences)

    def decide(self, tokens: Tokens) -> Decisions:
        """As `predict`, with each token's label and margin. At least one token is not blank."""
        shown, _ = self._without_blanks(tokens)
        predictions, columns = [], []
        for block in self._blocks(shown):
            from_window = self.window_scores(block)
            prediction = self.decode(from_window.copy(), block)
            others, margins = runner_ups(prediction.scores, prediction.labels)
            added = prediction.scores - from_window
            rows = np.arange(len(block))
            adjustments = added[rows, prediction.labels] - added[rows, others]
            predictions.append(_without_scores(prediction))
            columns.append((prediction.labels, others, margins, adjustments))
        labels, others, margins, adjustments = map(np.concatenate, zip(*columns))
        doubts = 1 - self.model.confidence.probabilities(margins.astype(float))
        return Decisions(self._joined(shown, predictions), labels, others, margins, adjustments, doubts)

    def predictions(self, tokens: Tokens) -> Iterator[tuple[Tokens, Prediction]]:
        """The tokens in blocks, whose scores take little memory, each with its prediction."""
        for block in self._blocks(tokens):
            yield block, self.decode(self.window_scores(block), block)

    def window_scores(self, tokens: Tokens) -> Floats:
        """(tokens, labels), from each token's window alone."""
        windows = windows_of(self.forms.of(tokens), tokens.sentence_bounds, self._window)
        if len(tokens) < _FEW_TOKENS:
            return self._table.scores(windows, self.forms)
        with one_blas_thread:
            return self._table.scores(windows, self.forms)

    def decode(self, scores: Floats, tokens: Tokens, stages: Sequence[Stage] | None = None) -> Prediction:
        """All that follows `window_scores`, whose result it changes. Calibration tries other `stages`."""
        stages = self.model.stages if stages is None else stages
        context = Context(tokens, self.forms, self.labels)
        for stage in stages:
            if isinstance(stage, ScoreStage):
                stage.adjust(scores, context)
        labels = self._decoder.best_labels(scores, tokens.sentence_bounds)
        spans = self.labels.decode(labels)
        prediction = Prediction(scores, labels, spans, _CERTAIN.repeat(len(spans.starts)))
        for stage in stages:
            if isinstance(stage, SpanStage):
                prediction = stage.revise(prediction, context)
        return prediction

    def _without_blanks(self, tokens: Tokens) -> tuple[Tokens, Ints | None]:
        """The tokens that the network is shown and, if it is not shown all, their positions."""
        known = tokens.vocab.ids
        if not self.model.skips_blanks or known.keys().isdisjoint(_BLANKS):
            return tokens, None
        is_shown = np.isin(tokens.ids, [known[word] for word in _BLANKS if word in known], invert=True)
        return tokens.only(is_shown), np.flatnonzero(is_shown)

    def _blocks(self, tokens: Tokens) -> Iterator[Tokens]:
        """Runs of whole context blocks."""
        if not len(tokens):
            return
        context_blocks = tokens.context_block_bounds()
        block_tokens = _BLOCK_SCORES // len(self.labels) // 2 + 1
        firsts = tokens.sentence_bounds[context_blocks].searchsorted(np.arange(0, len(tokens), block_tokens))
        for first, last in pairwise(sorted({*firsts.tolist(), len(context_blocks) - 1})):
            bounds = tokens.sentence_bounds[context_blocks[first] : context_blocks[last] + 1]
            documents = context_blocks[first : last + 1] - context_blocks[first]
            yield Tokens(tokens.vocab, tokens.ids[bounds[0] : bounds[-1]], bounds - bounds[0], documents)

    def _joined(self, tokens: Tokens, predictions: Sequence[Prediction]) -> Tagged:
        if not predictions:
            return Tagged(tokens, Spans.empty(self.model.types), np.zeros(0, np.float32))
        sizes = [len(prediction.labels) for prediction in predictions]
        spans = join_spans([prediction.spans for prediction in predictions], sizes, self.model.types)
        return Tagged(tokens, spans, np.concatenate([prediction.confidences for prediction in predictions]))


def _without_scores(prediction: Prediction) -> Prediction:
    """The scores are most of a prediction's memory."""
    return prediction._replace(scores=prediction.scores[:0].copy())
