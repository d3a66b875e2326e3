"""An explanation for each entity that tagging finds."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from nerwin.data.arrays import Bools, Floats, Ints, bounds_of
from nerwin.data.entities import Explanation, WordPush
from nerwin.data.labels import LabelSet
from nerwin.features.featurizer import ABSENT, AFFIX_SIZES, Features, Featurizer
from nerwin.features.forms import PAIR_MARKS, Forms
from nerwin.features.hashing import SEPARATOR, Strings
from nerwin.features.spelling import Spelling
from nerwin.io.documents.parsing import Documents
from nerwin.model.model import Model
from nerwin.model.network import ACTIVATIONS, PAD, windows_of
from nerwin.tagging.pipeline import Decisions, Pipeline
from nerwin.tokenize.tokenizer import Tokenizer
from nerwin.tools.decisions import in_passages

if TYPE_CHECKING:
    from nerwin.api.tagger import Tagger

_BATCH_WORDS = 1024
EDGE = "sentence edge"


def explanations(tagger: "Tagger", documents: Documents) -> Iterator[Explanation]:
    """In the order of the entities."""
    for part in in_passages(documents):
        yield from tagger.with_caches(partial(_explain, tagger.model, part))


def _explain(
    model: Model, documents: Documents, tokenizer: Tokenizer, pipeline: Pipeline
) -> list[Explanation]:
    if not len(tokens := documents.tokenize(tokenizer)):
        return []
    decisions, size = pipeline.decide(tokens), model.network.window
    tokens = decisions.tagged.tokens
    starts, ends, *_ = decisions.tagged.spans
    narrowest = np.array([start + decisions.margins[start:end].argmin() for start, end in zip(starts, ends)])
    windows = windows_of(pipeline.forms.of(tokens), tokens.sentence_bounds, size)
    found: list[Explanation] = []
    for first in range(0, len(narrowest), _BATCH_WORDS // size):
        at = narrowest[first : first + _BATCH_WORDS // size]
        found += _explain_windows(model, pipeline.forms, windows.words(at), decisions, at)
    return found


def _explain_windows(
    model: Model, forms: Forms, windows: Ints, decisions: Decisions, at: Ints
) -> Iterator[Explanation]:
    numbers = np.unique(np.append(windows, PAD))
    windows, described = numbers.searchsorted(windows), forms.parts(numbers[1:])
    featurizer, half = model.featurizer, windows.shape[1] // 2
    features = Features._make(map(np.concatenate, zip(featurizer.padding(), featurizer.features(*described))))
    labels, rivals, mentions = (
        decisions.labels[at],
        decisions.runner_ups[at],
        decisions.adjustments[at].tolist(),
    )
    parts, biases = attribute(model, features, windows, labels, rivals)

    texts: list[str | None] = [None, *described[0]]
    names = [[EDGE] * parts.shape[2], *part_names(model, *described)]
    has_vectors = (numbers != PAD)[:, None].repeat(len(featurizer.tables), axis=1)
    known = [row.nonzero()[0].tolist() for row in np.hstack([features.rows != ABSENT, has_vectors])]
    tags = LabelSet(model.types).names()
    for window, pushes, label, rival, bias, others in zip(
        windows.tolist(), parts.tolist(), labels, rivals, biases.tolist(), mentions
    ):
        words = [
            WordPush(position, texts[word], sum(each), {names[word][at]: each[at] for at in known[word]})
            for position, (word, each) in enumerate(zip(window, pushes), -half)
        ]
        lead = bias + others + sum(word.push for word in words)
        yield Explanation(words[half].text or "", tags[label], tags[rival], lead, bias, others, words)


# MERGED: Splits the difference of two labels' scores into a part for each feature of each word of the window.
#
# A hidden unit's output is `f(0) + z * slope`, with the slope of the secant from 0 to its input z. For ReLU
# that is the true slope, 0 or 1. With the slopes held, the network is linear and its terms add up.
#


def attribute(
    model: Model, features: Features, windows: Ints, labels: Ints, rivals: Ints
) -> tuple[Floats, Floats]:
    """The parts, as (windows, words, features and then pretrained tables), and each window's bias."""
    network, weights = model.network, model.network.weights
    edges = bounds_of([table.dimensions for table in model.featurizer.tables]).tolist()
    rows, pretrained = features.rows[windows], features.pretrained[windows].astype(float)
    tables = [pretrained[..., a:b] @ weights["projection"][a:b] for a, b in pairwise(edges)]
    # (windows, words, parts, d)
    vectors = np.concatenate([weights["embedding"][rows], *(t[:, :, None] for t in tables)], 2, dtype=float)
    contrast = np.zeros((len(windows), len(weights.get("c", weights["b"]))))
    contrast[np.arange(len(windows)), labels], contrast[np.arange(len(windows)), rivals] = 1, -1
    pull, bias = contrast, np.zeros(len(windows))
    if not network.is_linear:
        function, pull = ACTIVATIONS[network.activation].apply, contrast @ weights["U"].T
        z = vectors.sum(axis=2).reshape(len(windows), -1) @ weights["W"] + weights["b"]
        at_zero = function(np.zeros(1))
        bias = (pull * at_zero).sum(axis=1) + contrast @ weights["c"]
        pull *= np.divide(function(z.copy()) - at_zero, z, out=np.zeros_like(z), where=z != 0)
    by_word = (pull @ weights["W"].T).reshape(*windows.shape, -1)
    return np.einsum("nwpd,nwd->nwp", vectors, by_word), bias + pull @ weights["b"]


def part_names(model: Model, words: list[str], caseless: Bools, marks: Ints) -> list[list[str]]:
    """For each word, a name for each of its parts, in the order of `feature_keys`."""
    spelling, sizes, tables = Spelling(words), AFFIX_SIZES.tolist(), _table_names(model)
    return [
        [
            f"word={word}",
            f"shape={shape}",
            _mark_name(model.featurizer, word, mark),
            f"word+case={word} {shape[:2]}",
            f"length={len(word)}",
            *(f"prefix={word[:size]}" for size in sizes),
            *(f"suffix={word[-size:]}" for size in sizes),
            *tables,
        ]
        for word, shape, mark in zip(_spelled(spelling.normal), _spelled(spelling.shapes(caseless)), marks)
    ]


def _spelled(strings: Strings) -> list[str]:
    return strings.codes.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass").split(SEPARATOR)


def _mark_name(featurizer: Featurizer, word: str, mark: int) -> str:
    if mark >= PAIR_MARKS:
        return f"pair={word}{chr(mark - PAIR_MARKS)}"
    gazetteer = featurizer.gazetteer
    return "gazetteer=" + (gazetteer.lists[LabelSet.type_of(mark)] if gazetteer and mark else "")


def _table_names(model: Model) -> list[str]:
    """By their sources, where the record has a different one for each."""
    count = len(model.featurizer.tables)
    sources = [table["source"] for table in model.metadata.config.get("embeddings", ())]
    return [f"vectors={name}" for name in (sources if len({*sources}) == count else range(1, count + 1))]
