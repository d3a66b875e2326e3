"""The kinds of output that can hold an explanation beside each entity."""

import json
from collections.abc import Iterator
from itertools import islice, pairwise

from nerwin.data.entities import Explanation
from nerwin.data.tokens import Tagged
from nerwin.io.documents.parsing import Documents
from nerwin.io.writers import BaseWriter, jsonl, text
from nerwin.io.writers.records import records_of
from nerwin.terminal import printable

_SHOWN = 4  # of a word's features, in text
_WIDEST = 24  # characters; a longer word pushes its own row out of line


def render_explained(
    writer: BaseWriter, documents: Documents, tagged: Tagged, explanations: Iterator[Explanation]
) -> bytes:
    if isinstance(writer, jsonl.Writer):
        return writer.render(documents, tagged, (f', "explanation": {_json(each)}' for each in explanations))
    assert isinstance(writer, text.Writer)
    records, names = records_of(documents, tagged, by_sentence=True), list(tagged.spans.names)
    _, starts, ends, texts, types, scores = records.entities
    lines = []
    for record, (first, last) in zip(records.texts, pairwise(records.entity_bounds)):
        own = slice(first, last)
        lines.append(writer.marked(record, starts[own], ends[own], texts[own], types[own], names))
        for at, explanation in enumerate(islice(explanations, last - first), first):
            entity = f"[{' '.join(texts[at].split())} {names[types[at]]}] {scores[at]}"
            lines += ["", *map(printable, _table(entity, explanation))]
        lines += [""] * (last > first)
    return "\n".join([*lines, ""]).encode("utf-8", "backslashreplace")


def _table(entity: str, explanation: Explanation) -> list[str]:
    token, label, rival, lead, bias, mentions, words = explanation
    rows = [
        (f"{'>' if word.position == 0 else ' '} {word.text}", word.push, _strongest(word.features))
        for word in words
        if word.text is not None
    ]
    if edges := [word.push for word in words if word.text is None]:
        rows.append(("  (sentence edge)", sum(edges), ""))
    rows += [("  (other mentions)", mentions, "")] * bool(mentions) + [("  (bias)", bias, "")]
    width = min(max(len(name) for name, _, _ in rows), _WIDEST)
    return [
        f"  {entity}: {token} is {label} rather than {rival} by {lead:+z.2f}",
        *(f"  {name:{width}} {push:+z6.2f}  {features}".rstrip() for name, push, features in rows),
    ]


def _strongest(features: dict[str, float]) -> str:
    ranked = sorted(features.items(), key=lambda feature: -abs(feature[1]))
    if len(rest := ranked[_SHOWN:]) > 1:
        ranked[_SHOWN:] = [(f"{len(rest)} more", sum(push for _, push in rest))]
    return ", ".join(f"{name} {push:+z.2f}" for name, push in ranked)


def _json(explanation: Explanation) -> str:
    words = [
        word._asdict()
        | {
            "push": round(word.push, 4),
            "features": {name: round(push, 4) for name, push in word.features.items()},
        }
        for word in explanation.words
    ]
    numbers = {name: round(getattr(explanation, name), 4) for name in ("lead", "bias", "mentions")}
    return json.dumps(explanation._asdict() | numbers | {"words": words}, ensure_ascii=False)
