"""The outline of a text: all that the sentence rules need to know about its tokens.

An outline has two ASCII characters for each token: its kind, then the gap that follows it. Rules for sentence
ends can therefore be regular expressions, which run without a Python loop over the tokens.

    text      Dr. Ada left (why?)
    tokens    Dr.   Ada   left  (     why   ?     )
    outline   "b "  "A "  "a "  "(_"  "a_"  "!_"  ") "
"""

import unicodedata
from operator import itemgetter

import numpy as np

from nerwin.data.arrays import Ints, code_points, text_of
from nerwin.data.character_map import CharacterMap
from nerwin.tokenize.characters import ATTACHED, LINE_END, fold_all, shape
from nerwin.tokenize.words import WordTokenizer

BYTES_PER_TOKEN = 2

# Gaps.
NO_GAP = "_"
SPACE = " "
BREAK = "\n"  # a sure sentence end, such as the end of a paragraph or a heading

# Kinds of word. A common word is one of `TokenizerRules.starters`.
LOWER = "a"
CAPITAL = "A"
COMMON = "c"  # the
STARTER = "S"  # The: a common word has this form only at the start of a sentence
COMMON_CAPITALS = "C"  # THE
ABBREVIATION = "b"  # with its dot
STEM = "t"  # an abbreviation without its dot, in a corpus that splits dots off
NUMBER = "0"
OTHER = "o"

# Kinds of punctuation mark.
FULL_STOP = "."
EXCLAMATION = "!"  # also a question mark
ELLIPSIS = "e"
WIDE_STOP = "W"  # ends a sentence without a space after it
OPENER = "("
CLOSER = ")"
QUOTE = '"'
COMMA = ","
BULLET = "-"

_MARKS_OF_KIND = {
    FULL_STOP: ".",
    EXCLAMATION: "!?‼⁇⁈⁉؟۔։።",
    ELLIPSIS: "…",
    WIDE_STOP: "。！？｡।॥။។",
    OPENER: "([{¿¡（「『《【",
    CLOSER: ")]}）」』》】",
    QUOTE: "\"'`«»‹›",
    COMMA: ",;&，、،",
    BULLET: "-*•·–—>#|‣◦▪●",
}
_KIND_OF_MARK = {mark: kind for kind, marks in _MARKS_OF_KIND.items() for mark in marks}
_DOUBLE_WIDTHS = ("W", "F")  # Unicode's East Asian Wide and Fullwidth
_columns = CharacterMap(
    lambda character: chr(2 if unicodedata.east_asian_width(character) in _DOUBLE_WIDTHS else 1)
)


def widths_and_kinds(words: list[str], word_tokenizer: WordTokenizer) -> tuple[Ints, str]:
    """How many columns each token takes on a line, and a character for the kind of each."""
    is_ascii = "".join(words).isascii()
    if not is_ascii:
        words = _without_attached(fold_all(words))
    widths = np.fromiter(map(len, words), np.intp, len(words))
    if not is_ascii:
        initials = "".join(map(itemgetter(0), words))
        widths *= code_points(_columns(initials))
    return widths, "".join([_kind(word, word_tokenizer) for word in words])


def _kind(word: str, word_tokenizer: WordTokenizer) -> str:
    rules = word_tokenizer.rules
    if not word.isalpha():
        if word in rules.stops:
            is_wide = len(word) > 1 or unicodedata.east_asian_width(word) in _DOUBLE_WIDTHS
            return WIDE_STOP if is_wide else EXCLAMATION
        if word[0] in _KIND_OF_MARK:
            if word[-1].isalnum():
                return OTHER
            return ELLIPSIS if word.startswith("..") else _KIND_OF_MARK[word[0]]
        if word[-1] == ".":
            return ABBREVIATION
        if word[0].isdigit():
            return NUMBER
        if "@" in word or "/" in word or "." in word:  # the case of an address says nothing
            return OTHER

    if not rules.keeps_dots and word_tokenizer.is_abbreviation(word):
        return STEM
    lower = word.lower()
    if lower in rules.starters:
        if word == lower:
            return COMMON
        return STARTER if word.istitle() else COMMON_CAPITALS
    if word != lower:
        return CAPITAL
    return LOWER if word.islower() else OTHER


def _without_attached(words: list[str]) -> list[str]:
    """Each word without combining and invisible characters, unless it has no others."""
    lines = LINE_END.join(words)
    shaped = shape(lines)
    if ATTACHED not in shaped:
        return words
    visible = text_of(code_points(lines)[code_points(shaped) != ord(ATTACHED)])
    return [own or word for own, word in zip(visible.split(LINE_END), words)]
