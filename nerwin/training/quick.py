"""The small model that nerwin trains for its own ends: the `fast` preset, as a test holds it to be."""

import numpy as np

from nerwin.data.corpus import Corpus
from nerwin.features.featurizer import Featurizer
from nerwin.features.forms import uses_case
from nerwin.features.hashing import KeyIndex
from nerwin.model.network import ModelOptions
from nerwin.training.fitting import Task
from nerwin.training.losses import MaxMargin
from nerwin.training.options import Hyperparameters, TrainingOptions
from nerwin.training.regularizers import L2

RECIPE = Hyperparameters(
    ModelOptions(hidden=64, dimensions=32),
    MaxMargin(),
    L2(),
    TrainingOptions(epochs=3, learning_rate=0.005, feature_rate=0.1, dropout=0.15),
)


def quick_task(corpus: Corpus) -> Task:
    featurizer = Featurizer(KeyIndex(np.zeros(0, np.uint64)), [], None, uses_case(corpus.tokens))
    return Task(corpus, featurizer, RECIPE, may_hold_out=False)
