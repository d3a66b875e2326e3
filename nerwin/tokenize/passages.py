"""Cuts a document of any length into passages of bounded size, each of which is then tagged alone.

Sizes leave out white space and accents, so the cuts fall between the same words however the text was saved.
"""

import re
from collections.abc import Iterable, Iterator

from nerwin.data.arrays import code_points
from nerwin.tokenize.characters import IS_NON_SPACE

SHORTEST_PASSAGE, LONGEST_PASSAGE = 10_000, 15_000
_MOST_HELD = 1 << 20  # characters of any kind: text that is nearly all white space is cut too

_COUNTED = IS_NON_SPACE.copy()
_COUNTED[0x300:0x370] = False
_BLANK_LINES = (re.compile(r"\n[^\S\n]*+\n\s*+"), re.compile(r"\r[^\S\r]*+\r\s*+"))
_CLOSERS = r"""["'“”‘’»)\]」』）]{0,3}+"""
_SURE_STOP = re.compile(
    # A word of six letters is hardly an abbreviation.
    rf"[.!?。！？।](?:(?<=[^\W\d_À-ɏ]{{6}}[.!?]){_CLOSERS}\s++|(?<![.!?])[」』）]?+\s*+)"
)
_PLACES = (
    _SURE_STOP,
    re.compile(rf"[.!?](?<=[a-z]{{4}}.){_CLOSERS}\s++"),
    re.compile(r"[\r\n]\s*+"),
    re.compile(r"\s++"),
)


def split_passages(pieces: Iterable[str]) -> Iterator[str]:
    """Passages that join back to the pieces. An empty piece after a line end also ends a passage."""
    held: list[str] = []
    size, needed = 0, LONGEST_PASSAGE
    for piece in pieces:
        held.append(piece)
        size += len(piece)
        if size > needed or not piece:
            text, start = "".join(held), 0
            while (end := _passage_end(text, start)) <= len(text):
                yield text[start:end]
                start = end
            needed = end - start - 1
            if not piece and text.endswith(("\n", "\r"), start):
                yield text[start:]
                start = len(text)
                needed = LONGEST_PASSAGE
            held, size = [text[start:]], len(text) - start
    if size:
        yield "".join(held)


def _passage_end(text: str, start: int) -> int:
    """Where the passage from `start` ends. If more text is needed to tell: how long it must be at least."""
    reach = LONGEST_PASSAGE * 3 // 2
    while True:
        window = text[start : start + reach]
        counted = _COUNTED.take(code_points(window), mode="clip").nonzero()[0]
        if len(counted) > LONGEST_PASSAGE:
            break
        if len(window) < reach:
            return min(len(text) + LONGEST_PASSAGE + 1 - len(counted), start + _MOST_HELD)
        if reach == _MOST_HELD:
            return start + reach
        reach = min(2 * reach, _MOST_HELD)
    low, high = start + int(counted[SHORTEST_PASSAGE]), start + int(counted[LONGEST_PASSAGE])
    for place in (*_BLANK_LINES, *_PLACES):
        if found := place.search(text, low, high):
            return found.end()
    return high
