"""How a part of nerwin declares its options: fields of a frozen dataclass, each made by `option`.

`nerwin.config` validates a config against these declarations and writes the reference from them.
"""

from collections.abc import Collection, Mapping
from dataclasses import MISSING, Field, field
from typing import Any, NamedTuple


class Rule(NamedTuple):
    """What an option is for, and the values that it takes beyond its type."""

    help: str
    choices: Collection[str] | None = None
    minimum: float | None = None
    maximum: float | None = None
    above: float | None = None
    below: float | None = None
    odd: bool = False
    path: bool = False  # relative to the config file

    def allows(self, number: float) -> bool:
        return not (
            (self.minimum is not None and number < self.minimum)
            or (self.maximum is not None and number > self.maximum)
            or (self.above is not None and number <= self.above)
            or (self.below is not None and number >= self.below)
            or (self.odd and number % 2 == 0)
        )

    @property
    def limits(self) -> str:
        """What `allows` requires, in words."""
        bounds = {"at least": self.minimum, "above": self.above, "at most": self.maximum, "below": self.below}
        conditions = [f"{name} {bound:g}" for name, bound in bounds.items() if bound is not None]
        if self.odd:
            conditions.insert(0, "odd")
        return " and ".join(conditions)


def option(default: Any = MISSING, help: str = "", **limits: Any) -> Any:
    """A dataclass field with its `Rule`. Without a default it is required."""
    return field(default=default, metadata={"rule": Rule(help, **limits)})


def rule_of(declared: Field[Any]) -> Rule:
    """The rule of a field that `option` made."""
    return declared.metadata["rule"]


def name_of(choice: Any, table: Mapping[str, Any]) -> str:
    """The name under which the table has the class of `choice`."""
    return next(name for name, kind in table.items() if kind is type(choice))
