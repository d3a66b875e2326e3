"""A token's kind: one ASCII character that holds all that the sentence rules need to know of it."""

import unicodedata

from nerwin.tokenize.characters import ATTACHED, fold, shape
from nerwin.tokenize.words import WordTokenizer

LOWER, CAPITAL = "a", "A"
STARTER = "S"  # a common word with the capital that only a sentence's start gives it: The
COMMON, COMMON_CAPITALS = "c", "C"  # the same word as the, and as THE
ABBREVIATION = "b"  # with its dot
STEM = "t"  # an abbreviation without its dot, where the corpus cuts dots off
NUMBER = "0"
FULL_STOP, EXCLAMATION, ELLIPSIS = ".", "!", "e"
WIDE_STOP = "W"  # ends a sentence without a space after it
OPENER, CLOSER, QUOTE = "(", ")", '"'
COMMA, BULLET, OTHER = ",", "-", "o"

# What follows a token.
NOTHING, SPACE, BREAK = "_", " ", "\n"

_MARKS = {
    mark: kind
    for marks, kind in [
        (".", FULL_STOP),
        ("!?‼⁇⁈⁉؟۔։።", EXCLAMATION),
        ("…", ELLIPSIS),
        ("。！？｡।॥။។", WIDE_STOP),
        ("([{¿¡（「『《【", OPENER),
        (")]}）」』》】", CLOSER),
        ("\"'`«»‹›", QUOTE),
        (",;&，、،", COMMA),
        ("-*•·–—>#|‣◦▪●", BULLET),
    ]
    for mark in marks
}


def describe(word: str, cutter: WordTokenizer) -> tuple[int, str]:
    """How many columns the word takes on a line, and its kind."""
    width, rules = len(word), cutter.rules
    if not word.isascii():
        word = fold(word)
        if ATTACHED in (shaped := shape(word)):
            word = "".join(letter for letter, part in zip(word, shaped) if part != ATTACHED) or word
        width = len(word) * (2 if unicodedata.east_asian_width(word[0]) in "WF" else 1)
    if not word.isalpha():
        if word in rules.stops:
            return width, WIDE_STOP if width > 1 else EXCLAMATION
        if mark := _MARKS.get(word[0]):
            if word[-1].isalnum():
                return width, OTHER
            return width, ELLIPSIS if word.startswith("..") else mark
        if word[-1] == ".":
            return width, ABBREVIATION
        if word[0].isdigit():
            return width, NUMBER
        if "@" in word or "/" in word or "." in word:
            return width, OTHER
    if not rules.keeps_dots and cutter.is_abbreviation(word):
        return width, STEM
    lower = word.lower()
    if lower in rules.starters:
        return width, COMMON if word == lower else STARTER if word.istitle() else COMMON_CAPITALS
    return width, CAPITAL if word != lower else LOWER if word.islower() else OTHER
