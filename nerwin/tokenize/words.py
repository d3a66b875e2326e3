"""Splits chunks, which are runs of non-space characters, into words by a corpus's rules.

All chunks of a batch are split together, as the lines of one text. Each step edits `is_start`, which says for
each character of that text, and for its end, whether a token starts there. Line ends count as tokens.

The regular expressions match shapes (see `characters.shape`), so they are written for ASCII. Every repeat
is possessive or bounded, so a chunk takes linear time.
"""

import re
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Bools, Ints, bounds_of, code_points
from nerwin.data.byte_strings import ByteStrings, EncodedText
from nerwin.tokenize.characters import ATTACHED, LINE_END, cluster_shape, fold, shape
from nerwin.tokenize.junctions import WordSplitter
from nerwin.tokenize.known_words import KnownWords
from nerwin.tokenize.rules import DIGIT, EDGE, LETTER, TokenizerRules

_NEVER = "(?!)"
_ALPHANUMERICS = "[A-Za-z0-9]++"
_SIDE_PATTERNS = {LETTER: "[A-Za-z]", DIGIT: "[0-9]"}

# Common joins that cannot be part of an address. See `_simple_run_pattern`.
_SIMPLE_JOINS = frozenset(["a-a", "a-0", "0-a", "0-0", "0.0", "0,0", "0/0"])
_IS_ALPHANUMERIC = np.array([code < 128 and chr(code).isalnum() for code in range(256)])
_IS_DOT_OR_COMMA = np.array([chr(code) in ".," for code in range(256)])

# The next commonest, which are tried early for speed.
_PLAIN = (
    rf'{_ALPHANUMERICS}(?=[;)"])'  # a word before a closing mark
    r'|[,()"]'  # a character that is always a token
    r"|\.$"
)

_URL_PATH = (
    r"(?:[.,;:!?']{0,9}+"  # punctuation belongs to the path only if more of the path follows
    r"(?:[\w/%#=&~+@$*|-]++"
    r"|\([\w%-]{1,99}+\))"  # brackets belong to it only in pairs
    r")++"
)
_URL = rf"(?i:(?:https?|ftp)://|www\.){_URL_PATH}"
_EMAIL = r"\w[\w.+-]{0,63}+@[\w-]{1,63}+(?:\.[\w-]++)++"
_BARE_DOMAIN = (
    r"(?:\w[\w-]{0,62}+\.){1,4}"
    r"(?:(?i:com|org|net|edu|gov)\b|[a-z]{2}(?=/\w))"  # a country code counts only before a path
    rf"(?:(?=/){_URL_PATH})?"
)
_EMOTICON = (
    r"^(?:[:;=]['-]?(?:[()]++|[DPpO/])"  # eyes, perhaps a nose, and a mouth
    r"|<3+)"  # a heart
    r"(?![\w)])"
)
_REPEATED_MARKS = r"[!?]++|\.++|-++|=++|\*++|_++|``|''"

_DOT_BETWEEN_INITIALS = r"(?<=\b[A-Za-z])\.(?=[A-Za-z]\b)"  # U.S
_DOT_AND_HYPHEN = r"(?<=[A-Z])\.-"  # U.S.-led
_STOP_WITHOUT_SPACE = r"(?<=[a-z]{3})\.[A-Z][a-z]"  # left.The
_INITIALS = re.compile(r"(?:^|-)(?:[A-Za-z]{1,2}\.-?)+[A-Za-z]$")  # Ph.D, J.-P, anti-U.S

_LONGEST_INITIALS = 20  # characters, as are the next three
_LONGEST_ORDINAL = 2
_LONGEST_FOR_TREEBANK = 1000
_LONGEST_UNKNOWN_RUN = 100
_MOST_FINAL_CLITICS = 2  # shouldn't've


def _token_pattern(rules: TokenizerRules) -> str:
    """Matches each token of a shape in turn, with the line end if one follows.

    Attached clitics and abbreviations' dots are handled later.
    """
    alternatives = [
        _simple_run_pattern(rules),
        _PLAIN,
        _URL,
        _EMAIL,
        _BARE_DOMAIN,
        _handle_pattern(rules),
        _word_pattern(rules),
        _lone_clitic_pattern(rules),
        _EMOTICON,
        _REPEATED_MARKS,
        ".",
    ]
    return rf"(?:{'|'.join(alternatives)})\n?"


def _simple_run_pattern(rules: TokenizerRules) -> str:
    """Many of the commonest tokens at once, because a match costs far more than a character does.

    `_mark_simple_tokens` then finds the tokens within the run.
    """
    joins = sorted(rules.joins & _SIMPLE_JOINS)
    inner = [
        f"{re.escape(mark)}(?<={_SIDE_PATTERNS[left]}.)(?={_SIDE_PATTERNS[right]})"
        for left, mark, right in map(tuple, joins)
    ]
    word = f"{_ALPHANUMERICS}(?:(?:{'|'.join(inner) or _NEVER}){_ALPHANUMERICS})*+"
    one_word_chunks = rf"(?:{word}[.,]?\n)++"  # each perhaps with a dot or a comma
    single_characters = r"[^\x00-\x7f]++"  # ideographs, letters of alphabets without spaces, and symbols
    return f"{one_word_chunks}|{single_characters}"


def _word_pattern(rules: TokenizerRules) -> str:
    """Letters and digits, with the marks that the rules join to them."""

    def marks_between(left: str, right: str) -> str:
        marks = sorted(join[1:-1] for join in rules.joins if join[:1] == left and join[-1:] == right)
        return f"[{re.escape(''.join(marks))}]" if marks else _NEVER

    sides = _SIDE_PATTERNS.items()
    leading = [f"{marks_between(EDGE, right)}(?={after})" for right, after in sides]
    trailing = [f"(?<={before}){marks_between(left, EDGE)}" for left, before in sides]
    inner = [
        f"(?<={before}){marks_between(left, right)}(?={after})"
        for left, before in sides
        for right, after in sides
    ]
    if rules.keeps_dots:
        inner.append(_DOT_BETWEEN_INITIALS)
        if "a-a" in rules.joins:
            inner.append(_DOT_AND_HYPHEN)

    leading_mark = rf"(?<![\w.-])(?:{'|'.join(leading)})"
    # The first test only saves time: every inner mark is followed by one of these characters.
    inner_mark = rf"(?=.[A-Za-z0-9-])(?!{_STOP_WITHOUT_SPACE})(?:{'|'.join(inner)})"
    trailing_mark = rf"(?:{'|'.join(trailing)})(?![\w-])"
    return f"(?:{leading_mark})?{_ALPHANUMERICS}(?:{inner_mark}{_ALPHANUMERICS})*+(?:{trailing_mark})?"


def _handle_pattern(rules: TokenizerRules) -> str:
    """An @name or a #hashtag that is more than a number."""
    signs = "".join(sign for sign in "@#" if EDGE + sign + LETTER in rules.joins)
    if not signs:
        return _NEVER
    return rf"(?<!\w)[{signs}](?=\d{{0,30}}[A-Za-z_])\w++"


def _lone_clitic_pattern(rules: TokenizerRules) -> str:
    """A clitic that follows no letter, as in `U.S.'s`."""
    endings = [re.escape(shape(clitic)) for clitic in sorted(rules.clitics) if clitic.startswith("'")]
    if not endings:
        return _NEVER
    return rf"(?i:{'|'.join(endings)})(?![\w'-])"


def _starts_of(tokens: list[str], size: int) -> Bools:
    """`is_start` for a text of this size that starts with these tokens."""
    is_start = np.zeros(size + 1, bool)
    is_start[bounds_of(np.fromiter(map(len, tokens), np.intp, len(tokens)))] = True
    return is_start


def _mark_simple_tokens(is_start: Bools, shaped: str) -> None:
    """Marks the starts of the tokens that `_simple_run_pattern` passes over, and the line ends."""
    codes = np.frombuffer(shaped.encode("latin-1"), np.uint8)
    line_ends = (codes == ord(LINE_END)).nonzero()[0]
    is_start[line_ends] = True
    is_start[line_ends + 1] = True
    lasts = line_ends - 1
    follows_word = _IS_ALPHANUMERIC.take(codes.take(lasts - 1))
    is_start[lasts[follows_word & _IS_DOT_OR_COMMA.take(codes.take(lasts))]] = True
    if not shaped.isascii():
        is_start[:-1] |= codes >= 128


class Words(NamedTuple):
    """The words of some chunks, in order. Joined, a chunk's words give it back."""

    strings: ByteStrings
    chunk_ends: Ints  # (chunks,), in words


class WordTokenizer:
    def __init__(self, rules: TokenizerRules) -> None:
        self.rules = rules
        self._pattern = None
        if not rules.by_character:
            self._pattern = re.compile(_token_pattern(rules), re.ASCII | re.MULTILINE)
        self._split_bases = self._split_by_rules
        self._clitics = rules.clitics
        self._known_words = None
        if rules.treebank:
            from nltk.tokenize import TreebankWordTokenizer

            self._treebank = TreebankWordTokenizer()
            self._split_bases = self._split_by_treebank
            self._clitics = frozenset()
        elif rules.known_words:
            self._known_words = KnownWords(rules.known_words)
        self._splitter = None
        if rules.junctions or rules.affixes:
            self._splitter = WordSplitter(rules.junctions, rules.affixes)

    def tokenize(self, lines: str) -> Words:
        """The words of one or more chunks, each of which is followed by a line end."""
        codes = code_points(lines)
        encoded = EncodedText(lines)
        shaped = cluster_shape(lines)
        is_start = self._split_clusters(shaped)
        if self._known_words:
            self._known_words.join(is_start, lines, encoded)
        if self.rules.keeps_dots and "." in lines:
            self._join_abbreviation_dots(is_start, lines, codes)
        if self._clitics and "'" in shaped:
            self._split_off_clitics(is_start, lines, shaped)
        if self._splitter:
            is_start[self._splitter.splits(lines, is_start.nonzero()[0][1:])] = True

        bounds = is_start.nonzero()[0]
        is_line_end = codes.take(bounds[:-1]) == ord(LINE_END)
        words = (~is_line_end).nonzero()[0]
        strings = encoded.parts(bounds.take(words), bounds[1:].take(words))
        line_ends = is_line_end.nonzero()[0]
        return Words(strings, line_ends - np.arange(len(line_ends)))

    def is_abbreviation(self, stem: str) -> bool:
        """Whether a dot after this word belongs to it."""
        stem = fold(stem)
        known = self.rules.abbreviations
        if stem in known or stem.lower() in known:
            return True
        if len(stem) > 2 and stem.isupper() and stem.title() in known:  # JAN, but not MS
            return True
        if stem.isdigit():
            return self.rules.ordinals and len(stem) <= _LONGEST_ORDINAL
        if len(stem) == 1:  # an initial, in a script that has case
            return stem.lower() != stem.upper()
        return "." in stem and len(stem) <= _LONGEST_INITIALS and bool(_INITIALS.search(shape(stem)))

    def _split_clusters(self, shaped: str) -> Bools:
        """The rules see one character for each grapheme cluster, its base."""
        if ATTACHED not in shaped:
            return self._split_bases(shaped)
        is_start = code_points(shaped + LINE_END) != ord(ATTACHED)
        is_start[is_start.nonzero()] = self._split_bases(shaped.replace(ATTACHED, ""))
        return is_start

    def _split_by_rules(self, shaped: str) -> Bools:
        if self._pattern is None:
            return np.ones(len(shaped) + 1, bool)
        is_start = _starts_of(self._pattern.findall(shaped), len(shaped))
        _mark_simple_tokens(is_start, shaped)
        return is_start

    def _split_by_treebank(self, shaped: str) -> Bools:
        parts = []
        for chunk in shaped.split(LINE_END)[:-1]:
            if len(chunk) > _LONGEST_FOR_TREEBANK:
                parts.append(self._split_by_rules(chunk + LINE_END)[:-1])
            else:
                # NLTK would rewrite a double quote. It splits around a bracket alike, and keeps that.
                tokens = self._treebank.tokenize(chunk.replace('"', ")"))
                parts.append(_starts_of(tokens, len(chunk)))
        return np.concatenate([*parts, [True]])

    def _join_abbreviation_dots(self, is_start: Bools, lines: str, codes: Ints) -> None:
        bounds = is_start.nonzero()[0]
        stems = (codes.take(bounds[1:-1]) == ord(".")).nonzero()[0]
        starts = bounds.take(stems)
        dots = bounds.take(stems + 1)
        for start, dot in zip(starts.tolist(), dots.tolist()):
            if self.is_abbreviation(lines[start:dot]) and is_start[dot + 1]:
                is_start[dot] = False

    def _split_off_clitics(self, is_start: Bools, lines: str, shaped: str) -> None:
        bounds = is_start.nonzero()[0]
        apostrophes = (code_points(shaped) == ord("'")).nonzero()[0]
        next_words = bounds.searchsorted(apostrophes, "right")
        splits: list[int] = []
        for start, end in set(zip(bounds.take(next_words - 1).tolist(), bounds.take(next_words).tolist())):
            splits += accumulate(map(len, self._split_clitics(lines[start:end])), initial=start)
        is_start[splits] = True

    def _split_clitics(self, word: str) -> list[str]:
        """`l'homme` -> `l'`, `homme`; `didn't` -> `did`, `n't`"""
        shaped = shape(word)
        if "'" not in shaped[1:-1] or "/" in shaped:
            return [word]

        leading = []
        end = shaped.find("'") + 1
        if end > 1 and self._is_clitic(word[:end]):
            leading.append(word[:end])
            word = word[end:]
            shaped = shaped[end:]

        trailing: list[str] = []
        while len(trailing) < _MOST_FINAL_CLITICS:
            apostrophe = shaped.rfind("'", 0, len(word))
            if apostrophe <= 0:
                break
            start = apostrophe - 1  # n't starts before its apostrophe
            if not self._is_clitic(word[start:]):
                start = apostrophe
                if not self._is_clitic(word[start:]):
                    break
            if start == 0:  # the word is nothing but a clitic
                break
            trailing.insert(0, word[start:])
            word = word[:start]
        return [*leading, word, *trailing]

    def _is_clitic(self, text: str) -> bool:
        return fold(text).lower() in self._clitics
