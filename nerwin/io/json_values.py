"""JSON whose numbers pass through exactly, because they are never converted."""

import json
import re
from collections.abc import Mapping
from json.encoder import encode_basestring as quote
from typing import Any

DEPTH_LIMIT = 100

# A number is held as the bytes of its text. No other JSON value becomes bytes.
_decode = json.JSONDecoder(parse_int=str.encode, parse_float=str.encode, parse_constant=str.encode).raw_decode
_TOO_DEEP = f"nested more than {DEPTH_LIMIT} deep"
_DELETE_AND_LINE_SEPARATORS = "\x7f\u2028\u2029"
_C1_CONTROL = re.compile(b"\xc2([\x80-\x9f])")  # in UTF-8; the second byte is the code point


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
        raise ValueError(_TOO_DEEP) from None
    if type(value) is not dict:
        raise ValueError("not a JSON object")
    # Two quick tests spare nearly all lines the walk through their values.
    may_be_too_deep = end > 2 * DEPTH_LIMIT and line.count("[") + line.count("{") > DEPTH_LIMIT
    if may_be_too_deep and is_too_deep(value):
        raise ValueError(_TOO_DEEP)
    return value


def is_too_deep(value: dict[str, Any]) -> bool:
    """Whether objects and lists are nested more than DEPTH_LIMIT deep."""
    level: list[Any] = [value]
    for _ in range(DEPTH_LIMIT):
        groups = (node.values() if type(node) is dict else node for node in level)
        level = [child for group in groups for child in group if type(child) in (dict, list)]
    return bool(level)


def members(fields: Mapping[str, Any]) -> str:
    """An object's JSON without its braces."""
    return ", ".join([f"{quote(name)}: {to_json(value)}" for name, value in fields.items()])


def to_json(value: Any) -> str:
    """As `json.dumps`, but numbers from `parse_object` are written exactly as they were read."""
    kind = type(value)
    if kind is str:
        return quote(value)
    if kind is bytes:
        return value.decode()
    if kind is dict:
        return f"{{{members(value)}}}"
    if kind is list:
        return f"[{', '.join(map(to_json, value))}]"
    if kind is int:
        return str(value)
    return json.dumps(value)


def encode_json(text: str) -> bytes:
    """UTF-8, with escapes for the controls and line separators that JSON would allow raw."""
    for character in _DELETE_AND_LINE_SEPARATORS:
        text = text.replace(character, f"\\u{ord(character):04x}")
    data = text.encode("utf-8", "backslashreplace")  # which is also JSON's escape for a lone surrogate
    if b"\xc2" not in data:  # much faster than the regular expression
        return data
    return _C1_CONTROL.sub(lambda match: b"\\u%04x" % ord(match[1]), data)
