"""Explains each entity by its narrowest decision: the token whose label has the smallest margin.

The margin is split into a part for each feature of each word of the window. A hidden unit's output is
`f(0) + z * slope`, where the slope is that of the secant from 0 to its input z. For ReLU that is the true
slope, 0 or 1. With the slopes held fixed the network is linear, so the parts add up exactly.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from nerwin.data.arrays import Bools, Floats, Ints, bounds_of
from nerwin.data.documents import Documents
from nerwin.data.entities import Explanation, WordPush
from nerwin.data.labels import LabelSet
from nerwin.features.featurizer import ABSENT, AFFIX_SIZES, Features, Featurizer
from nerwin.features.forms import PAIR_CUES, Forms
from nerwin.features.hashing import SEPARATOR, Strings
from nerwin.features.spelling import Spelling
from nerwin.model.model import Model
from nerwin.model.network import ACTIVATIONS, PAD, windows_of
from nerwin.tagging.pipeline import Decisions
from nerwin.tagging.session import Session

_BATCH_WORDS = 1024  # in all the windows that are explained together
EDGE = "sentence edge"


def explanations(session: Session, documents: Documents) -> Iterator[Explanation]:
    """An explanation for each entity, in order."""
    for _, decisions, forms in session.decide(documents):
        yield from _explain_entities(session.model, decisions, forms)


def _explain_entities(model: Model, decisions: Decisions, forms: Forms) -> list[Explanation]:
    tokens, spans, _ = decisions.tagged
    margins = decisions.margins
    narrowest = np.array(
        [start + margins[start:end].argmin() for start, end in zip(spans.starts, spans.ends)]
    )
    windows = windows_of(forms.of(tokens), tokens.sentence_bounds, model.network.window)
    batch_size = _BATCH_WORDS // model.network.window
    found: list[Explanation] = []
    for first in range(0, len(narrowest), batch_size):
        positions = narrowest[first : first + batch_size]
        found += _explain_tokens(model, forms, windows.words(positions), decisions, positions)
    return found


def _explain_tokens(
    model: Model, forms: Forms, form_windows: Ints, decisions: Decisions, positions: Ints
) -> Iterator[Explanation]:
    """Explain the tokens at `positions`. `form_windows` is (tokens, window size), the forms around each."""
    # Number the distinct forms afresh. Padding is the lowest form, so it becomes word 0.
    used_forms = np.unique(np.append(form_windows, PAD))
    windows = used_forms.searchsorted(form_windows)
    words, caseless, cues = forms.parts(used_forms[1:])
    featurizer = model.featurizer
    padding = featurizer.padding()
    own = featurizer.features(words, caseless, cues)
    features = Features._make(np.concatenate(arrays) for arrays in zip(padding, own))

    labels = decisions.labels[positions]
    runner_ups = decisions.runner_ups[positions]
    parts, biases = attribute(model, features, windows, labels, runner_ups)

    # For each word: its text, the names of its parts, and which of those the model has.
    texts: list[str | None] = [None, *words]
    names = [[EDGE] * parts.shape[2], *part_names(model, words, caseless, cues)]
    has_vectors = (used_forms != PAD)[:, None].repeat(len(featurizer.tables), axis=1)
    has_part = np.hstack([features.rows != ABSENT, has_vectors])
    known_parts = [np.flatnonzero(row).tolist() for row in has_part]

    tags = LabelSet(model.types).names()
    centre = windows.shape[1] // 2
    adjustments = decisions.adjustments[positions].tolist()
    rows = zip(windows.tolist(), parts.tolist(), labels, runner_ups, biases.tolist(), adjustments)
    for window, window_parts, label, runner_up, bias, mentions in rows:
        pushes = []
        for position, (word, word_parts) in enumerate(zip(window, window_parts), -centre):
            named_parts = {names[word][part]: word_parts[part] for part in known_parts[word]}
            pushes.append(WordPush(position, texts[word], sum(word_parts), named_parts))
        margin = bias + mentions + sum(word.push for word in pushes)
        token = pushes[centre].text
        assert token is not None
        yield Explanation(token, tags[label], tags[runner_up], margin, bias, mentions, pushes)


def attribute(
    model: Model, features: Features, windows: Ints, labels: Ints, runner_ups: Ints
) -> tuple[Floats, Floats]:
    """Split each window's score for its label, minus that for its runner-up, into parts and a bias.

    The parts are (windows, words, parts): a word's features, and then its pretrained tables.
    The biases are (windows,).
    """
    network = model.network
    weights = network.weights
    vectors = _part_vectors(model, features, windows)

    # The gradient of the margin, first with respect to the scores, and then to the first layer's output.
    window_count = len(windows)
    contrast = np.zeros((window_count, len(LabelSet(model.types))))
    contrast[np.arange(window_count), labels] = 1
    contrast[np.arange(window_count), runner_ups] = -1
    if network.is_linear:
        gradient = contrast
        biases = np.zeros(window_count)
    else:
        activation = ACTIVATIONS[network.activation].apply
        inputs = vectors.sum(axis=2).reshape(window_count, -1)
        z = inputs @ weights["W"] + weights["b"]
        at_zero = activation(np.zeros(1))
        rises = activation(z.copy()) - at_zero  # activations work in place
        slopes = np.divide(rises, z, out=np.zeros_like(z), where=z != 0)
        gradient = contrast @ weights["U"].T
        biases = (gradient * at_zero).sum(axis=1) + contrast @ weights["c"]
        gradient *= slopes
    biases += gradient @ weights["b"]

    word_gradients = (gradient @ weights["W"].T).reshape(*windows.shape, -1)
    return np.einsum("nwpd,nwd->nwp", vectors, word_gradients), biases


def _part_vectors(model: Model, features: Features, windows: Ints) -> Floats:
    """(windows, words, parts, dimensions). A word's input vector is the sum of its parts."""
    weights = model.network.weights
    vectors = [weights["embedding"][features.rows[windows]]]
    pretrained = features.pretrained[windows].astype(float)
    table_bounds = bounds_of([table.dimensions for table in model.featurizer.tables]).tolist()
    for start, end in pairwise(table_bounds):
        projected = pretrained[..., start:end] @ weights["projection"][start:end]
        vectors.append(projected[:, :, None])
    return np.concatenate(vectors, axis=2, dtype=float)


def part_names(model: Model, words: list[str], caseless: Bools, cues: Ints) -> list[list[str]]:
    """For each word, a name for each of its parts, in the order of `feature_keys`."""
    spelling = Spelling(words)
    normalized = _decoded(spelling.normal)
    shapes = _decoded(spelling.shapes(caseless))
    affix_sizes = AFFIX_SIZES.tolist()
    table_names = _table_names(model)
    return [
        [
            f"word={word}",
            f"shape={shape}",
            _cue_name(model.featurizer, word, cue),
            f"word+case={word} {shape[:2]}",
            f"length={len(word)}",
            *(f"prefix={word[:size]}" for size in affix_sizes),
            *(f"suffix={word[-size:]}" for size in affix_sizes),
            *table_names,
        ]
        for word, shape, cue in zip(normalized, shapes, cues)
    ]


def _decoded(strings: Strings) -> list[str]:
    data = strings.codes.astype("<u4").tobytes()
    return data.decode("utf-32-le", "surrogatepass").split(SEPARATOR)


def _cue_name(featurizer: Featurizer, word: str, cue: int) -> str:
    """The feature that depends on a word's neighbours: the next character, or a match in a name list."""
    if cue >= PAIR_CUES:
        return f"pair={word}{chr(cue - PAIR_CUES)}"
    if featurizer.gazetteer is None or not cue:
        return "gazetteer="
    return f"gazetteer={featurizer.gazetteer.lists[LabelSet.type_of(cue)]}"


def _table_names(model: Model) -> list[str]:
    """The pretrained tables are named by their sources if those all differ, else they are numbered."""
    count = len(model.featurizer.tables)
    sources = [table["source"] for table in model.metadata.config.get("embeddings", ())]
    names = sources if len(set(sources)) == count else range(1, count + 1)
    return [f"vectors={name}" for name in names]
