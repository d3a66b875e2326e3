"""Tells the line ends of hard-wrapped prose from those that end a title, an item or a sentence."""

import numpy as np

from nerwin.data.arrays import Bools, Ints, bounds_of, code_points
from nerwin.tokenize import kinds as k

_LINE_ENDS = np.zeros(0x202A, bool)
_LINE_ENDS[code_points("\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029")] = True  # as in str.splitlines
_NARROWEST_PAGE, _WIDEST_PAGE = 40, 140  # columns at which text is commonly wrapped
_FULL, _TIGHT = 0.8, 0.94  # of the widest line nearby: proportional fonts and writers wrap unevenly
_NEARBY = np.arange(-3, 7)[:, None]  # the lines that give evidence, within a paragraph
_ABOVE, _BELOW, _AROUND, _CLOSE, _AHEAD = 2, 4, slice(7), slice(1, 6), slice(4, None)  # rows of `_NEARBY`

_TRAITS = np.zeros(128, np.uint16)  # of each kind of token, as bits


def _trait(kinds: str) -> int:
    bit = 1 << int(_TRAITS.max()).bit_length()
    _TRAITS[code_points(kinds)] |= bit
    return bit


_LOWER = _trait(k.LOWER + k.COMMON)
_CAPITAL = _trait(k.CAPITAL + k.STARTER)
_COMMON = _trait(k.COMMON + k.COMMON_CAPITALS)
_STOP = _trait(k.FULL_STOP + k.EXCLAMATION + k.WIDE_STOP)
_COMMA = _trait(k.COMMA + k.OPENER)
_STARTER, _BULLET, _ABBREVIATION, _NUMBER = map(_trait, [k.STARTER, k.BULLET, k.ABBREVIATION, k.NUMBER])


def _has(traits: Ints, wanted: int) -> Bools:
    return traits & wanted != 0


def has_lines(text: str) -> bool:
    inner = text.strip()
    return "\n" in inner or "\r" in inner or len(inner.splitlines()) > 1


def mark_breaks(outline: bytearray, widths: Ints, starts: Ints, characters: Ints) -> None:
    """Puts a break in the outline (see `sentences`) at each line end that is not a mere wrap."""
    at = ((characters < 31) | (characters == 0x85) | (characters | 1 == 0x2029)).nonzero()[0]
    found = characters[at]
    at = at[_LINE_ENDS[found] & ((found != ord("\n")) | (characters[at - 1] != ord("\r")))]
    kinds, gaps = np.frombuffer(outline, np.uint8).reshape(-1, 2).T
    line_ends = np.bincount(starts.searchsorted(at), minlength=len(starts) + 1)[1:]  # after each token
    line_ends[gaps == ord(k.BREAK)] = 2
    lasts = (line_ends > 0).nonzero()[0]
    lines = _Lines(np.concatenate(([0], lasts + 1)), line_ends[lasts] > 1)
    gaps[lasts[~lines.wrapped(_TRAITS.take(kinds), widths, gaps != ord(k.NOTHING))]] = ord(k.BREAK)


class _Lines:
    """Every array is (lines,), but for `nearby` and the methods' arguments, which are (tokens,)."""

    def __init__(self, bounds: Ints, ends_paragraph: Bools) -> None:
        self.starts, self.ends, self.ends_paragraph = bounds[:-1], bounds[1:], ends_paragraph
        self.sizes = self.ends - self.starts
        paragraph_bounds = np.concatenate(([0], ends_paragraph.nonzero()[0] + 1))
        heights = paragraph_bounds[1:] - paragraph_bounds[:-1]
        self.top = paragraph_bounds[:-1].repeat(heights)
        self.bottom = paragraph_bounds[1:].repeat(heights) - 1
        numbers = np.arange(len(ends_paragraph))
        self.is_top = self.top == numbers
        self.nearby = np.minimum(np.maximum(numbers + _NEARBY, self.top), self.bottom)  # (10, lines)

    def measure(self, widths: Ints, spaced: Bools) -> tuple[Bools, Bools, Bools]:
        """Whether the next word would have filled the line nearly, and quite; whether the page is wide."""
        column = bounds_of(widths + spaced)
        start = column[self.starts]
        width = column[self.ends] - start - 1
        first_word = column[self.starts + 2 - spaced[self.starts]] - start
        # A line that is one long address says nothing of the page's width.
        page = np.maximum((width * (self.sizes > 2)).take(self.nearby[_AROUND]).max(0), width)
        reach = (width + first_word[self.nearby[_BELOW]] + 1) * (page <= _WIDEST_PAGE)
        return reach >= _FULL * page, reach >= _TIGHT * page, page >= _NARROWEST_PAGE

    def wrapped(self, traits: Ints, widths: Ints, spaced: Bools) -> Bools:
        """Whether each line runs on into the next."""
        nearby, sizes, inner = self.nearby, self.sizes, ~self.ends_paragraph
        above, below = nearby[_ABOVE], nearby[_BELOW]
        full, tight, wide = self.measure(widths, spaced)
        first, second = traits[self.starts], traits[self.starts + (sizes > 1)] * (sizes > 1)
        last, before_last = traits[self.ends - 1], traits[self.ends - 1 - (sizes > 1)] * (sizes > 1)
        held = np.bitwise_or.reduceat(traits, self.starts)
        near = np.bitwise_or.reduce(held.take(nearby))
        cased = _has(near, _LOWER) & _has(near, _CAPITAL) & ~_has(first[self.top], _LOWER)
        worded = _has(held, _LOWER | _COMMON | _STARTER) & (sizes > 2) | ~cased & (
            sizes > 7
        )  # not just a name

        # Prose is told by its stops, by line ends in mid-clause, and by an even margin.
        ended = _has(last, _STOP)
        stops = _has(held, _STOP) | _has(last, _ABBREVIATION) & worded & ~inner
        stop_below, stop_ahead = stops[below], stops.take(nearby[_AHEAD]).any(0)
        stops_before = bounds_of(stops.astype(np.intp))
        stop_in_paragraph = stops_before[self.bottom + 1] > stops_before[below]
        mid_clause = (cased & _has(first[below], _LOWER) | _has(last, _COMMA)) & inner & ~ended
        even = tight & worded & (tight & worded | stops)[below] & ~stop_below
        prose = (mid_clause & full).take(nearby[_CLOSE]).any(0) & (wide | stop_in_paragraph)
        prose |= stop_ahead & (~cased & (wide | even) | even & wide)

        # Signs that the next line starts afresh.
        item = _has(first, _BULLET) | _has(first, _NUMBER) & _has(second, _STOP) & ~prose
        heading = ~_has(held, _LOWER) & _has(near, _LOWER) & (self.is_top | ~full[above] | ended[above])
        heading |= self.is_top & cased & wide & ~tight & ~stops
        heading &= ~mid_clause
        opens = _has(first, _STARTER | _COMMON)
        two_names = _has(last & before_last & (first & second)[below], _CAPITAL) & cased & ~(opens & wide)
        fresh = _has(first[below], _STARTER) | two_names

        runs_on = (mid_clause | _has(last, _COMMON)) & (stop_below | stop_ahead & full)
        runs_on |= full & prose & ~heading
        # With little else to go by, a line of words runs on if the next one ends a sentence.
        runs_on |= stop_below & ~heading & ~fresh & (full & (wide | worded) | opens & worded & ~ended & ~wide)
        return runs_on & ~item[below] & inner
