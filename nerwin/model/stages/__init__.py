"""The steps of tagging that follow the network. A new one is a module here and a line in `STAGES`."""

from nerwin.model.stages.base import Stage
from nerwin.model.stages.bias import LabelBias
from nerwin.model.stages.confidence import Confidence
from nerwin.model.stages.mentions import MentionVotes

# By the name under which a model file holds each.
STAGES: dict[str, type[Stage]] = {
    "bias": LabelBias,
    "mentions": MentionVotes,
    "confidence": Confidence,
}
