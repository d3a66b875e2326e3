"""The features of a word form: rows of the embedding table, and pretrained vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Bools, Floats, Ints
from nerwin.features.forms import PAIR_CUES
from nerwin.features.gazetteer import Gazetteer
from nerwin.features.hashing import KeyIndex, Keys, Strings, combined, salt
from nerwin.features.spelling import Spelling
from nerwin.features.subwords import SubwordTable

# Rows of the embedding table. A feature that is absent or unknown adds nothing.
ABSENT, PADDING, FIRST_FEATURE = range(3)
# Columns of a word's features.
WORD, SHAPE, CUE, CASED_WORD, LENGTH = range(5)
AFFIX_SIZES = np.array([1, 2, 3, 4])
PREFIXES = slice(LENGTH + 1, LENGTH + 1 + len(AFFIX_SIZES))
SUFFIXES = slice(PREFIXES.stop, PREFIXES.stop + len(AFFIX_SIZES))
FEATURES_PER_WORD = SUFFIXES.stop

_LONGEST_LENGTH = 12  # characters; longer words count as this long
_CASE_CHARACTERS = 2  # the start of a shape tells the word's case: Xx, XX or xx
_AFFIX_COLUMN = AFFIX_SIZES[:, None]
_SALTS = np.array([salt(column) for column in range(FEATURES_PER_WORD)])


class Features(NamedTuple):
    rows: Ints  # (words, features)
    pretrained: Floats | Ints  # (words, dimensions), whole numbers


def feature_keys(spelling: Spelling, caseless: Bools, cues: Ints) -> Keys:
    """The hash of each feature, as (words, features). It is 0 where a word has no such feature."""
    normal = spelling.normal
    shapes = spelling.shapes(caseless)
    word = normal.whole()
    case = _case_keys(shapes)
    lengths = normal.ends - normal.starts
    # With a row for each feature, every step runs along the words, which is much quicker.
    keys = np.zeros((FEATURES_PER_WORD, len(word)), np.uint64)
    keys[WORD] = word
    keys[SHAPE] = shapes.whole()
    if np.count_nonzero(cues):
        # The next letter is joined with the word. A gazetteer match means the same for every word.
        keys[CUE] = combined(cues.astype(np.uint64), word * (cues >= PAIR_CUES))
    keys[CASED_WORD] = combined(word, case)
    keys[LENGTH] = combined(np.minimum(lengths, _LONGEST_LENGTH).astype(np.uint64), case)
    sizes = _AFFIX_COLUMN * (lengths >= _AFFIX_COLUMN)  # an affix that does not fit is empty, and hashes to 0
    keys[PREFIXES] = normal.hashes(normal.starts, normal.starts + sizes)
    keys[SUFFIXES] = normal.hashes(normal.ends - sizes, normal.ends)
    return _salted(keys, _SALTS[:, None]).T


def _case_keys(shapes: Strings) -> Keys:
    return shapes.hashes(shapes.starts, np.minimum(shapes.starts + _CASE_CHARACTERS, shapes.ends))


def _salted(keys: Keys, salts: Keys) -> Keys:
    return (keys + salts) * (keys != 0)


@dataclass(frozen=True, eq=False)
class Featurizer:
    vocabulary: KeyIndex  # of the features that training has seen
    tables: list[SubwordTable]
    gazetteer: Gazetteer | None
    cased: bool  # whether the corpus used capitals; if not, every form is caseless

    @property
    def pretrained_dimensions(self) -> int:
        return sum(table.dimensions for table in self.tables)

    def features(self, words: Sequence[str], caseless: Bools, cues: Ints) -> Features:
        spelling = Spelling(words)
        return self.look_up(feature_keys(spelling, caseless, cues), spelling, caseless)

    def look_up(self, keys: Keys, spelling: Spelling, caseless: Bools) -> Features:
        """As `features`, for words whose `feature_keys` are at hand."""
        found = self.vocabulary.find(keys)
        rows = np.where(found < 0, ABSENT, found + FIRST_FEATURE).astype(np.int32, copy=False)
        if not self.tables:
            return Features(rows, np.zeros((len(keys), 0), np.int8))
        parts = [part for table in self.tables for part in table.look_up(spelling, caseless)]
        return Features(rows, np.concatenate(parts, axis=1))

    def are_never_capitalised(self, words: Sequence[str]) -> Bools:
        """Whether training saw each word in lower case, and never as it is written here."""
        both_ways = Spelling([*words, *map(str.lower, words)])
        shapes = both_ways.shapes(caseless=np.zeros(2 * len(words), bool))
        keys = _salted(combined(both_ways.normal.whole(), _case_keys(shapes)), _SALTS[CASED_WORD])
        as_written, in_lower_case = (self.vocabulary.find(keys) >= 0).reshape(2, -1)
        return in_lower_case & ~as_written

    def has_pairs(self, words: Keys, cues: Ints) -> Bools:
        """Whether training saw each letter, given as its hash, before the letter of its cue."""
        return self.vocabulary.find(_salted(combined(cues.astype(np.uint64), words), _SALTS[CUE])) >= 0

    def padding(self) -> Features:
        """The features of the places beyond a sentence's ends."""
        rows = np.full((1, FEATURES_PER_WORD), ABSENT, np.int32)
        rows[0, SHAPE] = PADDING
        return Features(rows, np.zeros((1, self.pretrained_dimensions), np.int8))
