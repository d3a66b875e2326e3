"""What lies behind the tags: each token's label, its best rival and its lead over that."""

from collections.abc import Iterator

from nerwin.io.documents.parsing import Documents
from nerwin.tokenize.passages import LONGEST_PASSAGE, split_passages


def in_passages(documents: Documents) -> Iterator[Documents]:
    """The documents as they are tagged: together, unless a record is so long that it needs cutting."""
    if not documents.files:
        return
    if documents.kind in ("text", "tokens", "conll") or max(map(len, documents.texts)) <= LONGEST_PASSAGE:
        yield documents
        return
    for at, (file, line, text) in enumerate(zip(documents.files, documents.lines, documents.texts)):
        offset, fields = 0, documents.fields[at : at + 1]
        for passage in split_passages([text]) if len(text) > LONGEST_PASSAGE else [text]:
            yield Documents(documents.kind, documents.text_field, [file], [line], [passage], [offset], fields)
            offset += len(passage)


def documents_of(texts: list[str], first: int = 0) -> Documents:
    """Texts from Python, with their numbers for lines."""
    return Documents("lines", "text", [""] * len(texts), list(range(first, first + len(texts))), texts)
