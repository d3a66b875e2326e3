"""The options for a corpus file's layout. This module does not import numpy, so `--help` stays fast."""

from dataclasses import dataclass

from nerwin.errors import ConfigError, excerpt, suggest
from nerwin.options import option

SEPARATORS = {"tab": "\t", "space": " ", "comma": ",", "semicolon": ";"}
SCHEME_NAMES = ("io", "iob1", "iob2", "iobes", "bilou", "bmes", "bare")
FIELD_ROLES = ("text", "spans", "start", "end", "label", "tokens", "tags")


@dataclass(frozen=True)
class LayoutOptions:
    """An option that is left as None is detected from the file."""

    separator: str | None = option(
        None, "The character that separates the columns.", choices=tuple(SEPARATORS)
    )
    token_column: int | None = option(None, "The column of the tokens, counted from 1.", minimum=1)
    tag_column: int | None = option(None, "The column of the tags, counted from 1.", minimum=1)
    sentence_column: int | None = option(None, "The column of sentence ids; 0 for none.", minimum=0)
    skip_lines: int | None = option(None, "How many title and header lines come first.", minimum=0)
    scheme: str | None = option(None, "The scheme of the tags.", choices=SCHEME_NAMES)
    tag_names: str | None = option(None, "What numeric tags 0, 1, 2... stand for: O,B-PER,I-PER...")
    fields: str | None = option(
        None, "The fields of a record, for text, spans, start, end, label, tokens or tags: text=body,tags=ner"
    )
    format: str | None = option(None, "The format of the corpus, by a name that `check --from` takes.")

    @property
    def field_names(self) -> dict[str, str]:
        """The name that `fields` gives for each role."""
        names = {}
        for assignment in self.fields.split(",") if self.fields else ():
            role, _, name = map(str.strip, assignment.partition("="))
            if not name:
                raise ConfigError(f"fields: write {excerpt(assignment)} as ROLE=NAME, such as text=body")
            if role not in FIELD_ROLES:
                raise ConfigError(f"fields: unknown role {excerpt(role)}; {suggest(role, FIELD_ROLES)}")
            names[role] = name
        return names
