"""Strings as spans of one UTF-8 buffer, and a cache that numbers them without a Python object for each.

spans = split_at_spaces("to be or not to be")
vocab.number(spans)  # [0, 1, 2, 3, 0, 1]
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nerwin.data.arrays import Bools, Ints, ranges

FEW_STRINGS = 150  # for fewer, the fixed cost of numpy's calls is more than they save

# The white space beyond ASCII. `str.splitlines` splits at the line ends among it.
_WIDE_LINE_ENDS = "\x85\u2028\u2029"
_WIDE_SPACES = "\xa0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_ASCII_SPACE_FOR = dict.fromkeys(_WIDE_SPACES, " ") | dict.fromkeys(_WIDE_LINE_ENDS, "\v")
_LONG_STRING = 32  # bytes; slicing is quicker than gathering for longer ones

_TABLE_BYTES = 4 << 20  # of keys
_MOST_REPEAT_BITS = 23  # of the table that finds repeats among the new strings of a batch
_PADDING = 0xFF  # UTF-8 never has this byte or the next
_UNUSED = 0xFE
_NARROWEST_KEY = 16  # bytes
_WIDEST_KEY = 64
_MOST_TOO_LONG = 0.04  # of a batch, before keys are widened
# Odd numbers with well-mixed bits, one for each 8 bytes of a key.
_MULTIPLIERS = np.array(
    [pow(0x9E3779B97F4A7C15, column + 1, 2**64) for column in range(_WIDEST_KEY // 8)], np.uint64
)


@dataclass(slots=True)
class ByteStrings:
    """String i is `data[starts[i]:ends[i]]`, in valid UTF-8 except that it may hold surrogates.

    The spans may be empty, overlap or come in any order.
    """

    data: bytes
    starts: Ints
    ends: Ints

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, positions: Ints) -> "ByteStrings":
        return ByteStrings(self.data, self.starts.take(positions), self.ends.take(positions))

    def decode(self) -> list[str]:
        if self._are_worth_gathering():
            strings = self.as_lines().split("\n")
            strings.pop()  # nothing follows the last line end
            if len(strings) == len(self):  # else a string holds a line end of its own
                return strings
        return [string.decode("utf-8", "surrogatepass") for string in self._slices()]

    def as_lines(self) -> str:
        """One text, with a line end after each string."""
        if not self._are_worth_gathering():
            return b"\n".join([*self._slices(), b""]).decode("utf-8", "surrogatepass")
        ends = self.ends + 1  # the byte after each string is gathered with it, and becomes its line end
        lines = np.frombuffer(self.data, np.uint8).take(ranges(self.starts, ends), mode="clip")
        lines[np.add.accumulate(ends - self.starts) - 1] = ord("\n")
        return lines.tobytes().decode("utf-8", "surrogatepass")

    def _are_worth_gathering(self) -> bool:
        count = len(self)
        return count >= FEW_STRINGS and 0 < int((self.ends - self.starts).sum()) < _LONG_STRING * count

    def _slices(self) -> list[bytes]:
        data = self.data
        return [data[start:end] for start, end in zip(self.starts.tolist(), self.ends.tolist())]


class EncodedText:
    """A text whose parts are wanted as `ByteStrings`."""

    def __init__(self, text: str) -> None:
        self._data = text.encode("utf-8", "surrogatepass")
        self._offsets = None  # of each character in the data, and of its end
        if len(self._data) > len(text):
            continues_character = np.frombuffer(self._data + b" ", np.uint8) & 0xC0 == 0x80
            self._offsets = (~continues_character).nonzero()[0]

    def parts(self, starts: Ints, ends: Ints) -> ByteStrings:
        """`text[start:end]` for each pair."""
        if self._offsets is None:
            return ByteStrings(self._data, starts, ends)
        return ByteStrings(self._data, self._offsets.take(starts), self._offsets.take(ends))


def with_ascii_spaces(text: str) -> str:
    """The text with an ASCII character for each white-space character. Line ends stay line ends."""
    if not text.isascii():
        for wide, plain in _ASCII_SPACE_FOR.items():
            text = text.replace(wide, plain)
    return text


def are_ascii_spaces(data: NDArray[np.uint8]) -> Bools:
    # ASCII has two runs of five white-space codes. Subtraction wraps around, so one comparison tests a run.
    return (data - 0x09 < 5) | (data - 0x1C < 5)


def split_at_spaces(text: str) -> ByteStrings:
    """`text.split()`, as spans of data in which each white-space character is one byte."""
    data = with_ascii_spaces(text).encode("utf-8", "surrogatepass")
    is_space = are_ascii_spaces(np.frombuffer(b" " + data + b" ", np.uint8))
    edges = (is_space[1:] != is_space[:-1]).nonzero()[0]
    return ByteStrings(data, edges[0::2].copy(), edges[1::2].copy())


class StringCache:
    """Remembers an int32 for each string, and looks many strings up at once.

    A string's key is its own bytes, padded to a fixed size, so equal keys mean equal strings. A hash of the
    key selects a slot of an open-addressed table, and the key is either there or in the slot beside it. When
    both are taken, a new string displaces an old one. Whatever is not found, because it is new, too long for
    a key or displaced, is computed again. Colliding strings therefore cost no more than they would without
    the cache, and its memory is fixed.
    """

    def __init__(self) -> None:
        self._key_size = 0  # the table is made on first use

    def look_up(self, strings: ByteStrings, compute: Callable[[ByteStrings], Ints]) -> Ints:
        """The number of each string. `compute` numbers those that are not found, in order of first sight."""
        if len(strings) < FEW_STRINGS:
            return compute(strings) if len(strings) else np.zeros(0, np.int32)
        sizes = strings.ends - strings.starts
        self._fit_keys_to(sizes)
        keys = self._keys_of(strings, sizes)
        slots = _slots_of(keys, self._slot_bits)
        numbers = self._numbers.take(slots)
        missed = _differ(self._keys.take(slots, axis=0), keys).nonzero()[0]

        keys = keys.take(missed, axis=0)
        neighbours = slots.take(missed) ^ 1
        numbers[missed] = self._numbers.take(neighbours)
        absent = _differ(self._keys.take(neighbours, axis=0), keys).nonzero()[0]
        if len(absent):
            missed = missed.take(absent)
            numbers[missed] = self._add(strings.take(missed), keys.take(absent, axis=0), compute)
        return numbers

    def look_up_integers(self, values: Ints, compute: Callable[[Ints], Ints]) -> Ints:
        """As `look_up`, for a cache of integers. Their bytes need not be UTF-8, as all have one size."""
        if len(values) < FEW_STRINGS:
            return compute(values)
        starts = np.arange(0, values.nbytes, values.itemsize)
        strings = ByteStrings(values.tobytes(), starts, starts + values.itemsize)
        return self.look_up(strings, lambda missed: compute(values.take(missed.starts // values.itemsize)))

    def _add(self, strings: ByteStrings, keys: Ints, compute: Callable[[ByteStrings], Ints]) -> Ints:
        """Computes and stores the numbers of strings that the table lacks. A repeat is computed only once."""
        fits = strings.ends - strings.starts < self._key_size
        positions = np.arange(len(strings))
        firsts = _first_with_same_hash(keys)
        is_repeat = fits & ~_differ(keys.take(firsts, axis=0), keys) & (firsts != positions)
        computed = (~is_repeat).nonzero()[0]
        numbers = np.empty(len(strings), np.int32)
        numbers[computed] = compute(strings.take(computed))
        numbers[is_repeat] = numbers.take(firsts[is_repeat])
        stored = computed[fits.take(computed)]
        self._store(keys.take(stored, axis=0), numbers.take(stored))
        return numbers

    def _fit_keys_to(self, sizes: Ints) -> None:
        """Narrow keys are quicker, but scripts with several bytes to a letter need wide ones."""
        key_size = max(self._key_size, _NARROWEST_KEY)
        while np.count_nonzero((sizes >= key_size) & (sizes < _WIDEST_KEY)) > _MOST_TOO_LONG * len(sizes):
            key_size *= 2
        if key_size == self._key_size:
            return
        self._key_size = key_size
        slot_count = _TABLE_BYTES // key_size
        self._slot_bits = slot_count.bit_length() - 1
        self._keys = np.full((slot_count, key_size), _UNUSED, np.uint8).view(np.uint64)
        self._numbers = np.zeros(slot_count, np.int32)
        is_padding = np.arange(key_size) >= np.arange(key_size + 1)[:, None]
        self._padding_by_size = (is_padding * np.uint8(_PADDING)).view(np.uint64)

    def _keys_of(self, strings: ByteStrings, sizes: Ints) -> Ints:
        """(strings, key size / 8). A string that is too long has no padding, so no stored key equals its."""
        data = strings.data + bytes(self._key_size)
        # A view of the bytes from each position on, whose items overlap.
        windows = np.ndarray(len(strings.data) + 1, f"V{self._key_size}", data, strides=(1,))
        keys = windows[strings.starts].view(np.uint64).reshape(len(strings), -1)
        keys |= self._padding_by_size.take(sizes, axis=0, mode="clip")
        return keys

    def _store(self, keys: Ints, numbers: Ints) -> None:
        """Common strings come first, so a string displaces no other while the neighbouring slot is free."""
        slots = _slots_of(keys, self._slot_bits)
        first_bytes = self._keys.view(np.uint8)[:, 0]
        slots ^= (first_bytes[slots] != _UNUSED) & (first_bytes[slots ^ 1] == _UNUSED)
        # Of several strings that claim a slot, one remains, and only that one is written.
        claims = np.arange(len(slots), dtype=np.int32)
        self._numbers[slots] = claims
        winners = (self._numbers.take(slots) == claims).nonzero()[0]
        slots = slots.take(winners)
        self._numbers[slots] = numbers.take(winners)
        whole_key = f"V{self._key_size}"  # assigning items is quicker than assigning rows
        self._keys.view(whole_key).put(slots, keys.take(winners, axis=0).view(whole_key))


def _differ(keys: Ints, others: Ints) -> Bools:
    # Reading a row of booleans as one number is much quicker than `any(axis=1)`.
    return (keys != others).view(f"u{keys.shape[1]}").ravel() != 0


def _first_with_same_hash(keys: Ints) -> Ints:
    """For each key, the position of the first that has its slot in a small table."""
    bits = min(len(keys).bit_length() + 3, _MOST_REPEAT_BITS)
    slots = _slots_of(keys, bits)
    firsts = np.full(1 << bits, len(keys), np.int32)
    np.minimum.at(firsts, slots, np.arange(len(keys), dtype=np.int32))
    return firsts.take(slots)


def _slots_of(keys: Ints, bits: int) -> Ints:
    """A multiply-shift hash."""
    hashes = keys[:, 0] * _MULTIPLIERS[0]
    for column in range(1, keys.shape[1]):
        hashes += keys[:, column] * _MULTIPLIERS[column]
    hashes >>= 64 - bits
    return hashes.view(np.int64)
