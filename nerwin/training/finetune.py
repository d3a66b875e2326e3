"""Fine-tunes an existing model without teaching it to forget.

A network that sees only the new data learns that every name is of the new type. So the old corpus is
replayed beside it, and each of the two says nothing about the types that it does not label.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nerwin.data.corpus import Corpus
from nerwin.data.labels import LabelSet
from nerwin.data.tokens import Spans, renamed
from nerwin.evaluation.scores import Scores
from nerwin.model.model import Model
from nerwin.tagging.pipeline import Pipeline
from nerwin.training.supervision import TrainingPart

_NEW_SHARE = 0.1  # the least weight of the new data, as a share of the old corpus's
_MOST_REPEATS = 50


def with_replay(
    new: Sequence[TrainingPart], old: Sequence[Corpus], base: Model, kept: Sequence[str]
) -> list[TrainingPart]:
    """The new parts, repeated if they are small beside the old corpora, and then those."""
    new_size = sum(len(part.corpus.tokens) for part in new)
    old_size = sum(len(corpus.tokens) for corpus in old)
    repeats = int(np.clip(_NEW_SHARE * old_size / new_size, 1, _MOST_REPEATS))
    missing = set(kept).difference(*(corpus.used_types for corpus in old))
    repeated = [part._replace(weight=part.weight * repeats) for part in new]
    replayed = [
        TrainingPart(_filled_in(corpus, base, missing), {*missing, *corpus.used_types}, is_trusted=False)
        for corpus in old
    ]
    return [*repeated, *replayed]


def _filled_in(corpus: Corpus, base: Model, missing: set[str]) -> Corpus:
    """The corpus, with the base model's entities of the missing types wherever they fit."""
    if not missing:
        return corpus
    names = sorted({*missing, *corpus.spans.names})
    gold = renamed(corpus.spans, names)
    found = Pipeline(base, corpus.tokens.vocab).predict(corpus.tokens).spans
    labelled_before = np.append(0, np.cumsum(LabelSet.encode(gold, len(corpus.tokens)) > 0))
    fits = labelled_before[found.ends] == labelled_before[found.starts]
    added = found.only(fits & np.isin(base.types, list(missing))[found.types])
    added_types = np.array([names.index(name) if name in missing else -1 for name in base.types])[added.types]
    starts = np.concatenate([gold.starts, added.starts])
    order = starts.argsort()
    ends = np.concatenate([gold.ends, added.ends])
    types = np.concatenate([gold.types, added_types])
    return replace(corpus, spans=Spans(starts[order], ends[order], types[order], names), exact_spans=None)


def comparison(before: Scores, after: Scores, types: Sequence[str], scored_on: str) -> str:
    """What each old type lost or gained."""
    lines = [f"F1 of the old types on {scored_on}:"]
    width = max(map(len, types))
    for name in types:
        was = 100 * before.labels[name].f1
        now = 100 * after.labels[name].f1
        lines.append(f"  {name:<{width}}  {was:6.2f} -> {now:6.2f}  ({now - was:+.2f})")
    return "\n".join(lines)
