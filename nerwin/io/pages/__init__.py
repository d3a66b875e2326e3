"""What nerwin's web pages share: a frame that loads nothing, and text with its entities marked."""

import re
from collections.abc import Iterable
from pathlib import Path

from nerwin.errors import ConfigError
from nerwin.files import STANDARD_STREAM
from nerwin.io.input_files import reading
from nerwin.io.output_files import check_writable, writing
from nerwin.terminal import printable

# Every page starts with this, by which a page from nerwin is told from any other.
_START = (
    '<!doctype html>\n<html lang="en"><meta charset="utf-8">\n'
    '<meta http-equiv="Content-Security-Policy" '
    "content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-"
)
_COLOURS = 10  # in page.css
_REFERENCES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
_SPECIAL = re.compile('[&<>"\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]')


def escaped(text: str) -> str:
    """Safe in an element or a quoted attribute. Control characters show as they do on a terminal."""
    return _SPECIAL.sub(_escape, text)


def _escape(found: re.Match[str]) -> str:
    return _REFERENCES.get(found[0]) or printable(found[0])


def opening(title: str, script: str) -> str:
    """All up to the body. The policy lets the named script run, and nothing else run or load."""
    from base64 import b64encode
    from hashlib import sha256

    code, style = (Path(__file__).with_name(name).read_text("utf-8") for name in (script, "page.css"))
    digest = b64encode(sha256(code.encode()).digest()).decode()
    return (
        f"{_START}{digest}'\">\n"
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escaped(title)}</title>\n<style>\n{style}</style>\n"
        f'<script type="module">{code}</script>\n<body>\n'
    )


class Marker:
    """Draws entities, each type in its colour and with its name."""

    def __init__(self, names: Iterable[str]) -> None:
        self._parts = [
            (f'<mark class="c{number % _COLOURS}"', f"<small>{escaped(name)}</small></mark>")
            for number, name in enumerate(names)
        ]

    def __call__(self, text: str, entities: Iterable[tuple[int, int, int, str]]) -> str:
        """Each entity is its start, end, type number and score; the score may be empty."""
        pieces, done = [], 0
        for start, end, kind, score in entities:
            opens, closes = self._parts[kind]
            title = score and f' title="score {score}"'
            pieces.append(f"{escaped(text[done:start])}{opens}{title}>{escaped(text[start:end])}{closes}")
            done = end
        return "".join(pieces) + escaped(text[done:])


def location(file: str, line: int) -> str:
    """`name:line`, with the whole path on hover."""
    name = file[max(file.rfind("/"), file.rfind("\\")) + 1 :]
    return f'<cite title="{escaped(file)}">{escaped(name)}:{line}</cite>'


def check_page_path(path: str) -> None:
    """Refuse to replace a file that nerwin did not write, as `eval --html test.conll` would."""
    if path == STANDARD_STREAM:
        raise ConfigError("the page cannot go to standard output, which has the scores; name a file")
    check_writable(path)
    if Path(path).is_file():
        with reading(path) as stream:
            if stream.read(len(_START)) not in (b"", _START.encode()):
                raise ConfigError(
                    f"{path}: exists and is not a page from nerwin; name another file, or delete it"
                )


def write_page(path: str, page: str) -> None:
    with writing(path) as stream:
        stream.write(page.encode())
