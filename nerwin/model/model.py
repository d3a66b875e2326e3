"""Everything that tagging needs, and the record of how it was trained."""

from dataclasses import dataclass, field
from typing import Any

from nerwin.features.featurizer import Featurizer
from nerwin.model.gate import Gate
from nerwin.model.network import Network
from nerwin.model.stages.base import Stage
from nerwin.model.stages.confidence import Confidence
from nerwin.model.training_hashes import TrainingHashes
from nerwin.tokenize.rules import TokenizerRules


@dataclass(frozen=True)
class ModelMetadata:
    config: dict[str, Any] = field(default_factory=dict)  # with file names in place of paths
    data: dict[str, list[str]] = field(default_factory=dict)  # the train, dev and test files
    # By split: "dev", "held-out", "cross-validated" or "test". Each may have an "f1_interval" of two shares.
    scores: dict[str, dict[str, Any]] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)  # of the training data
    epochs: list[dict[str, float]] = field(default_factory=list)
    zero_share: float = 0.0  # of the weights under the regularizer, before they were rounded


@dataclass(frozen=True, eq=False)
class Model:
    """Nothing changes it, so threads can share one. The caches of tagging are in each `Pipeline`."""

    types: list[str]
    featurizer: Featurizer
    network: Network
    stages: tuple[Stage, ...] = ()
    gate: Gate | None = None  # fitted to this network; without it, every window is scored
    rules: TokenizerRules = field(default_factory=TokenizerRules)
    skips_blanks: bool = True  # training drops white-space tokens, so tagging passes over them
    fields: dict[str, str] = field(default_factory=dict)  # of the Label Studio export that it learned from
    metadata: ModelMetadata = field(default_factory=ModelMetadata)
    hashes: TrainingHashes = field(default_factory=TrainingHashes)

    @property
    def confidence(self) -> Confidence:
        """What turns a margin into a probability."""
        return next((stage for stage in self.stages if isinstance(stage, Confidence)), Confidence())
