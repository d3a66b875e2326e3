"""Renames and filters entity types, for `--map`, `--types` and `data.map`."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from nerwin.data.arrays import Bools
from nerwin.data.tokens import Spans, Tagged, renamed
from nerwin.errors import ConfigError, excerpt, suggest

if TYPE_CHECKING:
    from nerwin.data.corpus import Corpus

DROPPED = "O"  # as a type's new name, it drops the type


@dataclass(frozen=True)
class TypeMap:
    """Each type is renamed once, so two can swap names and several can merge. `kept` then filters them.

    A map that changes nothing is false, and returns what it is given.
    """

    new_names: Mapping[str, str] = field(default_factory=dict)
    kept: Sequence[str] | None = None  # by their new names; None keeps all
    option_names: tuple[str, str] = ("--map", "--types")  # what messages call the two fields

    def __post_init__(self) -> None:
        map_option, types_option = self.option_names
        for name in self.new_names.values():
            if not isinstance(name, str) or not name.strip() or not name.isprintable():
                raise ConfigError(f"{map_option}: {excerpt(name)} cannot be a type's name")
        if self.kept is not None and not self.kept:
            raise ConfigError(f"{types_option}: names no type")

    @classmethod
    def parse(cls, pairs: Iterable[str] = (), types: Iterable[str] = ()) -> "TypeMap":
        """From the values of --map and --types. Each may hold several, separated by commas."""
        new_names: dict[str, str] = {}
        for pair in _items(pairs):
            old, equals, new = map(str.strip, pair.partition("="))
            if not equals or new_names.get(old, new) != new:
                raise ConfigError(f"--map {excerpt(pair)}: write OLD=NEW once for a type, such as PER=PERSON")
            new_names[old] = new
        kept = _items(types)
        return cls(new_names, list(filter(None, kept)) if kept else None)

    @classmethod
    def of_keywords(cls, rename: Mapping[str, str] | None, types: str | Iterable[str] | None) -> "TypeMap":
        """From the arguments of a Python function. One string of types may hold several, as for --types."""
        if isinstance(types, str):
            types = _items([types])
        return cls(dict(rename or {}), None if types is None else list(types), ("rename", "types"))

    def __bool__(self) -> bool:
        return bool(self.new_names) or self.kept is not None

    def check(self, types: Collection[str], owner: str) -> None:
        """Refuses a name that is not among the types of `owner`, such as "the model"."""
        map_option, types_option = self.option_names
        for old in self.new_names:
            if old not in types:
                raise ConfigError(f"{map_option}: {_no_such_type(old, types, owner)}")
        after_renaming = replace(self, kept=None).names(types)
        for name in self.kept or ():
            if name in after_renaming:
                continue
            if name in self.new_names:
                raise ConfigError(
                    f"{types_option}: takes the names that {map_option} gives, "
                    f"and {excerpt(name)} becomes {excerpt(self.new_names[name])}"
                )
            raise ConfigError(f"{types_option}: {_no_such_type(name, after_renaming, owner)}")
        if types and not after_renaming:
            raise ConfigError(f"{map_option}: leaves {owner} with no type")

    def name(self, old: str) -> str | None:
        """The type's new name, or None if it is dropped."""
        if self.new_names.get(old) == DROPPED:
            return None
        new = self.new_names.get(old, old)
        return new if self.kept is None or new in self.kept else None

    def names(self, types: Iterable[str]) -> list[str]:
        """The types that remain, by their new names."""
        if not self:
            return list(types)
        return sorted({name for name in map(self.name, types) if name is not None})

    def keeps(self, spans: Spans) -> Bools:
        """(spans,): which spans remain."""
        is_kept = np.array([self.name(name) is not None for name in spans.names], bool)
        return is_kept[spans.types]

    def spans(self, spans: Spans) -> Spans:
        """The spans that remain, numbered by `names`."""
        if not self:
            return spans
        new_names = [self.name(name) or DROPPED for name in spans.names]
        kept = spans.only(self.keeps(spans))
        return renamed(kept._replace(names=new_names), self.names(spans.names))

    def tagged(self, tagged: Tagged) -> Tagged:
        if not self:
            return tagged
        return Tagged(tagged.tokens, self.spans(tagged.spans), tagged.scores[self.keeps(tagged.spans)])

    def corpus(self, corpus: "Corpus") -> "Corpus":
        if not self:
            return corpus
        exact_spans = None if corpus.exact_spans is None else self.spans(corpus.exact_spans)
        return replace(corpus, spans=self.spans(corpus.spans), exact_spans=exact_spans)


def _items(arguments: Iterable[str]) -> list[str]:
    return [item.strip() for argument in arguments for item in argument.split(",")]


def _no_such_type(name: str, types: Collection[str], owner: str) -> str:
    if not types:
        return f"{owner} has no entities, so no type {excerpt(name)}"
    # `suggest` compares in lower case, and most types are in capitals.
    other_case = next((known for known in types if known.lower() == str(name).lower()), None)
    advice = suggest(name, types) if other_case is None else f"did you mean {other_case!r}?"
    return f"{owner} has no type {excerpt(name)}; {advice}"
