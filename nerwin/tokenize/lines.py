"""Tells the line ends of hard-wrapped prose from those that end a heading, a list item or a sentence.

Each rule is computed for all lines at once, as a boolean array of shape (lines,).
"""

import numpy as np

from nerwin.data.arrays import Bools, Ints, bounds_of
from nerwin.data.byte_strings import with_ascii_spaces
from nerwin.tokenize import outline as kinds
from nerwin.tokenize.outline import BREAK, BYTES_PER_TOKEN, NO_GAP

_LINE_ENDS = "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"  # the characters at which str.splitlines splits
_IS_CONTROL_LINE_END = np.array([chr(code) in _LINE_ENDS for code in range(ord(" "))])
_SHORT_TEXT = 1000  # characters; in a longer one, a search for each line end is quicker than splitting

# The range of columns at which text is commonly wrapped.
_NARROWEST_PAGE = 40
_WIDEST_PAGE = 140
# Shares of the widest line nearby. Proportional fonts and writers wrap unevenly.
_FULL_SHARE = 0.8
_TIGHT_SHARE = 0.94
_LONGEST_FRAGMENT = 2  # tokens; such a line is a name or an address, and says nothing about the page
_LONGEST_CASELESS_NAME = 7  # tokens

# Evidence about a line comes from the lines at these offsets, within its paragraph.
_NEARBY_OFFSETS = np.arange(-3, 7)[:, None]
# Rows of `_NEARBY_OFFSETS`.
_ABOVE = 2  # -1
_BELOW = 4  # +1
_WITHIN_TWO = slice(1, 6)  # -2 to +2
_WITHIN_THREE = slice(0, 7)  # -3 to +3
_AHEAD = slice(4, None)  # +1 to +6

# The traits of a token are bits, so that OR gives the traits of a whole line.
_LOWER = 1 << 0
_CAPITAL = 1 << 1
_COMMON = 1 << 2
_STOP = 1 << 3
_MID_CLAUSE_MARK = 1 << 4
_STARTER = 1 << 5
_BULLET = 1 << 6
_ABBREVIATION = 1 << 7
_NUMBER = 1 << 8
_TRAITS_OF_KIND = {
    kinds.LOWER: _LOWER,
    kinds.COMMON: _LOWER | _COMMON,
    kinds.COMMON_CAPITALS: _COMMON,
    kinds.CAPITAL: _CAPITAL,
    kinds.STARTER: _CAPITAL | _STARTER,
    kinds.FULL_STOP: _STOP,
    kinds.EXCLAMATION: _STOP,
    kinds.WIDE_STOP: _STOP,
    kinds.COMMA: _MID_CLAUSE_MARK,
    kinds.OPENER: _MID_CLAUSE_MARK,
    kinds.BULLET: _BULLET,
    kinds.ABBREVIATION: _ABBREVIATION,
    kinds.NUMBER: _NUMBER,
}
_TRAITS = np.array([_TRAITS_OF_KIND.get(chr(code), 0) for code in range(128)], np.uint16)


def has_several_lines(text: str) -> bool:
    inner = text.strip()
    if len(inner) < _SHORT_TEXT:
        return len(inner.splitlines()) > 1
    return any(line_end in inner for line_end in _LINE_ENDS)


def add_line_breaks(outline: bytearray, widths: Ints, starts: Ints, text: str) -> None:
    """Writes a break into the outline at each line end that is more than a wrap.

    `widths` and `starts` have shape (tokens,).
    """
    by_token = np.frombuffer(outline, np.uint8).reshape(-1, BYTES_PER_TOKEN)
    token_kinds, gaps = by_token.T.copy()  # contiguous bytes are compared many at a time
    before_line_ends = starts.searchsorted(_line_end_positions(text)) - 1  # a token for each line end
    before_line_ends = before_line_ends[before_line_ends >= 0]
    ends_paragraph = gaps == ord(BREAK)
    ends_paragraph[before_line_ends[1:][before_line_ends[1:] == before_line_ends[:-1]]] = True  # a blank line
    ends_line = ends_paragraph.copy()
    ends_line[before_line_ends] = True
    last_tokens = ends_line.nonzero()[0]

    layout = _Layout(
        bounds=np.concatenate(([0], last_tokens + 1)),
        ends_paragraph=ends_paragraph.take(last_tokens),
        widths=widths,
        is_spaced=gaps != ord(NO_GAP),
    )
    is_wrapped = _WrapRules(layout, _TRAITS.take(token_kinds)).is_wrapped()
    by_token[last_tokens[~is_wrapped], 1] = ord(BREAK)


def _line_end_positions(text: str) -> Ints:
    """A CRLF counts once."""
    one_byte_each = with_ascii_spaces(text).encode("ascii", "replace")
    characters = np.frombuffer(one_byte_each, np.uint8)
    positions = (characters < len(_IS_CONTROL_LINE_END)).nonzero()[0]
    found = characters.take(positions)
    completes_crlf = (found == ord("\n")) & (characters.take(positions - 1) == ord("\r"))
    return positions[_IS_CONTROL_LINE_END.take(found) & ~completes_crlf]


def _has(traits: Ints, wanted: int) -> Bools:
    return (traits & wanted) != 0


class _Layout:
    """Where the lines stand in their paragraphs, and how well they fill the page."""

    def __init__(self, bounds: Ints, ends_paragraph: Bools, widths: Ints, is_spaced: Bools) -> None:
        """`bounds` are the lines' bounds in tokens. `widths` and `is_spaced` have shape (tokens,)."""
        self.starts = bounds[:-1]
        self.ends = bounds[1:]
        self.sizes = self.ends - self.starts
        self.ends_paragraph = ends_paragraph

        paragraph_bounds = np.concatenate(([0], ends_paragraph.nonzero()[0] + 1))
        heights = paragraph_bounds[1:] - paragraph_bounds[:-1]
        self.top = paragraph_bounds[:-1].repeat(heights)  # the first line of each line's paragraph
        self.bottom = paragraph_bounds[1:].repeat(heights) - 1
        numbers = np.arange(len(ends_paragraph))
        self.is_top = self.top == numbers
        # (offsets, lines): line numbers, clipped to the paragraph
        self.nearby = np.minimum(np.maximum(numbers + _NEARBY_OFFSETS, self.top), self.bottom)
        self.above = self.nearby[_ABOVE]
        self.below = self.nearby[_BELOW]

        columns = bounds_of(widths + is_spaced)
        left = columns[self.starts]
        line_width = columns[self.ends] - left - 1
        # A line's first word includes a second token if that touches the first.
        first_word_ends = self.starts + 2 - is_spaced[self.starts]
        first_word_width = columns[first_word_ends] - left
        telling_width = np.where(self.sizes > _LONGEST_FRAGMENT, line_width, 0)
        page_width = np.maximum(telling_width.take(self.nearby[_WITHIN_THREE]).max(0), line_width)

        # A line was wrapped for lack of room if the next word would have brought it to the margin.
        with_next_word = line_width + first_word_width[self.below] + 1
        with_next_word[page_width > _WIDEST_PAGE] = 0
        self.is_full = with_next_word >= _FULL_SHARE * page_width
        self.is_tight = with_next_word >= _TIGHT_SHARE * page_width
        self.is_wide = page_width >= _NARROWEST_PAGE


class _WrapRules:
    """Decides from the layout and the tokens' traits which lines continue on the next line."""

    def __init__(self, layout: _Layout, traits: Ints) -> None:
        self.layout = layout
        self.has_next = ~layout.ends_paragraph

        # The traits of each line's outer tokens, of the whole line, and of all lines near it.
        has_two = layout.sizes > 1
        self.first = traits[layout.starts]
        self.second = np.where(has_two, traits[layout.starts + has_two], 0)
        self.last = traits[layout.ends - 1]
        self.second_last = np.where(has_two, traits[layout.ends - 1 - has_two], 0)
        self.whole = np.bitwise_or.reduceat(traits, layout.starts)
        self.near = np.bitwise_or.reduce(self.whole.take(layout.nearby))

        self.uses_case = self._uses_case()
        self.has_words = self._has_words()
        self.opens_like_sentence = _has(self.first, _STARTER | _COMMON)
        self.ends_in_stop = _has(self.last, _STOP)
        self.ends_mid_clause = self._ends_mid_clause()
        self.has_stop = self._has_stop()
        self.stop_below = self.has_stop[layout.below]
        self.stop_ahead = self.has_stop.take(layout.nearby[_AHEAD]).any(0)

    def is_wrapped(self) -> Bools:
        layout = self.layout
        is_prose = self._is_prose()
        is_body = ~self._is_heading()
        fills_line_of_prose = layout.is_full & is_prose & is_body
        is_wrapped = self._has_unfinished_clause() | fills_line_of_prose | (self._leads_to_stop() & is_body)
        item_below = self._is_list_item(is_prose)[layout.below]
        return is_wrapped & ~item_below & self.has_next

    def _uses_case(self) -> Bools:
        """The writer uses both cases, and starts the paragraph without a lower-case word."""
        starts_in_lower_case = _has(self.first[self.layout.top], _LOWER)
        return _has(self.near, _LOWER) & _has(self.near, _CAPITAL) & ~starts_in_lower_case

    def _has_words(self) -> Bools:
        """The line is more than a name."""
        sizes = self.layout.sizes
        has_ordinary_word = _has(self.whole, _LOWER | _COMMON | _STARTER) & (sizes > _LONGEST_FRAGMENT)
        too_long_for_name = ~self.uses_case & (sizes > _LONGEST_CASELESS_NAME)
        return has_ordinary_word | too_long_for_name

    def _ends_mid_clause(self) -> Bools:
        """The line ends in a comma or an opening bracket, or the next one starts in lower case."""
        lower_case_below = self.uses_case & _has(self.first[self.layout.below], _LOWER)
        return (lower_case_below | _has(self.last, _MID_CLAUSE_MARK)) & self.has_next & ~self.ends_in_stop

    def _has_stop(self) -> Bools:
        """The dot of an abbreviation counts as a stop at the end of a paragraph."""
        ends_in_abbreviation = _has(self.last, _ABBREVIATION) & self.has_words & self.layout.ends_paragraph
        return _has(self.whole, _STOP) | ends_in_abbreviation

    def _is_prose(self) -> Bools:
        """Prose shows in its stops, in full lines that end in mid-clause, and in an even right margin."""
        layout = self.layout
        stops_before = bounds_of(self.has_stop.astype(np.intp))
        stop_later_in_paragraph = stops_before[layout.bottom + 1] > stops_before[layout.below]
        wrap_nearby = (self.ends_mid_clause & layout.is_full).take(layout.nearby[_WITHIN_TWO]).any(0)
        by_clauses = wrap_nearby & (layout.is_wide | stop_later_in_paragraph)

        reaches_margin = layout.is_tight & self.has_words
        is_even = reaches_margin & reaches_margin[layout.below] & ~self.stop_below
        # Where case gives no evidence, one of the two signs is enough.
        by_margin = np.where(self.uses_case, is_even & layout.is_wide, is_even | layout.is_wide)
        return by_clauses | (by_margin & self.stop_ahead)

    def _is_heading(self) -> Bools:
        layout = self.layout
        starts_afresh = layout.is_top | ~layout.is_full[layout.above] | self.ends_in_stop[layout.above]
        is_capitalized = ~_has(self.whole, _LOWER) & _has(self.near, _LOWER)
        is_short_top = layout.is_top & self.uses_case & layout.is_wide & ~layout.is_tight & ~self.has_stop
        return ((is_capitalized & starts_afresh) | is_short_top) & ~self.ends_mid_clause

    def _is_list_item(self, is_prose: Bools) -> Bools:
        """In prose, a number and a stop at the start of a line are more likely the end of a sentence."""
        is_numbered = _has(self.first, _NUMBER) & _has(self.second, _STOP)
        return _has(self.first, _BULLET) | (is_numbered & ~is_prose)

    def _has_unfinished_clause(self) -> Bools:
        """The line ends in mid-clause or in a common word, and a stop follows soon."""
        is_unfinished = self.ends_mid_clause | _has(self.last, _COMMON)
        return is_unfinished & (self.stop_below | (self.stop_ahead & self.layout.is_full))

    def _leads_to_stop(self) -> Bools:
        """The weakest rule: a line of words continues if the next line ends a sentence."""
        layout = self.layout
        fills_line = layout.is_full & (layout.is_wide | self.has_words)
        is_narrow_opening = self.opens_like_sentence & self.has_words & ~self.ends_in_stop & ~layout.is_wide
        return self.stop_below & (fills_line | is_narrow_opening) & ~self._next_starts_afresh()

    def _next_starts_afresh(self) -> Bools:
        """The next line starts with a starter, or two names meet at the line end, as in an address."""
        below = self.layout.below
        shared_traits = self.second_last & self.last & (self.first & self.second)[below]
        is_wide_sentence = self.opens_like_sentence & self.layout.is_wide
        names_meet = _has(shared_traits, _CAPITAL) & self.uses_case & ~is_wide_sentence
        return _has(self.first[below], _STARTER) | names_meet
