"""The outline of a text: all that the sentence rules need to know about its tokens.

An outline has two ASCII characters for each token: its kind, then the gap that follows it. Rules for sentence
ends can therefore be regular expressions, which run without a Python loop over the tokens.

    text      Dr. Ada left (why?)
    tokens    Dr.   Ada   left  (     why   ?     )
    outline   "b "  "A "  "a "  "(_"  "a_"  "!_"  ") "
"""

import unicodedata

from nerwin.tokenize.characters import ATTACHED, fold, shape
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


def width_and_kind(word: str, word_tokenizer: WordTokenizer) -> tuple[int, str]:
    """How many columns the token takes on a line, and its kind."""
    rules = word_tokenizer.rules
    if word.isascii():
        width = len(word)
    else:
        word = _without_attached(fold(word))
        width = len(word)
        if unicodedata.east_asian_width(word[0]) in _DOUBLE_WIDTHS:
            width *= 2

    if not word.isalpha():
        if word in rules.stops:
            return width, WIDE_STOP if width > 1 else EXCLAMATION
        if word[0] in _KIND_OF_MARK:
            if word[-1].isalnum():
                return width, OTHER
            if word.startswith(".."):
                return width, ELLIPSIS
            return width, _KIND_OF_MARK[word[0]]
        if word[-1] == ".":
            return width, ABBREVIATION
        if word[0].isdigit():
            return width, NUMBER
        if "@" in word or "/" in word or "." in word:  # the case of an address says nothing
            return width, OTHER

    if not rules.keeps_dots and word_tokenizer.is_abbreviation(word):
        return width, STEM
    lower = word.lower()
    if lower in rules.starters:
        if word == lower:
            return width, COMMON
        return width, STARTER if word.istitle() else COMMON_CAPITALS
    if word != lower:
        return width, CAPITAL
    return width, LOWER if word.islower() else OTHER


def _without_attached(word: str) -> str:
    """The word without combining and invisible characters, unless it has no others."""
    shaped = shape(word)
    if ATTACHED not in shaped:
        return word
    visible = "".join(character for character, own in zip(word, shaped) if own != ATTACHED)
    return visible or word
