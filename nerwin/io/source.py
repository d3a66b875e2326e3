"""A corpus file that is opened once, so that its top can show its format even if it is a pipe."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path

from nerwin.data.layout_options import LayoutOptions
from nerwin.errors import DataError, DecodingError, place
from nerwin.files import NLTK_PREFIX
from nerwin.io.input_files import (
    ENCODING_ADVICE,
    UNDECODABLE,
    ZERO_BYTE,
    count_line_ends,
    find_codec,
    read_chunks,
    with_line_feeds,
)
from nerwin.io.reading import Problem

MAX_CHARACTERS = 1 << 30  # of a file that is read whole
HEAD_CHARACTERS = 1 << 16
_MAGIC_BYTES = 16
# Text that was copied from a PDF may hold a zero byte here and there. UTF-16 and binary data hold many.
_FEW_ZERO_BYTES = 3
_MAX_ZERO_BYTE_SHARE = 0.001


class Source:
    """One file, or the files of a folder that are read as one, which are then its `members`."""

    def __init__(self, path: str, encoding: str, options: LayoutOptions, members: Sequence[str] = ()) -> None:
        self.path = path
        self.encoding = encoding
        self.options = options
        self.members = list(members) or [path]
        self.problems: list[Problem] = []
        self._unread = self._decoded()

    @cached_property
    def magic(self) -> bytes:
        """The first bytes. They are empty for a pipe, which cannot be read twice."""
        try:
            if not Path(self.path).is_file():
                return b""
            with Path(self.path).open("rb") as stream:
                return stream.read(_MAGIC_BYTES)
        except OSError:
            return b""  # reading it will report the error

    @cached_property
    def _first_chunk(self) -> str:
        return next(self._unread, "")

    @cached_property
    def head(self) -> str:
        """The top of the file, with line feeds."""
        return with_line_feeds(self._first_chunk[:HEAD_CHARACTERS]).replace("\0", " ")

    def chunks(self, in_place_of_zero: str = " ") -> Iterator[str]:
        """The whole file, once. A space in place of a zero byte keeps character offsets right."""
        for chunk in chain([self._first_chunk], self._unread):
            yield chunk.replace("\0", in_place_of_zero)

    def text(self) -> str:
        chunks = []
        size = 0
        for chunk in self.chunks():
            chunks.append(chunk)
            size += len(chunk)
            if size > MAX_CHARACTERS:
                raise DataError(f"{self.path}: has over {MAX_CHARACTERS:,} characters; export it in parts")
        return "".join(chunks)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line's number and its text. Concatenated files have a byte-order mark at a line's start."""
        text = with_line_feeds(self.text()).replace("\n\ufeff", "\n")
        return enumerate(text.split("\n"), 1)

    def _decoded(self) -> Iterator[str]:
        if self.path.startswith(NLTK_PREFIX):
            from nerwin.io.nltk_data import read_nltk_chunks

            yield from read_nltk_chunks(self.path)
            return
        line = 1
        after_return = False
        for chunk in read_chunks(self.path, self.encoding, strict=False):
            if after_return and chunk.startswith("\n"):
                line -= 1  # a CRLF that spans two chunks
            if UNDECODABLE in chunk:
                line += count_line_ends(chunk[: chunk.index(UNDECODABLE)])
                fault = f"{place(self.path, line)}: not valid {find_codec(self.encoding).name}"
                raise DecodingError(fault, ENCODING_ADVICE)
            if "\0" in chunk:
                self._note_zero_bytes(chunk, line)
            line += count_line_ends(chunk)
            after_return = chunk.endswith("\r")
            yield chunk

    def _note_zero_bytes(self, chunk: str, line: int) -> None:
        """`line` is where the chunk starts."""
        is_binary = chunk.count("\0") > max(_FEW_ZERO_BYTES, _MAX_ZERO_BYTE_SHARE * len(chunk))
        for before_zero in chunk.split("\0")[:-1]:
            line += count_line_ends(before_zero)
            if is_binary:
                fault, _, advice = ZERO_BYTE.partition("; ")
                raise DecodingError(f"{place(self.path, line)}: {fault}", f"{advice} or data.encoding")
            self.problems.append(Problem("zero-byte", self.path, line, "a zero byte is ignored"))
