import numpy as np
from conftest import ROOT

from nerwin.data.arrays import owners
from nerwin.data.corpus import join
from nerwin.io.corpora import read_corpus
from nerwin.training.task import assign_folds


def folds_of(corpus, entries=0):
    everyone = np.ones(corpus.tokens.sentence_count, bool)
    return assign_folds(corpus.tokens, everyone, everyone * entries, 5)


def test_folds_are_runs_of_whole_documents_and_duplicates_stay_together():
    corpus = read_corpus([str(ROOT / "data/train.conll")]).corpus
    folds = folds_of(corpus)
    assert np.count_nonzero(np.diff(folds)) == 4 and np.ptp(np.bincount(folds)) < 30
    assert len({*zip(owners(corpus.tokens.document_bounds), folds)}) == len(corpus.files)
    first, second = np.split(folds_of(join([corpus, corpus])), 2)
    assert (first == second).all()


def test_every_entry_is_in_every_fold():
    corpus = read_corpus([str(ROOT / "data/train.conll")]).corpus
    entries = np.arange(corpus.tokens.sentence_count) >= 100
    assert len({*zip(entries, folds_of(corpus, entries))}) == 10
