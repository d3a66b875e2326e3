"""Sets parts of the training data aside where there is no dev file.

Neighbouring sentences share names, and so do neighbouring records of an export. What is held out is
therefore a few long runs of sentences, never a random sample, which would score far too high.
"""

import numpy as np

from nerwin.text.arrays import Bools, Ints
from nerwin.text.duplicates import sentence_keys
from nerwin.text.tokens import Tokens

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
