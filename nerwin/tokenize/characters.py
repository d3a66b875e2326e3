"""What the tokenizer needs to know about Unicode, so that its rules can be written for ASCII.

The *shape* of a text has one character for each of the text's. ASCII stays as it is, and any other character
becomes an ASCII character that plays the same part, or one of the stand-ins below.
"""

import re
import unicodedata

import numpy as np

from nerwin.data.character_map import CharacterMap

IDEOGRAPH = "ª"  # of a script without spaces, in which one character can be a word
UNSPACED = "µ"  # a letter of an alphabet that is written without spaces
ATTACHED = "¨"  # a combining or invisible character, which never starts a token
JOINER = "¬"  # the zero-width joiner
FLAG_HALF = "¹"  # a regional indicator; two make a flag
SYMBOL = "§"

# Many words or chunks are handled at once as the lines of one text, each of which ends in this.
LINE_END = "\n"

# The code points at which str.split splits.
_SPACES = [
    *range(0x09, 0x0E), *range(0x1C, 0x21), 0x85, 0xA0, 0x1680,
    *range(0x2000, 0x200B), 0x2028, 0x2029, 0x202F, 0x205F, 0x3000,
]  # fmt: skip
# Read it with `take(mode="clip")`: the last entry stands for all higher code points.
IS_NON_SPACE = np.ones(max(_SPACES) + 2, bool)
IS_NON_SPACE[_SPACES] = False

_ASCII_MARKS = dict.fromkeys("‘’‚‛ʼ", "'") | dict.fromkeys("“”„‟", '"') | dict.fromkeys("‐‑", "-")
_CURLY_MARK = re.compile(f"[{''.join(_ASCII_MARKS)}]")

# How the Unicode names of such characters start.
_IDEOGRAPH_NAMES = ("CJK", "HIRAGANA", "IDEOGRAPHIC", "YI ", "BOPOMOFO")
_UNSPACED_NAMES = ("THAI", "LAO", "KHMER", "MYANMAR", "KATAKANA", "HALFWIDTH KATAKANA", "TAI ", "NEW TAI")
_ATTACHED_NAMES = ("HANGUL JUNGSEONG", "HANGUL JONGSEONG", "EMOJI MODIFIER", "THAI CHARACTER SARA AM")

# Attached characters that have no base before them, and the base after them if there is one.
_STRAYS = re.compile(f"{LINE_END}[{ATTACHED}{JOINER}]++(.?)")
_LONGEST_FOLDED = 200  # characters; normalizing a long run of accents takes quadratic time


def fold(word: str) -> str:
    """The word with composed accents, and with ASCII quotes and hyphens."""
    if word.isascii():
        return word
    return _folded(word[:_LONGEST_FOLDED])


def fold_all(words: list[str]) -> list[str]:
    """`fold` of each word. No word may hold a line end."""
    if max(map(len, words)) > _LONGEST_FOLDED:
        return list(map(fold, words))
    return _folded(LINE_END.join(words)).split(LINE_END)


def _folded(text: str) -> str:
    return _CURLY_MARK.sub(lambda mark: _ASCII_MARKS[mark[0]], unicodedata.normalize("NFC", text))


def _shape_of(character: str) -> str:
    if character in _ASCII_MARKS:
        return _ASCII_MARKS[character]
    base = unicodedata.normalize("NFD", character)[0]
    if base.isascii():
        return base
    if base == "\N{ZERO WIDTH JOINER}":
        return JOINER
    name = unicodedata.name(base, "")
    category = unicodedata.category(base)
    is_letter = category.startswith("L")
    is_number = category.startswith("N")
    if category.startswith(("M", "Cf")) or name.startswith(_ATTACHED_NAMES):  # combining, or invisible
        return ATTACHED
    if (is_letter or is_number) and name.startswith(_IDEOGRAPH_NAMES):
        return IDEOGRAPH
    if is_number:
        return "0"
    if is_letter and name.startswith(_UNSPACED_NAMES):
        return UNSPACED
    if is_letter:
        return "X" if base.isupper() else "x"
    if category == "Sc":  # currency
        return "$"
    return FLAG_HALF if name.startswith("REGIONAL INDICATOR") else SYMBOL


_shapes = CharacterMap(_shape_of)


def shape(text: str) -> str:
    """Drops accents, and turns other letters into `x` or `X` and other digits into `0`."""
    return text if text.isascii() else _shapes(text)


def cluster_shape(text: str) -> str:
    """The shape, with each grapheme cluster as its base followed by ATTACHED. No cluster spans two lines."""
    shaped = shape(text)
    if ATTACHED not in shaped and JOINER not in shaped and FLAG_HALF not in shaped:
        return shaped
    shaped = shaped.replace(2 * FLAG_HALF, FLAG_HALF + ATTACHED)
    shaped = _STRAYS.sub(_base_before_strays, LINE_END + shaped)[1:]
    shaped = shaped.replace(JOINER + SYMBOL, 2 * ATTACHED)  # joined emoji
    return shaped.replace(JOINER, ATTACHED)


def _base_before_strays(match: re.Match[str]) -> str:
    base = match[1] or SYMBOL
    return (LINE_END + base).ljust(len(match[0]), ATTACHED)
