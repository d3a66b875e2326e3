"""Parses a block into documents, and those into tokens."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import compress, repeat
from typing import TYPE_CHECKING, Any

import numpy as np

from nerwin.data.arrays import Ints, bounds_of
from nerwin.data.tokens import Tokens
from nerwin.errors import excerpt
from nerwin.io.documents.blocks import Block
from nerwin.io.documents.parts import NOT_TEXT, Part, skipped
from nerwin.io.input_files import UNDECODABLE, with_line_feeds
from nerwin.io.json_values import parse_object
from nerwin.io.reading import MOST_SENTENCE_TOKENS, SENTENCE_TOO_LONG, Problem

if TYPE_CHECKING:
    from nerwin.io.columns import ColumnBlock
    from nerwin.tokenize.tokenizer import Tokenizer

_SPACES = re.compile("  +")


@dataclass
class Documents:
    """The passages, lines, sentences or records of a block. Lists that its kind lacks stay empty."""

    kind: str
    text_field: str
    files: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    offsets: list[int] = field(default_factory=list)  # of passages
    fields: list[dict[str, Any]] = field(default_factory=list)  # of records, the text's among them
    sources: list[str] = field(default_factory=list)  # JSON records as they were written
    columns: list["ColumnBlock"] = field(default_factory=list)
    words: list[str] = field(default_factory=list)  # of `tokens`, once cut
    problems: list[Problem] = field(default_factory=list)

    @classmethod
    def of(cls, block: Block, text_field: str) -> "Documents":
        documents = cls(block.kind, text_field)
        for part in block.parts:
            if isinstance(part, Problem):
                documents.problems.append(part)
            else:
                _PARSERS[block.kind](documents, part)
                documents.files += repeat(part.file, len(documents.lines) - len(documents.files))
        return documents

    def tokenize(self, tokenizer: "Tokenizer") -> Tokens:
        if self.kind == "tokens":
            self.words = " ".join(self.texts).split(" ") if self.texts else []
            spaces = np.fromiter(map(str.count, self.texts, repeat(" ")), np.intp, len(self.texts))
            ids = tokenizer.vocab.number(self.words)
            return Tokens(tokenizer.vocab, ids, bounds_of(spaces + 1), np.arange(len(spaces) + 1))
        if self.columns:
            return join_tokens([block.tokens(tokenizer.vocab) for block in self.columns])
        return tokenizer.tokenize(self.texts)


def join_tokens(parts: list[Tokens]) -> Tokens:
    """They share a vocab. Offsets are dropped."""
    return Tokens(
        parts[0].vocab,
        np.concatenate([part.ids for part in parts]),
        join_bounds([part.sentence_bounds for part in parts]),
        join_bounds([part.document_bounds for part in parts]),
    )


def join_bounds(bounds: list[Ints]) -> Ints:
    return bounds_of(np.concatenate([np.diff(part) for part in bounds]))


def _add_passage(documents: Documents, part: Part) -> None:
    documents.lines.append(part.line)
    documents.texts.append(part.text)
    documents.offsets.append(part.offset)


def _decoded_lines(documents: Documents, part: Part) -> str:
    """The part's text with line feeds. A line that could not be decoded is named, and left empty."""
    text = with_line_feeds(part.text)
    if UNDECODABLE not in text:
        return text
    lines = text.split("\n")
    for at, line in enumerate(lines):
        if UNDECODABLE in line:
            documents.problems.append(skipped(part.file, part.line + at, NOT_TEXT))
            lines[at] = ""
    return "\n".join(lines)


def _add_lines(documents: Documents, part: Part) -> None:
    lines = _decoded_lines(documents, part).split("\n")[:-1]
    documents.lines += range(part.line, part.line + len(lines))
    documents.texts += lines


def _add_token_lines(documents: Documents, part: Part) -> None:
    text = _decoded_lines(documents, part).replace("\t", " ")
    if "\xa0" in text or "\u3000" in text:  # part of a token, unless the line has no plainer space
        lines = text.split("\n")
        text = "\n".join(line if " " in line.strip() else " ".join(line.split()) for line in lines)
    lines = list(map(str.strip, (_SPACES.sub(" ", text) if "  " in text else text).split("\n"), repeat(" ")))
    if len(text) > 2 * MOST_SENTENCE_TOKENS:
        for at in [at for at, line in enumerate(lines) if line.count(" ") >= MOST_SENTENCE_TOKENS]:
            cause = f"{SENTENCE_TOO_LONG}; write a sentence a line, or use --from text"
            documents.problems.append(skipped(part.file, part.line + at, cause))
            lines[at] = ""
    documents.lines += compress(range(part.line, part.line + len(lines)), lines)
    documents.texts += filter(None, lines)


def _add_columns(documents: Documents, part: Part) -> None:
    assert part.columns
    documents.columns.append(part.columns)
    documents.lines += part.columns.lines[part.columns.opens_sentence].tolist()


def _add_json_records(documents: Documents, part: Part) -> None:
    name = documents.text_field
    for line, written in enumerate(_decoded_lines(documents, part).split("\n"), part.line):
        if not (source := written.strip(" \t\ufeff")):  # files that were joined keep their marks
            continue
        try:
            fields = parse_object(source)
            if type(text := fields.get(name)) is not str:
                text = _no_text(fields, name)
        except ValueError as error:
            documents.problems.append(skipped(part.file, line, str(error)))
            continue
        documents.lines.append(line)
        documents.texts.append(text)
        documents.fields.append(fields)
        documents.sources.append(source)


def _no_text(fields: dict[str, Any], name: str) -> str:
    if name not in fields:
        others = [excerpt(other, 30) for other, value in fields.items() if type(value) is str][:8]
        advice = f"; name one of {', '.join(others)} with --text-field" if others else ""
        raise ValueError(f"no field {name!r}{advice}")
    if fields[name] not in (None, b"NaN"):  # NaN is how Python writes a data frame's null
        raise ValueError(f"the field {name!r} is not a string")
    return ""


def _add_rows(documents: Documents, part: Part) -> None:
    table = part.table
    assert table
    names, header = list(table.names), list(table.header)
    names[table.text_column] = documents.text_field
    unnamed = [name for name, written in zip(names, header) if not written.strip()]
    width = len(names)
    is_damaged = UNDECODABLE in part.text
    for above, cells in table.rows(part.text):
        if width == 1 and len(cells) == 1:
            is_record = cells == [""] or not cells[0].isspace()  # even the header's word may be a text
        else:
            is_record = cells != header and bool("".join(cells).strip())
        if not is_record:
            continue
        if is_damaged and UNDECODABLE in "".join(cells):
            documents.problems.append(skipped(part.file, part.line + above, NOT_TEXT))
            continue
        if len(cells) != width and not table.fits(cells):
            cause = f"the row has {len(cells)} cells and the header {width}"
            can_quote = table.quoted and len(cells) > width
            advice = f"; quote a cell that holds {table.delimiter!r}" if can_quote else ""
            documents.problems.append(skipped(part.file, part.line + above, cause + advice))
            continue
        fields = dict(zip(names, cells))
        for name in unnamed:
            if not fields.get(name, "").strip():
                fields.pop(name, None)
        documents.lines.append(part.line + above)
        documents.texts.append(cells[table.text_column])
        documents.fields.append(fields)


_PARSERS: dict[str, Callable[[Documents, Part], None]] = {
    "text": _add_passage,
    "lines": _add_lines,
    "tokens": _add_token_lines,
    "conll": _add_columns,
    "jsonl": _add_json_records,
    "csv": _add_rows,
}
