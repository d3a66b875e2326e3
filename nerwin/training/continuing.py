"""Going on from an existing model without teaching it to forget.

A corpus says nothing about a type that it does not label. So the old model fills in the old types that the
new corpus lacks, and the old corpus is not held against the new types.
"""

from dataclasses import replace

import numpy as np

from nerwin.evaluation.scores import Scores
from nerwin.model.model import Model
from nerwin.tagging.predictor import Predictor
from nerwin.text.corpus import Corpus, join, renamed
from nerwin.text.labels import ROLES, labels_of
from nerwin.text.tokens import Spans
from nerwin.training.supervision import Unlabelled


def used_types(corpus: Corpus) -> list[str]:
    return [corpus.spans.names[number] for number in np.unique(corpus.spans.types).tolist()]


def filled_in(corpus: Corpus, base: Model) -> Corpus:
    """The corpus, with the base model's entities of the types that it lacks wherever they fit."""
    used = used_types(corpus)
    lacking = [number for number, name in enumerate(base.types) if name not in used]
    if not lacking:
        return corpus
    names = list(dict.fromkeys([*base.types, *corpus.spans.names]))
    gold = renamed(corpus.spans, names)
    found = Predictor(base, corpus.tokens.lexicon).predict(corpus.tokens).spans
    labelled = np.append(0, np.cumsum(labels_of(gold, len(corpus.tokens)) > 0))
    added = np.isin(found.types, lacking) & (labelled[found.ends] == labelled[found.starts])
    starts, ends, types = (np.concatenate([ours, theirs[added]]) for ours, theirs in zip(gold[:3], found[:3]))
    order = starts.argsort()
    return replace(corpus, spans=Spans(starts[order], ends[order], types[order], names))


def mixed(new: Corpus, old: Corpus | None, base: Model) -> tuple[Corpus, Unlabelled | None]:
    """What to train on, with the base model's types first."""
    corpus = join([filled_in(new, base), *([old] if old else [])])
    names = list(dict.fromkeys([*base.types, *corpus.spans.names]))
    corpus.spans = renamed(corpus.spans, names)
    if old is None:
        return corpus, None
    is_new = np.isin(names, [*base.types, *used_types(old)], invert=True)
    from_old = np.arange(len(corpus.tokens)) >= len(new.tokens)
    return corpus, Unlabelled(from_old, np.append(False, is_new.repeat(len(ROLES))))


def losses_report(before: Scores, after: Scores, types: list[str], scored_on: str) -> str:
    """What each old type lost or gained."""
    lines = [f"F1 of the old types on {scored_on}:"]
    width = max(map(len, types))
    for name in types:
        if name in before.labels and before.labels[name].support:
            was, now = 100 * before.labels[name].f1, 100 * after.labels[name].f1
            lines.append(f"  {name:<{width}}  {was:6.2f} -> {now:6.2f}  ({now - was:+.2f})")
    return "\n".join(lines)
