"""What nerwin's web pages share: a frame that loads nothing, and text with its entities highlighted."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from nerwin.errors import ConfigError
from nerwin.files import STANDARD_STREAM
from nerwin.io.input_files import reading
from nerwin.io.output_files import check_writable, writing
from nerwin.terminal import printable

# Every page starts with this, which tells a page from nerwin apart from any other file.
_START = (
    '<!doctype html>\n<html lang="en"><meta charset="utf-8">\n'
    '<meta http-equiv="Content-Security-Policy" '
    "content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-"
)
# Entity types take these hues in turn, in degrees. A page has a class for each, which page.css colours.
HUES = (140, 42, 212, 330, 268, 180, 14, 78, 298, 238)
_HUE_CLASSES = tuple(f'class="c{index}"' for index in range(len(HUES)))
_REFERENCES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
_SPECIAL = re.compile('[&<>"\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]')


def escaped(text: str) -> str:
    """Safe in an element or a quoted attribute. Control characters show as they do on a terminal."""
    return _SPECIAL.sub(_escape, text)


def _escape(found: re.Match[str]) -> str:
    character = found[0]
    return _REFERENCES[character] if character in _REFERENCES else printable(character)


def opening(title: str, script: str) -> str:
    """The page up to its body. Its security policy lets the named script run, and nothing else."""
    from base64 import b64encode
    from hashlib import sha256

    folder = Path(__file__).parent
    code = (folder / script).read_text("utf-8")
    style = (folder / "page.css").read_text("utf-8")
    style += "".join(f".c{index} {{ --hue: {hue}; }}\n" for index, hue in enumerate(HUES))
    digest = b64encode(sha256(code.encode()).digest()).decode()
    return (
        f"{_START}{digest}'\">\n"
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escaped(title)}</title>\n<style>\n{style}</style>\n"
        f'<script type="module">{code}</script>\n<body>\n'
    )


class Highlighter:
    """Turns text into HTML in which each entity has the colour and the name of its type."""

    def __init__(
        self, names: Iterable[str], colours: Sequence[str] = _HUE_CLASSES, label_tag: str = "<small>"
    ) -> None:
        """`colours` are attributes for the entities' elements, which the types take in turn."""
        self._tags = [
            (f"<mark {colours[type_id % len(colours)]}", f"{label_tag}{escaped(name)}</small></mark>")
            for type_id, name in enumerate(names)
        ]

    def __call__(self, text: str, entities: Iterable[tuple[int, int, int, str]]) -> str:
        """Each entity is its start, end, type id and score. The score may be empty."""
        parts = []
        position = 0
        for start, end, type_id, score in entities:
            open_tag, close_tag = self._tags[type_id]
            title = f' title="score {score}"' if score else ""
            before = escaped(text[position:start])
            parts.append(f"{before}{open_tag}{title}>{escaped(text[start:end])}{close_tag}")
            position = end
        parts.append(escaped(text[position:]))
        return "".join(parts)


def location(file: str, line: int) -> str:
    """`name:line`, with the whole path on hover."""
    last_separator = max(file.rfind("/"), file.rfind("\\"))
    name = file[last_separator + 1 :]
    return f'<cite title="{escaped(file)}">{escaped(name)}:{line}</cite>'


def check_page_path(path: str) -> None:
    """Refuse to replace a file that nerwin did not write, as `eval --html test.conll` would."""
    if path == STANDARD_STREAM:
        raise ConfigError("the page cannot go to standard output, which has the scores; name a file")
    check_writable(path)
    if not Path(path).is_file():
        return
    with reading(path) as stream:
        start = stream.read(len(_START))
    if start not in (b"", _START.encode()):
        raise ConfigError(f"{path}: exists and is not a page from nerwin; name another file, or delete it")


def write_page(path: str, page: str) -> None:
    with writing(path) as stream:
        stream.write(page.encode())
