"""The one way from tokens to entities: the gate, window scores, score stages, decoding, span stages.

Tagging, evaluation, explanations, calibration and cross-validation all run it.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Floats, Ints
from nerwin.data.labels import OUTSIDE, LabelSet
from nerwin.data.tokens import Spans, Tagged, Tokens, Vocab, join_spans
from nerwin.features.forms import Forms
from nerwin.model.decoding import Decoder, runner_ups
from nerwin.model.model import Model
from nerwin.model.network import windows_of
from nerwin.model.stages.base import Context, Prediction, ScoreStage, SpanStage, Stage
from nerwin.tagging.blas import one_blas_thread
from nerwin.tagging.word_table import ScoredWindows, WordTable

_FEW_TOKENS = 100  # for so few, BLAS starts no threads, and limiting it would only cost time
_BLOCK_SCORES = 1 << 20  # tokens times labels
_GATED_BLOCK_FACTOR = 4  # few of a gated block's tokens have scores
_CERTAIN = np.ones(1, np.float32)  # an entity's confidence until a span stage estimates it
_NEIGHBOURS = np.array(1)  # their distance; a Python number would be converted on each use
_BLANKS = ("", " ", "\xa0", "\u3000")


class Decisions(NamedTuple):
    """What lies behind the tags. Each array is (tokens,), for the tokens of `tagged`."""

    tagged: Tagged
    labels: Ints
    runner_ups: Ints
    margins: Floats
    adjustments: Floats  # what the score stages added to the margin
    doubts: Floats  # about the chance that the label is wrong


class _Entities(NamedTuple):
    spans: Spans
    confidences: Floats


class Pipeline:
    """Tags the tokens of one vocabulary. It holds caches, so each thread needs its own."""

    def __init__(self, model: Model, vocab: Vocab) -> None:
        featurizer = model.featurizer
        self.model = model
        self.labels = LabelSet(model.types)
        self.forms = Forms(vocab, featurizer.cased, featurizer.gazetteer, known=featurizer)
        self._decoder = Decoder(self.labels)
        self._table = WordTable(model, self.forms)
        stages_allow_gate = all(stage.allows_gate for stage in model.stages if isinstance(stage, ScoreStage))
        self._uses_gate = model.gate is not None and stages_allow_gate
        self._block_tokens = _BLOCK_SCORES // len(self.labels)
        self._gated_block_tokens = self._block_tokens
        if self._uses_gate:
            self._gated_block_tokens *= _GATED_BLOCK_FACTOR
        no_scores = np.zeros((0, len(self.labels)), np.float32)
        self._empty_prediction = Prediction(
            no_scores, np.zeros(0, np.intp), Spans.empty(model.types), _CERTAIN[:0]
        )
        self._window = model.network.window

    def predict(self, tokens: Tokens) -> Tagged:
        """The entities, with their confidences."""
        shown, positions = self._without_blanks(tokens)
        if 0 < len(shown) <= self._gated_block_tokens:
            spans, confidences = self._predict_block(shown)
        else:
            blocks = list(self._blocks(shown, self._gated_block_tokens))
            _, spans, confidences = self._joined(shown, blocks, list(map(self._predict_block, blocks)))
        if positions is not None:
            spans = spans._replace(starts=positions[spans.starts], ends=positions[spans.ends - 1] + 1)
        return Tagged(tokens, spans, confidences)

    def decide(self, tokens: Tokens) -> Decisions:
        """As `predict`, with each token's label and margin. At least one token is not blank.

        The gate decides the tags as it always does, but the windows that it skips get their true margins.
        """
        shown, _ = self._without_blanks(tokens)
        blocks = list(self._blocks(shown, self._block_tokens))
        entities, columns = [], []
        for block in blocks:
            positions, gated_scores = self._scored_windows(block, self._uses_gate)
            from_window = self.window_scores(block) if self._uses_gate else gated_scores.copy()
            prediction = self.decode(gated_scores, block, positions=positions)
            scores = from_window.copy()
            scores[positions] = prediction.scores
            labels = np.full(len(block), OUTSIDE)
            labels[positions] = prediction.labels
            others, margins = runner_ups(scores, labels)
            added = scores - from_window
            rows = np.arange(len(block))
            entities.append(_entities(prediction, positions))
            columns.append((labels, others, margins, added[rows, labels] - added[rows, others]))
        labels, others, margins, adjustments = map(np.concatenate, zip(*columns))
        doubts = 1 - self.model.confidence.probabilities(margins.astype(float))
        return Decisions(self._joined(shown, blocks, entities), labels, others, margins, adjustments, doubts)

    def predictions(self, tokens: Tokens) -> Iterator[tuple[Tokens, Prediction]]:
        """The tokens in blocks, whose scores take little memory, each with a prediction of every token."""
        for block in self._blocks(tokens, self._block_tokens):
            yield block, self.decode(self.window_scores(block), block)

    def window_scores(self, tokens: Tokens) -> Floats:
        """(tokens, labels), from each token's window alone and without the gate."""
        return self._scored_windows(tokens, uses_gate=False).scores

    def skipped_share(self, tokens: Tokens) -> float:
        """The share of the windows that the gate keeps from the network."""
        blocks = self._blocks(tokens, self._block_tokens)
        scored = [self._scored_windows(block, self._uses_gate).positions for block in blocks]
        return 1 - sum(map(len, scored)) / len(tokens)

    def decode(
        self,
        scores: Floats,
        tokens: Tokens,
        stages: Sequence[Stage] | None = None,
        positions: Ints | None = None,
    ) -> Prediction:
        """All that follows the window scores, which it changes. Calibration tries other `stages`.

        `scores` has a row for each token or, with `positions`, only for those tokens.
        """
        if not len(scores):
            return self._empty_prediction
        stages = self.model.stages if stages is None else stages
        positions = np.arange(len(scores)) if positions is None else positions
        context = Context(tokens, self.forms, self.labels, positions)
        for stage in stages:
            if isinstance(stage, ScoreStage):
                stage.adjust(scores, context)
        labels = self._decoder.best_labels(scores, _run_bounds(positions, tokens.sentence_bounds))
        spans = self.labels.decode(labels)
        prediction = Prediction(scores, labels, spans, _CERTAIN.repeat(len(spans.starts)))
        for stage in stages:
            if isinstance(stage, SpanStage):
                prediction = stage.revise(prediction, context)
        return prediction

    def _predict_block(self, tokens: Tokens) -> _Entities:
        positions, scores = self._scored_windows(tokens, self._uses_gate)
        return _entities(self.decode(scores, tokens, positions=positions), positions)

    def _scored_windows(self, tokens: Tokens, uses_gate: bool) -> ScoredWindows:
        windows = windows_of(self.forms.of(tokens), tokens.sentence_bounds, self._window)
        if len(tokens) < _FEW_TOKENS:
            return self._table.score(windows, uses_gate)
        with one_blas_thread:
            return self._table.score(windows, uses_gate)

    def _without_blanks(self, tokens: Tokens) -> tuple[Tokens, Ints | None]:
        """The tokens that the network is shown and, if it is not shown all, their positions."""
        known = tokens.vocab.ids
        if not self.model.skips_blanks or known.keys().isdisjoint(_BLANKS):
            return tokens, None
        is_shown = np.isin(tokens.ids, [known[word] for word in _BLANKS if word in known], invert=True)
        return tokens.only(is_shown), np.flatnonzero(is_shown)

    def _blocks(self, tokens: Tokens, most_tokens: int) -> Iterator[Tokens]:
        """Runs of whole context blocks. They aim at half of `most_tokens`, as the last may end far later."""
        if not len(tokens):
            return
        context_blocks = tokens.context_block_bounds()
        block_tokens = most_tokens // 2 + 1
        firsts = tokens.sentence_bounds[context_blocks].searchsorted(np.arange(0, len(tokens), block_tokens))
        for first, last in pairwise(sorted({*firsts.tolist(), len(context_blocks) - 1})):
            bounds = tokens.sentence_bounds[context_blocks[first] : context_blocks[last] + 1]
            documents = context_blocks[first : last + 1] - context_blocks[first]
            yield Tokens(tokens.vocab, tokens.ids[bounds[0] : bounds[-1]], bounds - bounds[0], documents)

    def _joined(self, tokens: Tokens, blocks: Sequence[Tokens], entities: Sequence[_Entities]) -> Tagged:
        if not blocks:
            return Tagged(tokens, Spans.empty(self.model.types), _CERTAIN[:0])
        spans, confidences = zip(*entities)
        joined = join_spans(spans, [len(block) for block in blocks], self.model.types)
        return Tagged(tokens, joined, np.concatenate(confidences))


def _run_bounds(positions: Ints, sentence_bounds: Ints) -> Ints:
    """Divides the scored tokens into runs of neighbours. Only `O` lies between, so each is decoded alone."""
    if len(positions) == sentence_bounds[-1]:
        return sentence_bounds
    starts_run = np.empty(len(positions) + 1, bool)
    np.greater(positions[1:] - positions[:-1], _NEIGHBOURS, out=starts_run[1:-1])
    starts_run[positions.searchsorted(sentence_bounds)] = True
    return starts_run.nonzero()[0]


def _entities(prediction: Prediction, positions: Ints) -> _Entities:
    return _Entities(_in_tokens(prediction.spans, positions), prediction.confidences)


def _in_tokens(spans: Spans, positions: Ints) -> Spans:
    """Spans of rows, as spans of tokens. No span has a gap."""
    starts, ends, types, names = spans
    if not len(starts):
        return spans
    new_starts = positions.take(starts)
    return Spans(new_starts, new_starts + (ends - starts), types, names)
