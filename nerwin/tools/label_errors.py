"""Ranks the places where a corpus's labels differ from a second opinion."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nerwin.data.arrays import Bools, Floats, Ints, bounds_of, owners, ranges
from nerwin.data.corpus import Corpus
from nerwin.data.duplicates import sentence_keys, sequence_keys
from nerwin.data.labels import LabelSet
from nerwin.data.tokens import Tokens
from nerwin.evaluation.mistakes import RIGHT, Mention, Mistake, Outcomes, overlapping
from nerwin.evaluation.report import format_mistake
from nerwin.features.hashing import Keys, combined
from nerwin.tagging.pipeline import Pipeline
from nerwin.tagging.workers import map_in_order
from nerwin.tools.quick_training import quick_task
from nerwin.tools.train.preparation import check_trainable
from nerwin.training.fitting import Task, fit
from nerwin.training.progress import Listener
from nerwin.training.validation import Validation

# Evidence is in safe leads. The weights were chosen on errors planted in three corpora.
NAME_WEIGHT = 0.7  # on the log odds, elsewhere, of the proposed labels against the given ones
WORD_FOR, WORD_AGAINST = 0.3, 0.7  # on the log of each word's uses with the proposed type, and the given
# The more a proposal changes, the likelier it is the model's own error, as when it overlooks an odd name.
DOUBTS = {"wrong_type": 0.0, "wrong_boundary": 0.5, "missing": 1.0, "spurious": 2.0}
DOUBT_OF_BOTH = 1.5  # more, where a new boundary comes with a new type
_PRIOR = 0.5  # added to each count

# What the second opinion missed may be spurious, and the other way round.
_KINDS = {"missed": "spurious", "spurious": "missing"}


class OutOfFoldPredictions(NamedTuple):
    """For each token."""

    labels: Ints
    leads: Floats  # of that label over the corpus's, in safe leads


class Suspect(NamedTuple):
    kind: str  # wrong_type, wrong_boundary, spurious or missing
    file: str
    line: int  # of its first token
    score: float  # the weight of the evidence; no probability
    context: str  # the tokens around it, with a space between them
    given: list[Mention]  # one, or none if it is missing
    proposed: list[Mention]  # none if it is spurious
    as_given: int  # other places where the same words are labelled as they are here
    as_proposed: int

    def to_json(self) -> dict[str, Any]:
        sides = {"given": self.given, "proposed": self.proposed}
        return self._asdict() | {side: [one._asdict() for one in found] for side, found in sides.items()}


def rank_suspects(corpus: Corpus, opinion: OutOfFoldPredictions) -> list[Suspect]:
    """Every disagreement, the likeliest to be the corpus's fault first."""
    outcomes = Outcomes(corpus, LabelSet(corpus.spans.names).decode(opinion.labels))
    starts, ends = _disputes(outcomes)
    if not len(starts):
        return []
    given = LabelSet.encode(corpus.spans, len(corpus.tokens))
    names = Precedents(corpus.tokens, given, opinion.labels).count(starts, ends)
    scores = _token_evidence(corpus, given, opinion, starts, ends)
    scores += NAME_WEIGHT * np.log((names.as_proposed + _PRIOR) / (names.as_given + _PRIOR))
    suspects = map(_suspect, outcomes.mistakes(), scores.tolist(), *(counts.tolist() for counts in names))
    return sorted(suspects, key=lambda suspect: -suspect.score)


def _suspect(mistake: Mistake, evidence: float, as_given: int, as_proposed: int) -> Suspect:
    kind, file, line, context, given, proposed = mistake
    kind = _KINDS.get(kind, kind)
    changes_both = kind == "wrong_boundary" and any(one.label != given[0].label for one in proposed)
    score = round(evidence - DOUBTS[kind] - DOUBT_OF_BOTH * changes_both, 3)
    return Suspect(kind, file, line, score, context, given, proposed, as_given, as_proposed)


def _disputes(outcomes: Outcomes) -> tuple[Ints, Ints]:
    """For each of the mistakes, the stretch of tokens that either side marks."""
    given, proposed = outcomes.corpus.spans, outcomes.predicted
    disputed, added = outcomes.of_gold != RIGHT, np.equal(*overlapping(proposed, given))
    starts, ends = (
        np.sort(np.append(ours[disputed], theirs[added])) for ours, theirs in zip(given[:2], proposed[:2])
    )
    firsts, lasts = overlapping(given._replace(starts=starts, ends=ends), proposed)
    met = firsts < lasts
    starts[met] = np.minimum(starts[met], proposed.starts[firsts[met]])
    ends[met] = np.maximum(ends[met], proposed.ends[lasts[met] - 1])
    return starts, ends


def _token_evidence(
    corpus: Corpus, given: Ints, opinion: OutOfFoldPredictions, starts: Ints, ends: Ints
) -> Floats:
    """The mean over the tokens whose labels differ, so that a long name counts as a short one does."""
    at, dispute = ranges(starts, ends), owners(bounds_of(ends - starts))
    differs = given[at] != opinion.labels[at]
    at, dispute = at[differs], dispute[differs]
    types = (LabelSet.type_of(labels) + 1 for labels in (given, opinion.labels))
    against, favour = (np.log(n + _PRIOR) for n in Precedents(corpus.tokens, *types).count(at, at + 1))
    evidence = opinion.leads[at] + WORD_FOR * favour - WORD_AGAINST * against
    return np.bincount(dispute, evidence) / np.bincount(dispute)


# MERGED: How a corpus labels the same words in other places.

LONGEST_PHRASE = 12  # tokens; a longer one has no precedents


class Counts(NamedTuple):
    """For each stretch of text, the other places that label its words in each of the two ways."""

    as_given: Ints
    as_proposed: Ints


class Precedents:
    """`given` and `proposed` have a label for each token. Copies of a labelled sentence count as one."""

    def __init__(self, tokens: Tokens, given: Ints, proposed: Ints) -> None:
        self._tokens, self._given, self._proposed = tokens, given, proposed
        bounds = tokens.sentence_bounds
        keys = combined(*(k.view(np.uint64) for k in (sentence_keys(tokens), sequence_keys(given, bounds))))
        is_first = np.zeros(len(keys), bool)
        is_first[np.unique(keys, return_index=True)[1]] = True
        self._counted: Bools = is_first.repeat(np.diff(bounds))
        self._room = bounds[1:].repeat(np.diff(bounds)) - np.arange(len(tokens))  # up to the sentence's end

    def count(self, starts: Ints, ends: Ints) -> Counts:
        counts = Counts(np.zeros(len(starts), np.intp), np.zeros(len(starts), np.intp))
        ids, lengths = self._tokens.ids, ends - starts
        for length in np.unique(lengths[lengths <= LONGEST_PHRASE]).tolist():
            chosen = (lengths == length).nonzero()[0]
            own = starts[chosen]
            places = (np.isin(ids, ids[own]) & self._counted & (self._room >= length)).nonzero()[0]
            known = np.sort(self._keys(places, length, self._given))
            for total, labels in zip(counts, (self._given, self._proposed)):
                wanted = self._keys(own, length, labels)
                total[chosen] = known.searchsorted(wanted, "right") - known.searchsorted(wanted)
        return counts._replace(as_given=np.maximum(counts.as_given - 1, 0))

    def _keys(self, starts: Ints, length: int, labels: Ints) -> Keys:
        at, bounds = ranges(starts, starts + length), bounds_of(np.full(len(starts), length))
        return combined(*(sequence_keys(v[at], bounds).view(np.uint64) for v in (self._tokens.ids, labels)))


# MERGED: Cross-validation: each sentence is labelled by a small model that saw neither it nor a copy of it.

FOLDS = 6


def assign_folds(corpus: Corpus) -> Ints:
    """Each sentence's fold, from 1. Documents are split up, so that their other mentions can testify."""
    distinct, twins = np.unique(sentence_keys(corpus.tokens), return_inverse=True)
    return 1 + np.random.default_rng(0).permutation(len(distinct))[twins] % FOLDS


def second_opinion(corpus: Corpus, listener: Listener, workers: int = 1) -> OutOfFoldPredictions:
    """A fold whose entities are the corpus's only ones keeps its labels: nothing could speak against them."""
    tokens, folds = corpus.tokens, assign_folds(corpus)
    of_tokens = folds.repeat(np.diff(tokens.sentence_bounds))
    opinion = OutOfFoldPredictions(
        LabelSet.encode(corpus.spans, len(tokens)), np.zeros(len(tokens), np.float32)
    )
    judged = [fold for fold in np.unique(folds).tolist() if (of_tokens[corpus.spans.starts] != fold).any()]
    if not judged:
        return opinion
    task = quick_task(corpus)
    listener.note(f"Looking for suspects: training on {len(judged)} folds.")
    parts = map_in_order(partial(_judge, task, folds), iter(judged), min(workers, len(judged)))
    for part, fold in zip(parts, judged):
        opinion.labels[of_tokens == fold], opinion.leads[of_tokens == fold] = part
    return opinion


def _judge(task: Task, folds: Ints, fold: int) -> OutOfFoldPredictions:
    held = task.corpus.select((folds == fold).nonzero()[0])
    # The fold also serves as dev: an epoch and three biases are too few numbers to learn its errors with.
    model = fit(task.part((folds != fold).nonzero()[0]), Validation(held))
    # A fold holds scattered sentences, so the votes of other mentions are left out.
    pipeline = Pipeline(replace(model, stages=()), held.tokens.vocab)
    given = LabelSet.encode(held.spans, len(held.tokens))
    parts, done = [], 0
    for block, prediction in pipeline.predictions(held.tokens):
        rows = np.arange(len(block))
        margins = prediction.scores[rows, prediction.labels] - prediction.scores[rows, given[done + rows]]
        parts.append((prediction.labels, margins / task.hyperparameters.loss.target_margin))
        done += len(block)
    return OutOfFoldPredictions(*map(np.concatenate, zip(*parts)))


def suspects_of(corpus: Corpus, listener: Listener, workers: int = 1) -> list[Suspect]:
    if not len(corpus.spans.starts):
        return []
    check_trainable(corpus, corpus.files[0])
    return rank_suspects(corpus, second_opinion(corpus, listener, workers))


def suspect_lines(suspects: Sequence[Suspect], most: int) -> Iterator[str]:
    yield f"\nsuspects, likeliest first: {len(suspects):,}" if suspects else "\nNo suspects found."
    for one in suspects[:most]:
        line = format_mistake(Mistake(one.kind, one.file, one.line, one.context, one.given, one.proposed))
        elsewhere = f"  (elsewhere {one.as_proposed:,} as proposed, {one.as_given:,} as here)"
        yield f"  {line}{elsewhere if one.as_proposed or one.as_given else ''}"
    if len(suspects) > most:
        yield f"  and {len(suspects) - most:,} more; --top N or --json lists them"
