"""A text and its entities, as a notebook shows them."""

from colorsys import hls_to_rgb
from dataclasses import dataclass

from nerwin.data.entities import Entity
from nerwin.io.input_files import with_line_feeds
from nerwin.io.pages import HUES, Highlighter
from nerwin.terminal import printable

# Styles are inline: a style sheet would affect the whole notebook, and is removed from an untrusted one.
# The classes stop MathJax from reading the text between two dollar signs as a formula.
_FRAME = (
    '<div class="tex2jax_ignore mathjax_ignore" '
    'style="line-height: 1.9; white-space: pre-wrap; unicode-bidi: plaintext">{}</div>'
)
_LABEL_TAG = '<small style="margin: 0 0.3em; font-size: 0.7em; font-weight: 700; unicode-bidi: isolate">'


@dataclass(frozen=True, repr=False)
class Drawing:
    text: str
    entities: list[Entity]
    labels: list[str]  # a type's position in this list picks its colour

    def __repr__(self) -> str:
        parts = []
        position = 0
        for entity in self.entities:
            parts.append(self.text[position : entity.start])
            parts.append(f"[{entity.text} {entity.label}]")
            position = entity.end
        parts.append(self.text[position:])
        shown = printable(with_line_feeds("".join(parts)))
        return shown.encode("utf-8", "backslashreplace").decode()

    def _repr_html_(self) -> str:
        type_ids = {label: type_id for type_id, label in enumerate(self.labels)}
        spans = [
            (start, end, type_ids[label], f"{score:.3f}") for start, end, _, label, score in self.entities
        ]
        highlight = Highlighter(self.labels, [_entity_style(hue) for hue in HUES], _LABEL_TAG)
        return _FRAME.format(with_line_feeds(highlight(self.text, spans)))


def _entity_style(hue: int) -> str:
    """The colour is translucent, so it suits both a light and a dark theme."""
    channels = hls_to_rgb(hue / 360, l=0.5, s=0.75)
    colour = ", ".join(f"{255 * channel:.0f}" for channel in channels)
    return (
        f'style="background-color: rgba({colour}, 0.3); color: inherit; '
        'padding: 0.1em 0.3em; border-radius: 0.3em; unicode-bidi: plaintext"'
    )
