"""Cuts annotated texts into tokens and sentences such that every span is whole tokens of one sentence.

The texts are laid end to end, one character apart, so that an offset is one number for the whole file.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from nerwin.data.arrays import Ints, bounds_of, owners
from nerwin.data.corpus import Corpus
from nerwin.data.tokens import Spans, Tokens
from nerwin.io.annotated.examples import Example, Log
from nerwin.io.annotated.overlaps import leave_out
from nerwin.io.reading import MOST_SENTENCE_TOKENS, SENTENCE_TOO_LONG
from nerwin.tokenize.alignment import are_inside, split_tokens
from nerwin.tokenize.tokenizer import Tokenizer

UNNUMBERED = -1


def align(examples: Sequence[Example], tokenizer: Tokenizer, log: Log) -> Corpus:
    texts = [example.text for example in examples]
    bases = bounds_of([len(text) + 1 for text in texts])
    starts, ends, ids, openings = first_cut(examples, bases, tokenizer)
    edges = placed([[mark[:2] for mark in example.marks] for example in examples], bases)
    starts, ends, origins = split_tokens(starts, ends, np.unique(edges))
    is_split = np.bincount(origins, minlength=len(ids)) > 1
    log.counts["tokens split at a span's edge"] += int(is_split.sum())
    ids = np.where(is_split, UNNUMBERED, ids)[origins]

    new = np.flatnonzero(ids == UNNUMBERED)
    words = map("\n".join(texts).__getitem__, map(slice, starts[new].tolist(), ends[new].tolist()))
    ids[new] = tokenizer.vocab.number(list(words))

    spans = spans_of(examples, starts.searchsorted(edges[0]), ends.searchsorted(edges[1], "right"), log)
    text_bounds = starts.searchsorted(bases)
    breaks = np.union1d(np.flatnonzero(np.isin(starts, openings)), text_bounds)
    inside = are_inside(breaks, spans)
    log.counts["sentence breaks inside a span removed"] += int(inside.sum())
    sentence_bounds = breaks[~inside]

    owner, document_bounds = owners(text_bounds), sentence_bounds.searchsorted(text_bounds)
    lines = np.array([example.source.line for example in examples])[owner]
    for first in sentence_bounds[:-1][np.diff(sentence_bounds) > MOST_SENTENCE_TOKENS].tolist():
        raise examples[owner[first]].source.error(
            f"{SENTENCE_TOO_LONG}; shorten its spans, or split the text"
        )
    tokens = Tokens(tokenizer.vocab, ids, sentence_bounds, document_bounds)
    documents = [example.document for example in examples]
    if None in documents:
        tokens.starts, tokens.ends = starts - bases[owner], ends - bases[owner]
        return Corpus(tokens, spans, lines, [examples[0].source.file] * len(texts), texts, log.fields)
    # These are the sentences of a column file, which had documents and no raw text.
    firsts = [at for at, document in enumerate(documents) if not at or document != documents[at - 1]]
    tokens.document_bounds = document_bounds[[*firsts, len(documents)]]
    return Corpus(tokens, spans, lines, [examples[0].source.file] * len(firsts), None, log.fields)


def placed(pairs: Sequence[Sequence[Sequence[int]]], bases: Ints) -> Ints:
    """Each text's pairs of offsets as (2, pairs) offsets in the whole."""
    flat = np.fromiter(chain.from_iterable(chain.from_iterable(pairs)), np.intp)
    return flat.reshape(-1, 2).T + bases[:-1].repeat(list(map(len, pairs)))


def first_cut(
    examples: Sequence[Example], bases: Ints, tokenizer: Tokenizer
) -> tuple[Ints, Ints, Ints, Ints]:
    """The starts, ends and ids of the tokens, a file's own where it has them, and where sentences open."""
    cut = tokenizer.tokenize([example.text if example.document is None else "" for example in examples])
    assert cut.starts is not None and cut.ends is not None
    owner = cut.token_documents()
    starts, ends = cut.starts + bases[owner], cut.ends + bases[owner]
    ours = np.array([example.tokens is None for example in examples])[owner]
    theirs = placed([example.tokens or () for example in examples], bases)
    all_starts = np.concatenate([starts[ours], theirs[0]])
    order = all_starts.argsort(kind="stable")
    return (
        all_starts[order],
        np.concatenate([ends[ours], theirs[1]])[order],
        np.concatenate([cut.ids[ours], np.full(theirs.shape[1], UNNUMBERED, cut.ids.dtype)])[order],
        starts[cut.sentence_bounds[:-1]],
    )


def spans_of(examples: Sequence[Example], starts: Ints, ends: Ints, log: Log) -> Spans:
    """The marks as spans, given each one's first token and the token after its last."""
    marks = [(example, mark) for example in examples for mark in example.marks]
    filled = starts < ends
    for at in np.flatnonzero(~filled).tolist():  # nothing but zero-width characters
        leave_out(*marks[at], "empty-span", "holds no word", log)
    labels = [mark.label for (_, mark), kept in zip(marks, filled.tolist()) if kept]
    numbers = {name: number for number, name in enumerate(sorted(set(labels)))}
    types = np.fromiter(map(numbers.__getitem__, labels), np.intp, len(labels))
    return Spans(starts[filled], ends[filled], types, list(numbers))
