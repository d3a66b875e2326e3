"""The word rules, one chunk and one word at a time. The tests hold the real tokenizer to these results."""

import re
import unicodedata
from itertools import accumulate, pairwise

from nerwin.tokenize import outline, words
from nerwin.tokenize.characters import ATTACHED, FLAG_HALF, JOINER, SYMBOL, UNSPACED, fold, shape
from nerwin.tokenize.junctions import affixes_at

CLUSTER = re.compile(
    f"[{ATTACHED}{JOINER}]*+"  # strays that have no base before them
    f"(?:{FLAG_HALF}{FLAG_HALF}|.)?"  # the base
    f"(?:{JOINER}{SYMBOL}?|{ATTACHED})*+"  # joined emoji, accents and modifiers
)
HANGUL = re.compile("[\u1100-\u115f\u3131-\u318e\uac00-\ud7a3]")


def plain_shape(text):
    return "".join(map(shape, text))


def clusters(text):
    """The shape of each grapheme cluster's base, and the clusters' bounds."""
    found = CLUSTER.findall(plain_shape(text))[:-1]
    bases = [cluster.lstrip(ATTACHED + JOINER)[:1] or SYMBOL for cluster in found]
    return "".join(bases), [0, *accumulate(map(len, found))]


def cut(text, bounds):
    return [text[start:end] for start, end in pairwise(bounds)]


class PlainTokenizer:
    def __init__(self, rules):
        self.rules = rules
        self.word_rules = words.WordTokenizer(rules)  # for its rules about one word
        alternatives = [
            words._URL,
            words._EMAIL,
            words._BARE_DOMAIN,
            words._handle_pattern(rules),
            words._word_pattern(rules),
            words._lone_clitic_pattern(rules),
            words._EMOTICON,
            words._REPEATED_MARKS,
            ".",
        ]
        self.pattern = re.compile("." if rules.by_character else "|".join(alternatives), re.ASCII)
        known = () if rules.treebank else rules.known_words
        self.known = {unicodedata.normalize(form, word) for word in known for form in ("NFC", "NFD")}
        self.groups_letters = UNSPACED in plain_shape("".join(known))

    def tokens(self, text):
        """The start, word, width, kind and gap of each token."""
        for chunk in re.finditer(r"\S+", text):
            start = chunk.start()
            for word in self.words(chunk[0]):
                end = start + len(word)
                gap = outline.SPACE if end == chunk.end() else outline.NO_GAP
                yield start, word, *self.width_and_kind(word), gap
                start = end

    def words(self, chunk):
        bases, bounds = clusters(chunk)
        if self.rules.treebank and len(bases) <= 1000:
            shapes = self.word_rules._treebank.tokenize(bases.replace('"', ")"))
        else:
            shapes = self.pattern.findall(bases)
        found = cut(chunk, [bounds[at] for at in [0, *accumulate(map(len, shapes))]])
        found = self.join_known_words(found)
        if self.rules.keeps_dots:
            found = self.join_dots(found)
        if not self.rules.treebank:
            found = [part for word in found for part in self.word_rules._split_clitics(word)]
        return [part for word in found for part in self.split_at_junctions(word)]

    def join_known_words(self, parts):
        joined = []
        follows_unknown = False
        while parts:
            sizes = range(1, min(len(parts), 40) + 1)
            size = max((size for size in sizes if "".join(parts[:size]) in self.known), default=1)
            word, parts = "".join(parts[:size]), parts[size:]
            is_unknown = self.groups_letters and word not in self.known and shape(word[0]) == UNSPACED
            if follows_unknown and is_unknown and len(joined[-1]) < 100:
                word = joined.pop() + word
            follows_unknown = is_unknown
            joined.append(word)
        return joined

    def join_dots(self, parts):
        joined = parts[:1]
        for previous, word in pairwise(parts):
            if word == "." and self.word_rules.is_abbreviation(previous):
                word = joined.pop() + word
            joined.append(word)
        return joined

    def split_at_junctions(self, word):
        bases, starts = clusters(word)
        classes = re.sub("[0-9]", "0", re.sub("[A-Z]", "A", re.sub("[a-z]", "a", bases)))
        classes = ["h" if HANGUL.match(word, start) else own for own, start in zip(classes, starts)]
        splits = []
        for position, pair in zip(starts[1:], map("".join, pairwise(classes))):
            junction = pair if pair == "aA" else pair.replace("A", "a")
            at_affix = junction == "aa" and not self.rules.affixes.isdisjoint(affixes_at(word, position))
            if at_affix or junction in self.rules.junctions:
                splits.append(position)
        return cut(word, [0, *splits, len(word)])

    def width_and_kind(self, word):
        word = fold(word)
        word = "".join(character for character in word if shape(character) != ATTACHED) or word
        width = len(word) * (2 if unicodedata.east_asian_width(word[0]) in "WF" else 1)
        return width, outline._kind(word, self.word_rules)
