"""Finds sentence ends with regular expressions over the text's outline (see `outline`)."""

import re

import numpy as np

from nerwin.data.arrays import Ints
from nerwin.tokenize.outline import (
    ABBREVIATION,
    BREAK,
    BULLET,
    BYTES_PER_TOKEN,
    CAPITAL,
    CLOSER,
    COMMA,
    COMMON,
    ELLIPSIS,
    EXCLAMATION,
    FULL_STOP,
    LOWER,
    NO_GAP,
    NUMBER,
    OPENER,
    QUOTE,
    SPACE,
    STARTER,
    STEM,
    WIDE_STOP,
)

LONGEST_SENTENCE = 400  # tokens
_LONGEST_OUTLINE = BYTES_PER_TOKEN * LONGEST_SENTENCE  # of one sentence


def _one_of(*characters: str) -> str:
    return f"[{re.escape(''.join(characters))}]"


_DOT = re.escape(FULL_STOP)
_CLOSER = re.escape(CLOSER)

# Repeats are bounded, or a long run of marks would be read again from each of them.
_TOUCHING_MARKS = f"(?:{NO_GAP}{_one_of(CLOSER, QUOTE, FULL_STOP, EXCLAMATION, ELLIPSIS)}){{0,9}}+"
_SPACED_BRACKETS = f"(?:{SPACE}{_CLOSER}{_TOUCHING_MARKS}){{0,3}}+"
# What follows a stop in its own sentence: the marks that close with it, then a space.
_CLOSING = _TOUCHING_MARKS + _SPACED_BRACKETS + SPACE

_NO_MARK_NEXT = f"(?!{_one_of(COMMA, FULL_STOP, EXCLAMATION)})"
_LOWER_NEXT = f"(?={_one_of(LOWER, COMMON)})"
_OPENING_MARKS = f"(?:{_one_of(QUOTE, OPENER, BULLET)}{_one_of(SPACE, NO_GAP)}){{0,3}}+"
_STARTER_NEXT = f"(?={_OPENING_MARKS}{STARTER})"

# These look back from just after a dot.
_STEM_DOT = STEM + NO_GAP + _DOT  # Dr .
_NUMBER_DOT = NUMBER + NO_GAP + _DOT
_NOT_LIST_NUMBER = f"(?<!{BREAK}{_NUMBER_DOT})(?<!^{_NUMBER_DOT})"  # 1 .

# Each rule starts with a literal character, which lets the regular expression engine skip ahead quickly.
# A named group matches where the end is in doubt, and `sentence_ends` then decides.
_END_RULES = (
    BREAK,
    # A full stop.
    f"{_DOT}(?<!{_STEM_DOT}){_NOT_LIST_NUMBER}{_CLOSING}{_NO_MARK_NEXT}(?P<lower_after_stop>{_LOWER_NEXT})?",
    # An exclamation mark or a question mark.
    f"{EXCLAMATION}{_CLOSING}{_NO_MARK_NEXT}(?P<lower_after_exclamation>{_LOWER_NEXT})?",
    # A wide stop with its closing marks. It needs no space, so a quote after it may open the next sentence.
    (
        f"{WIDE_STOP}(?:{NO_GAP}{_one_of(CLOSER, WIDE_STOP)})*+"
        f"(?:{NO_GAP}(?P<quote>{QUOTE})(?:{NO_GAP}{_CLOSER})*+)?+"
        f"{_one_of(SPACE, NO_GAP, BREAK)}"
    ),
    # A full stop whose space was left out: `left.The`.
    f"{_DOT}(?<={LOWER}{NO_GAP}{_DOT}){NO_GAP}(?={STARTER})",
    # After an abbreviation or an ellipsis a capital may belong to a name, so only a starter counts.
    f"{ABBREVIATION}{_CLOSING}{_STARTER_NEXT}",
    f"{_DOT}(?<={_STEM_DOT}){_CLOSING}{_STARTER_NEXT}",
    f"{ELLIPSIS}{_CLOSING}{_STARTER_NEXT}",
)
_END = re.compile("|".join(_END_RULES).encode())
_CAPITALIZED = re.compile(_one_of(CAPITAL, STARTER).encode())

_SPLIT_AFTER = (COMMA + COMMON + LOWER).encode()  # where an overlong sentence is split, best first


def sentence_ends(outline: bytearray) -> list[int]:
    """Where each sentence ends, in tokens. The outline must end with a break."""
    ends = []
    start = 0
    for match in _END.finditer(outline):
        end = match.end()
        doubt = match.lastgroup
        if doubt is None:
            pass
        elif doubt == "quote":
            if outline[end - 1] == ord(NO_GAP) and not _is_in_quotation(outline, match.start()):
                end = match.start("quote")
        elif _CAPITALIZED.search(outline, max(start, end - _LONGEST_OUTLINE), end):
            continue  # lower case starts a sentence only where the writer uses no capitals
        ends.append(end // BYTES_PER_TOKEN)
        start = end
    return ends


def _is_in_quotation(outline: bytearray, position: int) -> bool:
    """Whether a quotation is open. Only counting can tell, as straight quotes have no direction."""
    earliest = max(0, position - _LONGEST_OUTLINE)
    last_break = outline.rfind(ord(BREAK), earliest, position)
    quotes = outline.count(ord(QUOTE), max(earliest, last_break), position)
    return quotes % 2 == 1


def split_long_sentences(bounds: Ints, outline: bytearray) -> Ints:
    """Adds sentence bounds until no sentence has more than LONGEST_SENTENCE tokens."""
    if len(outline) <= _LONGEST_OUTLINE:
        return bounds
    is_too_long = bounds[1:] - bounds[:-1] > LONGEST_SENTENCE
    added = []
    for sentence in is_too_long.nonzero()[0].tolist():
        start, end = bounds[sentence : sentence + 2].tolist()
        while end - start > LONGEST_SENTENCE:
            start = _forced_end(outline, start)
            added.append(start)
    if not added:
        return bounds
    return np.sort(np.concatenate((bounds, added)))


def _forced_end(outline: bytearray, start: int) -> int:
    """The end of a sentence that is too long: late, and if possible not inside a name."""
    limit = start + LONGEST_SENTENCE
    halfway = start + LONGEST_SENTENCE // 2
    for kind in _SPLIT_AFTER:
        found = outline.rfind(kind, BYTES_PER_TOKEN * halfway, BYTES_PER_TOKEN * limit)
        if found >= 0:
            return found // BYTES_PER_TOKEN + 1
    return limit
