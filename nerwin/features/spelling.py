"""The views of a word that features are taken from: as written, case-folded, and its shape."""

import sys
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from nerwin.data.arrays import Bools, Ints, code_points
from nerwin.features.hashing import SEPARATOR, Strings, joined

LONGEST_WORD = 64  # characters; a longer word is known by its two ends
# The case flags of a word.
HAS_LOWER = 1
HAS_UPPER = 2
STARTS_UPPER = 4
LONG_LOWER = 8  # a word in lower case that a headline would capitalise
CASE_COMBINATIONS = 16
_LONGEST_UNTITLED = 4  # letters: a headline may leave `with` in lower case, but no longer word

_PLAIN = {
    **dict.fromkeys("‘’‚‛ʼ′", "'"),
    **dict.fromkeys("“”„‟«»″", '"'),
    **dict.fromkeys("‐‑‒–—−", "-"),
}
_TREEBANK = dict(zip(["``", "''", "-LRB-", "-RRB-", "-LSB-", "-RSB-", "-LCB-", "-RCB-"], '""()[]{}'))
_DROPPED = "\0"


Value = TypeVar("Value")


class _cached(Generic[Value]):
    """As `functools.cached_property`, whose lock in Python 3.11 can hang a forked child."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        value = self._compute(instance)
        instance.__dict__[self._compute.__name__] = value
        return value


class _CharacterMap:
    """Applies a function of one character to an array of code points, calling it once for each."""

    def __init__(self, function: Callable[[str], str]) -> None:
        self._function = function
        self._known = np.zeros(
            sys.maxunicode + 1, np.uint32
        )  # the result plus one; untouched pages cost nothing

    def __call__(self, codes: Ints) -> Ints:
        mapped = self._known.take(codes)
        if not mapped.all():
            for code in set(codes[mapped == 0].tolist()):
                self._known[code] = ord(self._function(chr(code))) + 1
            mapped = self._known.take(codes)
        mapped -= 1
        return mapped[mapped != ord(_DROPPED)]


def _plain(character: str) -> str:
    invisible = unicodedata.category(character) == "Cf" or "\ufe00" <= character <= "\ufe0f"
    return _DROPPED if invisible else _PLAIN.get(character, character)


def _shape(character: str) -> str:
    category = unicodedata.category(character)
    if category[0] == "L":
        return {"Lu": "X", "Lt": "X", "Ll": "x"}.get(category, "o")
    if category[0] == "N":
        return "d"
    if category[0] == "M":
        return _DROPPED
    return "☺" if category == "So" else character


def _unaccented(character: str) -> str:
    parts = unicodedata.normalize("NFD", character)
    return parts[0] if all("\u0300" <= mark <= "\u036f" for mark in parts[1:]) else character


_unaccented_codes = _CharacterMap(_unaccented)
_plain_codes = _CharacterMap(_plain)
_shape_codes = _CharacterMap(_shape)
_digitless_codes = _CharacterMap(lambda character: "0" if character.isdecimal() else character)


def _ends(word: str, most: int) -> str:
    return word if len(word) <= most else word[: most // 2] + word[-most // 2 :]


class Spelling:
    """Accents compose, quotes and dashes are straight, and invisible characters are gone in each view."""

    def __init__(self, words: Sequence[str]) -> None:
        if max(map(len, words)) > LONGEST_WORD:
            # Composing takes quadratic time in a run of accents, so it is shown no more than it needs.
            composed = (unicodedata.normalize("NFC", _ends(word, 8 * LONGEST_WORD)) for word in words)
            words = [_ends(word, LONGEST_WORD) for word in composed]
        self._text = unicodedata.normalize("NFKC", joined(list(map(_TREEBANK.get, words, words))))

    @_cached
    def _written_codes(self) -> Ints:
        return _plain_codes(code_points(self._text))

    @_cached
    def written(self) -> Strings:
        return Strings(self._written_codes)

    @_cached
    def _folded_codes(self) -> Ints:
        return _plain_codes(code_points(self._text.casefold()))

    @_cached
    def folded(self) -> Strings:
        return Strings(self._folded_codes)

    @_cached
    def unaccented(self) -> Strings:
        """Folded, and without the accents that uncased tokenizers strip."""
        return Strings(_unaccented_codes(self._folded_codes))

    @_cached
    def normal(self) -> Strings:
        """Folded, with every digit a zero."""
        return Strings(_digitless_codes(self._folded_codes))

    @_cached
    def cases(self) -> Ints:
        """For each word, which of HAS_LOWER, HAS_UPPER, STARTS_UPPER and LONG_LOWER hold."""
        codes = _shape_codes(self._written_codes)
        starts = np.append(0, (codes[:-1] == ord(SEPARATOR)).nonzero()[0] + 1)
        letters = (codes == ord("x")) * np.uint8(HAS_LOWER) | (codes == ord("X")) * np.uint8(HAS_UPPER)
        cases = np.bitwise_or.reduceat(letters, starts)
        firsts = letters[starts]
        cases[firsts == HAS_UPPER] |= STARTS_UPPER
        written = self.written
        cases[(firsts == HAS_LOWER) & (written.ends - written.starts > _LONGEST_UNTITLED)] |= LONG_LOWER
        return cases

    def lone_letters(self) -> Ints:
        """For each word that is one letter of a script without case, its code point; else 0."""
        folded = self.folded
        letters = folded.codes.take(folded.starts) * (folded.ends - folded.starts == 1)
        at = letters.nonzero()[0]
        letters[at] *= np.array([_shape(chr(code)) == "o" for code in letters[at].tolist()], bool)
        return letters

    def shapes(self, caseless: Bools) -> Strings:
        """`McDonald's` -> `XxXxx'x`: no class more than twice running. Caseless, it is `aa'a`."""
        codes = _shape_codes(self._written_codes)
        is_end = codes == ord(SEPARATOR)
        if caseless.any():
            has_case = (codes == ord("X")) | (codes == ord("x"))
            words = np.add.accumulate(is_end, dtype=np.intp) - is_end
            codes[has_case & caseless.take(words)] = ord("a")
        kept = np.ones(len(codes), bool)
        kept[2:] = (codes[2:] != codes[1:-1]) | (codes[2:] != codes[:-2]) | is_end[2:]
        return Strings(codes[kept])
