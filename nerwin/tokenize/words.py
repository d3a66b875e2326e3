"""Cuts a chunk, a run of characters between white space, into words by a corpus's rules."""

import re
import unicodedata
from collections.abc import Callable
from itertools import accumulate, pairwise

from nerwin.tokenize.characters import IDEOGRAPH, UNSPACED, clusters, fold, shape
from nerwin.tokenize.junctions import WordSplitter
from nerwin.tokenize.rules import TokenizerRules

# These match shapes. Every repeat is possessive or bounded, so a chunk costs linear time.
_PATH = r"(?:[.,;:!?']{0,9}+(?:[\w/%#=&~+@$*|-]++|\([\w%-]{1,99}+\)))++"
_ADDRESS = (
    rf"(?i:(?:https?|ftp)://|www\.){_PATH}"
    r"|\w[\w.+-]{0,63}+@[\w-]{1,63}+(?:\.[\w-]++)++"
    rf"|(?:\w[\w-]{{0,62}}+\.){{1,4}}(?:(?i:com|org|net|edu|gov)\b|[a-z]{{2}}(?=/\w))(?:(?=/){_PATH})?"
)
_EMOTICON = r"^(?:[:;=]['-]?(?:[()]++|[DPpO/])|<3+)(?![\w)])"
_RUN = r"[!?]++|\.++|-++|=++|\*++|_++|``|''"
_SIDES = {"a": "[A-Za-z]", "0": "[0-9]"}
_INITIALS = re.compile(r"(?:^|-)(?:[A-Za-z]{1,2}\.-?)+[A-Za-z]$")
_LONGEST_ABBREVIATION = 20
_LONGEST_FOR_TREEBANK = 1000


def _pattern(rules: TokenizerRules) -> str:
    """Matches each token of a shape in turn, but for clitics and the dots of abbreviations."""
    joins = rules.joins

    def marks(left: str, right: str) -> str:
        found = "".join(sorted(join[1:-1] for join in joins if join[:1] == left and join[-1:] == right))
        return f"[{re.escape(found)}]" if found else "(?!)"

    inner = [f"(?<={_SIDES[left]}){marks(left, right)}(?={_SIDES[right]})" for left in "a0" for right in "a0"]
    leading = [f"{marks('^', right)}(?={_SIDES[right]})" for right in "a0"]
    trailing = [f"(?<={_SIDES[left]}){marks(left, '^')}" for left in "a0"]
    if rules.keeps_dots:
        inner.append(r"(?<=\b[A-Za-z])\.(?=[A-Za-z]\b)")  # U.S
        if "a-a" in joins:
            inner.append(r"(?<=[A-Z])\.-")  # U.S.-led
    run_on = r"(?<=[a-z]{3})\.[A-Z][a-z]"  # a full stop without its space
    body = rf"[^\W_]++(?:(?!{run_on})(?:{'|'.join(inner)})[^\W_]++)*+"
    word = rf"(?:(?<![\w.-])(?:{'|'.join(leading)}))?{body}(?:(?:{'|'.join(trailing)})(?![\w-]))?"
    tags = "".join(mark for mark in "@#" if f"^{mark}a" in joins)
    handle = rf"(?<!\w)[{tags}](?=\d{{0,30}}[A-Za-z_])\w++" if tags else "(?!)"
    endings = [re.escape(shape(clitic)) for clitic in sorted(rules.clitics) if clitic.startswith("'")]
    clitic = rf"(?i:{'|'.join(endings)})(?![\w'-])" if endings else "(?!)"
    plain = rf'[^\W_]++(?=[;)"]|[.,]?$)|[,()"{IDEOGRAPH}{UNSPACED}]|\.$'  # the commonest, tried first
    return rf"{plain}|{_ADDRESS}|{handle}|{word}|{clitic}|{_EMOTICON}|{_RUN}|."


class WordTokenizer:
    def __init__(self, rules: TokenizerRules) -> None:
        self.rules = rules
        self._find: Callable[[str], list[str]] = list
        if not rules.by_character:
            self._find = re.compile(_pattern(rules), re.ASCII).findall
        self._find_shapes: Callable[[str], list[str]] = self._find
        self._splitter = None
        if rules.junctions or rules.affixes:
            self._splitter = WordSplitter(rules.junctions, rules.affixes)
        self._keeps_plain_words = not (rules.by_character or rules.treebank or self._splitter)
        if rules.treebank:
            from nltk.tokenize import TreebankWordTokenizer

            self._treebank = TreebankWordTokenizer()
            self._find_shapes = self._find_as_treebank
        self._clitics = frozenset() if rules.treebank else rules.clitics
        known = () if rules.treebank else rules.known_words
        self._known = {unicodedata.normalize(form, word) for word in known for form in ("NFC", "NFD")}
        self._known_starts = {word[:end] for word in self._known for end in range(1, len(word) + 1)}
        # Where the corpus has words of such an alphabet, an unknown run of its letters is a word too.
        self._groups_letters = UNSPACED in shape("".join(known))

    def tokenize(self, chunk: str) -> list[str]:
        """Words that join back to the chunk."""
        if chunk.isascii():
            if self._keeps_plain_words and chunk.isalnum():
                return [chunk]
            shaped, words = chunk, self._find_shapes(chunk)
        else:
            shaped, bounds = clusters(chunk)
            found = self._find_shapes(shaped)
            if bounds is None and len(found) == len(chunk):
                words = list(chunk)
            else:
                cuts = [0, *accumulate(map(len, found))]
                if bounds is not None:
                    cuts = [bounds[cut] for cut in cuts]
                words = [chunk[start:end] for start, end in pairwise(cuts)]
        if len(words) > 1:
            if not self._known_starts.isdisjoint(words) or self._groups_letters:
                words = self._join_known(words)
            if "." in words and self.rules.keeps_dots:
                words = self._join_dots(words)
        if "'" in shaped and self._clitics:
            words = [part for word in words for part in self._split_clitics(word)]
        if self._splitter:
            words = [part for word in words for part in self._splitter.split(word)]
        return words

    def is_abbreviation(self, stem: str) -> bool:
        """Whether a dot after this word belongs to it."""
        stem, known = fold(stem), self.rules.abbreviations
        if (
            stem in known
            or stem.lower() in known
            or (len(stem) > 2 and stem.isupper() and stem.title() in known)
        ):
            return True
        if stem.isdigit():
            return self.rules.ordinals and len(stem) <= 2
        if len(stem) == 1:
            return stem.lower() != stem.upper()
        return "." in stem and len(stem) <= _LONGEST_ABBREVIATION and bool(_INITIALS.search(shape(stem)))

    def _find_as_treebank(self, shaped: str) -> list[str]:
        if len(shaped) > _LONGEST_FOR_TREEBANK:
            return self._find(shaped)
        # NLTK would rewrite a double quote. It cuts around a bracket alike, and leaves that as it is.
        found = self._treebank.tokenize(shaped.replace('"', ")"))
        return [shaped[start:end] for start, end in pairwise([0, *accumulate(map(len, found))])]

    def _join_dots(self, words: list[str]) -> list[str]:
        joined = words[:1]
        for before, word in pairwise(words):
            if word == "." and self.is_abbreviation(before):
                joined[-1] += word
            else:
                joined.append(word)
        return joined

    def _join_known(self, parts: list[str]) -> list[str]:
        """From the left, the longest known word at each place."""
        words: list[str] = []
        known, starts = self._known, self._known_starts
        at, count, unknown = 0, len(parts), False
        while at < count:
            word = longer = parts[at]
            at = end = at + 1
            while end < count and (longer := longer + parts[end]) in starts:
                end += 1
                if longer in known:
                    word, at = longer, end
            if self._groups_letters:
                follows, unknown = unknown, word not in known and shape(word[0]) == UNSPACED
                if follows and unknown and len(words[-1]) < 100:
                    word = words.pop() + word
            words.append(word)
        return words

    def _split_clitics(self, word: str) -> list[str]:
        shaped, clitics = shape(word), self._clitics
        head: list[str] = []
        tail: list[str] = []
        if "'" not in shaped[1:-1] or "/" in shaped:
            return [word]
        cut = shaped.find("'") + 1
        if cut > 1 and fold(word[:cut]).lower() in clitics:
            head, word, shaped = [word[:cut]], word[cut:], shaped[cut:]
        while len(tail) < 2 and (mark := shaped.rfind("'", 0, len(word))) > 0:  # shouldn't've
            cut = next((at for at in (mark - 1, mark) if fold(word[at:]).lower() in clitics), 0)
            if not cut:
                break
            word, tail = word[:cut], [word[cut:], *tail]
        return [*head, word, *tail]
