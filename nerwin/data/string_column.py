"""A column of strings in one UTF-8 buffer, with operations that run no Python for each string.

Readers hold tokens in one, and writers build their output by concatenating columns.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from nerwin.data.arrays import Bools, Ints, bounds_of, distinct, ranges
from nerwin.data.byte_strings import ByteStrings

Escape = Callable[[str], str]

# The bytes that are copied at a time: few for single words, which then stay in the cache, and more for texts.
_SHORT_STRIDE = 16
_LONG_STRIDE = 64
_GROUP_DIGITS = 4  # of a number, that are looked up at a time
# In UTF-8 these start the C1 controls, the line and paragraph separators, and the lone surrogates.
_ESCAPED_LEAD_BYTES = b"\xc2\xe2\xed"


class StringColumn(ByteStrings, Sequence[str]):
    """`ByteStrings` that can stand in for a list of `str`. An array as the index selects several."""

    @classmethod
    def of(cls, texts: Sequence[str]) -> "StringColumn":
        if isinstance(texts, StringColumn):
            return texts
        bounds = bounds_of(np.fromiter(map(len, texts), np.intp, len(texts)))
        strings = cls(_encoded("".join(texts)), bounds, bounds)
        byte_bounds = strings._byte_offsets(bounds)
        strings.starts = byte_bounds[:-1]
        strings.ends = byte_bounds[1:]
        return strings

    @classmethod
    def of_numbers(cls, numbers: Ints) -> "StringColumn":
        """Whole numbers that are not negative, in decimal."""
        width = len(str(numbers.max(initial=0)))
        group_values = 10 ** np.arange(0, width, _GROUP_DIGITS)[::-1]
        digits = _digit_groups().take(numbers[:, None] // group_values % 10**_GROUP_DIGITS)
        lengths = np.ones(len(numbers), np.intp)
        for exponent in range(1, width):
            lengths += numbers >= 10**exponent
        ends = _GROUP_DIGITS * len(group_values) * np.arange(1, len(numbers) + 1)
        return cls(digits.tobytes(), ends - lengths, ends)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice | Ints | Bools) -> "StringColumn": ...
    def __getitem__(self, index: int | slice | Ints | Bools) -> "str | StringColumn":
        if isinstance(index, slice | np.ndarray):
            return StringColumn(self.data, self.starts[index], self.ends[index])
        return self.data[self.starts[index] : self.ends[index]].decode("utf-8", "surrogatepass")

    def __iter__(self) -> Iterator[str]:
        return iter(self.decode())

    def lengths(self) -> Ints:
        """In characters."""
        return self._character_offsets(self.ends) - self._character_offsets(self.starts)

    def substrings(self, indices: Ints, starts: Ints, ends: Ints) -> "StringColumn":
        """`self[index][start:end]` for each index, start and end. The offsets are in characters."""
        shifts = self._character_offsets(self.starts)[indices]
        return StringColumn(self.data, self._byte_offsets(shifts + starts), self._byte_offsets(shifts + ends))

    def emptied(self, is_emptied: Bools) -> "StringColumn":
        return StringColumn(self.data, self.starts, np.where(is_emptied, self.starts, self.ends))

    def holding(self, wanted: bytes) -> Bools:
        """Which strings hold any of these bytes."""
        positions = _positions_of(wanted, self.data)
        return positions.searchsorted(self.starts) < positions.searchsorted(self.ends)

    def rewritten(self, is_rewritten: Bools, rewrite: Callable[[str], str]) -> "StringColumn":
        """The strings, with a Python function applied to some of them."""
        new = StringColumn.of(list(map(rewrite, self[is_rewritten])))
        starts = self.starts.copy()
        ends = self.ends.copy()
        starts[is_rewritten] = new.starts + len(self.data)
        ends[is_rewritten] = new.ends + len(self.data)
        return StringColumn(self.data + new.data, starts, ends)

    def escaped(self, escape: Escape) -> "StringColumn":
        """As `map(escape, self)`, for a function that replaces single characters.

        Beyond ASCII it may replace only controls, line separators and lone surrogates. It is called once for
        each distinct such character. The whole buffer is searched, also between the strings.
        """
        starts = _positions_of(_escaped_bytes(escape), self.data)
        if not len(starts):
            return self
        points, ends = _characters_at(starts, self.data)
        distinct_points, ids = distinct(points)
        replacements = StringColumn.of([escape(chr(point)) for point in distinct_points.tolist()])[ids]
        gaps = StringColumn(self.data, np.append(0, ends[:-1]), starts)
        data = concatenated(gaps, replacements).data + self.data[ends[-1] :]
        growth = bounds_of(replacements.ends - replacements.starts - (ends - starts))
        new_starts = self.starts + growth[starts.searchsorted(self.starts)]
        new_ends = self.ends + growth[starts.searchsorted(self.ends)]
        return StringColumn(data, new_starts, new_ends)

    @cached_property
    def _continuations(self) -> Ints:
        """The positions of the bytes that do not start a character."""
        if self.data.isascii():
            return np.zeros(0, np.intp)
        return np.flatnonzero(np.frombuffer(self.data, np.uint8) & 0xC0 == 0x80)

    def _character_offsets(self, byte_offsets: Ints) -> Ints:
        if not len(self._continuations):
            return byte_offsets
        return byte_offsets - self._continuations.searchsorted(byte_offsets)

    def _byte_offsets(self, character_offsets: Ints) -> Ints:
        if not len(self._continuations):
            return character_offsets
        characters_before = self._continuations - np.arange(len(self._continuations))
        return character_offsets + characters_before.searchsorted(character_offsets, "right")


def concatenated(*columns: StringColumn | str) -> StringColumn:
    """Each row's strings joined. A `str` is the same in every row. The result's `data` is the rows alone."""
    row_count = next(len(column) for column in columns if isinstance(column, StringColumn))
    starts = np.empty((row_count, len(columns)), np.intp)
    lengths = np.empty_like(starts)
    buffers = []
    shift = 0
    for index, column in enumerate(columns):
        if isinstance(column, str):
            buffers.append(_encoded(column))
            starts[:, index] = shift
            lengths[:, index] = len(buffers[-1])
        else:
            buffers.append(column.data)
            np.add(column.starts, shift, out=starts[:, index])
            np.subtract(column.ends, column.starts, out=lengths[:, index])
        shift += len(buffers[-1])
    source = b"".join([*buffers, bytes(_LONG_STRIDE)])
    data, bounds = _joined_slices(source, starts.ravel(), lengths.ravel())
    row_bounds = bounds[:: len(columns)]
    return StringColumn(data, row_bounds[:-1], row_bounds[1:])


def grouped(bounds: Ints, separator: str, *columns: StringColumn | str) -> StringColumn:
    """The rows of `concatenated` joined in groups, with the separator between those of a group."""
    rows = concatenated(separator, *columns)
    byte_bounds = np.append(0, rows.ends)[bounds]
    starts = np.minimum(byte_bounds[:-1] + len(_encoded(separator)), byte_bounds[1:])
    return StringColumn(rows.data, starts, byte_bounds[1:])


def _joined_slices(source: bytes, starts: Ints, lengths: Ints) -> tuple[bytes, Ints]:
    """The slices end to end, and their bounds there. The source ends with a long stride of padding.

    numpy copies a stride as fast as a byte, so the first stride of each slice is copied whatever its length.
    That is done in order, so what runs past a short slice is overwritten by the slices after it.
    """
    bounds = bounds_of(lengths)
    is_short = bounds[-1] < len(lengths) * _SHORT_STRIDE // 2
    stride = _SHORT_STRIDE if is_short else _LONG_STRIDE
    joined = np.empty(bounds[-1] + stride, np.uint8)
    source_strides = _strides(source, stride)
    joined_strides = _strides(joined, stride)
    joined_strides[bounds[:-1]] = source_strides[starts]

    # The rest of a long slice is copied in strides that are counted from its end, so none runs past it.
    long = np.flatnonzero(lengths > stride)
    if len(long):
        counts = (lengths[long] - 1) // stride
        targets = bounds[long + 1].repeat(counts) + stride * ranges(-counts, np.zeros_like(counts))
        moves = starts[long] - bounds[long]
        joined_strides[targets] = source_strides[targets + moves.repeat(counts)]
    return joined[: bounds[-1]].tobytes(), bounds


def _strides(buffer: Any, stride: int) -> NDArray[np.void]:
    """A view whose item i is the stride that starts at byte i."""
    return np.ndarray(len(buffer) - stride + 1, f"V{stride}", buffer, strides=1)


@cache
def _digit_groups() -> NDArray[np.void]:
    """Item 42 is the bytes `0042`."""
    digits = np.indices([10] * _GROUP_DIGITS, np.uint8).reshape(_GROUP_DIGITS, -1).T + ord("0")
    return np.frombuffer(digits.tobytes(), f"V{_GROUP_DIGITS}")


def _positions_of(wanted: bytes, data: bytes) -> Ints:
    return np.flatnonzero(np.frombuffer(data.translate(_membership_table(wanted)), bool))


@cache
def _membership_table(wanted: bytes) -> bytes:
    return bytes(byte in wanted for byte in range(256))


@cache
def _escaped_bytes(escape: Escape) -> bytes:
    """The bytes that start a character which the function may replace."""
    return bytes(byte for byte in range(128) if escape(chr(byte)) != chr(byte)) + _ESCAPED_LEAD_BYTES


def _characters_at(starts: Ints, data: bytes) -> tuple[Ints, Ints]:
    """The code points of characters of up to three bytes, and where each ends."""
    all_bytes = np.frombuffer(data, np.uint8)
    points = all_bytes[starts].astype(np.intp)
    ends = starts + 1
    is_wide = points >= 0x80
    if is_wide.any():
        has_three_bytes = points >= 0xE0
        points[is_wide] &= 0x1F
        for continues in (is_wide, has_three_bytes):
            points[continues] = points[continues] << 6 | all_bytes[ends[continues]] & 0x3F
            ends += continues
    return points, ends


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")
