import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nerwin.tokenize.passages import LONGEST_PASSAGE, SHORTEST_PASSAGE, split_passages

SENTENCE = "Dr. Zoë Smith met José\nin St. Louis on Wednesday. "
TEXTS = {
    "Wednesday. \n\n": (SENTENCE * 30 + "\n\n") * 40,
    "Wednesday. ": SENTENCE * 1200,
    "Babbage\n": "Ada Lovelace, Charles Babbage\n" * 2000,
    "word ": "word " * 12_000,
    "。": "他在北京工作。" * 7000,
    "x": "x" * 50_000,
}


def solid(passages):
    return [unicodedata.normalize("NFC", "".join(passage.split())) for passage in passages]


@pytest.mark.parametrize("ending", TEXTS)
def test_passages_are_bounded_and_end_at_the_best_place(ending):
    *passages, last = split_passages([TEXTS[ending]])
    assert len(passages) > 1 and "".join(passages) + last == TEXTS[ending]
    assert all(passage.endswith(ending) for passage in passages)
    assert all(SHORTEST_PASSAGE <= len(passage) <= LONGEST_PASSAGE for passage in solid(passages))


@settings(max_examples=30)
@given(
    st.sampled_from(list(TEXTS)),
    st.sampled_from([1, 7, 4096, 15_001]),
    st.sampled_from(["\r\n", "\r", "  \n"]),
)
def test_cuts_depend_on_the_content_alone(ending, size, line_end):
    text = unicodedata.normalize("NFD", TEXTS[ending].replace("\n", line_end))
    passages = list(split_passages(text[at : at + size] for at in range(0, len(text), size)))
    assert passages == list(split_passages([text]))
    assert solid(passages) == solid(split_passages([TEXTS[ending]]))


def test_short_and_empty_texts():
    assert list(split_passages(["Ada ", "left.\n\nShe came back."])) == ["Ada left.\n\nShe came back."]
    assert list(split_passages([])) == list(split_passages([""])) == []


def test_white_space_alone_is_bounded_too():
    sizes = [len(passage) for passage in split_passages([" " * 500_000] * 6)]
    assert sum(sizes) == 3_000_000 and max(sizes) <= 1 << 20


def test_a_pause_at_a_line_end_ends_a_passage():
    pieces = ["Ada left\n", "", "It was Wednesday. She met\nCharles Bab", "", "", "bage."]
    assert list(split_passages(pieces)) == ["Ada left\n", "It was Wednesday. She met\nCharles Babbage."]
