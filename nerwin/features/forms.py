"""A form is a word as the network sees it: with or without its case, and with its cue.

In a sentence that is all in one case, `BUSH` and `bush` are the same caseless form. The network learns these
beside the ordinary forms, so it can rely on capitals wherever a writer used them. A Headline Like This One is
read as caseless too. It is recognised by capitals on words that never had one in training.

A cue is what a token's neighbours add to its word. For a token of a gazetteer match, it is the token's IOBES
label in that match. For one letter of a script such as Chinese, it is the next letter, because a pair of such
letters says about as much as a word does in other scripts.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from nerwin.data.arrays import Bools, GrowingArray, Ints, bounds_of, ranges
from nerwin.data.tokens import Tokens, Vocab
from nerwin.features.gazetteer import Gazetteer
from nerwin.features.hashing import Keys
from nerwin.features.spelling import CASE_COMBINATIONS, HAS_LOWER, HAS_UPPER, STARTS_UPPER, Spelling

# A form's number has the caseless flag in bit 0, the word's id plus one in bits 1 to 31, and the cue above.
# That leaves 0 for padding.
CASELESS = 1
WORD_SHIFT = 1
CUE_SHIFT = 32
WITHOUT_CUE = (1 << CUE_SHIFT) - 1
PAIR_CUES = 1 << 24  # plus the code point of the next letter; gazetteer cues are lower

_BOTH_CASES = HAS_LOWER | HAS_UPPER
_MAYBE_HEADLINE = _BOTH_CASES | STARTS_UPPER  # and no long word in lower case
_ODD_CAPITALS_IN_HEADLINE = 2  # one may well be a name
_NOT_ASKED = -1
_MOSTLY_CASELESS = 0.95

# These are indexed by the case flags of a sentence. They give the form's number for the word with id 0.
_FIRST_WORD = 1 << WORD_SHIFT
_CASE_FLAGS = np.arange(CASE_COMBINATIONS, dtype=np.int64)
_OFFSETS_IF_CASED = _FIRST_WORD + CASELESS * (_CASE_FLAGS & _BOTH_CASES != _BOTH_CASES)
_OFFSETS_IF_CASELESS = np.full(CASE_COMBINATIONS, _FIRST_WORD + CASELESS, np.int64)
# By the case flags of a word. `We met Rose and Ivy` has capitals on three words in five; a headline has more.
_HEADLINE_VOTES = np.where(_CASE_FLAGS & STARTS_UPPER, 2, np.where(_CASE_FLAGS & HAS_LOWER, -3, 0))
_ODD_CAPITAL_AT_FIRST = np.where(_CASE_FLAGS & STARTS_UPPER, _NOT_ASKED, 0).astype(np.int8)


class KnownFeatures(Protocol):
    """What a trained model's features say about words."""

    def are_never_capitalised(self, words: Sequence[str]) -> Bools: ...

    def has_pairs(self, words: Keys, cues: Ints) -> Bools: ...


class Forms:
    """Numbers the forms of one vocabulary's words. The vocabulary may grow between calls."""

    def __init__(
        self,
        vocab: Vocab,
        cased: bool,
        gazetteer: Gazetteer | None,
        known: KnownFeatures | None = None,
    ) -> None:
        self.vocab = vocab
        self.has_cues = gazetteer is not None
        self._has_lone_letters = False
        self._offsets = _OFFSETS_IF_CASED if cased else _OFFSETS_IF_CASELESS
        self._gazetteer = gazetteer
        self._cased = cased
        self._known = known
        # Each of these is (words,).
        self._cases = GrowingArray(np.uint8)
        self._folded = GrowingArray(np.uint64)
        self._lone_letters = GrowingArray(np.uint32)
        self._may_start_name = GrowingArray(bool)
        self._has_odd_capital = GrowingArray(np.int8)  # 1, 0 or _NOT_ASKED
        self.cases: Ints = self._cases.values  # the flags of `Spelling.cases`
        self.folded: Keys = self._folded.values  # the hash of the case-folded word

    def of(self, tokens: Tokens) -> Ints:
        """The number of each token's form."""
        if len(self.vocab) > len(self.cases):
            self._add_new_words()
        bounds = tokens.sentence_bounds
        sentence_cases = np.bitwise_or.reduceat(self.cases.take(tokens.ids), bounds[:-1])
        offsets = self._offsets.take(sentence_cases)
        if self._known and self._cased:
            candidates = (sentence_cases == _MAYBE_HEADLINE).nonzero()[0]
            if len(candidates):
                offsets[candidates] |= self._are_headlines(tokens, candidates, self._known)
        forms = offsets.repeat(bounds[1:] - bounds[:-1])
        forms += tokens.ids << WORD_SHIFT
        if self.has_cues:
            forms |= self._cues(tokens) << CUE_SHIFT
        return forms

    def parts(self, forms: Ints) -> tuple[list[str], Bools, Ints]:
        """The word of each form, whether it is caseless, and its cue."""
        ids = ((forms & WITHOUT_CUE) >> WORD_SHIFT) - 1
        words = list(map(self.vocab.words.__getitem__, ids.tolist()))
        return words, (forms & CASELESS).astype(bool), forms >> CUE_SHIFT

    def _add_new_words(self) -> None:
        spelling = Spelling(self.vocab.words[len(self.cases) :])
        letters = spelling.lone_letters()
        folded = spelling.folded.whole()
        self._cases.extend(spelling.cases)
        self._folded.extend(folded)
        self._lone_letters.extend(letters)
        self._has_odd_capital.extend(_ODD_CAPITAL_AT_FIRST.take(spelling.cases))
        if self._gazetteer:
            self._may_start_name.extend(self._gazetteer.may_start_name(folded))
        self.cases = self._cases.values
        self.folded = self._folded.values
        self._has_lone_letters |= bool(np.count_nonzero(letters))
        self.has_cues |= self._has_lone_letters

    def _are_headlines(self, tokens: Tokens, sentences: Ints, known: KnownFeatures) -> Bools:
        starts = tokens.sentence_bounds[sentences]
        ends = tokens.sentence_bounds[sentences + 1]
        ids = tokens.ids.take(ranges(starts, ends))
        firsts = bounds_of(ends - starts)[:-1]
        has_votes = np.add.reduceat(_HEADLINE_VOTES.take(self.cases.take(ids)), firsts) > 0
        matters = has_votes.repeat(ends - starts)
        matters[firsts] = False  # any sentence starts with a capital
        has_odd_capital = self._has_odd_capital.values
        not_asked = list(set(ids[matters & (has_odd_capital.take(ids) == _NOT_ASKED)].tolist()))
        if not_asked:
            words = list(map(self.vocab.words.__getitem__, not_asked))
            has_odd_capital[not_asked] = known.are_never_capitalised(words)
        odd_capitals = np.add.reduceat(has_odd_capital.take(ids) * matters, firsts, dtype=np.intp)
        return odd_capitals >= _ODD_CAPITALS_IN_HEADLINE

    def _cues(self, tokens: Tokens) -> Ints:
        cues = np.zeros(len(tokens), np.int64)
        if self._has_lone_letters:
            letters = self._lone_letters.values.take(tokens.ids)
            is_letter = letters > 0
            cues[:-1] = (PAIR_CUES + letters[1:]) * (is_letter[:-1] & is_letter[1:])
            cues[tokens.sentence_bounds[1:] - 1] = 0
            if self._known:  # most pairs add no feature, and each would still be a new form to compute
                paired = cues.nonzero()[0]
                words = self.folded.take(tokens.ids.take(paired))  # a letter has no digit to normalize
                cues[paired] *= self._known.has_pairs(words, cues.take(paired))
        if self._gazetteer:
            may_start = self._may_start_name.values.take(tokens.ids)
            words = self.folded.take(tokens.ids)
            matches = self._gazetteer.match_labels(words, tokens.sentence_bounds, may_start)
            cues = (
                np.where(matches > 0, matches, cues) if self._has_lone_letters else matches.astype(np.int64)
            )
        return cues


def form_numbers(ids: Ints, caseless: Ints) -> Ints:
    """The forms of these words without a cue."""
    return ((ids.astype(np.int64) + 1) << WORD_SHIFT) | caseless


def uses_case(tokens: Tokens) -> bool:
    """Whether enough of a corpus has both cases to learn what capitals mean."""
    is_caseless = Forms(tokens.vocab, cased=True, gazetteer=None).of(tokens) & CASELESS
    return bool(is_caseless.mean() < _MOSTLY_CASELESS)
