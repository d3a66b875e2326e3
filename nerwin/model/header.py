"""What the JSON in a model file may hold. Checksums show only that it is as somebody wrote it.

A form is a type, a test, a list of one form, `{str: form}`, or the forms of named members.
"""

from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from nerwin.data.layout_options import LayoutOptions
from nerwin.io.json_values import is_too_deep
from nerwin.model.network import ACTIVATIONS
from nerwin.tokenize.rules import LONGEST_KNOWN_WORD, TokenizerRules

_MOST_TYPES, _MOST_TABLES, _LONGEST_NAME = 2000, 100, 1000  # far above what training writes


def _fits(value: Any, form: Any) -> bool:
    if isinstance(form, list):
        return type(value) is list and all(_fits(item, form[0]) for item in value)
    if isinstance(form, dict):
        if type(value) is not dict:
            return False
        if str in form:
            return all(_fits(item, form[str]) for item in value.values())
        return all(_fits(value.get(name), own) for name, own in form.items())
    return type(value) is form if isinstance(form, type) else bool(form(value))


def _optional(form: Any) -> Callable[[Any], bool]:
    return lambda value: value is None or _fits(value, form)


def _number(low: float, high: float) -> Callable[[Any], bool]:
    return lambda value: type(value) in (int, float) and low <= value <= high


def _short(form: Any, most: int) -> Callable[[Any], bool]:
    return lambda value: _fits(value, form) and len(value) <= most


def _is_count(value: Any) -> bool:
    return type(value) is int and 0 <= value < 2**63


def _is_layout(layout: Any) -> bool:
    rules = {field.name: field.metadata["rule"] for field in fields(LayoutOptions)}

    def allowed(name: str, value: Any) -> bool:
        if rules[name].minimum is not None:
            return _is_count(value) and rules[name].allows(value)
        return type(value) is str and value in (rules[name].choices or [value])

    return type(layout) is dict and all(name in rules and allowed(name, layout[name]) for name in layout)


def _is_interval(value: Any) -> bool:
    return _fits(value, [_number(0, 1)]) and len(value) == 2


_FIGURE = _number(-1e300, 1e300)
_PUNKT = {"abbreviations": [str], "collocations": [[str]], "starters": [str], "contexts": {str: _is_count}}
_SCORES = {
    "labels": {str: dict.fromkeys(("support", "predicted", "correct"), _is_count)},
    "f1_interval": _optional(_is_interval),
}
_CONTENT = {
    "types": _short([_short(str, _LONGEST_NAME)], _MOST_TYPES),
    "activation": lambda name: type(name) is str and name in ACTIVATIONS,
    "steps": {str: _number(2**-40, 2**16)},
    "cased": bool,
    "tables": _short([{str: bool}], _MOST_TABLES),
    "gazetteer": _optional([str]),
    "discarded_matches_block": bool,
    "clips_terms": bool,
    "conventions": {field.name: bool if field.type is bool else [str] for field in fields(TokenizerRules)}
    | {"known_words": [_short(str, LONGEST_KNOWN_WORD)], "punkt": _optional(_PUNKT)},
    "stages": _short([{"name": str, "settings": dict}], _MOST_TABLES),
    "skips_blanks": bool,
    "fields": {str: str},
    "record": {
        "config": {
            "data": _optional({"encoding": _optional(str), "layout": _optional(_is_layout)}),
            "embeddings": _optional([{"source": str}]),
            "gazetteers": _optional({str: {"names": _optional([str])}}),
            "teacher": _optional({"agreement": _optional(_number(0, 1))}),
        },
        # On Windows, an absolute path may name another machine.
        "data": {str: [lambda file: type(file) is str and not Path(file).anchor]},
        "scores": {str: _SCORES},
        "sizes": {str: _is_count},
        "epochs": [{"f1": _number(0, 1), "loss": _FIGURE}],
        "zero_share": _number(0, 1),
    },
}


def check_header(content: dict[str, Any]) -> None:
    """A `ValueError` names the first part that nerwin would not have written."""
    if is_too_deep(content):
        raise ValueError("it is nested too deeply")
    for name, form in _CONTENT.items():
        if not _fits(content.get(name), form):
            raise ValueError(f"its part {name!r} is not as nerwin writes it")
