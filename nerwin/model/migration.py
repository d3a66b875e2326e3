"""Brings the header of an older model file up to the current format."""

from typing import Any

from nerwin.tokenize.rules import TokenizerRules


def from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    """A format 2 header that gives the same tags. The arrays are the same in both formats."""
    # The default of each tokenizer rule that format 1 lacks is the behaviour that format 1 had.
    rules = TokenizerRules().to_json() | content["conventions"]
    # Format 1 models were trained and scored with these faults, and their tags must not change.
    faults = {"discarded_matches_block": True, "clips_terms": True, "skips_blanks": False}
    slope, offset = content["calibration"]
    stages = [
        {"name": "mentions", "settings": {"weight": content["mention_weight"]}},
        {"name": "confidence", "settings": {"slope": slope, "offset": offset}},
    ]
    kept = {name: value for name, value in content.items() if name not in ("calibration", "mention_weight")}
    return kept | faults | {"conventions": rules, "stages": stages}
