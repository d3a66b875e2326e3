"""Keeps users' text from sending commands to a terminal."""

import re

_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with lone surrogates, and control characters but tab and line feed, shown as escapes."""
    return _CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", text)
