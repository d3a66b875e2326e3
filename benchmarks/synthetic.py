"""Corpora that are larger, or have more types, than any public one at hand."""

import zlib
from dataclasses import replace

import numpy as np
from common import write_columns

from nerwin.data.tokens import Spans
from nerwin.io.writers.conll import column_strings


def grown(corpus, size, path):
    """Copies of the corpus with rare words respelled, so that the vocabulary keeps growing."""
    tokens, rng = corpus.tokens, np.random.default_rng(0)
    words, counts = np.array(tokens.vocab.words, object), np.bincount(tokens.ids)
    with path.open("w", encoding="utf-8") as file:
        for copy in range(round(size / len(tokens))):
            changed = (counts < 3) & (rng.random(len(words)) < 0.7 / (copy + 1) ** 0.4)
            spelled = np.where(changed, words + chr(97 + copy % 26) + chr(97 + copy // 26), words)
            file.write("".join(column_strings(spelled[tokens.ids].tolist(), tokens, corpus.spans, "iob2")))
    return path


def with_many_types(corpus, types, sentences, path):
    """The first sentences, with each type split by the name's first word."""
    corpus = corpus.select(np.arange(sentences))
    spans, words = corpus.spans, corpus.tokens.words()
    parts = types // len(spans.names)
    kinds = spans.types * parts + [zlib.crc32(words[start].encode()) % parts for start in spans.starts]
    names = [f"{name}{part}" for name in spans.names for part in range(parts)]
    return write_columns(replace(corpus, spans=Spans(spans.starts, spans.ends, kinds, names)), path)
