"""JSON whose numbers pass through exactly, because they are never converted."""

import json
import re
from collections.abc import Mapping
from json.encoder import encode_basestring as quote
from typing import Any

DEPTH_LIMIT = 100

# A number is held as the bytes that spelled it.
_decode = json.JSONDecoder(parse_int=str.encode, parse_float=str.encode, parse_constant=str.encode).raw_decode
_C1_CONTROLS = re.compile(b"\xc2[\x80-\x9f]")


def parse_object(line: str) -> dict[str, Any]:
    """The object that a stripped line holds. A `ValueError` says why there is none."""
    try:
        value, end = _decode(line)
        if end < len(line):
            raise json.JSONDecodeError("Extra data", line, end)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        raise ValueError(f"not JSON: {cause[0].lower()}{cause[1:]} at character {error.pos + 1}") from None
    except RecursionError:
        raise ValueError(f"nested more than {DEPTH_LIMIT} deep") from None
    if type(value) is not dict:
        raise ValueError("not a JSON object")
    if end > 2 * DEPTH_LIMIT and line.count("[") + line.count("{") > DEPTH_LIMIT and is_too_deep(value):
        raise ValueError(f"nested more than {DEPTH_LIMIT} deep")
    return value


def is_too_deep(value: dict[str, Any]) -> bool:
    level: list[Any] = [value]
    for _ in range(DEPTH_LIMIT):
        groups = (node.values() if type(node) is dict else node for node in level)
        level = [child for group in groups for child in group if type(child) in (dict, list)]
    return bool(level)


def members(fields: Mapping[str, Any]) -> str:
    """An object's JSON without its braces."""
    return ", ".join([f"{quote(name)}: {to_json(value)}" for name, value in fields.items()])


def to_json(value: Any) -> str:
    kind = type(value)
    if kind is str:
        return quote(value)
    if kind is bytes:
        return value.decode()
    if kind is dict:
        return f"{{{members(value)}}}"
    if kind is list:
        return f"[{', '.join(map(to_json, value))}]"
    return str(value) if kind is int else json.dumps(value)


def encode_json(text: str) -> bytes:
    """UTF-8, with escapes for the controls and line separators that JSON would allow raw."""
    for character in "\x7f\u2028\u2029":
        text = text.replace(character, f"\\u{ord(character):04x}")
    data = text.encode("utf-8", "backslashreplace")  # which is also JSON's escape for a lone surrogate
    return _C1_CONTROLS.sub(lambda control: b"\\u%04x" % control[0][1], data) if b"\xc2" in data else data
