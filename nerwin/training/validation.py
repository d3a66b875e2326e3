"""Scores a model on labelled data that it was not trained on."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nerwin.data.arrays import Bools, Ints, ranges
from nerwin.data.corpus import Corpus, join
from nerwin.data.duplicates import sentence_keys
from nerwin.data.tokens import Spans, Tokens, join_spans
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


def pooled_scores(models: Sequence[Model], validations: Sequence[Validation]) -> dict[str, Any]:
    """The scores of each model on its own data, taken together, as a model stores them."""
    corpus = join([validation.corpus for validation in validations])
    predicted = join_spans(
        [validation.predict(model) for model, validation in zip(models, validations)],
        [len(validation.corpus.tokens) for validation in validations],
    )
    run = max(1, min(_RESAMPLED_RUN, corpus.tokens.sentence_count // _FEWEST_RUNS))
    interval = Resampler(corpus, run).interval(predicted)
    return score(corpus.gold, predicted).to_json() | ({"f1_interval": list(interval)} if interval else {})


# MERGED: Sets parts of the training data aside where there is no dev file.
#
# Neighbouring sentences share names, and so do neighbouring records of an export. What is held out is
# therefore a few long runs of sentences, never a random sample, which would score far too high.
#

NEVER_HELD_OUT = -1
FOLDS = 5
SHARE = 0.1  # of a corpus too large to cross-validate
MOST_TOKENS = 100_000  # held out of it
_RUN_SENTENCES = 200  # the shortest run, where the corpus has that many for each fold


def assign_folds(tokens: Tokens, trusted: Bools, sources: Ints, count: int) -> Ints:
    """The fold of each sentence, from 0 to `count - 1`. Every source is spread over all the folds.

    Only trusted sentences are scored, but every copy of a sentence is in the fold of the first trusted one.
    """
    folds = np.full(tokens.sentence_count, NEVER_HELD_OUT)
    opens_document = np.isin(np.arange(tokens.sentence_count), tokens.document_bounds)
    for source in np.unique(sources[trusted]):
        sentences = np.flatnonzero(trusted & (sources == source))
        folds[sentences] = _runs(opens_document[sentences], count) % count
    _, copies = np.unique(sentence_keys(tokens), return_inverse=True)
    fold_of_copies = np.full(tokens.sentence_count, NEVER_HELD_OUT)
    backwards = np.flatnonzero(trusted)[::-1]  # the last assignment stands
    fold_of_copies[copies[backwards]] = folds[backwards]
    return fold_of_copies[copies]


def _runs(opens_document: Bools, folds: int) -> Ints:
    """Numbers runs of about equal length. A run starts with a document if one starts nearby."""
    sentences = len(opens_document)
    count = folds * max(1, sentences // (folds * _RUN_SENTENCES))
    starts = np.arange(1, count) * sentences // count
    documents = np.append(np.flatnonzero(opens_document), sentences)
    next_documents = documents[documents.searchsorted(starts)]
    starts = np.where(next_documents - starts <= sentences / count / 2, next_documents, starts)
    return starts.searchsorted(np.arange(sentences), "right")
