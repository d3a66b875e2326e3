"""Caches what the scorer computes for each form, and scores windows of forms from that.

Every form gets a vector and its gate terms. Its terms for the network take far more time and memory, so a
form gets them only once it is in a window that passes the gate.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Floats, Ints
from nerwin.data.byte_strings import StringCache
from nerwin.features.featurizer import Features
from nerwin.features.forms import CUE_SHIFT, WORD_SHIFT, Forms
from nerwin.model.model import Model
from nerwin.model.network import PAD, Windows
from nerwin.tagging.scorer import GateLookup, Lookup

TERM_BYTES = 56 << 20
VECTOR_BYTES = 32 << 20
_FILL_WORDS = 4096
_MOST_CUED_FORMS = 200_000
_NO_ROW = -1


class ScoredWindows(NamedTuple):
    positions: Ints  # the tokens whose windows were scored, in order
    scores: Floats  # (positions, labels)


class _Rows:
    """Gives out the rows of a table to slots. The padding has the first row."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.of_slot = np.full(1024, _NO_ROW, np.int32)
        self.of_slot[PAD] = PAD
        self._used = PAD + 1

    def reserve(self, slots: int) -> None:
        if slots > len(self.of_slot):
            self.of_slot = np.concatenate([self.of_slot, np.full(slots, _NO_ROW, np.int32)])

    def add(self, slots: Ints) -> Iterator[tuple[Ints, slice]]:
        """Gives a row to each slot that has none. Yields some positions in `slots`, and their rows to fill.

        A full table drops its later half, since common words come first.
        """
        new = self._one_of_each_missing(slots)
        if self._used + len(new) > self.capacity:
            self._used = self.capacity // 2
            self.of_slot[self.of_slot >= self._used] = _NO_ROW
            new = self._one_of_each_missing(slots)
        for start in range(0, len(new), _FILL_WORDS):
            positions = new[start : start + _FILL_WORDS]
            rows = slice(self._used, self._used + len(positions))
            yield positions, rows
            self.of_slot[slots[positions]] = np.arange(rows.start, rows.stop)
            self._used = rows.stop

    def _one_of_each_missing(self, slots: Ints) -> Ints:
        """This needs no sort: of several claims that are written to one slot, one remains."""
        missing = (self.of_slot.take(slots) < 0).nonzero()[0]
        missing_slots = slots.take(missing)
        claims = _NO_ROW - 1 - missing
        self.of_slot[missing_slots] = claims
        return missing[self.of_slot.take(missing_slots) == claims]


class _OddSlots:
    """Gives each form the next odd slot when it first comes."""

    def __init__(self) -> None:
        self._slots: defaultdict[int, int] = defaultdict(count(1, 2).__next__)
        self._cache = StringCache()

    def __len__(self) -> int:
        return len(self._slots)

    def of(self, numbers: Ints) -> Ints:
        return self._cache.look_up_integers(numbers, self._look_up)

    def _look_up(self, numbers: Ints) -> Ints:
        return np.fromiter(map(self._slots.__getitem__, numbers.tolist()), np.int32, len(numbers))


class WordTable:
    """A form is found by its slot. A form without a cue has the even slot at twice its number. The numbers of
    the others are too large for that, so they get odd slots as they come.
    """

    def __init__(self, model: Model, forms: Forms) -> None:
        self._featurizer = model.featurizer
        self._forms = forms
        self._lookup = lookup = Lookup(model.network)
        self._gate = GateLookup(model.gate, lookup.vector_step) if model.gate else None
        self._window = np.array(lookup.window)  # a Python number would be converted on each use
        self._places = np.arange(lookup.window)[:, None]
        self._no_scores = np.zeros((0, lookup.labels), np.float32)
        self._odd_slots = _OddSlots()

        bytes_per_vector = np.dtype(np.float32).itemsize * (lookup.dimensions + lookup.window)
        self._vector_rows = _Rows(VECTOR_BYTES // bytes_per_vector)
        self._vectors = np.empty((self._vector_rows.capacity, lookup.dimensions), np.float32)
        self._gate_terms = np.empty((lookup.window, self._vector_rows.capacity), np.float32)
        self._term_rows = _Rows(TERM_BYTES // lookup.bytes_per_word)
        self._terms = np.empty((self._term_rows.capacity, lookup.window, lookup.width), np.int16)
        self._cells = self._terms.reshape(-1, lookup.width)
        # So many neighbouring windows, and so many others, cannot hold more forms than half of each table.
        self._tokens_at_once = len(self._vectors) // 2 - lookup.window
        self._windows_at_once = len(self._terms) // 2 // lookup.window

        padding = slice(PAD, PAD + 1)
        self._fill_vectors(padding, self._featurizer.padding())
        lookup.fill_terms(self._terms[padding], self._vectors[padding])

    def score(self, windows: Windows, uses_gate: bool) -> ScoredWindows:
        """`windows` holds form numbers."""
        padded, firsts, _ = windows
        if len(firsts) > self._tokens_at_once:
            return self._score_in_parts(windows, uses_gate)
        slots = self._slots_of(padded)
        vector_rows = self._vector_rows.of_slot.take(slots)
        if _has_missing(vector_rows):
            for new, rows in self._vector_rows.add(slots):
                self._fill_vectors(rows, self._featurizer.features(*self._forms.parts(padded[new])))
            vector_rows = self._vector_rows.of_slot.take(slots)
        if uses_gate and self._gate:
            passes = self._gate.passes(self._gate_terms.take(vector_rows, axis=1))
            positions = passes.take(firsts).nonzero()[0]
            if not len(positions):
                return ScoredWindows(positions, self._no_scores)
            firsts = firsts.take(positions)
        else:
            positions = np.arange(len(firsts))
        if len(firsts) <= self._windows_at_once:
            return ScoredWindows(positions, self._scores(slots, firsts))
        starts = range(0, len(firsts), self._windows_at_once)
        parts = [self._scores(slots, firsts[start : start + self._windows_at_once]) for start in starts]
        return ScoredWindows(positions, np.concatenate(parts))

    def _scores(self, slots: Ints, firsts: Ints) -> Floats:
        """Of the windows that start at `firsts`."""
        term_rows = self._term_rows_of(slots.take(firsts + self._places))
        return self._lookup.scores(self._cells, term_rows * self._window + self._places)

    def _score_in_parts(self, windows: Windows, uses_gate: bool) -> ScoredWindows:
        padded, firsts, size = windows
        parts = []
        for start in range(0, len(firsts), self._tokens_at_once):
            own_firsts = firsts[start : start + self._tokens_at_once]
            own_padded = padded[own_firsts[0] : own_firsts[-1] + size]
            positions, scores = self.score(Windows(own_padded, own_firsts - own_firsts[0], size), uses_gate)
            parts.append((positions + start, scores))
        return ScoredWindows(*map(np.concatenate, zip(*parts)))

    def _fill_vectors(self, rows: slice, features: Features) -> None:
        self._lookup.fill_vectors(self._vectors[rows], features)
        if self._gate:
            self._gate_terms[:, rows] = self._gate.terms(self._vectors[rows])

    def _term_rows_of(self, slots: Ints) -> Ints:
        """The slots have their vectors already."""
        term_rows = self._term_rows.of_slot.take(slots)
        if not _has_missing(term_rows):
            return term_rows
        flat_slots = slots.ravel()
        for new, rows in self._term_rows.add(flat_slots):
            vectors = self._vectors.take(self._vector_rows.of_slot.take(flat_slots[new]), axis=0)
            self._lookup.fill_terms(self._terms[rows], vectors)
        return self._term_rows.of_slot.take(slots)

    def _slots_of(self, numbers: Ints) -> Ints:
        slots = numbers + numbers
        if self._forms.has_cues:
            if len(self._odd_slots) > _MOST_CUED_FORMS:
                self._odd_slots = _OddSlots()
                self._vector_rows.of_slot[1::2] = _NO_ROW
                self._term_rows.of_slot[1::2] = _NO_ROW
            cued = (numbers >> CUE_SHIFT).nonzero()[0]
            slots[cued] = self._odd_slots.of(numbers.take(cued))
        plain_forms = (len(self._forms.cases) + 1) << WORD_SHIFT
        needed = 2 * (plain_forms + len(self._odd_slots))
        if needed > len(self._term_rows.of_slot):
            self._vector_rows.reserve(needed)
            self._term_rows.reserve(needed)
        return slots


def _has_missing(rows: Ints) -> bool:
    return rows.item(rows.argmin()) < 0  # on a short text, this takes a third of the time of `min`
