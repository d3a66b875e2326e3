"""Features of many words at once, beside their plain definitions."""

import random
import re
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerwin.data.character_map import CharacterMap
from nerwin.data.tokens import Tokens, Vocab
from nerwin.features import spelling
from nerwin.features.featurizer import PREFIXES, SHAPE, SUFFIXES, WORD, feature_keys
from nerwin.features.forms import CUE_SHIFT, Forms
from nerwin.features.gazetteer import Gazetteer
from nerwin.features.hashing import BASE, KeyIndex, salt
from nerwin.features.spelling import Spelling

PIECES = [*"aZ19.-’`\0éÉßİǅ中😀\u0301\u200bﬁ٣ก\u0e49", "the", "London", "``", "-LRB-"]
WORDS = st.lists(st.lists(st.sampled_from(PIECES), max_size=5).map("".join), min_size=1, max_size=8)


def key(text, column):
    hashed = sum(ord(character) * BASE ** (place + 1) for place, character in enumerate(text))
    return (hashed + int(salt(column))) % 2**64 if text else 0


def mapped(function, text):
    return "".join(map(function, text)).replace("\0", "")


@pytest.mark.parametrize("repeats", [1, 200])
@given(WORDS, st.booleans())
def test_keys_and_cases_are_those_of_each_word_alone(repeats, words, caseless):
    count = len(words) * repeats
    together = Spelling(words * repeats)
    keys = feature_keys(together, np.full(count, caseless), np.zeros(count, int))
    for word, own_keys, cases in zip(words, keys.tolist(), together.cases):
        text = unicodedata.normalize("NFKC", spelling._TREEBANK.get(word, word))
        written = mapped(spelling._plain, text)
        normal = re.sub(r"\d", "0", mapped(spelling._plain, text.casefold()))
        shape = mapped(spelling._shape, written)
        assert bool(cases & spelling.HAS_UPPER) == ("X" in shape)
        assert bool(cases & spelling.STARTS_UPPER) == shape.startswith("X")
        assert bool(cases & spelling.LONG_LOWER) == (shape.startswith("x") and len(written) > 4)
        shape = re.sub("[xX]", "a", shape) if caseless else shape
        assert own_keys[SHAPE] == key(re.sub(r"(.)\1\1+", r"\1\1", shape), SHAPE)
        assert own_keys[WORD] == key(normal, WORD)
        for size in range(1, 5):
            fitting = normal if len(normal) >= size else ""
            prefix, suffix = PREFIXES.start + size - 1, SUFFIXES.start + size - 1
            assert own_keys[prefix] == key(fitting[:size], prefix)
            assert own_keys[suffix] == key(fitting[-size:], suffix)


@pytest.mark.parametrize("count", [0, 3, 3000])
def test_keys_are_found_among_few_or_many(count):
    keys = np.random.default_rng(0).integers(0, 2**64, 4000, np.uint64)
    index = KeyIndex(np.sort(keys[::2]))
    positions = {own: position for position, own in enumerate(index.keys.tolist())}
    wanted = np.append(keys[:count], np.uint64(2**64 - 1))
    assert index.find(wanted).tolist() == [positions.get(own, -1) for own in wanted.tolist()]


@pytest.mark.parametrize("text", ["aB", "aB" * 500, "aЖ\0\ud800", "aЖ\0\ud800😀" * 500])
def test_a_character_map_is_its_function(text):
    assert CharacterMap(str.swapcase)(text) == text.swapcase()


def test_forms_find_names_while_their_vocab_grows():
    rng = random.Random(0)
    words = [f"w{number}" for number in range(30)]
    names = Tokens.of_sentences([rng.choices(words, k=rng.randint(1, 3)) for _ in range(20)], Vocab())
    gazetteer = Gazetteer.build({"LOC": names})
    forms = Forms(Vocab(), True, gazetteer)
    matched = 0
    for size in range(1, 30):
        tokens = Tokens.of_sentences([rng.choices(words[:size], k=9) for _ in range(3)], forms.vocab)
        expected = gazetteer.match_labels(Spelling(tokens.words()).folded.whole(), tokens.sentence_bounds)
        assert (forms.of(tokens) >> CUE_SHIFT).tolist() == expected.tolist()
        matched += np.count_nonzero(expected)
    assert matched > 20
