"""A linear test on a window's word vectors that finds most of the windows which are certainly `O`.

Tagging gives those `O` without running the network. `training/gate.py` fits the test.
"""

from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Floats, Ints
from nerwin.model.quantization import step_for

_BITS = 7


class Gate(NamedTuple):
    """A window needs the network if `x · weights > threshold`, where `x` is its word vectors."""

    weights: Ints  # (window, dimensions), int8
    threshold: float

    @classmethod
    def quantized(cls, weights: Floats, threshold: float) -> "Gate":
        step = step_for(float(np.abs(weights).max()), _BITS)
        return cls(np.rint(weights / step).astype(np.int8), float(threshold / step))
