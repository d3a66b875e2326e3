"""Parses a block of input into documents. Records that cannot be parsed are reported and skipped."""

from itertools import compress, repeat
from typing import Any, NamedTuple

import numpy as np

from nerwin.data.arrays import Ints, join_bounds
from nerwin.data.documents import Documents, Fields, GivenTokens, Origins
from nerwin.data.string_column import StringColumn, grouped
from nerwin.io.documents.blocks import Block
from nerwin.io.documents.parts import NOT_TEXT, RECORD_LIMIT, Part, advice_on_text_field, skipped
from nerwin.io.input_files import UNDECODABLE, with_line_feeds
from nerwin.io.json_values import parse_object
from nerwin.io.reading import MOST_SENTENCE_TOKENS, SENTENCE_TOO_LONG, Problem

_ZERO_TO_SPACE = bytes.maketrans(b"\0", b" ")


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

    def __init__(self, text_field: str) -> None:
        super().__init__(text_field)
        self.encoded_parts: list[bytes] = []

    def add(self, part: Part) -> None:
        """Every line counts as a document for now. The whole block is then split at once."""
        text = _with_plain_spaces(self.clean_text(part))
        if len(text) > 2 * MOST_SENTENCE_TOKENS:  # a token and its space take two characters or more
            text = self._without_long_sentences(part, text)
        data = text.encode("utf-8", "surrogatepass")
        self.encoded_parts.append(data)
        line_count = np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))
        self.lines += range(part.line, part.line + line_count)

    def _without_long_sentences(self, part: Part, text: str) -> str:
        lines = text.split("\n")
        for index, line in enumerate(lines):
            words = line.split(" ")
            if len(words) - words.count("") > MOST_SENTENCE_TOKENS:
                cause = f"{SENTENCE_TOO_LONG}; write one sentence per line, or use --from text"
                self.skip(part, part.line + index, cause)
                lines[index] = ""
        return "\n".join(lines)

    def documents(self) -> Documents:
        if not self.lines:
            return super().documents()
        data = b"".join(self.encoded_parts)
        codes = np.frombuffer(data, np.uint8)
        is_line_end = codes == ord("\n")
        ends = np.flatnonzero(is_line_end | (codes == ord(" ")))
        words = _separated(data, ends)
        is_word = words.ends > words.starts
        if not is_word.all():
            words = words[is_word]
        line_bounds = np.append(0, words.starts.searchsorted(np.flatnonzero(is_line_end)))
        has_words = np.diff(line_bounds) > 0
        sentence_bounds = np.append(0, line_bounds[1:][has_words])

        is_kept = has_words.tolist()
        origins = Origins(list(compress(self.files, is_kept)), list(compress(self.lines, is_kept)))
        given = GivenTokens(words, sentence_bounds, np.arange(len(sentence_bounds)))
        return Documents(_sentence_texts(words, sentence_bounds), origins, Fields(self.text_field), given)


def _with_plain_spaces(text: str) -> str:
    """The lines with only plain spaces between their tokens."""
    text = text.replace("\t", " ")
    # No-break and ideographic spaces are part of a token, unless the line has no plain space.
    if "\xa0" in text or "\u3000" in text:
        lines = text.split("\n")
        text = "\n".join(line if " " in line.strip() else " ".join(line.split()) for line in lines)
    return text


def _separated(data: bytes, separators: Ints) -> StringColumn:
    """The strings that end at these bytes."""
    return StringColumn(data, np.append(0, separators[:-1] + 1), separators)


def _sentence_texts(words: StringColumn, sentence_bounds: Ints) -> StringColumn:
    """Each sentence with one space between its tokens. In the buffer they have one or more."""
    is_wide_gap = words.starts[1:] - words.ends[:-1] > 1
    is_wide_gap[sentence_bounds[1:-1] - 1] = False
    if is_wide_gap.any():
        return grouped(sentence_bounds, " ", words)
    return StringColumn(words.data, words.starts[sentence_bounds[:-1]], words.ends[sentence_bounds[1:] - 1])


class _ColumnParser(_Parser):
    """The sentences of a column file, whose rows have been read already."""

    def __init__(self, text_field: str) -> None:
        super().__init__(text_field)
        self.packed_words: list[bytes] = []
        self.bounds: list[tuple[Ints, Ints]] = []  # of each part's sentences and documents

    def add(self, part: Part) -> None:
        from nerwin.io.columns.parser import bounds_from

        columns = part.columns
        assert columns is not None
        self.packed_words.append(columns.words)
        self.bounds.append(bounds_from(columns.opens_sentence, columns.opens_document))
        self.lines += columns.lines[columns.opens_sentence].tolist()

    def documents(self) -> Documents:
        if not self.lines:
            return super().documents()
        packed = b"".join(self.packed_words)
        ends = np.flatnonzero(np.frombuffer(packed, np.uint8) == 0)
        words = _separated(packed.translate(_ZERO_TO_SPACE), ends)
        sentence_bounds, document_bounds = map(join_bounds, zip(*self.bounds))
        given = GivenTokens(words, sentence_bounds, document_bounds)
        origins = Origins(self.files, self.lines)
        return Documents(_sentence_texts(words, sentence_bounds), origins, Fields(self.text_field), given)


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
        strings = [other for other, value in values.items() if type(value) is str]
        raise ValueError(f"no field {name!r}{advice_on_text_field(strings)}")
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


class _ParquetParser(_Parser):
    """The rows of Parquet files. Only the texts leave Arrow."""

    def __init__(self, text_field: str) -> None:
        super().__init__(text_field)
        self.batches: list[tuple[str, Any]] = []  # the runs of rows that are not skipped, after their files

    def add(self, part: Part) -> None:
        from nerwin.io.documents.parquet import encoded_texts

        run_start = 0
        for index, data in enumerate(encoded_texts(part.rows, self.text_field)):
            try:
                self.texts.append(_decoded_text(data))
                self.lines.append(part.line + index)
            except ValueError as error:
                self.skip(part, part.line + index, str(error))
                self.batches.append((part.file, part.rows[run_start:index]))
                run_start = index + 1
        self.batches.append((part.file, part.rows[run_start:]))

    def documents(self) -> Documents:
        from nerwin.io.documents.parquet import ParquetRows

        fields = Fields(self.text_field, ParquetRows(self.batches, self.text_field))
        return Documents(self.texts, Origins(self.files, self.lines), fields)


def _decoded_text(data: bytes | None) -> str:
    try:
        text = "" if data is None else data.decode()
    except UnicodeDecodeError:
        raise ValueError("the text is not valid UTF-8") from None
    if len(text) > RECORD_LIMIT:
        raise ValueError(f"the text has over {RECORD_LIMIT:,} characters; `--from text` has no such limit")
    return text


_PARSERS: dict[str, type[_Parser]] = {
    "text": _PassageParser,
    "lines": _LineParser,
    "tokens": _TokenLineParser,
    "conll": _ColumnParser,
    "jsonl": _JsonParser,
    "csv": _TableParser,
    "parquet": _ParquetParser,
}
