"""From a teacher's tags and types to the student's labels."""

import numpy as np
import pytest

from nerwin.data.labels import LabelSet
from nerwin.data.schemes import SCHEMES, tags_of, touching
from nerwin.data.tokens import Spans, Tokens, Vocab
from nerwin.errors import ConfigError, DataError
from nerwin.tools.distill.scheme import Scheme, mismatches, student_types
from nerwin.training.losses import CrossEntropy
from nerwin.training.supervision import SoftLabels


@pytest.mark.parametrize("name", SCHEMES)
def test_a_sure_teacher_gives_its_spans_in_any_scheme(name):
    tokens = Tokens.of_sentences([["w"] * 9, ["w"] * 3], Vocab())
    spans = Spans(*np.array([[0, 3, 4, 7, 9], [3, 4, 6, 9, 10], [0, 1, 1, 0, 0]]), ["LOC", "PER"])
    if name in ("io", "bare"):  # they cannot part neighbours of one type
        spans = Spans(*(column[~touching(spans, tokens)] for column in spans[:3]), spans.names)
    numbers, written = tags_of(spans, tokens, name)
    tags = sorted(set(written))
    scores = -20.0 * (np.array(written)[numbers, None] != np.array(tags))
    scheme = Scheme.of_tags(tags, "teacher")
    found = scheme.spans(scores, tokens.sentence_bounds)
    assert np.array_equal(found[:3], spans[:3]) and found.names == spans.names
    chances = scheme.distribution(scores, tokens.sentence_bounds)
    assert np.allclose(chances, np.eye(9)[LabelSet.encode(spans, 12)], atol=1e-5)


def test_doubt_about_a_type_is_not_doubt_about_the_boundaries():
    scheme = Scheme.of_tags(["O", "B-LOC", "I-LOC", "B-ORG", "I-ORG"], "teacher")
    scores = np.log(np.array([[0, 0.6, 0, 0.4, 0], [0, 0, 0.6, 0, 0.4]]) + 1e-9)
    chances = scheme.distribution(scores, np.array([0, 2]))
    assert np.allclose(chances[0, [1, 5]], [0.6, 0.4]) and np.allclose(chances[1, [3, 7]], [0.6, 0.4])


def test_types_are_renamed_merged_and_dropped():
    scheme = Scheme.of_tags(["O", "B-GPE", "B-LOC", "B-MISC", "[PAD]"], "teacher")
    scheme.rename({"GPE": "LOC"}, ["DRUG", "LOC"])
    chances = scheme.distribution(np.log([[0.1, 0.3, 0.3, 0.25, 0.05]]), np.array([0, 1]))
    assert np.allclose(chances[0], [0.4, 0, 0, 0, 0, 0, 0, 0, 0.6])
    assert scheme.taught_types() == set(scheme.types[1:])


def test_tags_without_names_are_refused():
    with pytest.raises(DataError, match="id2label"):
        Scheme.of_tags(["LABEL_0", "LABEL_1"], "teacher")


@pytest.mark.parametrize(
    ("gold", "names", "message"),
    [
        (["PERSON"], {}, "none of the teacher's types"),
        (["PERSON"], {"PER": "HUMAN"}, "the gold data has no type 'HUMAN'"),
        (None, {"GPE": "LOC"}, "the teacher has no type 'GPE'"),
        (None, {"PER": "O", "LOC": "O"}, "no type"),
        (None, {"PER": ""}, "cannot be a type's name"),
    ],
)
def test_types_that_cannot_be_matched_are_refused(gold, names, message):
    with pytest.raises(ConfigError, match=message):
        student_types(["LOC", "PER"], gold, names)


def test_types_that_only_one_side_has_are_reported():
    spare, lacking = mismatches({"LOC", "PER"}, ["LOC", "PERSON"])
    assert "no PER," in spare and "--map PER=" in spare and "no PERSON," in lacking
    assert mismatches({"LOC"}, ["LOC"]) == []


def test_soft_labels_keep_a_distribution_and_its_gradient():
    rng = np.random.default_rng(0)
    wanted = np.zeros((3, 9), np.float32)
    wanted[:, [0, 4, 7]] = rng.dirichlet([1, 1, 1], 3)
    targets = SoftLabels.of(wanted).targets(np.array([2, 0]), 9)
    assert np.allclose(targets, wanted[[2, 0]], atol=1e-3)
    assert np.array_equal(SoftLabels.certain(np.array([5])).targets(np.array([0]), 9), np.eye(9)[[5]])
    scores, step = rng.normal(size=(2, 9)), 1e-6 * rng.normal(size=(2, 9))
    (values, gradient), (moved, _) = (
        CrossEntropy().against(at, wanted[:2]) for at in (scores, scores + step)
    )
    assert np.allclose(moved - values, (gradient * step).sum(axis=1), rtol=1e-3)


@pytest.mark.parametrize("padding", ["PAD", "[PAD]", "<pad>", "_PAD_"])
def test_a_padding_tag_is_outside(padding):
    assert Scheme.of_tags([padding, "O", "B-PER", "I-PER"], "teacher").types == ["PER"]


def test_an_iobes_teachers_half_entity_is_not_made_whole():
    """A narrow `B` before a sure `O` loses to `O`, as no legal sequence has both."""
    scores = np.array([[-1, 0, -9, -9, -9], [0, -9, -9, -9, -9]], np.float32)
    assert not len(Scheme.of_types(["PER"]).spans(scores, np.array([0, 2])).starts)
