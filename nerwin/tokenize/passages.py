"""Splits a document of any length into passages of bounded size, each of which is then tagged alone.

Sizes do not count white space and combining accents, so a text is split between the same words however it
was saved.
"""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from nerwin.data.arrays import Bools, code_points
from nerwin.data.byte_strings import are_ascii_spaces
from nerwin.tokenize.characters import IS_NON_SPACE

SHORTEST_PASSAGE = 10_000
LONGEST_PASSAGE = 15_000
_MOST_HELD = 1 << 20  # characters of any kind, so that text that is nearly all white space is split too
_FIRST_WINDOW = LONGEST_PASSAGE * 3 // 2  # characters; enough to hold a passage of ordinary text

_COMBINING_ACCENTS = slice(0x300, 0x370)
_IS_COUNTED = IS_NON_SPACE.copy()
_IS_COUNTED[_COMBINING_ACCENTS] = False

_CLOSERS = r"""["'“”‘’»)\]」』）]{0,3}+"""
_SURE_STOP = (
    r"[.!?。！？।](?:"
    rf"(?<=[^\W\d_À-ɏ]{{6}}[.!?]){_CLOSERS}\s++"  # after six letters, which are rarely an abbreviation
    r"|(?<![.!?])[」』）]?+\s*+"  # a stop that is never part of an abbreviation
    r")"
)
# Where a passage may end, best first. They are compiled on first use, since most texts are short.
_PASSAGE_ENDS = (
    r"\n[^\S\n]*+\n\s*+",  # a blank line
    r"\r[^\S\r]*+\r\s*+",
    _SURE_STOP,
    rf"[.!?](?<=[a-z]{{4}}.){_CLOSERS}\s++",  # a stop after four lower-case letters
    r"[\r\n]\s*+",  # a line end
    r"\s++",
)


def split_passages(chunks: Iterable[str]) -> Iterator[str]:
    """Regroups chunks of text into passages, whatever the sizes of the chunks.

    An empty chunk says that the input has paused. After a line end, that also ends a passage.
    """
    held: list[str] = []
    size = 0
    needed = LONGEST_PASSAGE  # no passage can end until more than this is held
    for chunk in chunks:
        held.append(chunk)
        size += len(chunk)
        is_pause = not chunk
        if size <= needed and not is_pause:
            continue
        text = "".join(held)
        start = 0
        end = _passage_end(text, start)
        while end <= len(text):
            yield text[start:end]
            start = end
            end = _passage_end(text, start)
        rest = text[start:]
        needed = end - start - 1
        if is_pause and rest.endswith(("\n", "\r")):
            yield rest
            rest = ""
            needed = LONGEST_PASSAGE
        held = [rest]
        size = len(rest)
    if size:
        yield "".join(held)


def _are_counted(text: str) -> Bools:
    if text.isascii():
        return ~are_ascii_spaces(np.frombuffer(text.encode(), np.uint8))
    return _IS_COUNTED.take(code_points(text), mode="clip")


def _passage_end(text: str, start: int) -> int:
    """Where the passage from `start` ends.

    If the text is too short to tell, the result is past its end: the least length that it must have.
    """
    window_size = _FIRST_WINDOW
    while True:
        window = text[start : start + window_size]
        is_counted = _are_counted(window)
        count = int(np.count_nonzero(is_counted))
        if count > LONGEST_PASSAGE:
            break
        if len(window) < window_size:
            missing = LONGEST_PASSAGE + 1 - count
            return min(len(text) + missing, start + _MOST_HELD)
        if window_size == _MOST_HELD:
            return start + window_size
        window_size = min(2 * window_size, _MOST_HELD)

    counted = is_counted.nonzero()[0]
    earliest = start + int(counted[SHORTEST_PASSAGE])
    latest = start + int(counted[LONGEST_PASSAGE])
    for pattern in _PASSAGE_ENDS:
        match = re.compile(pattern).search(text, earliest, latest)
        if match:
            return match.end()
    return latest
