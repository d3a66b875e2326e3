"""The objects of a JSON array or of JSON Lines, each with its line."""

import json
import re
from collections.abc import Iterator

from nerwin.errors import excerpt
from nerwin.io.annotated.examples import Record, Source
from nerwin.io.input_files import count_line_ends, read_chunks

MAX_CHARACTERS = 1 << 30
_BETWEEN = re.compile(r"[\s,\ufeff]*")  # a byte-order mark stands here when files were concatenated


def read_text(path: str, encoding: str) -> str:
    pieces, size = [], 0
    for piece in read_chunks(path, encoding):
        pieces.append(piece)
        if (size := size + len(piece)) > MAX_CHARACTERS:
            raise Source(path, 0).error(f"has over {MAX_CHARACTERS:,} characters; export it in parts")
    return "".join(pieces)


def read_records(path: str, encoding: str) -> Iterator[Record]:
    text, decode = read_text(path, encoding), json.JSONDecoder().raw_decode
    at, counted, line, in_array = 0, 0, 1, False
    while True:
        between = _BETWEEN.match(text, at)
        assert between
        at = between.end()
        line, counted = line + count_line_ends(text[counted:at]), at
        source = Source(path, line)
        if at == len(text):
            if in_array:
                raise source.error("ends before its closing ']'; was it cut short?")
            return
        if text[at] == ("]" if in_array else "["):
            at, in_array = at + 1, not in_array
            continue
        try:
            fields, at = decode(text, at)
        except json.JSONDecodeError as error:
            # A record that lacks its end is noticed only on the next line.
            faulty = line + count_line_ends(text[at : error.pos].rstrip())
            raise Source(path, faulty).error(
                f"not valid JSON: {error.msg.removesuffix(' at')} at {excerpt(text[error.pos :][:20])}"
            ) from None
        except (RecursionError, ValueError):
            raise source.error("the JSON is nested too deeply, or has too long a number") from None
        if not isinstance(fields, dict):
            raise source.error(f"expected a JSON object with a text and its spans, not {excerpt(fields)}")
        yield Record(source, fields)
