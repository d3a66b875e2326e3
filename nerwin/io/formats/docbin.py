"""Reads spaCy's DocBin, the `.spacy` files that spaCy 3 trains on."""

import zlib
from collections.abc import Iterator
from typing import Any

from nerwin.errors import DataError, install_advice
from nerwin.io.annotated.examples import HINTS, CharSpan, Example, Findings, read_example
from nerwin.io.annotated.records import Location
from nerwin.io.annotated.spans import type_name
from nerwin.io.input_files import reading
from nerwin.io.source import Source

MAX_BYTES = 1 << 30  # once decompressed
_STEP_BYTES = 1 << 24
_SPAN_GROUP = "sc"  # where spaCy's span categorizer keeps its spans


def spacy_classes(path: str) -> tuple[Any, Any, Any]:
    try:
        from spacy.tokens import Doc, DocBin
        from spacy.vocab import Vocab
    except ImportError:
        raise DataError(f"{path}: a DocBin needs spaCy; {install_advice('spacy')}") from None
    return Doc, DocBin, Vocab


def read(source: Source, findings: Findings) -> Iterator[Example]:
    """A record's line is the number of its document. Texts are tokenized anew, as `tag` will do it."""
    for number, doc in enumerate(_docs(source.path), 1):
        location = Location(source.path, number)
        entities = doc.ents or doc.spans.get(_SPAN_GROUP)
        if entities is None and not doc.has_annotation("ENT_IOB"):
            findings.skip("unannotated")
            continue
        if doc.ents and not doc.has_annotation("ENT_IOB", require_complete=True):
            findings.skip("partly annotated")  # spaCy has marked some of its tokens as unknown
            continue
        unused = sum(len(group) for group in doc.spans.values() if group is not entities)
        findings.fixes["entities in span groups not used"] += unused
        with findings.record():
            spans = [
                CharSpan(entity.start_char, entity.end_char, type_name(entity.label_, location))
                for entity in entities or ()
            ]
            fields = {"text": doc.text, HINTS: doc.user_data.get(HINTS, {})}
            yield read_example(location, fields, "text", spans)


def _docs(path: str) -> Iterator[Any]:
    _, doc_bin, vocab = spacy_classes(path)
    with reading(path) as stream:
        data = stream.read(MAX_BYTES)
    try:
        _check_size(data, path)
        yield from doc_bin().from_bytes(data).get_docs(vocab())
    except DataError:
        raise
    except Exception as error:  # spaCy, msgpack and numpy each have their own for a damaged file
        raise DataError(f"{path}: is not a whole DocBin ({type(error).__name__})") from None


def _check_size(data: bytes, path: str) -> None:
    """spaCy would decompress any amount at once."""
    decompressor = zlib.decompressobj()
    size = 0
    while data and not decompressor.eof:
        size += len(decompressor.decompress(data, _STEP_BYTES))
        data = decompressor.unconsumed_tail
        if size > MAX_BYTES:
            raise DataError(f"{path}: holds over {MAX_BYTES:,} bytes; save it in parts")
