import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from nerwin.data.labels import LabelSet
from nerwin.data.tokens import Spans
from nerwin.features.gazetteer import Gazetteer
from nerwin.features.spelling import Spelling
from nerwin.tokenize.rules import TokenizerRules
from nerwin.tokenize.tokenizer import Tokenizer


@given(st.lists(st.text("abcd", min_size=1, max_size=3), min_size=1), st.text("abcd", min_size=1))
@example(["ab", "bc", "cd"], "abcd")  # New York, York City and City Hall in "New York City Hall"
@example(["aa"], "aaaaaaa")
def test_names_are_matched_as_a_plain_loop_matches_them(names, text):
    """Each letter is a token."""
    starts, ends, at = [], [], 0
    while at < len(text):
        length = max((len(name) for name in names if text.startswith(name, at)), default=0)
        if length:
            starts.append(at)
            ends.append(at + length)
        at += length or 1
    spans = Spans(np.array(starts, int), np.array(ends, int), np.zeros(len(starts), int), ["LOC"])

    gazetteer = Gazetteer.build(
        {"LOC": Tokenizer(TokenizerRules()).tokenize([" ".join(name) for name in names])}
    )
    cues = gazetteer.match_labels(Spelling(list(text)).folded.whole(), np.array([0, len(text)]))
    assert cues.tolist() == LabelSet.encode(spans, len(text)).tolist()
