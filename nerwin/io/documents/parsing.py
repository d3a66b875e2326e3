"""Parses a block of input into documents. Records that cannot be parsed are reported and skipped."""

import re
from itertools import compress, pairwise, repeat
from typing import Any, NamedTuple

import numpy as np

from nerwin.data.arrays import bounds_of, join_bounds
from nerwin.data.documents import Documents, Fields, GivenTokens, Origins
from nerwin.errors import excerpt
from nerwin.io.documents.blocks import Block
from nerwin.io.documents.parts import NOT_TEXT, Part, skipped
from nerwin.io.input_files import UNDECODABLE, with_line_feeds
from nerwin.io.json_values import parse_object
from nerwin.io.reading import MOST_SENTENCE_TOKENS, SENTENCE_TOO_LONG, Problem

_REPEATED_SPACES = re.compile("  +")
_MOST_SUGGESTED_FIELDS = 8


class ParsedBlock(NamedTuple):
    documents: Documents
    problems: list[Problem]


def parse_block(block: Block, text_field: str) -> ParsedBlock:
    parser = _PARSERS[block.kind](text_field)
    for part in block.parts:
        if isinstance(part, Problem):
            parser.problems.append(part)
        else:
            parser.add(part)
            new_documents = len(parser.lines) - len(parser.files)
            parser.files += repeat(part.file, new_documents)
    return ParsedBlock(parser.documents(), parser.problems)


class _Parser:
    """Collects the documents of one block. There is a subclass for each kind of input."""

    def __init__(self, text_field: str) -> None:
        self.text_field = text_field
        self.texts: list[str] = []
        self.files: list[str] = []
        self.lines: list[int] = []
        self.problems: list[Problem] = []

    def add(self, part: Part) -> None:
        """Append the text and the line of each document in the part."""
        raise NotImplementedError

    def documents(self) -> Documents:
        return Documents(self.texts, Origins(self.files, self.lines), Fields(self.text_field))

    def skip(self, part: Part, line: int, cause: str) -> None:
        self.problems.append(skipped(part.file, line, cause))

    def clean_text(self, part: Part) -> str:
        """The part's text with line feeds. A line that could not be decoded is reported and left empty."""
        text = with_line_feeds(part.text)
        if UNDECODABLE not in text:
            return text
        lines = text.split("\n")
        for index, line in enumerate(lines):
            if UNDECODABLE in line:
                self.skip(part, part.line + index, NOT_TEXT)
                lines[index] = ""
        return "\n".join(lines)


class _PassageParser(_Parser):
    """Raw text: each part is one passage."""

    def __init__(self, text_field: str) -> None:
        super().__init__(text_field)
        self.offsets: list[int] = []

    def add(self, part: Part) -> None:
        self.texts.append(part.text)
        self.lines.append(part.line)
        self.offsets.append(part.offset)

    def documents(self) -> Documents:
        return Documents(self.texts, Origins(self.files, self.lines, self.offsets), Fields(self.text_field))


class _LineParser(_Parser):
    """A document on each line, even an empty one."""

    def add(self, part: Part) -> None:
        texts = self.clean_text(part).split("\n")[:-1]
        self.texts += texts
        self.lines += range(part.line, part.line + len(texts))


class _TokenLineParser(_Parser):
    """A sentence on each line, with spaces between its tokens. Empty lines are left out."""

    def add(self, part: Part) -> None:
        text = _with_single_spaces(self.clean_text(part))
        sentences = list(map(str.strip, text.split("\n"), repeat(" ")))
        if len(text) > 2 * MOST_SENTENCE_TOKENS:  # a token and its space take two characters or more
            for index, sentence in enumerate(sentences):
                if sentence.count(" ") >= MOST_SENTENCE_TOKENS:
                    cause = f"{SENTENCE_TOO_LONG}; write one sentence per line, or use --from text"
                    self.skip(part, part.line + index, cause)
                    sentences[index] = ""
        self.texts += filter(None, sentences)
        self.lines += compress(range(part.line, part.line + len(sentences)), sentences)

    def documents(self) -> Documents:
        documents = super().documents()
        if count := len(self.texts):
            words = " ".join(self.texts).split(" ")
            space_counts = np.fromiter(map(str.count, self.texts, repeat(" ")), np.intp, count)
            documents.given_tokens = GivenTokens(words, bounds_of(space_counts + 1), np.arange(count + 1))
        return documents


def _with_single_spaces(text: str) -> str:
    """The lines with exactly one plain space between their tokens."""
    text = text.replace("\t", " ")
    # No-break and ideographic spaces are part of a token, unless the line has no plain space.
    if "\xa0" in text or "\u3000" in text:
        lines = text.split("\n")
        text = "\n".join(line if " " in line.strip() else " ".join(line.split()) for line in lines)
    if "  " in text:
        text = _REPEATED_SPACES.sub(" ", text)
    return text


class _ColumnParser(_Parser):
    """The sentences of a column file, whose rows have been read already."""

    def __init__(self, text_field: str) -> None:
        super().__init__(text_field)
        self.token_parts: list[GivenTokens] = []

    def add(self, part: Part) -> None:
        from nerwin.io.columns.grid import unpack
        from nerwin.io.columns.parser import bounds_from

        columns = part.columns
        assert columns is not None
        words = unpack(columns.words)
        sentence_bounds, document_bounds = bounds_from(columns.opens_sentence, columns.opens_document)
        self.token_parts.append(GivenTokens(words, sentence_bounds, document_bounds))
        self.texts += [" ".join(words[start:end]) for start, end in pairwise(sentence_bounds.tolist())]
        self.lines += columns.lines[columns.opens_sentence].tolist()

    def documents(self) -> Documents:
        documents = super().documents()
        if self.token_parts:
            words: list[str] = []
            for part in self.token_parts:
                words += part.words
            sentence_bounds = join_bounds([part.sentence_bounds for part in self.token_parts])
            document_bounds = join_bounds([part.document_bounds for part in self.token_parts])
            documents.given_tokens = GivenTokens(words, sentence_bounds, document_bounds)
        return documents


class _RecordParser(_Parser):
    """Records that have other fields beside their text."""

    def __init__(self, text_field: str) -> None:
        super().__init__(text_field)
        self.values: list[dict[str, Any]] = []
        self.raw_json: list[str] = []

    def documents(self) -> Documents:
        fields = Fields(self.text_field, self.values, self.raw_json)
        return Documents(self.texts, Origins(self.files, self.lines), fields)


class _JsonParser(_RecordParser):
    """A JSON object on each line."""

    def add(self, part: Part) -> None:
        for line, written in enumerate(self.clean_text(part).split("\n"), part.line):
            record = written.strip(" \t\ufeff")  # concatenated files keep their byte order marks
            if not record:
                continue
            try:
                values = parse_object(record)
                text = values.get(self.text_field)
                if type(text) is not str:
                    _check_is_null(values, self.text_field)
                    text = ""
            except ValueError as error:
                self.skip(part, line, str(error))
                continue
            self.texts.append(text)
            self.lines.append(line)
            self.values.append(values)
            self.raw_json.append(record)


def _check_is_null(values: dict[str, Any], name: str) -> None:
    """A text field that is not a string must be present, and null."""
    if name not in values:
        strings = [excerpt(other, 30) for other, value in values.items() if type(value) is str]
        suggested = ", ".join(strings[:_MOST_SUGGESTED_FIELDS])
        advice = f"; name one of {suggested} with --text-field" if strings else ""
        raise ValueError(f"no field {name!r}{advice}")
    if values[name] not in (None, b"NaN"):  # NaN is how Python writes a data frame's null
        raise ValueError(f"the field {name!r} is not a string")


class _TableParser(_RecordParser):
    """The rows of a CSV or TSV file. Blank rows and repeats of the header are left out."""

    def add(self, part: Part) -> None:
        table = part.table
        assert table is not None
        header = list(table.header)
        names = list(table.names)
        names[table.text_column] = self.text_field
        unnamed = [name for name, written in zip(names, header) if not written.strip()]
        width = len(names)
        is_damaged = UNDECODABLE in part.text
        for lines_above, cells in table.rows(part.text):
            if width == 1 and len(cells) == 1:
                is_record = not cells[0].isspace()  # even the header's word may be a text
            else:
                is_record = cells != header and bool("".join(cells).strip())
            if not is_record:
                continue
            line = part.line + lines_above
            if is_damaged and UNDECODABLE in "".join(cells):
                self.skip(part, line, NOT_TEXT)
                continue
            if len(cells) != width and not table.fits(cells):
                cause = f"the row has {len(cells)} cells and the header {width}"
                if table.quoted and len(cells) > width:
                    cause += f"; quote a cell that holds {table.delimiter!r}"
                self.skip(part, line, cause)
                continue
            values = dict(zip(names, cells))
            for name in unnamed:
                if not values.get(name, "").strip():
                    values.pop(name, None)
            self.texts.append(cells[table.text_column])
            self.lines.append(line)
            self.values.append(values)


_PARSERS: dict[str, type[_Parser]] = {
    "text": _PassageParser,
    "lines": _LineParser,
    "tokens": _TokenLineParser,
    "conll": _ColumnParser,
    "jsonl": _JsonParser,
    "csv": _TableParser,
}
