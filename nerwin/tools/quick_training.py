"""The small model that tools train for their own use, such as finding wrong labels or choosing text."""

import numpy as np

from nerwin.config import preset_hyperparameters
from nerwin.data.corpus import Corpus
from nerwin.features.featurizer import Featurizer
from nerwin.features.forms import uses_case
from nerwin.features.hashing import KeyIndex
from nerwin.training.task import Task


def quick_task(corpus: Corpus) -> Task:
    """Training with the `fast` preset on the whole corpus, without vectors or gazetteers."""
    featurizer = Featurizer(KeyIndex(np.zeros(0, np.uint64)), [], None, uses_case(corpus.tokens))
    return Task(corpus, featurizer, preset_hyperparameters("fast"), may_hold_out=False)
