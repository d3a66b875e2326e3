"""GloVe, word2vec (text and binary) and fastText .vec files."""

import re
from collections.abc import Iterator
from functools import partial
from io import IncrementalNewlineDecoder
from itertools import chain, count, islice, takewhile

import numpy as np
import webencodings

from nerwin.data.arrays import Floats
from nerwin.embeddings.source import WORD_START, Vectors, gather, usable_pieces
from nerwin.errors import DataError, excerpt, place
from nerwin.io.input_files import ENCODING_ADVICE, READ_BYTES, find_codec, reading

LONGEST_ENTRY = 1 << 20  # characters or bytes of one word with its vector
_BLOCK_ROWS = 1024
_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
_KINDS = "name a GloVe, word2vec or fastText .vec file, plain or as .gz (unpack any other archive)"
_HEADER = r" *([0-9]{1,12}) +([0-9]{1,6}) *"  # words, dimensions
_NUMBER = re.compile(r"[-+]?(?:(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:e[-+]?[0-9]++)?|nan|inf)", re.I).fullmatch
_UNDECODED = re.compile("[\udc80-\udcff]").search
_CUT_CHARACTER = re.compile("[\udcc2-\udcf4][\udc80-\udcbf]{0,2}").fullmatch

Entry = tuple[int, str, str | bytes]  # line, word, vector as written


def read_file(path: str, max_words: int, encoding: str) -> Vectors:
    codec = webencodings.Encoding(encoding, find_codec(encoding))
    lines, words, blocks = list[int](), list[str](), list[Floats]()
    with reading(path) as stream:
        head = stream.read(READ_BYTES)
        if head.startswith(_FASTTEXT_MAGIC):
            raise DataError(f"{path}: is a fastText model, not its word vectors; name its .vec file")
        chunks = chain([head], iter(partial(stream.read, READ_BYTES), b""))
        if _is_binary(head):
            # A corpus's UTF-16 cannot be meant for words that end at a one-byte space.
            word_encoding = encoding if " ".encode(encoding) == b" " else "utf-8"
            promised, entries = _binary_entries(chunks, word_encoding, path)
        else:
            promised, entries = _text_entries(_lines(chunks, codec, path), path)
        entries = islice(entries, max_words)
        while block := list(islice(entries, _BLOCK_ROWS)):
            blocks.append(_parse(block, path))
            lines += [line for line, _, _ in block]
            words += [word for _, word, _ in block]
    if not words:
        raise DataError(f"{path}: holds no word vectors; {_KINDS}")
    if len(words) < min(promised, max_words):
        raise DataError(
            f"{place(path, lines[-1])}: is cut off after {len(words)} of the {promised} words in its header; "
            f"get the whole file, or set max_words to {len(words)}"
        )
    _check_encoding(words, lines, encoding, path)
    table = np.concatenate(blocks)
    blocks.clear()
    return gather(usable_pieces(zip([WORD_START + word for word in words], count())), table, path)


def _is_binary(head: bytes) -> bool:
    first, _, rest = head.partition(b"\n")
    if not (header := re.fullmatch(_HEADER, first.decode("latin-1"))):
        return False
    dimensions = int(header[2])
    ending = rest.partition(b"\n")[0].split()[1:][-dimensions:]
    if len(ending) >= min(dimensions, 3) and all(_NUMBER(field.decode("latin-1")) for field in ending):
        return False
    return bool(re.search(rb"[^ -~\t\r\n]", rest.partition(b" ")[2][: 4 * dimensions]))


def _binary_entries(chunks: Iterator[bytes], encoding: str, path: str) -> tuple[int, Iterator[Entry]]:
    """Each entry is a word, a space and float32s; some writers add a line end. An entry counts as a line."""
    header, _, rest = next(chunks).partition(b"\n")
    promised, dimensions = map(int, header.split())

    def entries() -> Iterator[Entry]:
        data, at, line = b"", 0, 2
        for chunk in chain([rest], chunks):
            data, at = data[at:] + chunk, 0
            while (space := data.find(b" ", at)) >= 0 and (end := space + 1 + 4 * dimensions) <= len(data):
                word = data[at:space].lstrip(b"\n").decode(encoding, "surrogateescape")
                yield line, word, data[space + 1 : end]
                at, line = end, line + 1
            if len(data) - at > LONGEST_ENTRY:
                break
        if data[at:].strip():
            raise DataError(
                f"{place(path, line)}: is cut off or damaged at word {line - 1}; get a sound copy"
            )

    return promised, entries()


def _lines(chunks: Iterator[bytes], codec: webencodings.Encoding, path: str) -> Iterator[tuple[int, str]]:
    """The filled lines, numbered. Other white space than blanks and tabs belongs to words."""
    decoder = webencodings.IncrementalDecoder(codec, errors="surrogateescape")
    newlines, unfinished, number = IncrementalNewlineDecoder(None, translate=True), "", 0
    for chunk in chain(chunks, [b""]):
        try:
            text = unfinished + newlines.decode(decoder.decode(chunk, final=not chunk), final=not chunk)
        except UnicodeError:  # UTF-16 has no escape for its faults
            raise DataError(f"{path}: is cut off or wrongly decoded; {ENCODING_ADVICE}") from None
        if not number and "\0" in text[:100]:
            raise DataError(f"{path}: is not a vector file; {_KINDS}")
        *lines, unfinished = (text if chunk else text + "\n").replace("\t", " ").split("\n")
        for line in lines:
            number += 1
            if line := line.rstrip(" "):
                yield number, line
        if len(unfinished) > LONGEST_ENTRY:
            raise DataError(f"{place(path, number + 1)}: is over {LONGEST_ENTRY} characters long; {_KINDS}")


def _text_entries(lines: Iterator[tuple[int, str]], path: str) -> tuple[int, Iterator[Entry]]:
    if not (first := next(lines, None)):
        return 0, iter([])
    if header := re.fullmatch(_HEADER, first[1]):
        promised, dimensions = map(int, header.groups())
    else:
        promised, dimensions = 0, len(list(takewhile(_NUMBER, _fields(first[1])[:0:-1])))
        lines = chain([first], lines)
    if dimensions < 2:
        raise DataError(
            f"{place(path, first[0])}: {excerpt(first[1], 40)} is not a word and its vector; {_KINDS}"
        )

    def entries() -> Iterator[Entry]:
        for number, line in lines:
            word, _, vector = line.partition(" ")
            if not word or vector.count(" ") != dimensions - 1 or "  " in line:
                word, vector = _split_irregular(line, dimensions, place(path, number))
            yield number, word, vector

    return promised, entries()


def _fields(line: str) -> list[str]:
    return list(filter(None, line.split(" ")))


def _split_irregular(line: str, dimensions: int, where: str) -> tuple[str, str]:
    """A line with padding, or whose word is a space or holds some."""
    fields = _fields(line)
    word, vector = fields[:-dimensions], " ".join(fields[-dimensions:])
    too_few = len(fields) < dimensions + (line[0] != " ")
    # Among fractions, a whole number is part of the word: "Route 66 0.1 0.2".
    too_many = len(word) > 1 and _NUMBER(word[-1]) and not (word[-1].isdigit() and "." in vector)
    if too_few or too_many:
        raise DataError(
            f"{where}: has {len(fields) - 1} values after {excerpt(fields[0], 30)} where a vector has "
            f"{dimensions}; the file is cut off or damaged, so mend the line or get a sound copy"
        )
    return " ".join(word), vector


def _parse(block: list[Entry], path: str) -> Floats:
    binary = [vector for _, _, vector in block if isinstance(vector, bytes)]
    try:
        if binary:
            rows = np.frombuffer(b"".join(binary), "<f4").reshape(len(block), -1)
        else:
            rows = np.loadtxt([str(entry[2]) for entry in block], np.float32, None, " ", ndmin=2)
        if np.isfinite(rows).all():
            return rows
    except ValueError:
        pass
    if len(block) > 1:  # find the line to blame
        return np.concatenate([_parse([entry], path) for entry in block])
    line, word, _ = block[0]
    raise DataError(
        f"{place(path, line)}: the vector of {excerpt(word, 30)} holds nan, inf or something that is not "
        "a number such as -0.25; mend it or get a sound copy"
    )


def _check_encoding(words: list[str], lines: list[int], encoding: str, path: str) -> None:
    """Real files have some broken words, which are left out. With the wrong encoding most are broken."""
    wrong, sound = [], 0
    for word, line in zip(words, lines):
        if not (broken := _UNDECODED(word)):
            sound += not word.isascii()
        elif not _CUT_CHARACTER(word, broken.start()):  # word2vec cuts long words at a count of bytes
            wrong.append(line)
    if len(wrong) > sound:
        raise DataError(f"{place(path, wrong[0])}: not valid {encoding}; {ENCODING_ADVICE}")
