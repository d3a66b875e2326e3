"""Writes a corpus for other libraries: as Hugging Face's lists of tokens and tags, or as spaCy's DocBin."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from nerwin.data.arrays import owners
from nerwin.data.corpus import Corpus
from nerwin.data.schemes import tags_of
from nerwin.errors import DataError, excerpt
from nerwin.io.annotated.examples import HINTS
from nerwin.io.formats.docbin import spacy_classes
from nerwin.io.writers.tasks import AnnotatedText, _raw_texts, _sentence_texts

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def huggingface_lines(corpus: Corpus, scheme: str) -> Iterator[str]:
    """A line for each sentence. The tags are names, as JSON has no place for the names of numbers."""
    tokens = corpus.tokens
    labels, names = tags_of(corpus.spans, tokens, scheme)
    documents = owners(tokens.document_bounds).tolist()
    has_context = tokens.has_context
    encoder = json.JSONEncoder(ensure_ascii=False)
    for number, (start, end) in enumerate(pairwise(tokens.sentence_bounds.tolist())):
        tags = [names[label] for label in labels[start:end].tolist()]
        record: dict[str, Any] = {"id": str(number), "tokens": tokens.words(start, end), "ner_tags": tags}
        if has_context:
            record[HINTS] = {"document": documents[number] + 1}
        yield encoder.encode(record) + "\n"


def docbin_bytes(corpus: Corpus) -> bytes:
    """A `Doc` for each raw text, or else for each sentence."""
    doc_class, doc_bin_class, vocab_class = spacy_classes("--to docbin")
    vocab = vocab_class()
    doc_bin = doc_bin_class(attrs=["ENT_IOB", "ENT_TYPE"], store_user_data=corpus.texts is None)
    for task in _sentence_texts(corpus) if corpus.texts is None else _raw_texts(corpus, corpus.texts):
        if _LONE_SURROGATE.search(task.text):
            raise DataError(
                f"a DocBin cannot hold the lone surrogate in {excerpt(task.text)}; use --to jsonl"
            )
        doc = doc_class(vocab, *_words_and_spaces(task))
        entities = [doc.char_span(start, end, label) for start, end, label in task.char_spans()]
        if not all(entities):
            raise DataError(f"a DocBin cannot hold the entities of {excerpt(task.text)}; use --to jsonl")
        doc.ents = entities
        doc.user_data.update(task.hint_field())
        doc_bin.add(doc)
    return doc_bin.to_bytes()


def _words_and_spaces(task: AnnotatedText) -> tuple[list[str], list[bool]]:
    """spaCy notes one space after a token. Any other text between tokens becomes a token, so none is lost."""
    text = task.text
    token_starts = set(task.starts)
    words: list[str] = []
    spaces: list[bool] = []
    for start, end in pairwise(sorted({0, *task.starts, *task.ends, len(text)})):
        piece = text[start:end]
        if start not in token_starts and words and piece.startswith(" "):
            spaces[-1] = True
            piece = piece[1:]
        if piece:
            words.append(piece)
            spaces.append(False)
    return words, spaces
