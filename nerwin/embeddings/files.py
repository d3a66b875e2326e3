"""Reads vector files: GloVe, word2vec (text and binary) and fastText .vec."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from io import IncrementalNewlineDecoder
from itertools import chain, islice, takewhile

import numpy as np
import webencodings

from nerwin.data.arrays import Floats
from nerwin.embeddings.source import WORD_START, Vectors, gather, usable_pieces
from nerwin.errors import DataError, excerpt, place
from nerwin.io.input_files import ENCODING_ADVICE, READ_BYTES, find_codec, reading

LONGEST_ENTRY = 1 << 20  # characters or bytes of one word with its vector
_BLOCK_ROWS = 1024
_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
_ADVICE = "name a GloVe, word2vec or fastText .vec file, plain or as .gz (unpack any other archive)"
_HEADER = re.compile(r" *(?P<words>[0-9]{1,12}) +(?P<dimensions>[0-9]{1,6}) *")
_NUMBER = re.compile(r"[-+]?(?:(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:e[-+]?[0-9]++)?|nan|inf)", re.IGNORECASE)
_FLOAT_BYTES = 4
_NUMBERS_THAT_PROVE_TEXT = 3
_NON_TEXT_BYTE = re.compile(rb"[^ -~\t\r\n]")
_CHARACTERS_CHECKED_FOR_NUL = 100
# With errors="surrogateescape", a byte that cannot be decoded becomes U+DC00 plus its value.
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
_TRUNCATED_CHARACTER = re.compile("[\udcc2-\udcf4][\udc80-\udcbf]{0,2}")  # the first bytes of one in UTF-8

# A line number, a word, and its vector as the file has it. In a binary file, each entry counts as a line.
Entry = tuple[int, str, str | bytes]


def read_file(path: str, max_words: int, encoding: str) -> Vectors:
    """The vectors of the first `max_words` words."""
    codec = webencodings.Encoding(encoding, find_codec(encoding))
    lines: list[int] = []
    words: list[str] = []
    blocks: list[Floats] = []
    with reading(path) as stream:
        head = stream.read(READ_BYTES)
        if head.startswith(_FASTTEXT_MAGIC):
            raise DataError(f"{path}: is a fastText model, not its word vectors; name its .vec file")
        buffers = chain([head], iter(partial(stream.read, READ_BYTES), b""))
        if _is_binary(head):
            # Words end at a one-byte space here, so an encoding such as UTF-16 is meant for the corpus only.
            word_encoding = encoding if " ".encode(encoding) == b" " else "utf-8"
            declared_words, entries = _open_binary(buffers, word_encoding, path)
        else:
            declared_words, entries = _open_text(_lines(buffers, codec, path), path)
        entries = islice(entries, max_words)
        while block := list(islice(entries, _BLOCK_ROWS)):
            blocks.append(_parse_vectors(block, path))
            lines += [line for line, _, _ in block]
            words += [word for _, word, _ in block]
    if not words:
        raise DataError(f"{path}: holds no word vectors; {_ADVICE}")
    if len(words) < min(declared_words, max_words):
        raise DataError(
            f"{place(path, lines[-1])}: is cut off after {len(words)} of the {declared_words} words in its "
            f"header; get the whole file, or set max_words to {len(words)}"
        )
    _check_encoding(words, lines, encoding, path)
    table = np.concatenate(blocks)
    blocks.clear()  # frees their memory before `gather` copies the table
    pieces = usable_pieces((WORD_START + word, row) for row, word in enumerate(words))
    return gather(pieces, table, path)


def _is_binary(head: bytes) -> bool:
    """A binary file has a header, and its first vector is neither written numbers nor plain ASCII."""
    first_line, _, body = head.partition(b"\n")
    header = _HEADER.fullmatch(first_line.decode("latin-1"))
    if not header:
        return False
    dimensions = int(header["dimensions"])
    second_line, _, _ = body.partition(b"\n")
    after_word = second_line.split()[1:]
    values = [field.decode("latin-1") for field in after_word[-dimensions:]]
    if len(values) >= min(dimensions, _NUMBERS_THAT_PROVE_TEXT) and all(map(_NUMBER.fullmatch, values)):
        return False
    _, _, vectors = body.partition(b" ")
    return bool(_NON_TEXT_BYTE.search(vectors[: _FLOAT_BYTES * dimensions]))


def _open_binary(buffers: Iterator[bytes], encoding: str, path: str) -> tuple[int, Iterator[Entry]]:
    """The number of words that the header declares, and the entries."""
    header, _, body = next(buffers).partition(b"\n")
    declared_words, dimensions = map(int, header.split())
    return declared_words, _binary_entries(chain([body], buffers), dimensions, encoding, path)


def _binary_entries(buffers: Iterator[bytes], dimensions: int, encoding: str, path: str) -> Iterator[Entry]:
    """Each entry is a word, a space and float32 values. Some writers add a line end."""
    vector_bytes = _FLOAT_BYTES * dimensions
    line = 2  # after the header
    unread = b""
    for buffer in buffers:
        data = unread + buffer
        start = 0
        while True:
            space = data.find(b" ", start)
            end = space + 1 + vector_bytes
            if space < 0 or end > len(data):
                break
            word = data[start:space].lstrip(b"\n").decode(encoding, "surrogateescape")
            yield line, word, data[space + 1 : end]
            start = end
            line += 1
        unread = data[start:]
        if len(unread) > LONGEST_ENTRY:
            break
    if unread.strip():
        raise DataError(
            f"{place(path, line)}: is cut off or damaged at word {line - 1}; get an undamaged copy"
        )


def _lines(buffers: Iterator[bytes], codec: webencodings.Encoding, path: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, numbered. Tabs become spaces; other white space belongs to words."""
    decoder = webencodings.IncrementalDecoder(codec, errors="surrogateescape")
    newlines = IncrementalNewlineDecoder(None, translate=True)
    unfinished = ""
    number = 0
    for buffer in chain(buffers, [b""]):
        is_last = not buffer
        try:
            decoded = decoder.decode(buffer, final=is_last)
        except UnicodeError:  # surrogateescape cannot represent every error in UTF-16
            raise DataError(f"{path}: is cut off or wrongly decoded; {ENCODING_ADVICE}") from None
        text = unfinished + newlines.decode(decoded, final=is_last)
        if number == 0 and "\0" in text[:_CHARACTERS_CHECKED_FOR_NUL]:
            raise DataError(f"{path}: is not a vector file; {_ADVICE}")
        if is_last:
            text += "\n"
        *lines, unfinished = text.replace("\t", " ").split("\n")
        for line in lines:
            number += 1
            stripped = line.rstrip(" ")
            if stripped:
                yield number, stripped
        if len(unfinished) > LONGEST_ENTRY:
            raise DataError(f"{place(path, number + 1)}: is over {LONGEST_ENTRY} characters long; {_ADVICE}")


def _open_text(lines: Iterator[tuple[int, str]], path: str) -> tuple[int, Iterator[Entry]]:
    """The number of words that the header declares (0 if there is no header), and the entries."""
    first = next(lines, None)
    if first is None:
        return 0, iter([])
    number, line = first
    header = _HEADER.fullmatch(line)
    if header:
        declared_words = int(header["words"])
        dimensions = int(header["dimensions"])
    else:
        declared_words = 0
        after_word = _fields(line)[1:]
        trailing_numbers = list(takewhile(_NUMBER.fullmatch, reversed(after_word)))
        dimensions = len(trailing_numbers)
        lines = chain([first], lines)
    if dimensions < 2:
        raise DataError(f"{place(path, number)}: {excerpt(line, 40)} is not a word and its vector; {_ADVICE}")
    return declared_words, _text_entries(lines, dimensions, path)


def _text_entries(lines: Iterator[tuple[int, str]], dimensions: int, path: str) -> Iterator[Entry]:
    for number, line in lines:
        word, _, vector = line.partition(" ")
        if not word or vector.count(" ") != dimensions - 1 or "  " in line:
            word, vector = _split_irregular(line, dimensions, place(path, number))
        yield number, word, vector


def _fields(line: str) -> list[str]:
    return [field for field in line.split(" ") if field]


def _split_irregular(line: str, dimensions: int, where: str) -> tuple[str, str]:
    """The word and vector of a line that has extra spaces, or whose word is a space or contains some."""
    fields = _fields(line)
    word_fields = fields[:-dimensions]
    vector = " ".join(fields[-dimensions:])
    fewest_fields = dimensions if line.startswith(" ") else dimensions + 1
    if len(fields) < fewest_fields or _ends_in_extra_value(word_fields, vector):
        raise DataError(
            f"{where}: has {len(fields) - 1} values after {excerpt(fields[0], 30)} where a vector has "
            f"{dimensions}; the file is cut off or damaged, so fix the line or get an undamaged copy"
        )
    return " ".join(word_fields), vector


def _ends_in_extra_value(word_fields: list[str], vector: str) -> bool:
    if len(word_fields) < 2 or not _NUMBER.fullmatch(word_fields[-1]):
        return False
    # Before fractions, a whole number is part of the word: "Route 66 0.1 0.2".
    return not (word_fields[-1].isdigit() and "." in vector)


def _parse_vectors(block: list[Entry], path: str) -> Floats:
    """(entries, dimensions)"""
    binary = [vector for _, _, vector in block if isinstance(vector, bytes)]
    with suppress(ValueError):
        if binary:
            rows = np.frombuffer(b"".join(binary), "<f4").reshape(len(block), -1)
        else:
            texts = [str(vector) for _, _, vector in block]
            rows = np.loadtxt(texts, np.float32, comments=None, delimiter=" ", ndmin=2)
        if np.isfinite(rows).all():
            return rows
    if len(block) > 1:  # parse the entries one by one, to find the bad line
        return np.concatenate([_parse_vectors([entry], path) for entry in block])
    line, word, _ = block[0]
    raise DataError(
        f"{place(path, line)}: the vector of {excerpt(word, 30)} holds nan, inf or something that is not "
        "a number such as -0.25; fix it or get an undamaged copy"
    )


def _check_encoding(words: list[str], lines: list[int], encoding: str, path: str) -> None:
    """Real files have a few undecodable words. With the wrong encoding, most non-ASCII words are such."""
    bad_lines = []
    valid_non_ascii = 0
    for word, line in zip(words, lines):
        if word.isascii():
            continue
        undecoded = _UNDECODED_BYTE.search(word)
        if not undecoded:
            valid_non_ascii += 1
        # word2vec truncates long words at a number of bytes, which can fall inside a character.
        elif not _TRUNCATED_CHARACTER.fullmatch(word, undecoded.start()):
            bad_lines.append(line)
    if len(bad_lines) > valid_non_ascii:
        raise DataError(f"{place(path, bad_lines[0])}: not valid {encoding}; {ENCODING_ADVICE}")
