"""A config as it was written: nested text, and where each key came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from nerwin.errors import ConfigError, DataError, DecodingError, excerpt, place
from nerwin.io.input_files import read_chunks

if TYPE_CHECKING:
    import yaml

MOST_CHARACTERS, MOST_VALUES = 1 << 20, 100_000  # also with aliases written out
MOST_DEPTH = 8
SHORT = ""  # the key of a section's short form, such as `loss: hinge`, once `--set` has added to it
_MERGE_TAG = "tag:yaml.org,2002:merge"  # of the key `<<`

Key = tuple[str, ...]


class Origin(NamedTuple):
    place: str  # what a message starts with
    folder: Path  # what a path is relative to
    is_override: bool = False


@dataclass
class Settings:
    values: dict[str, Any] = field(default_factory=dict)
    origins: dict[Key, Origin] = field(default_factory=lambda: {(): Origin("config", Path())})

    @classmethod
    def of_mapping(cls, mapping: Mapping[str, Any]) -> "Settings":
        return cls(dict(mapping))

    @classmethod
    def of_file(cls, path: str) -> "Settings":
        text = ""
        try:
            for piece in read_chunks(path):
                if len(text := text + piece) > MOST_CHARACTERS:
                    raise DataError(
                        f"{path}: is too long for a config; the limit is {MOST_CHARACTERS:,} characters"
                    )
        except DecodingError as error:
            raise ConfigError(f"{error.fault}; save it as UTF-8") from None
        except DataError as error:
            raise ConfigError(str(error)) from None
        settings = cls(origins={(): Origin(path, Path(path).parent)})
        values = settings._parse(text, (), settings.origins[()])
        if not isinstance(values, dict | None):
            raise ConfigError(f"{path}: is not a config; it needs at least `data: {{train: FILE}}`")
        settings.values = values or {}
        return settings

    def origin(self, key: Key) -> Origin:
        return next(
            self.origins[key[:size]] for size in range(len(key), -1, -1) if key[:size] in self.origins
        )

    def override(self, assignments: Sequence[str]) -> None:
        for assignment in assignments:
            name, equals, text = assignment.partition("=")
            key = tuple(name.strip().split("."))
            if not equals or not all(key):
                raise ConfigError(f"--set {excerpt(assignment)}: write KEY=VALUE, such as training.seed=1")
            origin = Origin("--set", Path(), is_override=True)
            self.origins = {other: was for other, was in self.origins.items() if other[: len(key)] != key}
            self.origins[key] = origin
            # Only a list, a mapping or a quotation is YAML, so that a path may hold `#` or `: `.
            is_yaml = text.strip()[:1] in "[{\"'" or text.strip() in ("null", "~")
            section = self._section(key[:-1])
            section[key[-1]] = self._parse(text, key, origin) if is_yaml else text.strip()
            if key == ("data", "train"):  # another corpus's files must not be used by accident
                for split in ("dev", "test"):
                    if not self.origin(("data", split)).is_override:
                        section.pop(split, None)

    def _section(self, key: Key) -> dict[str, Any]:
        section = self.values
        for part in key:
            inner = section.get(part)
            if not isinstance(inner, Mapping):
                inner = {SHORT: inner} if inner else {}
            section[part] = section = dict(inner)
        return section

    def _parse(self, text: str, key: Key, origin: Origin) -> Any:
        """Scalars stay text for their option to read: to YAML, `NO` is false and `1e-6` is no number."""
        import yaml

        def where(mark: Any) -> str:
            return origin.place if origin.is_override else place(origin.place, mark.line + 1 if mark else 0)

        values = characters = 0

        def plain(node: "yaml.Node", key: Key, merges: int = 0) -> Any:
            nonlocal values, characters
            values, characters = values + 1, characters + len(node.value) * isinstance(node.value, str)
            if values > MOST_VALUES or characters > MOST_CHARACTERS or len(key) + merges > MOST_DEPTH:
                raise ConfigError(f"{where(node.start_mark)}: is too large or too deeply nested for a config")
            if isinstance(node, yaml.ScalarNode):
                return None if node.tag.endswith(":null") else node.value
            if isinstance(node, yaml.SequenceNode):
                return [plain(item, (*key, str(at)), merges) for at, item in enumerate(node.value)]
            inherited: dict[str, Any] = {}
            for source in reversed(_merged_nodes(node)):  # the first to give a key wins
                if not isinstance(source, yaml.MappingNode):
                    raise ConfigError(f"{where(source.start_mark)}: `<<` takes a mapping or a list of them")
                inherited |= plain(source, key, merges + 1)
            mapping: dict[str, Any] = {}
            for name, value in node.value:
                if name.tag == _MERGE_TAG:
                    continue
                if not isinstance(name, yaml.ScalarNode):
                    raise ConfigError(f"{where(name.start_mark)}: a key must be a name")
                if name.value in mapping:
                    raise ConfigError(
                        f"{where(name.start_mark)}: the key {excerpt(name.value)} is given twice"
                    )
                self.origins[*key, name.value] = origin._replace(place=where(name.start_mark))
                mapping[name.value] = plain(value, (*key, name.value), merges)
            return inherited | mapping

        try:
            # Nobody can see a no-break space, or a tab at the end of a line, but YAML does.
            lines = text.replace("\xa0", " ").splitlines()
            root = yaml.compose("\n".join(line.rstrip() for line in lines), yaml.SafeLoader)
        except RecursionError:
            raise ConfigError(f"{origin.place}: is too deeply nested for a config") from None
        except (yaml.YAMLError, ValueError, OverflowError) as error:  # the last two from `\UFFFFFFFF`
            problem = getattr(error, "problem", None) or str(error).splitlines()[0]
            if "'\\t'" in problem:
                problem = "a tab stands where YAML wants spaces"
            elif "escape" in problem:
                problem += "; put a Windows path in single quotes"
            raise ConfigError(
                f"{where(getattr(error, 'problem_mark', None))}: not valid YAML: {problem}"
            ) from None
        return root and plain(root, key)


def _merged_nodes(mapping: "yaml.Node") -> list["yaml.Node"]:
    """What the mapping's merge keys name, in order."""
    import yaml

    nodes: list[yaml.Node] = []
    for name, value in mapping.value:
        if name.tag == _MERGE_TAG:
            nodes += value.value if isinstance(value, yaml.SequenceNode) else [value]
    return nodes
