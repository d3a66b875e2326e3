"""What the JSON in a model file may hold, and how that of format 1 is brought up to date.

A checksum shows only that the header is as somebody wrote it, so every part is checked before it is used.
"""

from dataclasses import fields
from pathlib import Path
from typing import Any

from nerwin.data.layout_options import LayoutOptions
from nerwin.errors import DamagedModel
from nerwin.model.json_forms import fits, is_count, nested_at_most, number, one_of, only, optional, sized
from nerwin.model.network import ACTIVATIONS
from nerwin.model.stages import STAGES
from nerwin.options import Rule, rule_of
from nerwin.tokenize.rules import LONGEST_KNOWN_WORD, TokenizerRules

# Each limit is far above what training writes.
_MOST_TYPES = 2000
_MOST_TABLES = 100
_MOST_STAGES = 100
_LONGEST_TYPE_NAME = 1000
_DEEPEST_METADATA = 99


def _option_form(rule: Rule) -> Any:
    if rule.minimum is not None:
        return lambda value: is_count(value) and rule.allows(value)
    return one_of(rule.choices) if rule.choices else str


def _is_relative_path(file: Any) -> bool:
    """On Windows, an absolute path may name another machine."""
    return type(file) is str and not Path(file).anchor


def _is_metadata(value: Any) -> bool:
    return fits(value, _METADATA) and fits(value, nested_at_most(_DEEPEST_METADATA))


_SHARE = number(0, 1)
_LAYOUT = only({field.name: optional(_option_form(rule_of(field))) for field in fields(LayoutOptions)})
_PUNKT = {"abbreviations": [str], "collocations": [[str]], "starters": [str], "contexts": {str: is_count}}
_TOKENIZER_RULES = only(
    {field.name: bool if field.type is bool else [str] for field in fields(TokenizerRules)}
    | {"known_words": [sized(str, LONGEST_KNOWN_WORD)], "punkt": optional(only(_PUNKT))}
)
_SCORES = {
    "labels": {str: {"support": is_count, "predicted": is_count, "correct": is_count}},
    "f1_interval": optional(sized([_SHARE], shortest=2, longest=2)),
}
_COMPARISON = {"teacher": _SHARE, "student": _SHARE, "plain": _SHARE}
# Only the keys that nerwin reads back. The others are just printed.
_CONFIG = {
    "data": optional({"encoding": optional(str), "layout": optional(_LAYOUT), "map": optional({str: str})}),
    "embeddings": optional([{"source": str}]),
    "gazetteers": optional({str: {"names": optional([str])}}),
    "teacher": optional({"agreement": optional(_SHARE), "f1": optional(only(_COMPARISON))}),
}
_METADATA = only(
    {
        "config": _CONFIG,
        "data": {str: [_is_relative_path]},
        "scores": {str: _SCORES},
        "sizes": {str: is_count},
        "epochs": [{"f1": _SHARE, "loss": number(-1e300, 1e300)}],
        "zero_share": _SHARE,
    }
)
_HEADER = {
    "types": sized([sized(str, _LONGEST_TYPE_NAME)], _MOST_TYPES),
    "activation": one_of(ACTIVATIONS),
    "steps": {str: number(2**-40, 2**16)},  # the quantization step of each array of weights
    "cased": bool,
    "tables": sized(
        [only({"splits_words": bool, "cased": bool, "accented": bool, "tells_common_words": bool})],
        _MOST_TABLES,
    ),
    "gazetteer": optional([str]),
    "discarded_matches_block": bool,
    "clips_terms": bool,
    "gate_threshold": optional(number(-1e30, 1e30)),
    "conventions": _TOKENIZER_RULES,
    "stages": sized([{"name": one_of(STAGES), "settings": dict}], _MOST_STAGES),  # each checks its settings
    "skips_blanks": bool,
    "fields": {str: str},
    "record": _is_metadata,
}
# The parts that `from_format_1` reads. What it returns is checked like any other header.
_FORMAT_1_HEADER = {
    "conventions": dict,
    "tables": [dict],
    "calibration": sized(list, shortest=2, longest=2),
    "mention_weight": number(-1e300, 1e300),
}


def check_header(header: dict[str, Any]) -> None:
    """Raises DamagedModel for the first part that nerwin would not have written."""
    _check_parts(header, _HEADER)


def _check_parts(header: dict[str, Any], forms: dict[str, Any]) -> None:
    for name, form in forms.items():
        if name not in header or not fits(header[name], form):
            raise DamagedModel(f"its part {name!r} is not as nerwin writes it")


def from_format_1(header: dict[str, Any]) -> dict[str, Any]:
    """A format 2 header that gives the same tags. The arrays are the same in both formats."""
    _check_parts(header, _FORMAT_1_HEADER)
    header = dict(header)
    slope, offset = header.pop("calibration")
    header["stages"] = [
        {"name": "mentions", "settings": {"weight": header.pop("mention_weight")}},
        {"name": "confidence", "settings": {"slope": slope, "offset": offset}},
    ]
    # The default of each tokenizer rule that format 1 lacks is the behaviour that format 1 had.
    header["conventions"] = TokenizerRules().to_json() | header["conventions"]
    header["tables"] = [table | {"tells_common_words": False} for table in header["tables"]]
    header["gate_threshold"] = None
    # Format 1 models were trained and scored with these faults, and their tags must not change.
    return header | {"discarded_matches_block": True, "clips_terms": True, "skips_blanks": False}
