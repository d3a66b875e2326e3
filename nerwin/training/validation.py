"""Scores a model on labelled data that it was not trained on."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nerwin.data.arrays import Ints, ranges
from nerwin.data.corpus import Corpus, join
from nerwin.data.tokens import Spans, join_spans
from nerwin.evaluation.resampling import Resampler
from nerwin.evaluation.scores import Scores, score
from nerwin.model.model import Model
from nerwin.tagging.pipeline import Pipeline
from nerwin.training.supervision import Unlabelled

_RESAMPLED_RUN = 10  # sentences; neighbours share names, and so mistakes
_FEWEST_RUNS = 20


class Validation(NamedTuple):
    corpus: Corpus
    unlabelled: Unlabelled | None = None  # by the model's types

    def select(self, sentences: Ints) -> "Validation":
        bounds = self.corpus.tokens.sentence_bounds
        unlabelled = self.unlabelled
        if unlabelled:
            tokens = ranges(bounds[sentences], bounds[sentences + 1])
            unlabelled = unlabelled._replace(groups=unlabelled.groups[tokens])
        return Validation(self.corpus.select(sentences), unlabelled)

    def checked(self, predicted: Spans) -> Spans:
        """The predictions of types that the data was labelled for."""
        return self.unlabelled.checked(predicted) if self.unlabelled else predicted

    def predict(self, model: Model) -> Spans:
        tokens = self.corpus.tokens
        return self.checked(Pipeline(model, tokens.vocab).predict(tokens).spans)

    def score(self, predicted: Spans) -> Scores:
        return score(self.corpus.gold, self.checked(predicted))

    def score_model(self, model: Model) -> Scores:
        return self.score(self.predict(model))


def validation_of(corpus: Corpus, types: Sequence[str], is_partial: bool) -> Validation:
    """For a model of these types. A partial corpus says nothing about the types that it lacks."""
    if not is_partial:
        return Validation(corpus)
    lacking = np.isin(types, corpus.used_types, invert=True)
    return Validation(corpus, Unlabelled(np.zeros(len(corpus.tokens), np.int8), lacking[None]))


def pooled_scores(pairs: Sequence[tuple[Model, Validation]]) -> dict[str, Any]:
    """The scores of each model on its own data, taken together, as a model stores them."""
    corpus = join([validation.corpus for _, validation in pairs])
    predicted = join_spans(
        [validation.predict(model) for model, validation in pairs],
        [len(validation.corpus.tokens) for _, validation in pairs],
    )
    scores = score(corpus.gold, predicted).to_json()
    run = max(1, min(_RESAMPLED_RUN, corpus.tokens.sentence_count // _FEWEST_RUNS))
    interval = Resampler(corpus, run).interval(predicted)
    if interval:
        scores["f1_interval"] = list(interval)
    return scores
