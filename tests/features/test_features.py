import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nerwin
from nerwin.data.labels import BEGIN, END, INSIDE, SINGLE
from nerwin.data.tokens import Tokens, Vocab
from nerwin.features.featurizer import SHAPE, WORD, feature_keys
from nerwin.features.forms import CASELESS, PAIR_CUES, Forms
from nerwin.features.gazetteer import Gazetteer
from nerwin.features.hashing import KeyIndex
from nerwin.features.spelling import Spelling
from nerwin.model.network import PAD, windows_of


def keys(*words, caseless=False):
    return feature_keys(Spelling(words), np.full(len(words), caseless), np.zeros(len(words), int)).tolist()


@given(st.lists(st.text(), min_size=1))
def test_a_words_features_do_not_depend_on_its_neighbours(words):
    assert keys(*words) == [keys(word)[0] for word in words]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Zoë", unicodedata.normalize("NFD", "Zoë")),
        ("O'Hara", "O’Hara"),
        ('"', "“"),
        ('"', "``"),
        ("1996", "2027"),
        ("Oslo", "Os\xadlo\u200b"),
    ],
)
def test_spellings_of_one_word_have_the_same_features(one, other):
    assert keys(one) == keys(other)


def test_case_is_in_the_shape_and_can_be_hidden():
    name, word, other = keys("Bush", "bush", "Trees")
    assert name[WORD] == word[WORD] != other[WORD]
    assert name[SHAPE] == other[SHAPE] != word[SHAPE]
    assert keys("BUSH", caseless=True) == keys("bush", caseless=True) != keys("bush")


def test_only_a_sentence_all_in_one_case_is_caseless():
    tokens = Tokens.of_sentences([["Ada", "ran"], ["ada", "ran"], ["ADA", "1"], ["EU", "ran"]], Vocab())
    assert (Forms(tokens.vocab, True, None).of(tokens) & CASELESS).tolist() == [0, 0, 1, 1, 1, 1, 0, 0]
    assert (Forms(tokens.vocab, False, None).of(tokens) & CASELESS).all()


def test_a_lone_letter_is_marked_with_the_next_in_its_sentence():
    tokens = Tokens.of_sentences([list("北京a大学"), ["生", "北京", "人"], ["a", "b"]], Vocab())
    forms = Forms(tokens.vocab, True, None)
    cues = forms.parts(forms.of(tokens))[2]
    assert {at: chr(cues[at] - PAIR_CUES) for at in cues.nonzero()[0]} == {0: "京", 3: "学"}


def test_a_part_hashes_as_it_would_alone():
    strings = Spelling(["x", "parish"]).written
    assert strings.hashes(np.array([2]), np.array([7])) == Spelling(["paris"]).written.whole()


@given(st.sets(st.integers(0, 2**64 - 1)), st.lists(st.integers(0, 2**64 - 1)))
def test_the_index_finds_what_a_dict_finds(present, others):
    places, wanted = {key: at for at, key in enumerate(sorted(present))}, [*present, *others, 2**64 - 1]
    found = KeyIndex(np.array(sorted(present), np.uint64)).find(np.array(wanted, np.uint64))
    assert found.tolist() == [places.get(key, -1) for key in wanted]


@pytest.mark.parametrize("size", [1, 3, 5, 9])
def test_windows_are_padded_at_sentence_ends(size):
    sentences, pad = [[1, 2, 3], [4], [5, 6]], [PAD] * (size // 2)
    expected = [(pad + words + pad)[at : at + size] for words in sentences for at in range(len(words))]
    assert windows_of(np.arange(1, 7), np.array([0, 3, 4, 6]), size).words(slice(None)).tolist() == expected


def test_a_gazetteer_marks_the_longest_name_within_a_sentence():
    def tokenize(*texts):
        return Tokens.of_sentences([text.split() for text in texts], Vocab())

    gazetteer = Gazetteer.build(
        {"LOC": tokenize("New York", "York", "Paris"), "ORG": tokenize("New York Times", "Paris")}
    )
    assert gazetteer.lists == ["LOC", "LOC|ORG", "ORG"]
    tokens = tokenize("the NEW york Times in Paris New", "York New York")
    cues = gazetteer.match_labels(Spelling(tokens.words()).folded.whole(), tokens.sentence_bounds)
    place, both, firm = 1, 5, 9
    first = [0, firm + BEGIN, firm + INSIDE, firm + END, 0, both + SINGLE, 0]
    assert cues.tolist() == [*first, place + SINGLE, place + BEGIN, place + END]


def test_a_headline_is_read_without_its_case(model_path):
    featurizer = nerwin.load(model_path).model.featurizer
    sentences = {
        "Maria Okafor Flew to London Because She Said So": True,
        "Maria Okafor Flew to London because She Said So": False,
        "Maria Okafor , London , Zorblat": False,
        "Flew to London , Maria Okafor Said": False,
        "We met Said and Flew at the end": False,
    }
    tokens = Tokens.of_sentences([text.split() for text in sentences], Vocab())
    forms = Forms(tokens.vocab, True, None, featurizer)
    for _ in ("asked", "remembered"):
        assert (forms.of(tokens)[tokens.sentence_bounds[:-1]] & CASELESS).tolist() == [*sentences.values()]


def test_dropping_the_pairs_that_a_model_lacks_changes_no_feature(tmp_path):
    (tmp_path / "train").write_text("北 B-LOC\n京 I-LOC\n很 O\n大 O\n\n去 O\n上 B-LOC\n海 I-LOC\n", "utf-8")
    featurizer = nerwin.train(tmp_path / "train", ["training.epochs=1"]).model.featurizer
    tokens = Tokens.of_sentences([list("去北京很好"), list("上海大")], Vocab())
    every, known = (Forms(tokens.vocab, True, None, own) for own in (None, featurizer))
    assert (every.parts(every.of(tokens))[2] > 0).sum() == 6
    assert (known.parts(known.of(tokens))[2] > 0).tolist() == [0, 1, 1, 0, 0, 1, 0, 0]
    rows = [featurizer.features(*forms.parts(forms.of(tokens))).rows for forms in (every, known)]
    assert (rows[0] == rows[1]).all()
