"""Brings the header of an older model file up to the current format."""

from typing import Any

from nerwin.tokenize.rules import TokenizerRules


def from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    """A format 2 header that gives the same tags. The arrays are the same in both formats."""
    # The default of each tokenizer rule that format 1 lacks is the behaviour that format 1 had.
    rules = TokenizerRules().to_json() | content["conventions"]
    # Format 1 models were trained and scored with these two faults, and their tags must not change.
    faults = {"discarded_matches_block": True, "clips_terms": True}
    return content | faults | {"conventions": rules}
