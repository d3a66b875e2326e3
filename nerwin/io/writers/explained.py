"""Formats the explanation of an entity, as a table to read or as JSON."""

import json
from typing import NamedTuple

from nerwin.data.entities import Explanation

_SHOWN_FEATURES = 4  # of each word, in a table
_MOST_NAME_WIDTH = 24  # characters; a longer word moves only its own row out of line
_JSON_DECIMALS = 4


class _Row(NamedTuple):
    name: str
    push: float
    features: str = ""


def as_table(entity: str, explanation: Explanation) -> list[str]:
    """A heading, and a line for each thing that adds to the margin."""
    rows = []
    edge_pushes = []
    for word in explanation.words:
        if word.text is None:
            edge_pushes.append(word.push)
        else:
            pointer = ">" if word.position == 0 else " "
            rows.append(_Row(f"{pointer} {word.text}", word.push, _strongest(word.features)))
    if edge_pushes:
        rows.append(_Row("  (sentence edge)", sum(edge_pushes)))
    if explanation.mentions:
        rows.append(_Row("  (other mentions)", explanation.mentions))
    rows.append(_Row("  (bias)", explanation.bias))

    width = min(max(len(row.name) for row in rows), _MOST_NAME_WIDTH)
    decision = f"{explanation.token} is {explanation.label} rather than {explanation.rival}"
    lines = [f"  {entity}: {decision} by {explanation.lead:+z.2f}"]
    lines += [f"  {row.name:{width}} {row.push:+z6.2f}  {row.features}".rstrip() for row in rows]
    return lines


def _strongest(features: dict[str, float]) -> str:
    """The features with the largest pushes, and the sum of the others."""
    ranked = sorted(features.items(), key=lambda feature: -abs(feature[1]))
    others = ranked[_SHOWN_FEATURES:]
    if len(others) > 1:
        ranked[_SHOWN_FEATURES:] = [(f"{len(others)} more", sum(push for _, push in others))]
    return ", ".join(f"{name} {push:+z.2f}" for name, push in ranked)


def as_json(explanation: Explanation) -> str:
    words = []
    for word in explanation.words:
        features = {name: round(push, _JSON_DECIMALS) for name, push in word.features.items()}
        words.append(word._asdict() | {"push": round(word.push, _JSON_DECIMALS), "features": features})
    members = explanation._asdict()
    members["words"] = words
    for name in ("lead", "bias", "mentions"):
        members[name] = round(members[name], _JSON_DECIMALS)
    return json.dumps(members, ensure_ascii=False)
