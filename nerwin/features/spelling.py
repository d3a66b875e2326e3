"""The views of a word that features are taken from: as written, case-folded, and its shape."""

import unicodedata
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from nerwin.data.arrays import Bools, Ints, code_points, text_of
from nerwin.data.character_map import CharacterMap
from nerwin.features.hashing import SEPARATOR, Strings, joined, string_spans

LONGEST_WORD = 64  # characters; a longer word is known by its two ends
# The case flags of a word.
HAS_LOWER = 1
HAS_UPPER = 2
STARTS_UPPER = 4
LONG_LOWER = 8  # a word in lower case that a headline would capitalise
CASE_COMBINATIONS = 16
_LONGEST_UNTITLED = 4  # letters: a headline may leave `with` in lower case, but no longer word
# The further flags of a word, by the flag of its first letter (the row) and whether it is long (the column).
_FLAGS_BY_START = np.array([[0, 0], [0, LONG_LOWER], [STARTS_UPPER, STARTS_UPPER]], np.uint8)

_PLAIN = {
    **dict.fromkeys("‘’‚‛ʼ′", "'"),
    **dict.fromkeys("“”„‟«»″", '"'),
    **dict.fromkeys("‐‑‒–—−", "-"),
}
_TREEBANK = dict(zip(["``", "''", "-LRB-", "-RRB-", "-LSB-", "-RSB-", "-LCB-", "-RCB-"], '""()[]{}'))
_TREEBANK_SIGNS = ("``", "''", "B-")  # each of those has one of these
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


_to_unaccented = CharacterMap(_unaccented)
_to_plain = CharacterMap(_plain)
_to_shape = CharacterMap(_shape)
_to_digitless = CharacterMap(lambda character: "0" if character.isdecimal() else character)
_to_lone_letter = CharacterMap(lambda character: character if _shape(character) == "o" else "\0")
_to_case_flag = CharacterMap(lambda shape: chr({"x": HAS_LOWER, "X": HAS_UPPER}.get(shape, 0)))
_to_caseless = CharacterMap(lambda shape: "a" if shape in "xX" else shape)


def _plain_text(text: str) -> str:
    return (text if text.isascii() else _to_plain(text)).replace(_DROPPED, "")


def _ends(word: str, most: int) -> str:
    return word if len(word) <= most else word[: most // 2] + word[-most // 2 :]


class Spelling:
    """Accents compose, quotes and dashes are straight, and invisible characters are gone in each view."""

    def __init__(self, words: Sequence[str]) -> None:
        if max(map(len, words)) > LONGEST_WORD:
            # Composing takes quadratic time in a run of accents, so it is shown no more than it needs.
            composed = (unicodedata.normalize("NFC", _ends(word, 8 * LONGEST_WORD)) for word in words)
            words = [_ends(word, LONGEST_WORD) for word in composed]
        text = joined(words)
        if any(map(text.__contains__, _TREEBANK_SIGNS)):
            text = joined(list(map(_TREEBANK.get, words, words)))
        self._text = unicodedata.normalize("NFKC", text)
        self._written_text = _plain_text(self._text)

    @_cached
    def written(self) -> Strings:
        return Strings(code_points(self._written_text))

    @_cached
    def _folded_text(self) -> str:
        return _plain_text(self._text.casefold())

    @_cached
    def folded(self) -> Strings:
        return Strings(code_points(self._folded_text))

    @_cached
    def unaccented(self) -> Strings:
        """Folded, and without the accents that uncased tokenizers strip."""
        if self._text.isascii():
            return self.folded
        return Strings(code_points(_to_unaccented(self._folded_text)))

    @_cached
    def normal(self) -> Strings:
        """Folded, with every digit a zero."""
        return Strings(code_points(_to_digitless(self._folded_text)))

    @_cached
    def _shape_text(self) -> str:
        return _to_shape(self._written_text).replace(_DROPPED, "")

    @_cached
    def cases(self) -> Ints:
        """For each word, which of HAS_LOWER, HAS_UPPER, STARTS_UPPER and LONG_LOWER hold."""
        starts, ends = string_spans(code_points(self._shape_text))
        letters = np.frombuffer(_to_case_flag(self._shape_text).encode(), np.uint8)
        if len(self._shape_text) < len(self._written_text):  # combining marks count in a word's length
            is_long = self.written.ends - self.written.starts > _LONGEST_UNTITLED
        else:
            is_long = ends - starts > _LONGEST_UNTITLED
        cases = np.bitwise_or.reduceat(letters, starts)
        return cases | _FLAGS_BY_START[letters.take(starts), is_long.view(np.uint8)]

    def lone_letters(self) -> Ints:
        """For each word that is one letter of a script without case, its code point; else 0."""
        folded = self.folded
        if self._text.isascii():
            return np.zeros(len(folded.starts), np.uint32)
        letters = folded.codes.take(folded.starts) * (folded.ends - folded.starts == 1)
        return code_points(_to_lone_letter(text_of(letters)))

    def shapes(self, caseless: Bools) -> Strings:
        """`McDonald's` -> `XxXxx'x`: no class more than twice running. Caseless, it is `aa'a`."""
        codes = code_points(self._shape_text)
        if np.count_nonzero(caseless):
            starts, ends = string_spans(codes)
            caseless_codes = code_points(_to_caseless(self._shape_text))
            codes = np.where(caseless.repeat(ends + 1 - starts), caseless_codes, codes)
        kept = codes == ord(SEPARATOR)
        kept[:2] = True
        changes = codes[1:] != codes[:-1]
        kept[2:] |= changes[1:] | changes[:-1]
        return Strings(codes.compress(kept))
