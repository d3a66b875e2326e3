"""The errors that users can fix. Each message is one line: where, what, and what to do."""

from collections.abc import Iterable


class NerwinError(Exception):
    """A run that failed for a reason that the user can fix."""

    exit_status = 1


class ConfigError(NerwinError):
    """A wrong call or config."""

    exit_status = 2


class DataError(NerwinError):
    """A corpus, text or vector file that cannot be read as it is."""


class DecodingError(DataError):
    """Bytes that are not text. A caller with no option for the encoding can give `fault` its own advice."""

    def __init__(self, fault: str, advice: str) -> None:
        super().__init__(fault, advice)
        self.fault = fault  # the place and the cause
        self.advice = advice

    def __str__(self) -> str:
        return f"{self.fault}; {self.advice}"


class ModelError(NerwinError):
    """A model file that is missing, damaged or not a model."""


class DamagedModel(ModelError):
    """A part of a model file that nerwin would not have written. The loader adds the path and advice."""


class TrainingError(NerwinError):
    """Training that cannot give a usable model."""


class NerwinWarning(UserWarning):
    """Something that may make a result wrong or incomplete, although the run continues."""


def place(file: str, line: int = 0) -> str:
    """`file:line`, as editors and terminals link it."""
    return f"{file}:{line}" if line else file


def excerpt(value: object, limit: int = 60) -> str:
    """A user's value, quoted, short and free of control characters."""
    shown = repr(value[: limit + 1] if isinstance(value, str) else value)
    return shown if len(shown) <= limit else shown[:limit] + "…"


def suggest(name: object, known: Iterable[str]) -> str:
    """The advice that follows an unknown name."""
    from difflib import get_close_matches

    names = list(known)
    nearest = get_close_matches(str(name).lower(), names, n=1)
    return f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(names)}"


def install_advice(extra: str) -> str:
    return f'run pip install ".[{extra}]" in nerwin\'s source folder'
