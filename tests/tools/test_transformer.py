"""The windows and batches that a teacher reads. test_distill.py runs whole teachers."""

from hypothesis import given
from hypothesis import strategies as st

from nerwin.tools.distill.transformer import batches, windows_over


@given(st.lists(st.integers(1, 16), min_size=1, max_size=80), st.integers(4, 60))
def test_each_word_is_read_once_with_context_on_both_sides(sizes, width):
    words = [[100 * at + piece for piece in range(size)] for at, size in enumerate(sizes)]
    windows = list(windows_over(0, words, width))
    assert [w.pieces[first] for w in windows for first in w.firsts] == [word[0] for word in words]
    assert [w.is_last for w in windows] == [False] * (len(windows) - 1) + [True]
    for window in windows:
        assert window.pieces[window.firsts[0]] == words[window.first_word][0]
        assert len(window.pieces) <= width
        assert window.pieces[0] == 0 or window.firsts[0] >= width // 4
        assert window.pieces[-1] == words[-1][-1] or width - window.firsts[-1] >= width // 4
    assert sum(map(len, batches(windows, 2 * width))) == len(windows)
