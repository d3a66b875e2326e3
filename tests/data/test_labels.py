import numpy as np

from nerwin.data.labels import END, NO_TYPE, LabelSet
from nerwin.data.tokens import Spans

LABELS = LabelSet(["LOC", "PER"])


def test_spans_become_labels_and_come_back():
    spans = Spans(np.array([0, 1, 5]), np.array([1, 4, 7]), np.array([1, 0, 1]), LABELS.types)
    labels = LABELS.encode(spans, 7)
    assert [LABELS.names()[label] for label in labels] == [
        "S-PER",
        "B-LOC",
        "I-LOC",
        "E-LOC",
        "O",
        "B-PER",
        "E-PER",
    ]
    assert LABELS.type_of(labels).tolist() == [1, 0, 0, 0, NO_TYPE, 1, 1]
    np.testing.assert_equal(tuple(LABELS.decode(labels)), tuple(spans))


def test_values_move_between_types_roles_and_labels():
    names = np.array(LABELS.names())
    assert LABELS.by_role(names[None])[0, :, END].tolist() == ["E-LOC", "E-PER"]
    assert LABELS.per_label(9, np.array([1, 2])).tolist() == [9, 1, 1, 1, 1, 2, 2, 2, 2]
    assert names[LABELS.labels_of_types(["PER"])].tolist() == ["O", "B-PER", "I-PER", "E-PER", "S-PER"]
