"""How a corpus was split into tokens and sentences, so that raw text can be tokenized in the same way."""

from dataclasses import dataclass, fields
from typing import Any

from nerwin.options import option


def _set(entries: str) -> frozenset[str]:
    return frozenset(entries.split())


# A *join* is a punctuation mark that stays in its token, written between its two neighbours.
# For example, `a-0` keeps `F-16` whole, and `^@a` keeps `@ada` whole.
LETTER = "a"
DIGIT = "0"
EDGE = "^"  # the start or end of the token

DEFAULT_JOINS = _set("a-a a-0 0-a 0-0 a.a a.0 0.0 0,0 0:0 0/0 a'a 0'a 0'0 a&a a_a a_0 0_a 0_0 ^@a ^#a")
LEARNABLE_JOINS = DEFAULT_JOINS | _set("a/a a/0 0/a 0.a a'0 a:a a+a ^$0 ^+0 ^-0 ^.0 ^#0 0%^ a-^ 0-^ a'^")
DEFAULT_CLITICS = _set("'s 're 've 'll 'd 'm n't")
DEFAULT_ABBREVIATIONS = _set(
    "mr mrs dr drs prof jr sr sra st mt ft lt sgt capt cmdr adm gov messrs mme mlle inc corp ltd bros co "
    "vs etc approx dept ave blvd feb apr aug sept oct nov dec calif fla "
    "gen col maj sen rep rev hon sep vol conn ariz colo mich minn tenn okla Ms Jan Fig Figs Mass"
)
DEFAULT_STARTERS = _set(
    "the a an this that these those there he she it we they i you his her its our their my "
    "in on at for from with by to of as after before but and if when while what however yesterday today"
)
LONGEST_KNOWN_WORD = 40  # characters


@dataclass(frozen=True)
class TokenizerOptions:
    words: str = option(
        "learned",
        "How raw text is split into tokens: as in the corpus, or by NLTK's Treebank tokenizer.",
        choices=("learned", "treebank"),
    )
    sentences: str = option(
        "learned",
        "How raw text is split into sentences: as in the corpus, or by NLTK's Punkt, trained on the corpus.",
        choices=("learned", "punkt"),
    )


@dataclass(frozen=True)
class TokenizerRules:
    """The defaults suit English prose. Model files store the fields under these names."""

    joins: frozenset[str] = DEFAULT_JOINS
    # Split from the end of a word, or from its start if they end in an apostrophe, as `l'` does.
    clitics: frozenset[str] = DEFAULT_CLITICS
    # Without the dot. An entry in lower case matches any case.
    abbreviations: frozenset[str] = DEFAULT_ABBREVIATIONS
    keeps_dots: bool = True  # the dot of an abbreviation is part of its token
    ordinals: bool = False  # so is the dot after a number of one or two digits
    by_character: bool = False  # each character is a token, even a letter or a digit
    known_words: frozenset[str] = frozenset()  # kept whole, although the other rules would split them
    starters: frozenset[str] = DEFAULT_STARTERS  # common words that have a capital only to start a sentence
    stops: frozenset[str] = frozenset()  # marks that end a sentence in this corpus, besides the usual ones
    # Where words are split further; see the module `junctions`.
    junctions: frozenset[str] = frozenset()
    affixes: frozenset[str] = frozenset()
    treebank: bool = False  # NLTK's Treebank tokenizer splits the words
    punkt: dict[str, Any] | None = None  # the parameters of NLTK's Punkt, if that splits the sentences

    def to_json(self) -> dict[str, Any]:
        saved = {}
        for field in fields(self):
            value = getattr(self, field.name)
            saved[field.name] = sorted(value) if isinstance(value, frozenset) else value
        return saved

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "TokenizerRules":
        values: dict[str, Any] = {
            name: frozenset(value) if isinstance(value, list) else value for name, value in saved.items()
        }
        return cls(**values)
