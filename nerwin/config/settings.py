"""A config before validation: nested text, and where each key came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

EXTENDS = "extends"  # the key that names the presets or files on which a config builds

# A section may be written as one value, such as `loss: hinge`. Once another key is added to the section,
# that value is kept under this key.
SHORT_FORM = ""

Key = tuple[str, ...]  # `training.seed` is ("training", "seed")

_TRAIN = ("data", "train")
_NAMED_SECTIONS = (("loss",), ("regularizer",))  # their `name` decides which options they have


class Origin(NamedTuple):
    place: str  # what a message starts with
    folder: Path  # what a path is relative to
    is_override: bool = False


ARGUMENT = Origin(
    "argument", Path(), is_override=True
)  # of a value such as the corpus of `nerwin train CORPUS`


@dataclass
class Settings:
    values: dict[str, Any] = field(default_factory=dict)
    origins: dict[Key, Origin] = field(default_factory=lambda: {(): Origin("config", Path())})

    def origin(self, key: Key) -> Origin:
        """The origin of the key, or else that of the nearest section around it."""
        while key not in self.origins:
            key = key[:-1]
        return self.origins[key]

    def merge(self, other: "Settings", key: Key = ()) -> None:
        """Puts the other settings on top of these. Sections are merged key by key, and lists are replaced."""
        section = other._section(key)
        # The training file comes first, because it clears the dev and test files.
        for name in sorted(section, key=lambda name: (*key, name) != _TRAIN):
            inner_key = (*key, name)
            value = section[name]
            own_value = self._section(key).get(name)
            if value is None and isinstance(own_value, Mapping):
                continue  # a heading with nothing under it
            if own_value and _adds_to_section(inner_key, value):
                self.merge(other, inner_key)
            else:
                self.take(inner_key, other)

    def take(self, key: Key, other: "Settings") -> None:
        """Replaces one key, and everything under it, with what the other settings have there."""
        section = self._section(key[:-1])
        section[key[-1]] = other._section(key[:-1])[key[-1]]
        self.origins = {own: origin for own, origin in self.origins.items() if not _is_within(own, key)}
        self.origins |= {new: origin for new, origin in other.origins.items() if _is_within(new, key)}
        self.origins[key] = other.origin(key)
        if key == _TRAIN:  # another corpus's files must not be used by accident
            for split in ("dev", "test"):
                if not self.origin(("data", split)).is_override:
                    section.pop(split, None)

    def add_data_arguments(self, data: Mapping[str, Any]) -> None:
        """Puts these keys on top of `data`. Its dev and test files stay if it named no corpus of its own."""
        section = self._section(("data",))
        held_out = {split: section[split] for split in ("dev", "test") if split in section}
        has_corpus = "train" in section
        self.merge(Settings({"data": data}, {(): ARGUMENT}), ("data",))
        if not has_corpus:
            self.values["data"] = held_out | self.values["data"]

    def _section(self, key: Key) -> dict[str, Any]:
        """The section as a dict that may be changed. It is a copy, since the original may be the caller's."""
        section = self.values
        for name in key:
            inner = section.get(name)
            if not isinstance(inner, Mapping):
                inner = {SHORT_FORM: inner} if inner else {}
            section[name] = dict(inner)
            section = section[name]
        return section


def _adds_to_section(key: Key, value: Any) -> bool:
    """Whether the value is merged into an earlier section. Another corpus or another loss replaces it."""
    if not isinstance(value, Mapping) or key == _TRAIN:
        return False
    return not (key in _NAMED_SECTIONS and "name" in value)


def _is_within(key: Key, section: Key) -> bool:
    return key[: len(section)] == section
