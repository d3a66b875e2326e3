"""A regularizer is a penalty on weights, applied as a proximal step so that L1 reaches exactly zero.

`REGULARIZERS` drives the config, its reference and the gradient checks: a new one is a class in it.
"""

from dataclasses import dataclass

import numpy as np

from nerwin.data.arrays import Floats
from nerwin.options import option

PENALISED = ("embedding", "projection", "W", "U")  # never a bias


@dataclass(frozen=True)
class Regularizer:
    """No penalty."""

    def value(self, weights: Floats) -> float:
        return 0.0

    def shrink(self, weights: Floats, steps: Floats) -> None:
        """Move each weight to the minimum of `penalty(w) + (w - weight)² / (2 * step)`."""


@dataclass(frozen=True)
class L2(Regularizer):
    """`strength · Σ w²`"""

    strength: float = option(1e-4, "The weight of the penalty.", minimum=0)

    def value(self, weights: Floats) -> float:
        return self.strength * float(np.vdot(weights, weights))

    def shrink(self, weights: Floats, steps: Floats) -> None:
        weights /= 1 + 2 * self.strength * steps


@dataclass(frozen=True)
class L1(Regularizer):
    """`strength · Σ abs(w)`; weights reach exactly zero."""

    strength: float = option(5e-5, "The weight of the penalty.", minimum=0)

    def value(self, weights: Floats) -> float:
        return self.strength * float(np.abs(weights).sum())

    def shrink(self, weights: Floats, steps: Floats) -> None:
        reach = self.strength * steps
        weights -= np.minimum(np.maximum(weights, -reach), reach)


@dataclass(frozen=True)
class ElasticNet(Regularizer):
    """`l1 · Σ abs(w) + l2 · Σ w²`"""

    l1: float = option(2e-5, "The weight of the L1 penalty.", minimum=0)
    l2: float = option(1e-6, "The weight of the L2 penalty.", minimum=0)

    def value(self, weights: Floats) -> float:
        return L1(self.l1).value(weights) + L2(self.l2).value(weights)

    def shrink(self, weights: Floats, steps: Floats) -> None:
        L1(self.l1).shrink(weights, steps)
        L2(self.l2).shrink(weights, steps)


REGULARIZERS: dict[str, type[Regularizer]] = {
    "l2": L2,
    "l1": L1,
    "elastic_net": ElasticNet,
    "none": Regularizer,
}
