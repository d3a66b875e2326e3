"""Finds sentence ends in an outline of the text: two characters a token, its kind and what follows it.

`Dr. Ada left (why?)` is `b A a (_a_!_) `. The characters are named in `kinds`.
"""

import re

import numpy as np

from nerwin.data.arrays import Ints

LONGEST_SENTENCE = 400  # tokens

_CLOSERS = r'(?:_[)".!e]){0,9}+'  # bounded, or a long run of marks would be read again from each
_SPACE = rf"{_CLOSERS}(?: \){_CLOSERS}){{0,3}}+ "  # after a stop and the marks that close with it
_NO_MARK = r"(?![,.!])(?P<{}>(?=[ac]))?"  # the group matches before lower case
_STARTER = r'(?=(?:["(-][ _]){0,3}+S)'
_ENDS = (
    r"\n",
    rf"\.(?<!t_\.)(?<!\n0_\.)(?<!^0_\.){_SPACE}{_NO_MARK.format('stop')}",  # not Dr . nor a list's 1 .
    rf"!{_SPACE}{_NO_MARK.format('exclamation')}",
    r'W(?:_[)W])*+(?:_(?P<quote>")(?:_\))*+)?+[ _\n]',
    r"\.(?<=a_\.)_(?=S)",  # the space was left out
    # After an abbreviation or an ellipsis, a capital may be a name's.
    rf"b{_SPACE}{_STARTER}",
    rf"\.(?<=t_\.){_SPACE}{_STARTER}",
    rf"e{_SPACE}{_STARTER}",
)
_END = re.compile("|".join(_ENDS).encode())
_CAPITAL = re.compile(b"[AS]")


def sentence_ends(outline: bytearray) -> list[int]:
    """Where each sentence ends, in tokens. The outline's last token is followed by a break."""
    ends, start = [], 0
    for match in _END.finditer(outline):
        end = match.end()
        if doubt := match.lastgroup:
            if doubt != "quote":
                if _CAPITAL.search(outline, max(start, end - 2 * LONGEST_SENTENCE), end):
                    continue  # lower case starts a sentence only where the writer uses no capitals
            elif outline[end - 1] == ord("_") and not _is_quoted(outline, match.start()):
                end = match.start("quote")
        ends.append((start := end) >> 1)
    return ends


def _is_quoted(outline: bytearray, at: int) -> bool:
    """Whether a quotation is open. Only counting can tell, as straight quotes have no direction."""
    start = max(0, at - 2 * LONGEST_SENTENCE)
    return outline.count(b'"', max(start, outline.rfind(b"\n", start, at)), at) % 2 == 1


def shortened(bounds: Ints, outline: bytearray) -> Ints:
    """The bounds, with each overlong sentence cut: after a comma or a lower-case word if one is near."""
    if len(outline) <= 2 * LONGEST_SENTENCE:
        return bounds
    cuts = []
    for sentence in (bounds[1:] - bounds[:-1] > LONGEST_SENTENCE).nonzero()[0].tolist():
        start, end = bounds[sentence : sentence + 2].tolist()
        while end - start > LONGEST_SENTENCE:
            start += LONGEST_SENTENCE
            for kind in b",ca":
                if (found := outline.rfind(kind, 2 * start - LONGEST_SENTENCE, 2 * start)) >= 0:
                    start = found // 2 + 1
                    break
            cuts.append(start)
    return np.sort(np.concatenate((bounds, cuts))) if cuts else bounds
