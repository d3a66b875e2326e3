"""Translates text by a function of one character, which is called once for each distinct character."""

import sys
from collections.abc import Callable

import numpy as np

from nerwin.data.arrays import code_points, text_of

_SHORT_TEXT = 200  # characters
_MOST_ENTRIES = 1 << 15


class CharacterMap(dict[int, str]):
    """A table for `str.translate` that fills itself on demand. The function returns one character.

    `str.translate` is quick only for ASCII, so other long texts go through an array.
    """

    def __init__(self, function: Callable[[str], str]) -> None:
        self._function = function
        # Each result's code point plus one. The pages that are never touched cost nothing.
        self._codes = np.zeros(sys.maxunicode + 1, np.uint32)

    def __missing__(self, code: int) -> str:
        if len(self) > _MOST_ENTRIES:
            self.clear()
        result = self._function(chr(code))
        self[code] = result
        return result

    def __call__(self, text: str) -> str:
        if len(text) < _SHORT_TEXT or text.isascii():
            return text.translate(self)
        codes = code_points(text)
        mapped = self._codes.take(codes)
        if not mapped.all():
            for code in set(codes[mapped == 0].tolist()):
                self._codes[code] = ord(self._function(chr(code))) + 1
            mapped = self._codes.take(codes)
        return text_of(mapped - 1)
