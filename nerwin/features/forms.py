"""A form is a word as the network meets it: with or without its case, and with its mark.

In a sentence that is all in one case, `BUSH` and `bush` are the same caseless form. The network learns
those beside the ordinary forms, so that it can rely on capitals wherever a writer used them. A Headline Like
This One is read as caseless too; it shows by capitals on words that never had one in training.

A mark is a token's place in a listed name. Failing that, where a token is one letter of a script such as
Chinese, it is the letter that follows: there a pair says what a word says elsewhere.
"""

from collections.abc import Callable, Sequence

import numpy as np

from nerwin.data.arrays import Bools, Ints, bounds_of, ranges
from nerwin.data.tokens import Tokens, Vocab
from nerwin.features.gazetteer import Gazetteer
from nerwin.features.hashing import Keys
from nerwin.features.spelling import HAS_LOWER, HAS_UPPER, STARTS_UPPER, Spelling

# A form's number is `mark << MARK_SHIFT | (word + 1) << 1 | caseless`, which leaves 0 for padding.
MARK_SHIFT = 32
CASELESS = 1
PAIR_MARKS = 1 << 24  # plus the next letter's code point
_MOSTLY = 0.95
_BOTH_CASES = HAS_LOWER | HAS_UPPER
_MAYBE_HEADLINE = _BOTH_CASES | STARTS_UPPER  # and no long word in lower case
_HEADLINE_SIGNS = 2  # one may well be a name
_UNASKED = -1


class Forms:
    """The forms of one vocab's words, which may grow between calls."""

    def __init__(
        self,
        vocab: Vocab,
        cased: bool,
        gazetteer: Gazetteer | None,
        are_never_capitalised: Callable[[Sequence[str]], Bools] | None = None,
    ) -> None:
        self.vocab = vocab
        self.cases: Ints = np.zeros(0, np.uint8)
        self.folded: Keys = np.zeros(0, np.uint64)
        self.has_marks = gazetteer is not None
        self._letters: Ints = np.zeros(0, np.uint32)
        self._cased = cased
        self._gazetteer = gazetteer
        self._are_never_capitalised = are_never_capitalised if cased else None
        self._signs: Ints = np.zeros(0, np.int8)  # whether each word is the sign of a headline

    def of(self, tokens: Tokens) -> Ints:
        if len(self.vocab) > len(self.cases):
            new = Spelling(self.vocab.words[len(self.cases) :])
            self.cases = np.concatenate([self.cases, new.cases])
            self.folded = np.concatenate([self.folded, new.folded.whole()])
            self._letters = np.concatenate([self._letters, letters := new.lone_letters()])
            self.has_marks |= bool(letters.any())
            self._signs = np.concatenate([self._signs, np.int8(_UNASKED) * (new.cases & STARTS_UPPER > 0)])
        bounds = tokens.sentence_bounds
        cases = np.bitwise_or.reduceat(self.cases.take(tokens.ids), bounds[:-1])
        added = (_ADDED_IF_CASED if self._cased else _ADDED_IF_NOT).take(cases)
        if self._are_never_capitalised and len(maybe := (cases == _MAYBE_HEADLINE).nonzero()[0]):
            added[maybe] |= self._are_headlines(tokens, maybe, self._are_never_capitalised)
        forms = added.repeat(bounds[1:] - bounds[:-1])
        forms += tokens.ids << 1
        if self.has_marks:
            forms |= self._marks(tokens) << MARK_SHIFT
        return forms

    def _are_headlines(self, tokens: Tokens, sentences: Ints, ask: Callable[[Sequence[str]], Bools]) -> Bools:
        starts, ends = tokens.sentence_bounds[sentences], tokens.sentence_bounds[sentences + 1]
        ids = tokens.ids.take(ranges(starts, ends))
        if new := list({*ids[self._signs.take(ids) == _UNASKED].tolist()}):
            self._signs[new] = ask(list(map(self.vocab.words.__getitem__, new)))
        signs, firsts = self._signs.take(ids), bounds_of(ends - starts)[:-1]
        signs[firsts] = 0
        has_signs = np.add.reduceat(signs, firsts, dtype=np.intp) >= _HEADLINE_SIGNS
        return has_signs & (np.add.reduceat(_CAPITAL_VOTES.take(self.cases.take(ids)), firsts) > 0)

    def _marks(self, tokens: Tokens) -> Ints:
        letters = self._letters.take(tokens.ids).astype(np.int64)
        following = np.roll(letters, -1)
        following[tokens.sentence_bounds[1:] - 1] = 0
        marks = np.where(letters * following > 0, PAIR_MARKS + following, 0)
        if self._gazetteer:
            listed = self._gazetteer.marks(self.folded.take(tokens.ids), tokens.sentence_bounds)
            marks = np.where(listed > 0, listed, marks)
        return marks

    def parts(self, forms: Ints) -> tuple[list[str], Bools, Ints]:
        """The word of each form, whether it is caseless, and its mark."""
        ids = ((forms & ((1 << MARK_SHIFT) - 1)) >> 1) - 1
        words = list(map(self.vocab.words.__getitem__, ids.tolist()))
        return words, (forms & CASELESS).astype(bool), forms >> MARK_SHIFT


def uses_case(tokens: Tokens) -> bool:
    """Whether enough of a corpus has both cases to learn what capitals mean."""
    is_caseless = Forms(tokens.vocab, True, None).of(tokens) & CASELESS
    return bool(is_caseless.mean() < _MOSTLY)


# By the cases in a sentence: what its forms add to twice their word's number.
_ADDED_IF_CASED = np.array([2 + (cases & _BOTH_CASES != _BOTH_CASES) for cases in range(16)], np.int64)
_ADDED_IF_NOT = np.full(16, 2 + CASELESS, np.int64)
# By a word's cases. In `We met Rose and Ivy`, three words in five have a capital; a headline has more.
_CAPITAL_VOTES = np.array([2 if cases & STARTS_UPPER else -3 * (cases & HAS_LOWER) for cases in range(16)])
