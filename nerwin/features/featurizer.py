"""What is known of a word from the word alone: rows of the embedding table, and pretrained vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Bools, Floats, Ints
from nerwin.features.forms import PAIR_MARKS
from nerwin.features.gazetteer import Gazetteer
from nerwin.features.hashing import KeyIndex, Keys, combined, salt
from nerwin.features.spelling import Spelling
from nerwin.features.subwords import SubwordTable

ABSENT, PADDING, FIRST_FEATURE = range(3)  # rows; an absent or unknown feature adds nothing
WORD, SHAPE, MARK, CASED_WORD, LENGTH = range(5)  # columns; prefixes and suffixes follow
AFFIX_SIZES = np.array([1, 2, 3, 4])
_LONG = 12  # characters; longer words count as this long
FEATURES_PER_WORD = LENGTH + 1 + 2 * len(AFFIX_SIZES)
_SALTS = np.array([salt(column) for column in range(FEATURES_PER_WORD)])


class Features(NamedTuple):
    rows: Ints  # (words, features)
    pretrained: Floats | Ints  # (words, dimensions), whole numbers


def feature_keys(spelling: Spelling, caseless: Bools, marks: Ints) -> Keys:
    """(words, features); 0 where a word has no such feature."""
    normal, shapes = spelling.normal, spelling.shapes(caseless)
    word, lengths = normal.whole(), normal.ends - normal.starts
    case = shapes.hashes(shapes.starts, np.minimum(shapes.starts + 2, shapes.ends))  # Xx, XX, xx...
    starts, ends, fits = normal.starts[:, None], normal.ends[:, None], lengths[:, None] >= AFFIX_SIZES
    keys = np.column_stack(
        [
            word,
            shapes.whole(),
            combined(marks.astype(np.uint64), word * (marks >= PAIR_MARKS)),
            combined(word, case),
            combined(np.minimum(lengths, _LONG).astype(np.uint64), case),
            normal.hashes(starts, np.minimum(starts + AFFIX_SIZES, ends)) * fits,
            normal.hashes(np.maximum(ends - AFFIX_SIZES, starts), ends) * fits,
        ]
    )
    return (keys + _SALTS) * (keys != 0)


@dataclass
class Featurizer:
    vocabulary: KeyIndex
    tables: list[SubwordTable]
    gazetteer: Gazetteer | None
    cased: bool  # whether the corpus used capitals; if not, every form is caseless

    @property
    def pretrained_dimensions(self) -> int:
        return sum(table.dimensions for table in self.tables)

    def features(self, words: Sequence[str], caseless: Bools, marks: Ints) -> Features:
        spelling = Spelling(words)
        found = self.vocabulary.find(feature_keys(spelling, caseless, marks))
        parts = [part for table in self.tables for part in table.look_up(spelling, caseless)]
        pretrained = np.concatenate(parts, axis=1) if parts else np.zeros((len(words), 0), np.int8)
        return Features(np.where(found < 0, ABSENT, found + FIRST_FEATURE), pretrained)

    def are_never_capitalised(self, words: Sequence[str]) -> Bools:
        """Whether training met each word in lower case, and never as it is written here."""
        both, nothing = Spelling([*words, *map(str.lower, words)]), np.zeros(2 * len(words), np.int64)
        found = self.vocabulary.find(feature_keys(both, nothing > 0, nothing)[:, CASED_WORD]) >= 0
        return found[len(words) :] & ~found[: len(words)]

    def padding(self) -> Features:
        rows = np.full((1, FEATURES_PER_WORD), ABSENT, np.int32)
        rows[0, SHAPE] = PADDING
        return Features(rows, np.zeros((1, self.pretrained_dimensions), np.int8))
