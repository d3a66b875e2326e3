"""Reads a config file or a `--set` argument into settings, with the line of each key.

Scalars stay text for their option to convert, because to YAML `NO` is false and `1e-6` is not a number.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from nerwin.config.settings import Key, Origin, Settings
from nerwin.errors import ConfigError, DataError, DecodingError, excerpt, place
from nerwin.io.input_files import read_chunks

if TYPE_CHECKING:
    import yaml

# These limits also hold with every alias written out.
_MOST_CHARACTERS = 1 << 20
_MOST_VALUES = 100_000
_MOST_DEPTH = 8

_MERGE_TAG = "tag:yaml.org,2002:merge"  # of the key `<<`
_NO_BREAK_SPACE = "\xa0"


def read_settings(path: str) -> Settings:
    origin = Origin(path, Path(path).parent)
    parser = _Parser(origin)
    values = parser.parse(_read_text(path), ())
    if not isinstance(values, dict | None):
        raise ConfigError(f"{path}: is not a config; it needs at least `data: {{train: FILE}}`")
    return Settings(values or {}, parser.origins)


def read_override(assignment: str) -> tuple[Key, Settings]:
    """The key of `KEY=VALUE`, and settings that hold only that key."""
    name, equals, text = assignment.partition("=")
    key = tuple(name.strip().split("."))
    if not equals or not all(key):
        raise ConfigError(f"--set {excerpt(assignment)}: write KEY=VALUE, such as training.seed=1")
    parser = _Parser(Origin("--set", Path(), is_override=True))
    value: Any = text.strip()
    # Only a list, a mapping, quoted text or no value is YAML, so that a path may hold `#` or `: `.
    if value.startswith(("[", "{", '"', "'")) or value in ("", "null", "~"):
        value = parser.parse(text, key)
    for section in reversed(key):
        value = {section: value}
    return key, Settings(value, parser.origins)


def _read_text(path: str) -> str:
    text = ""
    try:
        for chunk in read_chunks(path):
            text += chunk
            if len(text) > _MOST_CHARACTERS:
                raise ConfigError(
                    f"{path}: is too long for a config; the limit is {_MOST_CHARACTERS:,} characters"
                )
    except DecodingError as error:
        raise ConfigError(f"{error.fault}; save it as UTF-8") from None
    except DataError as error:
        raise ConfigError(str(error)) from None
    return text


class _Parser:
    """Turns one YAML text into dicts, lists and strings, and records the origin of each key."""

    def __init__(self, origin: Origin) -> None:
        self._origin = origin
        self.origins: dict[Key, Origin] = {(): origin}
        self._value_count = 0
        self._character_count = 0

    def parse(self, text: str, key: Key) -> Any:
        import yaml

        # Nobody can see a no-break space, or a tab at the end of a line, but YAML does.
        lines = text.replace(_NO_BREAK_SPACE, " ").splitlines()
        text = "\n".join(line.rstrip() for line in lines)
        try:
            root = yaml.compose(text, yaml.SafeLoader)
        except RecursionError:
            raise self._error(None, "is too deeply nested for a config") from None
        except yaml.MarkedYAMLError as error:
            raise self._error(error.problem_mark, f"not valid YAML: {_syntax_problem(error, text)}") from None
        except (yaml.YAMLError, ValueError, OverflowError) as error:  # the last two from `\UFFFFFFFF`
            first_line = str(error).splitlines()[0]
            raise self._error(None, f"not valid YAML: {first_line}") from None
        if root is None:
            return None
        return self._value(root, key, merge_depth=0)

    def _value(self, node: "yaml.Node", key: Key, merge_depth: int) -> Any:
        import yaml

        self._check_limits(node, depth=len(key) + merge_depth)
        if isinstance(node, yaml.ScalarNode):
            return None if node.tag.endswith(":null") else node.value
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*key, str(at)), merge_depth) for at, item in enumerate(node.value)]
        inherited = self._inherited(node, key, merge_depth)
        return inherited | self._own_keys(node, key, merge_depth)

    def _inherited(self, mapping: "yaml.Node", key: Key, merge_depth: int) -> dict[str, Any]:
        """The keys that the mapping takes from others through `<<`."""
        import yaml

        others: list[yaml.Node] = []
        for name, value in mapping.value:
            if name.tag == _MERGE_TAG:
                others += value.value if isinstance(value, yaml.SequenceNode) else [value]
        inherited: dict[str, Any] = {}
        for other in reversed(others):  # the first to give a key wins
            if not isinstance(other, yaml.MappingNode):
                raise self._error(other.start_mark, "`<<` takes a mapping or a list of them")
            inherited |= self._value(other, key, merge_depth + 1)
        return inherited

    def _own_keys(self, mapping: "yaml.Node", key: Key, merge_depth: int) -> dict[str, Any]:
        import yaml

        values: dict[str, Any] = {}
        for name, value in mapping.value:
            if name.tag == _MERGE_TAG:
                continue
            if not isinstance(name, yaml.ScalarNode):
                raise self._error(name.start_mark, "a key must be a name")
            if name.value in values:
                raise self._error(name.start_mark, f"the key {excerpt(name.value)} is given twice")
            inner_key = (*key, name.value)
            self.origins[inner_key] = self._origin._replace(place=self._place(name.start_mark))
            values[name.value] = self._value(value, inner_key, merge_depth)
        return values

    def _check_limits(self, node: "yaml.Node", depth: int) -> None:
        """Aliases let a short text stand for a huge or endless one, so each use of a node counts."""
        self._value_count += 1
        if isinstance(node.value, str):
            self._character_count += len(node.value)
        is_too_large = self._value_count > _MOST_VALUES or self._character_count > _MOST_CHARACTERS
        if is_too_large or depth > _MOST_DEPTH:
            raise self._error(node.start_mark, "is too large or too deeply nested for a config")

    def _place(self, position: Any) -> str:
        if position is None or self._origin.is_override:
            return self._origin.place
        return place(self._origin.place, position.line + 1)

    def _error(self, position: Any, cause: str) -> ConfigError:
        return ConfigError(f"{self._place(position)}: {cause}")


def _syntax_problem(error: "yaml.MarkedYAMLError", text: str) -> str:
    """YAML's own description, improved for two common mistakes. The text at the error shows which it is."""
    import yaml

    problem = str(error.problem)
    if not isinstance(error, yaml.scanner.ScannerError) or error.problem_mark is None:
        return problem
    position = error.problem_mark.index
    if text.startswith("\t", position):
        return "a tab is used where YAML needs spaces"
    is_in_double_quotes = error.context_mark is not None and text.startswith('"', error.context_mark.index)
    # The error is at the letter after the backslash, or for `\U` and `\x` just after that letter.
    if is_in_double_quotes and "\\" in text[:position][-2:]:
        return f"{problem}; put a Windows path in single quotes"
    return problem
