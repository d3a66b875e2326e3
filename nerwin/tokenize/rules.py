"""How a corpus was cut into tokens and sentences, so that raw text can be cut the same way."""

from dataclasses import dataclass, fields
from typing import Any

from nerwin.options import option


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
