"""Tokenizes a batch of documents, and handles texts that are too long to be tagged whole.

`split_documents` splits long texts into passages, and `join_passages` maps the results back.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import distinct
from nerwin.data.documents import Documents
from nerwin.data.tokens import Tagged, Tokens, Vocab, join_spans, join_tokens
from nerwin.tokenize.passages import LONGEST_PASSAGE, split_passages
from nerwin.tokenize.tokenizer import Tokenizer

BATCH_CHARACTERS = 150_000  # enough to hide the cost of numpy's calls, and little memory


class Passages(NamedTuple):
    """Some consecutive passages of a batch of documents. A short document is one passage."""

    documents: Documents  # one for each passage
    owners: Sequence[int]  # the position of each passage's document in the original batch
    offsets: Sequence[int]  # where each passage starts in that document's text


def tokenize_documents(documents: Documents, tokenizer: Tokenizer) -> Tokens:
    """The tokens, in the tokenizer's vocab. Long texts must have been split first."""
    given = documents.given_tokens
    if given is None:
        return tokenizer.tokenize(documents.texts)
    ids = tokenizer.vocab.number(given.words)
    return Tokens(tokenizer.vocab, ids, given.sentence_bounds, given.document_bounds)


def needs_splitting(documents: Documents) -> bool:
    if documents.given_tokens is not None or documents.origins.offsets or not documents.texts:
        return False
    return max(map(len, documents.texts)) > LONGEST_PASSAGE


def passages_with_offsets(text_chunks: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Each passage of one text, after its offset. The text may arrive in any number of chunks."""
    offset = 0
    for passage in split_passages(text_chunks):
        yield offset, passage
        offset += len(passage)


def split_documents(documents: Documents, batch_characters: float = BATCH_CHARACTERS) -> Iterator[Passages]:
    """The documents as they are tagged: all together if none is long, else as batches of passages.

    A long text is split exactly as a file with that text would be.
    """
    if not needs_splitting(documents):
        if count := len(documents):
            yield Passages(documents, range(count), [0] * count)
        return
    batch: list[tuple[str, int, int]] = []
    size = 0
    for owner, text in enumerate(documents.texts):
        passages = passages_with_offsets([text]) if len(text) > LONGEST_PASSAGE else [(0, text)]
        for offset, passage in passages:
            batch.append((passage, owner, offset))
            size += len(passage)
            if size >= batch_characters:
                yield _as_passages(batch)
                batch = []
                size = 0
    if batch:
        yield _as_passages(batch)


def _as_passages(batch: list[tuple[str, int, int]]) -> Passages:
    texts, owners, offsets = zip(*batch)
    return Passages(Documents(texts), owners, offsets)


def join_passages(batches: Iterable[tuple[Passages, Tagged]]) -> Tagged:
    """One result for the original documents, from the results for all batches of their passages."""
    owners: list[int] = []
    parts: list[Tagged] = []
    for passages, tagged in batches:
        tokens = _with_offsets_in_documents(tagged.tokens, passages)
        if parts:
            tokens = _in_vocab(tokens, parts[0].tokens.vocab)
        parts.append(tagged._replace(tokens=tokens))
        owners += passages.owners
    joined = _join_tagged(parts)
    document_count = owners[-1] + 1
    first_passages = np.searchsorted(owners, np.arange(document_count + 1))
    joined.tokens.document_bounds = joined.tokens.document_bounds[first_passages]
    return joined


def _with_offsets_in_documents(tokens: Tokens, passages: Passages) -> Tokens:
    assert tokens.starts is not None and tokens.ends is not None
    token_counts = np.diff(tokens.sentence_bounds[tokens.document_bounds])
    shifts = np.repeat(passages.offsets, token_counts)
    starts = tokens.starts + shifts
    ends = tokens.ends + shifts
    if ends.max(initial=0) <= np.iinfo(np.int32).max:  # offsets are most of a long text's memory
        starts = starts.astype(np.int32)
        ends = ends.astype(np.int32)
    return replace(tokens, starts=starts, ends=ends)


def _in_vocab(tokens: Tokens, vocab: Vocab) -> Tokens:
    """The same tokens in `vocab`. A tagger starts a new vocab whenever its caches are full."""
    if tokens.vocab is vocab:
        return tokens
    used_ids, positions = distinct(tokens.ids)
    words = tokens.vocab.words
    new_ids = vocab.number([words[used] for used in used_ids.tolist()])
    return replace(tokens, vocab=vocab, ids=new_ids[positions])


def _join_tagged(parts: list[Tagged]) -> Tagged:
    token_parts, span_parts, score_parts = zip(*parts)
    sizes = [len(part) for part in token_parts]
    spans = join_spans(span_parts, sizes, span_parts[0].names)
    return Tagged(join_tokens(token_parts), spans, np.concatenate(score_parts))
