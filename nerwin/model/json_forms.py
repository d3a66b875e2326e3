"""Checks that JSON has an expected form, so that the code that uses it needs no checks of its own.

A form is one of these:

a type, such as `str`    a value of exactly that type
`[form]`                 a list whose items have the form
`{str: form}`            an object whose values have the form
`{"name": form, ...}`    an object with those members, and perhaps others; one that is absent counts as None
a function               a value for which it returns True
"""

from collections.abc import Callable
from typing import Any

Test = Callable[[Any], bool]


def fits(value: Any, form: Any) -> bool:
    if isinstance(form, type):
        return type(value) is form
    if isinstance(form, list):
        return type(value) is list and all(fits(item, form[0]) for item in value)
    if isinstance(form, dict):
        return type(value) is dict and _members_fit(value, form)
    return bool(form(value))


def _members_fit(members: dict[str, Any], form: dict[Any, Any]) -> bool:
    if str in form:
        return all(fits(member, form[str]) for member in members.values())
    return all(fits(members.get(name), member_form) for name, member_form in form.items())


def optional(form: Any) -> Test:
    return lambda value: value is None or fits(value, form)


def only(members: dict[str, Any]) -> Test:
    """An object with these members and no others."""
    return lambda value: fits(value, members) and value.keys() <= members.keys()


def one_of(names: Any) -> Test:
    return lambda value: type(value) is str and value in names


def number(low: float, high: float) -> Test:
    return lambda value: type(value) in (int, float) and low <= value <= high


def sized(form: Any, longest: int, shortest: int = 0) -> Test:
    """A string or list of limited length."""
    return lambda value: fits(value, form) and shortest <= len(value) <= longest


def is_count(value: Any) -> bool:
    return type(value) is int and 0 <= value < 2**63


def nested_at_most(levels: int) -> Test:
    """Any JSON that is shallow enough for recursive code to copy and print."""

    def is_shallow(value: Any) -> bool:
        if type(value) not in (dict, list):
            return True
        children = value.values() if type(value) is dict else value
        return levels > 0 and fits(list(children), [nested_at_most(levels - 1)])

    return is_shallow
