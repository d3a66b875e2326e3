"""Splits a chunk, a run of non-space characters, into words by a corpus's rules.

The regular expressions match shapes (see `characters.shape`), so they are written for ASCII. Every repeat
is possessive or bounded, so a chunk takes linear time.
"""

import re
import unicodedata
from collections.abc import Callable
from itertools import accumulate, pairwise

from nerwin.tokenize.characters import IDEOGRAPH, UNSPACED, clusters, fold, shape
from nerwin.tokenize.junctions import WordSplitter
from nerwin.tokenize.rules import DIGIT, EDGE, LETTER, TokenizerRules

_NEVER = "(?!)"
_ALPHANUMERICS = r"[^\W_]++"
_SIDE_PATTERNS = {LETTER: "[A-Za-z]", DIGIT: "[0-9]"}

# The commonest tokens, which are tried first for speed.
_PLAIN = (
    rf'{_ALPHANUMERICS}(?=[;)"]|[.,]?$)'  # a word before a closing mark or the end of the chunk
    rf'|[,()"{IDEOGRAPH}{UNSPACED}]'  # a character that is always a token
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
    """Matches each token of a shape in turn. Attached clitics and abbreviations' dots are handled later."""
    alternatives = [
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
    return "|".join(alternatives)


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
    inner_mark = rf"(?!{_STOP_WITHOUT_SPACE})(?:{'|'.join(inner)})"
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


def _split_like(text: str, shapes: list[str], cluster_bounds: list[int] | None = None) -> list[str]:
    """Splits the text where its shape was split. `cluster_bounds` are as `clusters` gives them."""
    bounds = [0, *accumulate(map(len, shapes))]
    if cluster_bounds is not None:
        bounds = [cluster_bounds[bound] for bound in bounds]
    return [text[start:end] for start, end in pairwise(bounds)]


class WordTokenizer:
    def __init__(self, rules: TokenizerRules) -> None:
        self.rules = rules
        self._split_by_rules: Callable[[str], list[str]] = list
        if not rules.by_character:
            self._split_by_rules = re.compile(_token_pattern(rules), re.ASCII).findall
        self._split_shape: Callable[[str], list[str]] = self._split_by_rules
        self._clitics = rules.clitics
        known_words = rules.known_words
        if rules.treebank:
            from nltk.tokenize import TreebankWordTokenizer

            self._treebank = TreebankWordTokenizer()
            self._split_shape = self._split_by_treebank
            self._clitics = frozenset()
            known_words = frozenset()

        self._splitter = None
        if rules.junctions or rules.affixes:
            self._splitter = WordSplitter(rules.junctions, rules.affixes)
        self._keeps_plain_words = not (rules.by_character or rules.treebank or self._splitter)

        self._known = {unicodedata.normalize(form, word) for word in known_words for form in ("NFC", "NFD")}
        self._known_prefixes = {word[:end] for word in self._known for end in range(1, len(word) + 1)}
        # If the corpus has words in an alphabet without spaces, an unknown run of its letters is a word too.
        self._groups_letters = UNSPACED in shape("".join(known_words))

    def tokenize(self, chunk: str) -> list[str]:
        """The chunk's words. Joined, they give the chunk back."""
        if chunk.isascii():
            if self._keeps_plain_words and chunk.isalnum():
                return [chunk]
            shaped = chunk
            words = self._split_shape(chunk)
        else:
            shaped, cluster_bounds = clusters(chunk)
            shapes = self._split_shape(shaped)
            if cluster_bounds is None and len(shapes) == len(chunk):
                words = list(chunk)
            else:
                words = _split_like(chunk, shapes, cluster_bounds)

        if len(words) > 1:
            if not self._known_prefixes.isdisjoint(words) or self._groups_letters:
                words = self._join_known_words(words)
            if "." in words and self.rules.keeps_dots:
                words = self._join_abbreviation_dots(words)
        if "'" in shaped and self._clitics:
            words = [part for word in words for part in self._split_clitics(word)]
        if self._splitter:
            words = [part for word in words for part in self._splitter.split(word)]
        return words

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

    def _split_by_treebank(self, shaped: str) -> list[str]:
        if len(shaped) > _LONGEST_FOR_TREEBANK:
            return self._split_by_rules(shaped)
        # NLTK would rewrite a double quote. It splits around a bracket in the same way, and keeps that.
        found = self._treebank.tokenize(shaped.replace('"', ")"))
        return _split_like(shaped, found)

    def _join_abbreviation_dots(self, words: list[str]) -> list[str]:
        joined = [words[0]]
        for previous, word in pairwise(words):
            if word == "." and self.is_abbreviation(previous):
                joined[-1] += word
            else:
                joined.append(word)
        return joined

    def _join_known_words(self, parts: list[str]) -> list[str]:
        """Joins parts into the longest known word at each position, from left to right."""
        known = self._known
        prefixes = self._known_prefixes
        count = len(parts)
        words: list[str] = []
        follows_unknown = False
        position = 0  # of the first part that is in no word yet
        while position < count:
            word = parts[position]
            position += 1
            candidate = word
            end = position
            while end < count:
                candidate += parts[end]
                if candidate not in prefixes:
                    break
                end += 1
                if candidate in known:
                    word = candidate
                    position = end
            if self._groups_letters:
                is_unknown = word not in known and shape(word[0]) == UNSPACED
                if follows_unknown and is_unknown and len(words[-1]) < _LONGEST_UNKNOWN_RUN:
                    word = words.pop() + word
                follows_unknown = is_unknown
            words.append(word)
        return words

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
