"""Each operation on a column gives what plain Python gives on a list."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerwin.data.arrays import bounds_of
from nerwin.data.string_column import StringColumn, concatenated, grouped
from nerwin.io.pages import escaped
from nerwin.io.writers import json_columns
from nerwin.terminal import printable

CHARACTERS = list('ab "\\\n\r\0\x7f<&\x85\xa0é’\u2028\u2029한中\ud800\udfff😀')
texts = st.lists(st.sampled_from(CHARACTERS), max_size=70).map("".join) | st.integers(60, 200).map(
    lambda size: str(7**300)[:size]
)
lists = st.lists(texts, max_size=8)


@given(lists)
def test_a_column_stands_in_for_a_list(strings):
    column = StringColumn.of(strings)
    assert list(column) == [column[index] for index in range(len(column))] == strings
    assert list(column[::-2]) == strings[::-2]
    assert column.lengths().tolist() == list(map(len, strings))
    assert column.holding(b'"\n').tolist() == ['"' in one or "\n" in one for one in strings]


@given(st.lists(st.integers(0, 2**62) | st.sampled_from([0, 9, 10, 9999, 10_000, 10**8])))
def test_numbers(numbers):
    assert list(StringColumn.of_numbers(np.array(numbers, np.int64))) == list(map(str, numbers))


@given(st.lists(texts, min_size=1, max_size=5), st.data())
def test_substrings_count_characters(strings, data):
    indices = data.draw(st.lists(st.integers(0, len(strings) - 1)))
    ends = [data.draw(st.integers(0, len(strings[index]))) for index in indices]
    starts = [data.draw(st.integers(0, end)) for end in ends]
    found = StringColumn.of(strings).substrings(*np.array([indices, starts, ends], np.intp))
    assert list(found) == [strings[index][start:end] for index, start, end in zip(indices, starts, ends)]


@pytest.mark.parametrize("escape", [json_columns.escape, json_columns.without_controls, escaped, printable])
@given(lists)
def test_escaping(escape, strings):
    assert list(StringColumn.of(strings)[::-2].escaped(escape)) == list(map(escape, strings[::-2]))


@given(lists)
def test_only_the_chosen_strings_change(strings):
    column = StringColumn.of(strings)
    chosen = np.array([len(one) % 2 for one in strings], bool)
    assert list(column.emptied(chosen)) == ["" if len(one) % 2 else one for one in strings]
    assert list(column.rewritten(chosen, ascii)) == [ascii(one) if len(one) % 2 else one for one in strings]


@given(st.lists(st.lists(st.tuples(texts, texts), max_size=4), max_size=4), texts)
def test_concatenating_and_grouping(groups, constant):
    pairs = [pair for group in groups for pair in group]
    columns = StringColumn.of([a for a, _ in pairs]), constant, StringColumn.of([b for _, b in pairs])
    rows = [a + constant + b for a, b in pairs]
    assert list(concatenated(*columns)) == rows
    assert concatenated(*columns).data == "".join(rows).encode("utf-8", "surrogatepass")
    bounds = bounds_of(list(map(len, groups)))
    assert list(grouped(bounds, "é ", *columns)) == ["é ".join(rows[a:b]) for a, b in pairwise(bounds)]


def test_a_large_column_is_copied_in_order():
    """Copies overlap, so this fails if numpy ever assigns to an index array in another order."""
    numbers = np.random.default_rng(0).integers(0, 1000, 200_000)
    numbers[::100] = 2**62  # longer than a short stride
    joined = concatenated(StringColumn.of_numbers(numbers), ",")
    assert joined.data.decode() == "".join(f"{number}," for number in numbers.tolist())
