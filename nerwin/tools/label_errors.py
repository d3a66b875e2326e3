"""Finds the labels of a corpus that are most likely to be wrong.

Cross-validation labels each sentence with a small model that saw neither it nor a copy of it. Each place
where that prediction differs from the corpus is a suspect. Suspects are ranked by the model's margin and by
how the corpus labels the same words elsewhere.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nerwin.data.arrays import Bools, Floats, Ints, bounds_of, owners, ranges
from nerwin.data.corpus import Corpus
from nerwin.data.duplicates import sentence_keys, sequence_keys
from nerwin.data.labels import NO_TYPE, LabelSet
from nerwin.data.tokens import Tokens
from nerwin.evaluation.mistakes import Mention, Mistake, Outcomes, overlapping
from nerwin.evaluation.report import format_mistake
from nerwin.features.hashing import Keys, combined
from nerwin.tagging.pipeline import Pipeline
from nerwin.tagging.workers import map_in_order
from nerwin.tools.quick_training import quick_task
from nerwin.tools.train.preparation import check_trainable
from nerwin.training.fitting import fit
from nerwin.training.progress import Listener
from nerwin.training.task import Task
from nerwin.training.validation import Validation

FOLDS = 6
_FEWEST_ENTITIES = 5
LONGEST_PHRASE = 12  # tokens; other occurrences of a longer one are not counted

# Evidence is measured in target margins. The weights were chosen on errors planted in three corpora.
NAME_WEIGHT = 0.7  # on the log odds, elsewhere in the corpus, of the proposed labels against the given ones
WORD_WEIGHT_FOR = 0.3  # on the log of each word's uses with the proposed type
WORD_WEIGHT_AGAINST = 0.7  # on the log of its uses with the given type
# The more a proposal changes, the more likely it is the model's own error, as when it misses an odd name.
PENALTIES = {"wrong_type": 0.0, "wrong_boundary": 0.5, "missing": 1.0, "spurious": 2.0}
NEW_TYPE_PENALTY = 1.5  # added when a new boundary comes with a new type
_SMOOTHING = 0.5  # added to each count

# An entity that the model missed may be spurious in the corpus, and the other way round.
_SUSPECT_KINDS = {"missed": "spurious", "spurious": "missing"}


class Suspect(NamedTuple):
    kind: str  # wrong_type, wrong_boundary, spurious or missing
    file: str
    line: int  # of its first token
    score: float  # the weight of the evidence; not a probability
    context: str  # the tokens around it, with a space between them
    given: list[Mention]  # one, or none if it is missing
    proposed: list[Mention]  # none if it is spurious
    as_given: int  # other places where the same words are labelled as they are here
    as_proposed: int  # places where they are labelled as proposed

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {
            "given": [mention._asdict() for mention in self.given],
            "proposed": [mention._asdict() for mention in self.proposed],
        }


class OutOfFoldPredictions(NamedTuple):
    """Both arrays are (tokens,)."""

    labels: Ints
    margins: Floats  # of that label over the corpus's label, in target margins


def suspects_of(corpus: Corpus, listener: Listener, workers: int = 1) -> list[Suspect]:
    """Every disagreement with cross-validation, the most likely error first."""
    if not len(corpus.spans.starts):
        return []
    check_trainable(corpus, corpus.files[0])
    return rank_suspects(corpus, predict_out_of_fold(corpus, listener, workers))


def suspect_lines(suspects: Sequence[Suspect], most: int) -> Iterator[str]:
    """What `check --suspects` prints."""
    yield f"\nsuspects, likeliest first: {len(suspects):,}" if suspects else "\nNo suspects found."
    for suspect in suspects[:most]:
        kind, file, line, _, context, given, proposed, as_given, as_proposed = suspect
        text = format_mistake(Mistake(kind, file, line, context, given, proposed))
        if as_proposed or as_given:
            text += f"  (elsewhere {as_proposed:,} as proposed, {as_given:,} as here)"
        yield f"  {text}"
    if len(suspects) > most:
        yield f"  and {len(suspects) - most:,} more; --top N or --json lists them"


def assign_folds(corpus: Corpus) -> Ints:
    """Each sentence's fold, from 1. Equal sentences share a fold.

    Documents are split across folds, so that the model learns from a name's other mentions.
    """
    distinct, distinct_of_sentence = np.unique(sentence_keys(corpus.tokens), return_inverse=True)
    distinct_folds = 1 + np.random.default_rng(0).permutation(len(distinct)) % FOLDS
    return distinct_folds[distinct_of_sentence]


def predict_out_of_fold(corpus: Corpus, listener: Listener, workers: int = 1) -> OutOfFoldPredictions:
    """A fold keeps its labels if the other folds have too few entities to learn from."""
    tokens = corpus.tokens
    sentence_folds = assign_folds(corpus)
    token_folds = sentence_folds.repeat(np.diff(tokens.sentence_bounds))
    entity_folds = token_folds[corpus.spans.starts]
    folds = [
        fold
        for fold in np.unique(sentence_folds).tolist()
        if (entity_folds != fold).sum() >= _FEWEST_ENTITIES
    ]
    labels = LabelSet.encode(corpus.spans, len(tokens))
    margins = np.zeros(len(tokens), np.float32)
    if folds:
        predict = partial(_predict_fold, quick_task(corpus), sentence_folds)
        listener.note(f"Looking for suspects: training on {len(folds)} folds.")
        parts = map_in_order(predict, iter(folds), min(workers, len(folds)))
        for part, fold in zip(parts, folds):
            is_in_fold = token_folds == fold
            labels[is_in_fold] = part.labels
            margins[is_in_fold] = part.margins
    return OutOfFoldPredictions(labels, margins)


def _predict_fold(task: Task, sentence_folds: Ints, fold: int) -> OutOfFoldPredictions:
    is_held_out = sentence_folds == fold
    held_out = task.corpus.select(np.flatnonzero(is_held_out))
    # The fold also serves as dev data: the choice of an epoch and three biases cannot memorize its errors.
    trained = ~is_held_out.repeat(np.diff(task.corpus.tokens.sentence_bounds))
    model = fit(task.restricted(trained), Validation(held_out))
    # A fold holds scattered sentences, so the votes of other mentions are left out.
    pipeline = Pipeline(replace(model, stages=()), held_out.tokens.vocab)
    given = LabelSet.encode(held_out.spans, len(held_out.tokens))
    labels = []
    margins = []
    start = 0
    for block, prediction in pipeline.predictions(held_out.tokens):
        rows = np.arange(len(block))
        predicted_scores = prediction.scores[rows, prediction.labels]
        given_scores = prediction.scores[rows, given[start + rows]]
        labels.append(prediction.labels)
        margins.append((predicted_scores - given_scores) / task.hyperparameters.loss.target_margin)
        start += len(block)
    return OutOfFoldPredictions(np.concatenate(labels), np.concatenate(margins))


def rank_suspects(corpus: Corpus, predictions: OutOfFoldPredictions) -> list[Suspect]:
    proposed = LabelSet(corpus.spans.names).decode(predictions.labels)
    outcomes = Outcomes(corpus, proposed)
    starts, ends = _disputed_spans(outcomes)
    if not len(starts):
        return []
    given = LabelSet.encode(corpus.spans, len(corpus.tokens))
    as_given, as_proposed = PhraseCounter(corpus.tokens, given, predictions.labels).count(starts, ends)
    evidence = _token_evidence(corpus.tokens, given, predictions, starts, ends)
    evidence += NAME_WEIGHT * np.log((as_proposed + _SMOOTHING) / (as_given + _SMOOTHING))
    suspects = map(_suspect, outcomes.mistakes(), evidence.tolist(), as_given.tolist(), as_proposed.tolist())
    return sorted(suspects, key=lambda suspect: -suspect.score)


def _suspect(mistake: Mistake, evidence: float, as_given: int, as_proposed: int) -> Suspect:
    kind, file, line, context, given, proposed = mistake
    kind = _SUSPECT_KINDS.get(kind, kind)
    score = evidence - PENALTIES[kind]
    if kind == "wrong_boundary" and any(mention.label != given[0].label for mention in proposed):
        score -= NEW_TYPE_PENALTY
    return Suspect(kind, file, line, round(score, 3), context, given, proposed, as_given, as_proposed)


def _disputed_spans(outcomes: Outcomes) -> tuple[Ints, Ints]:
    """The start and end of each mistake, widened to cover the proposed entities that overlap it."""
    proposed = outcomes.predicted
    starts = outcomes.mistake_spans.starts.copy()
    ends = outcomes.mistake_spans.ends.copy()
    firsts, lasts = overlapping(outcomes.mistake_spans, proposed)
    overlaps = firsts < lasts
    starts[overlaps] = np.minimum(starts[overlaps], proposed.starts[firsts[overlaps]])
    ends[overlaps] = np.maximum(ends[overlaps], proposed.ends[lasts[overlaps] - 1])
    return starts, ends


def _token_evidence(
    tokens: Tokens, given: Ints, predictions: OutOfFoldPredictions, starts: Ints, ends: Ints
) -> Floats:
    """For each span, the mean evidence of its tokens whose labels differ. A sum would favour long names."""
    positions = ranges(starts, ends)
    spans = owners(bounds_of(ends - starts))
    differs = given[positions] != predictions.labels[positions]
    positions = positions[differs]
    spans = spans[differs]
    # The values that are hashed must not be negative.
    given_types = LabelSet.type_of(given) - NO_TYPE
    proposed_types = LabelSet.type_of(predictions.labels) - NO_TYPE
    uses = PhraseCounter(tokens, given_types, proposed_types).count(positions, positions + 1)
    in_favour = WORD_WEIGHT_FOR * np.log(uses.as_proposed + _SMOOTHING)
    against = WORD_WEIGHT_AGAINST * np.log(uses.as_given + _SMOOTHING)
    evidence = predictions.margins[positions] + in_favour - against
    return np.bincount(spans, evidence) / np.bincount(spans)


class PhraseUses(NamedTuple):
    """For each phrase, the number of other places where the corpus labels it in each of the two ways."""

    as_given: Ints
    as_proposed: Ints


class PhraseCounter:
    """Counts how a corpus labels the same words in other places.

    `given` and `proposed` are (tokens,). Copies of a sentence with the same labels count once.
    """

    def __init__(self, tokens: Tokens, given: Ints, proposed: Ints) -> None:
        self._ids = tokens.ids
        self._given = given
        self._proposed = proposed
        bounds = tokens.sentence_bounds
        lengths = np.diff(bounds)
        keys = _labelled_keys(tokens.ids, given, bounds)
        _, first_copies = np.unique(keys, return_index=True)
        is_first_copy = np.zeros(len(keys), bool)
        is_first_copy[first_copies] = True
        self._is_counted: Bools = is_first_copy.repeat(lengths)
        self._to_sentence_end = bounds[1:].repeat(lengths) - np.arange(len(tokens))

    def count(self, starts: Ints, ends: Ints) -> PhraseUses:
        as_given = np.zeros(len(starts), np.intp)
        as_proposed = np.zeros(len(starts), np.intp)
        lengths = ends - starts
        for length in np.unique(lengths[lengths <= LONGEST_PHRASE]).tolist():
            phrases = np.flatnonzero(lengths == length)
            phrase_starts = starts[phrases]
            is_first_word = np.isin(self._ids, self._ids[phrase_starts])
            candidates = np.flatnonzero(is_first_word & self._is_counted & (self._to_sentence_end >= length))
            known = np.sort(self._keys(candidates, length, self._given))
            as_given[phrases] = _occurrences(known, self._keys(phrase_starts, length, self._given))
            as_proposed[phrases] = _occurrences(known, self._keys(phrase_starts, length, self._proposed))
        elsewhere = np.maximum(as_given - 1, 0)  # each phrase has found itself
        return PhraseUses(elsewhere, as_proposed)

    def _keys(self, starts: Ints, length: int, labels: Ints) -> Keys:
        positions = ranges(starts, starts + length)
        bounds = bounds_of(np.full(len(starts), length))
        return _labelled_keys(self._ids[positions], labels[positions], bounds)


def _labelled_keys(ids: Ints, labels: Ints, bounds: Ints) -> Keys:
    """A hash of each group's words together with their labels."""
    word_keys = sequence_keys(ids, bounds).view(np.uint64)
    label_keys = sequence_keys(labels, bounds).view(np.uint64)
    return combined(word_keys, label_keys)


def _occurrences(sorted_keys: Keys, wanted: Keys) -> Ints:
    return sorted_keys.searchsorted(wanted, "right") - sorted_keys.searchsorted(wanted)
