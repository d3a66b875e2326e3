"""The weights that training starts from: random, or those of an earlier model."""

from collections.abc import Sequence

import numpy as np

from nerwin.data.arrays import Floats
from nerwin.data.labels import LabelSet
from nerwin.features.featurizer import ABSENT, FIRST_FEATURE, PADDING, Featurizer
from nerwin.features.subwords import SPREAD
from nerwin.model.model import Model
from nerwin.model.network import ModelOptions, Network

EMBEDDING_SPREAD = 0.01  # near zero, so that a feature that was hardly trained is like an unknown one
PROJECTED_SPREAD = 0.3  # of a pretrained vector's entries after the projection


def random_network(
    featurizer: Featurizer, types: Sequence[str], options: ModelOptions, rng: np.random.Generator
) -> Network:
    def random(rows: int, columns: int, spread: float) -> Floats:
        """Uniform around zero, with `spread` as the standard deviation."""
        return (rng.random((rows, columns), np.float32) - 0.5) * np.float32(spread * 12**0.5)

    labels = len(LabelSet(types))
    inputs = options.window * options.dimensions
    pretrained = featurizer.pretrained_dimensions
    width = options.hidden or labels
    projection_spread = PROJECTED_SPREAD / SPREAD / max(pretrained, 1) ** 0.5
    weights = {
        "embedding": random(FIRST_FEATURE + len(featurizer.vocabulary), options.dimensions, EMBEDDING_SPREAD),
        "projection": random(pretrained, options.dimensions, projection_spread),
        "W": random(inputs, width, inputs**-0.5),
        "b": np.zeros(width, np.float32),
    }
    if options.hidden:
        weights |= {"U": random(width, labels, width**-0.5), "c": np.zeros(labels, np.float32)}
    weights["embedding"][ABSENT] = 0
    return Network(weights, options.activation)


def inherit(network: Network, featurizer: Featurizer, types: Sequence[str], base: Model) -> None:
    """Copies in all that `base` has learned, except the output weights of types that are not kept."""
    weights = network.weights
    old = base.network.weights
    rows = featurizer.vocabulary.find(base.featurizer.vocabulary.keys) + FIRST_FEATURE
    weights["embedding"][rows] = old["embedding"][FIRST_FEATURE:]
    weights["embedding"][PADDING] = old["embedding"][PADDING]
    kept = [name for name in base.types if name in types]
    new_labels = LabelSet(types).labels_of_types(kept)
    old_labels = LabelSet(base.types).labels_of_types(kept)
    by_label = ("W", "b") if network.is_linear else ("U", "c")
    for name in old.keys() - {"embedding"}:
        if name in by_label:
            weights[name][..., new_labels] = old[name][..., old_labels]
        else:
            weights[name][:] = old[name]
