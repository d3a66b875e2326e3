"""Quantizes weights to small whole numbers times a power of two.

Sums of such numbers are exact in float32, so a word gets the same scores whichever batch, BLAS kernel or
worker it meets, and a saved model is the trained one to the last bit.
"""

import math

import numpy as np

from nerwin.data.arrays import Floats, Ints

_BITS = {"embedding": 7, "projection": 9, "W": 9, "U": 9}  # beside the sign
_BIAS_BITS = 14


def step_for(largest: float, bits: int) -> float:
    """The smallest power of two in whose multiples `largest` fits into `bits` bits."""
    return 2.0 ** math.ceil(math.log2(max(largest, 2**-20) / (2**bits - 1)))


def to_steps(name: str, weights: Floats) -> tuple[Ints, float]:
    bits = _BITS.get(name, _BIAS_BITS)
    largest = max(weights.max(initial=0), -weights.min(initial=0))
    step = step_for(float(largest), bits)
    return np.rint(weights / step).astype(np.int8 if bits < 8 else np.int16), step


def from_steps(steps: Ints, step: float | np.float32) -> Floats:
    return np.multiply(steps, step, dtype=np.float32)


def rounded(weights: dict[str, Floats]) -> dict[str, Floats]:
    return {name: from_steps(*to_steps(name, array)) for name, array in weights.items()}
