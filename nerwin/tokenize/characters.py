"""What the tokenizer needs to know of Unicode, so that its rules can be written for ASCII."""

import re
import unicodedata
from itertools import accumulate

import numpy as np

# What a character beyond ASCII becomes in a shape, if no ASCII character plays its part.
IDEOGRAPH = "ª"  # of a script without spaces, in which one character can be a word
UNSPACED = "µ"  # a letter of an alphabet written without spaces
ATTACHED = "¨"  # a mark or an invisible character: it never starts a token
JOINER = "¬"
FLAG_HALF = "¹"
SYMBOL = "§"

# Take from it with mode="clip": no white space lies above U+3000.
SOLID = np.ones(0x3002, bool)
SOLID[[*range(9, 14), *range(28, 33), 0x85, 0xA0, 0x1680, *range(0x2000, 0x200B)]] = False
SOLID[[0x2028, 0x2029, 0x202F, 0x205F, 0x3000]] = False

_STRAIGHT = dict.fromkeys("‘’‚‛ʼ", "'") | dict.fromkeys("“”„‟", '"') | dict.fromkeys("‐‑", "-")
_STRAIGHTEN = str.maketrans(_STRAIGHT)
_IDEOGRAPHS = ("CJK", "HIRAGANA", "IDEOGRAPHIC", "YI ", "BOPOMOFO")
_UNSPACED = ("THAI", "LAO", "KHMER", "MYANMAR", "KATAKANA", "HALFWIDTH KATAKANA", "TAI ", "NEW TAI")
_TAILS = ("HANGUL JUNGSEONG", "HANGUL JONGSEONG", "EMOJI MODIFIER", "THAI CHARACTER SARA AM")
_CLUSTER = re.compile(f"[{ATTACHED}{JOINER}]*+(?:{FLAG_HALF * 2}|.)?(?:{JOINER}{SYMBOL}?|{ATTACHED})*+", re.S)
_MOST_SHAPES = 1 << 16


def fold(word: str) -> str:
    """The word with composed accents and straight quotes."""
    return word if word.isascii() else unicodedata.normalize("NFC", word[:200]).translate(_STRAIGHTEN)


def _shape_of(character: str) -> str:
    base = _STRAIGHT.get(character) or unicodedata.normalize("NFD", character)[0]
    if base.isascii():
        return base
    category, name = unicodedata.category(base), unicodedata.name(base, "")
    if base == "\u200d":
        return JOINER
    if category[0] == "M" or category == "Cf" or name.startswith(_TAILS):
        return ATTACHED
    if category[0] in "LN" and name.startswith(_IDEOGRAPHS):
        return IDEOGRAPH
    if category[0] == "N":
        return "0"
    if category[0] == "L":
        return UNSPACED if name.startswith(_UNSPACED) else "X" if base.isupper() else "x"
    if category == "Sc":
        return "$"
    return FLAG_HALF if name.startswith("REGIONAL INDICATOR") else SYMBOL


class _Shapes(dict[int, str]):
    def __missing__(self, code: int) -> str:
        if len(self) > _MOST_SHAPES:
            self.clear()
        self[code] = found = _shape_of(chr(code))
        return found


_SHAPES = _Shapes()


def shape(text: str) -> str:
    """A character for each of the text's: accents dropped, other letters `x` or `X`, digits `0`."""
    return text if text.isascii() else text.translate(_SHAPES)


def clusters(text: str) -> tuple[str, list[int] | None]:
    """The shape of each character as a reader counts them, and their bounds unless all are one code point."""
    shaped = shape(text)
    if ATTACHED not in shaped and JOINER not in shaped and FLAG_HALF not in shaped:
        return shaped, None
    found = _CLUSTER.findall(shaped)[:-1]  # the last match is empty
    bases = [cluster.lstrip(ATTACHED + JOINER)[:1] or SYMBOL for cluster in found]
    return "".join(bases), [0, *accumulate(map(len, found))]
