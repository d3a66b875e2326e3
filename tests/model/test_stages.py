from dataclasses import dataclass, replace

import numpy as np
import pytest

import nerwin
from nerwin.data.labels import OUTSIDE, SINGLE, LabelSet
from nerwin.data.tokens import Tokens, Vocab
from nerwin.features.forms import Forms
from nerwin.model.stages import STAGES, LabelBias, MentionVotes
from nerwin.model.stages.base import Context, ScoreStage, SpanStage

LABELS = LabelSet(["LOC", "PER"])
LOC, PER = LABELS.label(0, SINGLE), LABELS.label(1, SINGLE)
TEXT = "She flew to London with Maria Okafor."


def votes(words, documents):
    """What the votes add to each one-word sentence, where only the first is sure to be a person."""
    tokens = Tokens.of_sentences([[word] for word in words], Vocab())
    tokens.document_bounds = np.array(documents)
    forms = Forms(tokens.vocab, cased=True, gazetteer=None)
    forms.of(tokens)
    scores = np.zeros((len(words), len(LABELS)), np.float32)
    scores[0, PER] = 20
    adjusted = scores.copy()
    MentionVotes(weight=2).adjust(adjusted, Context(tokens, forms, LABELS, np.arange(len(words))))
    return adjusted - scores


def test_a_sure_mention_votes_for_its_type_at_the_others_but_not_at_itself():
    added = votes(["Jordan", "JORDAN", "Paris"], [0, 3])
    assert added[1, LABELS.label_types == 1] == pytest.approx(2 / 1.3)
    assert added[1, [OUTSIDE, LOC]] == pytest.approx(0, abs=1e-6)
    assert np.ptp(added[0]) < 1e-6
    assert not added[2].any()


@pytest.mark.parametrize(
    ("words", "documents"),
    [
        (["Jordan", "jordan"], [0, 2]),
        (["Jordan", "said", "Jordan", "left"], [0, 2, 4]),
        (["Jordan", *["said"] * 63, "Jordan", "left"], [0, 66]),
    ],
    ids=["lower case", "another document", "another context block"],
)
def test_votes_stay_within_their_bounds(words, documents):
    assert not votes(words, documents).any()


def test_the_bias_acts_on_outside_and_on_each_entity_once():
    biases = dict(zip(LABELS.names(), LabelBias(outside_bias=1, entity_cost=2).per_label(LABELS)))
    assert [biases[tag] for tag in ("O", "B-PER", "I-PER", "E-PER", "S-PER")] == [-1, -2, 0, 0, -2]


@dataclass(frozen=True)
class BarLabels(ScoreStage):
    barred: np.ndarray

    def adjust(self, scores, context):
        scores[:, self.barred] = -1000

    def save(self):
        return {}, {"barred": self.barred}

    @classmethod
    def load(cls, settings, arrays):
        return cls(arrays["barred"])


@dataclass(frozen=True)
class DropShortSpans(SpanStage):
    shortest: int

    def revise(self, prediction, context):
        kept = prediction.spans.ends - prediction.spans.starts >= self.shortest
        return prediction._replace(
            spans=prediction.spans.only(kept), confidences=prediction.confidences[kept]
        )


@pytest.mark.parametrize(
    "stage", [BarLabels(np.arange(1, 13, dtype=np.int32)), DropShortSpans(2)], ids=["score", "span"]
)
def test_a_new_stage_is_one_class_and_one_line(run, model_path, monkeypatch, stage):
    """It is then saved and loaded, and acts in tagging, explaining and scoring."""
    monkeypatch.setitem(STAGES, "new", type(stage))

    model = nerwin.load(model_path).model
    assert [entity.text for entity in nerwin.Tagger(model).tag(TEXT)] == ["London", "Maria Okafor"]
    nerwin.Tagger(replace(model, stages=(*model.stages, stage))).save("model.nerwin")
    tagger = nerwin.load()
    tagged = run("tag", stdin=TEXT).stdout
    assert "[Maria Okafor PER]" in tagged and "[London LOC]" not in tagged
    assert [why.label[2:] for _, why in tagger.explain(TEXT)] == ["PER"] * tagged.count("[")
    assert run("tag", "--output", "gold.jsonl", "--model", model_path, stdin=TEXT).exit_code == 0
    assert nerwin.evaluate(tagger, "gold.jsonl").recall == 0.5
