"""How a corpus was cut into tokens and sentences, so that raw text can be cut the same way."""

import re
from collections import Counter
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from nerwin.data.corpus import Corpus
from nerwin.options import option
from nerwin.tokenize.characters import IDEOGRAPH, UNSPACED, shape
from nerwin.tokenize.corpus_stats import CorpusStats


def _set(entries: str) -> frozenset[str]:
    return frozenset(entries.split())


# A join is a mark that stays in its token, between `a` (a letter), `0` (a digit) or `^` (the token's edge).
_USUAL_JOINS = _set("a-a a-0 0-a 0-0 a.a a.0 0.0 0,0 0:0 0/0 a'a 0'a 0'0 a&a a_a a_0 0_a 0_0 ^@a ^#a")
_OTHER_JOINS = _set("a/a a/0 0/a 0.a a'0 a:a a+a ^$0 ^+0 ^-0 ^.0 ^#0 0%^ a-^ 0-^ a'^")
_ABBREVIATIONS = _set(
    "mr mrs dr drs prof jr sr sra st mt ft lt sgt capt cmdr adm gov messrs mme mlle inc corp ltd bros co "
    "vs etc approx dept ave blvd feb apr aug sept oct nov dec calif fla "
    "gen col maj sen rep rev hon sep vol conn ariz colo mich minn tenn okla Ms Jan Fig Figs Mass"
)
_STARTERS = _set(
    "the a an this that these those there he she it we they i you his her its our their my "
    "in on at for from with by to of as after before but and if when while what however yesterday today"
)
LONGEST_KNOWN_WORD = 40
_LEARNED_STARTERS = 60
_ENOUGH = 5  # sightings that can overturn a default


@dataclass(frozen=True)
class TokenizerOptions:
    words: str = option(
        "learned",
        "How raw text is cut into tokens: as the corpus is, or by NLTK's Treebank tokenizer.",
        choices=("learned", "treebank"),
    )
    sentences: str = option(
        "learned",
        "How raw text is cut into sentences: as the corpus is, or by NLTK's Punkt, trained on the corpus.",
        choices=("learned", "punkt"),
    )


@dataclass(frozen=True)
class TokenizerRules:
    joins: frozenset[str] = _USUAL_JOINS
    clitics: frozenset[str] = _set(
        "'s 're 've 'll 'd 'm n't"
    )  # cut from a word's end, or as l' from its start
    abbreviations: frozenset[str] = _ABBREVIATIONS  # without the dot; one in lower case stands for any case
    keeps_dots: bool = True  # an abbreviation's dot is part of its token
    ordinals: bool = False  # so is the dot after a number of one or two digits
    by_character: bool = False  # even letters and digits are a token each
    known_words: frozenset[str] = frozenset()  # kept whole although the rules would cut them
    starters: frozenset[str] = _STARTERS  # common words that have a capital only to start a sentence
    stops: frozenset[str] = frozenset()  # marks that end a sentence in this corpus, beyond the usual ones
    junctions: frozenset[str] = frozenset()  # where words are split further; see `junctions`
    affixes: frozenset[str] = frozenset()
    treebank: bool = False
    punkt: dict[str, Any] | None = None

    def to_json(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {
            name: sorted(value) if isinstance(value, frozenset) else value for name, value in values.items()
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "TokenizerRules":
        values: dict[str, Any] = {
            name: frozenset(value) if isinstance(value, list) else value for name, value in saved.items()
        }
        return cls(**values)


def learn_rules(corpus: Corpus, options: TokenizerOptions) -> TokenizerRules:
    """Each default stands unless the corpus speaks against it."""
    stats = CorpusStats(corpus.tokens)
    clitics, abbreviations, joins = _clitics(stats), _abbreviations(stats), _joins(stats)
    if clitics:
        joins |= {"a'a"}
    punkt = None
    if options.sentences == "punkt":
        from nerwin.tokenize.punkt import train_punkt

        punkt = train_punkt(corpus.tokens, abbreviations)
    dotted = sum(n for word, n in stats.marked.items() if word[-1] == "." and word[-2:-1].isalpha())
    undotted = sum(n for word, n in stats.before_inner_dot.items() if len(word) == 1 or word in abbreviations)
    return TokenizerRules(
        joins=joins,
        clitics=clitics,
        abbreviations=abbreviations,
        keeps_dots=undotted < max(dotted, _ENOUGH),
        ordinals=_ordinals(stats),
        by_character=_by_character(stats),
        known_words=_known_words(stats, joins),
        starters=_starters(stats),
        stops=frozenset(
            mark
            for mark, n in stats.last.items()
            if n >= max(2 * _ENOUGH, 0.9 * stats.counts[mark]) and re.fullmatch("[;:|§]", shape(mark))
        ),
        treebank=options.words == "treebank",
        punkt=punkt,
    )


def _joins(stats: CorpusStats) -> frozenset[str]:
    def stays(join: str) -> bool:
        inside, apart = stats.placings(join)
        if inside + apart < _ENOUGH:
            return join in _USUAL_JOINS
        # A mark that stands alone in the corpus may have had spaces around it, as dashes mostly do.
        weight = 0.25 if "^" not in join else 0.08 if join.endswith("-^") else 1
        return inside > weight * apart

    return frozenset(filter(stays, _USUAL_JOINS | _OTHER_JOINS))


def _clitics(stats: CorpusStats) -> frozenset[str]:
    alone: Counter[str] = Counter()
    attached: Counter[str] = Counter()
    for word, n in stats.marked.items():
        if "'" in word and len(word) <= LONGEST_KNOWN_WORD:
            head, _, tail = word.lower().rpartition("'")
            if head in ("", "n") and tail.isalpha() and len(tail) <= 5:
                alone[f"{head}'{tail}"] += n
            elif head.isalpha() and not tail:
                alone[head + "'"] += n
            elif head and tail:
                attached.update(dict.fromkeys([head + "'", "'" + tail, f"{head[-1]}'{tail}"], n))
    usual = TokenizerRules().clitics if alone["'s"] >= attached["'s"] else frozenset()
    learned = {clitic for clitic, n in alone.items() if n >= _ENOUGH}
    return frozenset(clitic for clitic in usual | learned if alone[clitic] >= attached[clitic])


def _abbreviations(stats: CorpusStats) -> frozenset[str]:
    counts = stats.counts
    stems = {
        word[:-1]
        for word, n in stats.marked.items()
        if word[-1] == "." and word[:-1].replace(".", "").isalpha() and word[-2] != "."
        if len(word) > 2 and n >= counts[word[:-1]] and (len(word) <= 5 or n > max(1, 5 * counts[word[:-1]]))
    }
    found = set()
    for stem in stems | _ABBREVIATIONS:
        lower = stem.lower()
        is_also_word = counts[lower] > max(2, counts[lower + "."])
        if not is_also_word and (stem in stems or stem == lower):
            found.add(lower)
        elif stem in _ABBREVIATIONS:
            found.add(stem.title() if stem == lower else stem)
        elif stem != lower and counts[stem + "."] > 2 * counts[stem] + 1:
            found.add(stem)
    return frozenset(found)


def _ordinals(stats: CorpusStats) -> bool:
    """As in `den 10. maj`. The number of a list's item does not count."""
    numbers = [f"{number}." for number in range(1, 32)]
    kept = sum(stats.counts[word] - stats.first[word] - stats.last[word] for word in numbers)
    return kept >= max(_ENOUGH, 2 * sum(stats.before_dot[word[:-1]] for word in numbers))


def _by_character(stats: CorpusStats) -> bool:
    single = stats.lengths == 1
    spaced = stats.first_kinds != ord("^")
    seen = stats.sightings[spaced].sum()
    if seen < _ENOUGH:  # no letters or digits to judge by
        return False
    return bool(np.average(single[spaced], weights=stats.sightings[spaced]) > 0.95)


def _known_words(stats: CorpusStats, joins: frozenset[str]) -> frozenset[str]:
    """Words of scripts without spaces, and exceptions such as e-mail, C++ and US$."""
    known = set()
    if IDEOGRAPH in stats.shapes or UNSPACED in stats.shapes:
        for word in stats.counts:
            if UNSPACED in (shaped := shape(word)) or (IDEOGRAPH in shaped and len(word) > 1):
                known.add(word)
    cut = "".join(mark for mark in "-/&" if f"a{mark}a" not in joins)
    exception = re.compile(rf"[^\W\d_]+(?:[\0{re.escape(cut)}][^\W\d_]+|[+#$]+)|&[a-z]+;")
    known.update(word for word, n in stats.marked.items() if n > 1 and exception.fullmatch(word))
    return frozenset(word for word in known if len(word) <= LONGEST_KNOWN_WORD)


def _starters(stats: CorpusStats) -> frozenset[str]:
    counts = stats.counts
    common = Counter(
        {
            word.lower(): counts[word.lower()]
            for word, n in stats.first.items()
            if n > 2 and word.istitle() and word.isalpha() and 2 * n >= counts[word]
            if counts[word.lower()] >= max(_ENOUGH, counts[word] - n)
        }
    )
    return _STARTERS | {word for word, _ in common.most_common(_LEARNED_STARTERS)}
