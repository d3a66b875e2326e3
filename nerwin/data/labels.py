"""Spans as one numbered label a token: 0 outside, else `1 + 4 * type + role`."""

import numpy as np

from nerwin.data.arrays import Ints, ranges
from nerwin.data.tokens import Spans

OUTSIDE = 0
BEGIN, INSIDE, END, SINGLE = ROLES = range(4)


def label_count(types: int) -> int:
    return 1 + len(ROLES) * types


def labels_of(spans: Spans, length: int) -> Ints:
    labels = np.zeros(length, np.int32)
    first, sizes = 1 + len(ROLES) * spans.types, spans.ends - spans.starts
    labels[ranges(spans.starts, spans.ends)] = (first + INSIDE).repeat(sizes)
    labels[spans.ends - 1] = first + END
    labels[spans.starts] = first + np.where(sizes == 1, SINGLE, BEGIN)
    return labels
