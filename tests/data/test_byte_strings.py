"""Strings as spans of a buffer, beside `str.split` and a dict."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerwin.data import byte_strings
from nerwin.data.arrays import bounds_of
from nerwin.data.byte_strings import FEW_STRINGS, ByteStrings, StringCache, split_at_spaces
from nerwin.data.tokens import Vocab

# Strings that differ only in their length, in zero bytes, or past the end of a key.
ALIKE = [
    "a" * size + tail
    for size in (0, 7, 8, 14, 15, 16, 30, 31, 32, 62, 63, 64, 99)
    for tail in ("", "\0", "b", "é")
]
WORDS = st.lists(st.sampled_from([*ALIKE, "\n", "\ud800", "\0" * 16]) | st.text(max_size=12), max_size=30)


def as_spans(words):
    encoded = [word.encode("utf-8", "surrogatepass") for word in words]
    bounds = bounds_of([len(word) for word in encoded])
    return ByteStrings(b"".join(encoded), bounds[:-1], bounds[1:])


@pytest.mark.parametrize("all_collide", [False, True])
@given(st.lists(st.tuples(WORDS, st.sampled_from([0, FEW_STRINGS, 5 * FEW_STRINGS])), max_size=4))
def test_spans_get_the_ids_that_strings_get(all_collide, batches):
    from_spans, from_strings = Vocab(), Vocab()
    with pytest.MonkeyPatch.context() as patch:
        if all_collide:
            patch.setattr(byte_strings, "_MULTIPLIERS", np.zeros(8, np.uint64))
        for words, filler in 2 * batches:
            words = ["the"] * filler + words * 6
            assert as_spans(words).decode() == words
            assert from_spans.number(as_spans(words)).tolist() == from_strings.number(words).tolist()
    assert from_spans.words == from_strings.words


@pytest.mark.parametrize("stem", ["word", "достопримеча", "அங்கீகரிக்கப்பட"])
def test_few_strings_reach_the_function_twice(stem):
    vocab, asked = Vocab(), []
    cache = StringCache()
    spans = as_spans([f"{stem}{number}" for number in range(10_000)])
    spans = spans.take(np.tile(np.arange(10_000), 2))
    for _ in range(3):
        numbers = cache.look_up(spans, lambda words: asked.append(len(words)) or vocab.number(words.decode()))
        assert numbers.tolist() == 2 * list(range(10_000))
    assert sum(asked) < 14_000  # of 60,000


def test_only_empty_strings():
    assert Vocab(["a"]).number(as_spans([""] * FEW_STRINGS)).tolist() == [1] * FEW_STRINGS


def test_every_character_splits_words_and_lines_as_in_python():
    text = "a".join(map(chr, range(0x110000)))
    spans = split_at_spaces(text)
    assert spans.decode() == text.split()
    lines = spans.data.decode("utf-8", "surrogatepass").splitlines()
    assert list(map(len, lines)) == list(map(len, text.splitlines()))


@given(st.text(st.sampled_from("ab é中 \t\n\x1f\x1b\0\xa0\u3000")))
def test_splitting(text):
    assert split_at_spaces(text).decode() == text.split()


def test_integers_are_cached_exactly():
    rng = np.random.default_rng(0)
    values = np.append(rng.integers(-(2**63), 2**63, 5000), [0, -1, -0x0101010101010102])
    cache = StringCache()
    for size in (0, 5, 20_000, 20_000):
        batch = rng.choice(values, size)
        assert cache.look_up_integers(batch, lambda missed: missed % 9973).tolist() == (batch % 9973).tolist()
