from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerwin.data.layout_options import SCHEME_NAMES
from nerwin.data.schemes import SCHEMES, Tagging, spans_of, tags_of, touching
from nerwin.data.tokens import Spans, Tokens, Vocab
from nerwin.io.corpora import LayoutOptions, read_corpus

NAMES = ["PER", "creative-work", "Restaurant_Name"]
LABELS = {"O": 0} | {f"{m}-{n}": 1 + 4 * t + r for t, n in enumerate("XY") for r, m in enumerate("BIES")}

# A sentence is a list of runs of tokens: (length, type or None).
runs = st.tuples(st.integers(1, 4), st.none() | st.integers(0, len(NAMES) - 1))
texts = st.lists(st.lists(runs, min_size=1, max_size=6), min_size=1, max_size=5)


def build(text):
    found, sentences, at = [], [], 0
    for sentence in text:
        sentences.append([])
        for length, kind in sentence:
            found += [(at, at + length, kind)] if kind is not None else []
            sentences[-1] += [f"word{'abcdefg'[position % 7]}" for position in range(at, at + length)]
            at += length
    return Tokens.of_sentences(sentences, Vocab()), Spans(*np.array(found, int).reshape(-1, 3).T, NAMES)


def listed(spans):
    return [(start, end, spans.names[kind]) for start, end, kind in zip(*spans[:3])]


def tagging(tags, scheme):
    tokens = Tokens.of_sentences([tags.split()], Vocab())
    return Tagging(np.array([LABELS[tag] for tag in tags.split()]), "XY", tokens, scheme)


def test_the_option_lists_every_scheme():
    assert tuple(SCHEMES) == SCHEME_NAMES


@pytest.mark.parametrize("scheme", SCHEMES)
@given(text=texts)
def test_spans_survive_a_file_in_any_scheme(tmp_path_factory, scheme, text):
    tokens, spans = build(text)
    if scheme in ("io", "bare"):
        kept = ~touching(spans, tokens)
        spans = Spans(*(array[kept] for array in spans[:3]), NAMES)
    numbers, names = tags_of(spans, tokens, scheme)
    tags = iter(names[number] for number in numbers)
    path = tmp_path_factory.getbasetemp() / "scheme.conll"
    path.write_text("\n".join("".join(f"{w} {next(tags)}\n" for w in words) for words in tokens.sentences()))
    reading = read_corpus([str(path)], layout=LayoutOptions(tag_column=2 if scheme == "bare" else None))
    assert listed(reading.corpus.spans) == listed(spans)
    assert not reading.problems


@pytest.mark.parametrize(
    ("scheme", "expected"),
    [
        ("io", "I-PER I-PER I-PER I-PER O"),
        ("iob1", "I-PER I-PER I-PER B-PER O"),
        ("iob2", "B-PER I-PER I-PER B-PER O"),
        ("iobes", "B-PER I-PER E-PER S-PER O"),
        ("bilou", "B-PER I-PER L-PER U-PER O"),
        ("bmes", "B-PER M-PER E-PER S-PER O"),
        ("bare", "PER PER PER PER O"),
    ],
)
def test_each_scheme_writes_its_own_tags(scheme, expected):
    tokens, spans = build([[(3, 0), (1, 0), (1, None)]])
    numbers, names = tags_of(spans, tokens, scheme)
    assert " ".join(names[number] for number in numbers) == expected


def test_every_short_sequence_is_read_by_conllevals_rule():
    for tags in product(LABELS, repeat=4):
        expected = []
        for at, (last, tag) in enumerate(zip(("O", *tags), tags)):
            if tag[0] in "IE" and last[0] in "BI" and last[2:] == tag[2:] and at != 3:
                expected[-1] = (expected[-1][0], at + 1, tag[2:])
            elif tag != "O":
                expected.append((at, at + 1, tag[2:]))
        labels = np.array([LABELS[tag] for tag in tags])
        assert listed(spans_of(labels, "XY", np.array([0, 3, 4]))) == expected


@pytest.mark.parametrize(  # each as seqeval 1.2.2 reads it
    ("scheme", "tags", "expected"),
    [
        ("iob2", "I-X I-X O B-X I-Y", [(3, 4, "X")]),
        ("iobes", "B-X I-X O S-Y E-Y B-X E-X", [(3, 4, "Y"), (5, 7, "X")]),
        ("iob1", "I-X B-X O B-Y", [(0, 1, "X"), (1, 2, "X")]),
        ("iob1", "O B-X I-X", [(2, 3, "X")]),
        ("iob1", "I-X B-X B-Y", [(0, 1, "X")]),
    ],
)
def test_strict_spans_are_seqevals(scheme, tags, expected):
    assert listed(tagging(tags, scheme).strict_spans()) == expected
