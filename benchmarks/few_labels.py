"""The few-labels setting: some random sentences of a corpus are labelled, and the rest are only text."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from common import write_columns


def standing_alone(corpus):
    """Each sentence as a document, so that no other mention votes."""
    count = corpus.tokens.sentence_count
    return replace(
        corpus, tokens=replace(corpus.tokens, document_bounds=np.arange(count + 1)), files=[""] * count
    )


def draw(corpus, size, seed, folder):
    """The labelled sentences, their file, and the file of the others."""
    order = np.random.default_rng(seed).permutation(corpus.tokens.sentence_count)
    text = write_columns(standing_alone(corpus.select(np.sort(order[size:]))), Path(folder, "rest.conll"))
    labelled = standing_alone(corpus.select(np.sort(order[:size])))
    return labelled, write_columns(labelled, Path(folder, "train"), shuffle=seed), text
