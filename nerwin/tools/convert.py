"""Writes a corpus in another format or scheme."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from nerwin.data.corpus import Corpus, locations
from nerwin.data.schemes import SCHEMES, touching
from nerwin.errors import DataError, excerpt, place
from nerwin.io.columns.parser import SENTENCE_END
from nerwin.io.columns.tags import OUTSIDE_TAGS, has_prefix
from nerwin.io.corpus_writers import docbin_bytes, huggingface_lines
from nerwin.io.formats import TAGGED_KINDS
from nerwin.io.json_values import encode_json
from nerwin.io.reading import Problem
from nerwin.io.writers.conll import column_strings
from nerwin.io.writers.tasks import task_lines
from nerwin.tokenize.learning import learn_tokenizer, split_words
from nerwin.tokenize.rules import TokenizerOptions

DOCUMENT_START = "-DOCSTART-"
_LINES_PER_BATCH = 4096
_NOT_FOR_COLUMNS = re.compile(f"[\0\t\n\r\ud800-\udfff]|{DOCUMENT_START}|^{SENTENCE_END}$")


def converted(corpus: Corpus, kind: str, scheme: str = "iob2") -> Iterator[bytes]:
    """The output, in batches. Anything that the format cannot hold is refused before the first."""
    if kind in TAGGED_KINDS:
        _refuse_types_like_tags(corpus, scheme)
        if corpus.texts is not None:
            corpus = _with_learned_splits(corpus)
    if kind == "conll":
        _refuse_unwritable_tokens(corpus)
        yield column_text(corpus, scheme).encode()
        return
    if kind == "docbin":
        yield docbin_bytes(corpus)
        return
    lines = huggingface_lines(corpus, scheme) if kind == "huggingface" else task_lines(corpus, kind)
    while batch := "".join(islice(lines, _LINES_PER_BATCH)):
        yield encode_json(batch)


def _with_learned_splits(corpus: Corpus) -> Corpus:
    """Splits every word as the spans require. A hyphen or slash becomes a token, which a model can learn."""
    rules = learn_tokenizer([corpus], TokenizerOptions())
    other_sides = {junction[::-1] for junction in rules.junctions if {"-", "/"} & set(junction)}
    return split_words(corpus, replace(rules, junctions=rules.junctions | other_sides))


def column_text(corpus: Corpus, scheme: str) -> str:
    tokens = corpus.tokens
    parts = column_strings(tokens.words(), tokens, corpus.spans, scheme)
    if len(corpus.files) > 1:
        document_bounds = np.unique(tokens.sentence_bounds[tokens.document_bounds])  # without empty documents
        for first_token in document_bounds[:-1].tolist():
            word = 2 * first_token  # each token has two parts: its word, and the rest of its line
            parts[word] = f"{DOCUMENT_START}\tO\n\n{parts[word]}"
    return "".join(parts)


def _refuse_unwritable_tokens(corpus: Corpus) -> None:
    words = corpus.tokens.vocab.words
    unfit = [number for number, word in enumerate(words) if _NOT_FOR_COLUMNS.search(word)]
    positions = np.flatnonzero(np.isin(corpus.tokens.ids, unfit))
    if len(positions):
        file, line = next(locations(corpus, positions[:1]))
        token = words[corpus.tokens.ids[positions[0]]]
        raise DataError(
            f"{place(file, line)}: a column file cannot hold the token {excerpt(token)}; use --to jsonl"
        )


def _refuse_types_like_tags(corpus: Corpus, scheme: str) -> None:
    for name in corpus.spans.names:
        if scheme == "bare" and (name in OUTSIDE_TAGS or has_prefix(name)):
            raise DataError(f"the bare type {excerpt(name)} would be read as a tag; use --scheme iob2")


def merged_spans(corpus: Corpus, scheme: str) -> list[Problem]:
    """The entities that the scheme cannot tell from the one before."""
    has_several_prefixes = len(set(SCHEMES[scheme])) > 1
    if has_several_prefixes:
        return []
    merged = corpus.spans.only(touching(corpus.spans, corpus.tokens))
    places = locations(corpus, merged.starts)
    problems = []
    for (file, line), start, end, number in zip(places, merged.starts, merged.ends, merged.types):
        text = " ".join(corpus.tokens.words(start, end))
        message = (
            f"{merged.names[number]} {excerpt(text)} is merged with the entity before it: "
            f"the {scheme} scheme cannot keep them apart"
        )
        problems.append(Problem("merged", file, line, message))
    return problems
