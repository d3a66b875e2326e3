"""What is to be learned, and its split into training and validation data where there is no dev file."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Bools, Ints
from nerwin.data.corpus import Corpus
from nerwin.data.duplicates import sentence_keys
from nerwin.data.tokens import Tokens
from nerwin.features.featurizer import Featurizer
from nerwin.model.model import Model
from nerwin.training.options import Hyperparameters
from nerwin.training.progress import Listener
from nerwin.training.supervision import Supervision
from nerwin.training.validation import Validation

FOLDS = 5
NEVER_HELD_OUT = -1
# A corpus is small if it has few tokens, or not many more and few entities.
SMALL_TOKENS = 50_000
_SPARSE_TOKENS, _SPARSE_ENTITIES = 100_000, 2000
_HELD_OUT_SHARE = 0.1  # of a larger corpus
_MOST_HELD_OUT = 100_000  # tokens
_RUN_SENTENCES = 200  # the shortest run, where the corpus has that many for each fold


class UnlabelledText(NamedTuple):
    tokens: Tokens  # for self-training
    featurizer: Featurizer  # the task's, with any vectors that were learned from the text


class Fold(NamedTuple):
    """What one network trains on, and what it is scored on."""

    trained: Bools | None = None  # (tokens,); by default, all
    validation: Validation | None = None


@dataclass
class Task:
    corpus: Corpus
    featurizer: Featurizer  # before this corpus's features are added
    hyperparameters: Hyperparameters
    base: Model | None = None  # the model to fine-tune
    supervision: Supervision = field(default_factory=Supervision)
    listener: Listener = field(default_factory=Listener)
    text: UnlabelledText | None = None
    measure: str = "dev F1"  # what a score on dev is called
    may_hold_out: bool = True  # where there is no dev
    given_fold: Fold | None = None  # what to hold out, where the caller has held it out of other training
    fits_biases: bool = True
    wants_gate: bool = False  # only a model that is kept is worth one

    @property
    def is_small(self) -> bool:
        """Whether training several networks takes only seconds, and gains much."""
        tokens = len(self.corpus.tokens)
        is_sparse = tokens <= _SPARSE_TOKENS and len(self.corpus.spans.starts) <= _SPARSE_ENTITIES
        return tokens <= SMALL_TOKENS or is_sparse

    def restricted(self, trained: Bools | None) -> "Task":
        """The task on only these tokens, and without its unlabelled text."""
        weights = self.supervision.weights
        if trained is not None:
            weights = trained.astype(np.float32) if weights is None else weights * trained
        return replace(
            self, supervision=replace(self.supervision, weights=weights), text=None, may_hold_out=False
        )

    def folds(self) -> list[Fold]:
        """Several if the corpus is small, else one. Each has entities to train on and to be scored on."""
        if self.given_fold:
            return [self.given_fold]
        tokens = self.corpus.tokens
        lengths = np.diff(tokens.sentence_bounds)
        firsts = tokens.sentence_bounds[:-1]
        trusted = self.supervision.are_trusted(firsts)
        trusted_tokens = int(lengths[trusted].sum())
        count = FOLDS
        if not self.is_small and trusted_tokens > SMALL_TOKENS:
            count = round(max(1 / _HELD_OUT_SHARE, trusted_tokens / _MOST_HELD_OUT))
        entries = (
            np.zeros_like(firsts) if self.supervision.entries is None else self.supervision.entries[firsts]
        )
        sentence_folds = assign_folds(tokens, trusted, entries, count)
        token_folds = sentence_folds.repeat(lengths)

        entity_folds = token_folds[self.corpus.spans.starts]
        scored_folds = np.unique(entity_folds[self.supervision.are_trusted(self.corpus.spans.starts)])
        usable = [fold for fold in scored_folds if (entity_folds != fold).any()]
        whole = Validation(self.corpus, self.supervision.unlabelled)
        return [
            Fold(token_folds != fold, whole.select(np.flatnonzero((sentence_folds == fold) & trusted)))
            for fold in (usable if self.is_small else usable[-1:])
        ]


def assign_folds(tokens: Tokens, trusted: Bools, entries: Ints, count: int) -> Ints:
    """The fold of each sentence, from 0 to `count - 1`. Every entry of the corpus is spread over all folds.

    Neighbouring sentences share names, and so do neighbouring records of an export. A fold is therefore a few
    long runs of sentences, never a random sample, which would score far too high. Only trusted sentences are
    scored, but every copy of a sentence is in the fold of the first trusted one.
    """
    folds = np.full(tokens.sentence_count, NEVER_HELD_OUT)
    opens_document = np.isin(np.arange(tokens.sentence_count), tokens.document_bounds)
    for entry in np.unique(entries[trusted]):
        sentences = np.flatnonzero(trusted & (entries == entry))
        folds[sentences] = _runs(opens_document[sentences], count) % count
    _, copies = np.unique(sentence_keys(tokens), return_inverse=True)
    fold_of_copies = np.full(tokens.sentence_count, NEVER_HELD_OUT)
    backwards = np.flatnonzero(trusted)[::-1]  # of several assignments, the last one stands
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
