"""Recognises the values that stand for a missing cell in a data frame, without importing its library."""

from numbers import Real


def is_null(value: object) -> bool:
    """None, NaN, or pandas' NA and NaT."""
    if isinstance(value, Real):
        return value != value  # true only of NaN
    return value is None or type(value).__name__ in ("NAType", "NaTType")
