"""A text and its entities, as a notebook shows them."""

import re
from colorsys import hls_to_rgb
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from nerwin.data.entities import Entity
from nerwin.io.input_files import with_line_feeds
from nerwin.io.pages import Marker
from nerwin.terminal import printable

# Styles are inline: a style sheet would reach the whole notebook, and is stripped from an untrusted one.
# The classes keep MathJax from reading the text between two dollar signs as a formula.
_FRAME = (
    '<div class="tex2jax_ignore mathjax_ignore" '
    'style="line-height: 1.9; white-space: pre-wrap; unicode-bidi: plaintext">{}</div>'
)
_LABEL = '<small style="margin: 0 0.3em; font-size: 0.7em; font-weight: 700; unicode-bidi: isolate">'


@dataclass(frozen=True, repr=False)
class Drawing:
    text: str
    entities: list[Entity]
    labels: list[str]  # a type's place among them picks its colour

    def __repr__(self) -> str:
        pieces, done = [], 0
        for entity in self.entities:
            pieces.append(f"{self.text[done : entity.start]}[{entity.text} {entity.label}]")
            done = entity.end
        shown = printable(with_line_feeds("".join(pieces) + self.text[done:]))
        return shown.encode("utf-8", "backslashreplace").decode()

    def _repr_html_(self) -> str:
        numbers = {label: number for number, label in enumerate(self.labels)}
        spans = [
            (start, end, numbers[label], f"{score:.3f}") for start, end, _, label, score in self.entities
        ]
        marked = with_line_feeds(Marker(self.labels)(self.text, spans)).replace("<small>", _LABEL)
        return _FRAME.format(re.sub(r'<mark class="(\w+)"', lambda mark: _marks()[mark[1]], marked))


@cache
def _marks() -> dict[str, str]:
    """A tag for each of the pages' colours. They are see-through, and so suit a light or a dark theme."""
    sheet, marks = files("nerwin.io.pages").joinpath("page.css").read_text("utf-8"), {}
    for name, hue in re.findall(r"\.(c\d+) \{ --hue: (\d+)", sheet):
        colour = ", ".join(f"{255 * part:.0f}" for part in hls_to_rgb(int(hue) / 360, 0.5, 0.75))
        marks[name] = (
            f'<mark style="background-color: rgba({colour}, 0.3); color: inherit; '
            'padding: 0.1em 0.3em; border-radius: 0.3em; unicode-bidi: plaintext"'
        )
    return marks
