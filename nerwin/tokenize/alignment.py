"""Relates entities that are annotated by character offsets to the tokens of their texts.

A character position here counts from the start of a corpus's first text, with the texts laid end to end.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nerwin.data.arrays import Bools, Ints, bounds_of, owners, ranges
from nerwin.data.corpus import Corpus
from nerwin.data.documents import Documents
from nerwin.data.tokens import Spans, Tokens
from nerwin.tokenize.characters import IDEOGRAPH, UNSPACED, shape
from nerwin.tokenize.documents import split_documents
from nerwin.tokenize.tokenizer import Tokenizer

# A column corpus has a token for every space of its text if at least this share of its tokens are spaces...
_SPACE_SHARE = 0.03
# ...and if, for each space token, at most this many pairs of words have none between them.
_UNSPACED_WORDS = 0.1
_NO_SPAN = -1


def token_positions(corpus: Corpus) -> tuple[Ints, Ints]:
    """The character positions at which each token starts and ends."""
    tokens = corpus.tokens
    assert tokens.starts is not None and tokens.ends is not None
    text_starts = _text_starts(corpus)
    return text_starts + tokens.starts, text_starts + tokens.ends


def _text_starts(corpus: Corpus) -> Ints:
    """(tokens,): the character position at which each token's text starts."""
    assert corpus.texts is not None
    text_bounds = bounds_of([len(text) for text in corpus.texts])
    return text_bounds[corpus.tokens.token_documents()]


def in_characters(corpus: Corpus, spans: Spans) -> Spans:
    """Spans of the corpus's tokens, as character positions."""
    starts, ends = token_positions(corpus)
    return spans._replace(starts=starts[spans.starts], ends=ends[spans.ends - 1])


def in_tokens(corpus: Corpus, spans: Spans) -> Spans:
    """Spans of character positions, as the tokens that they touch."""
    starts, ends = token_positions(corpus)
    return spans._replace(
        starts=ends.searchsorted(spans.starts, "right"), ends=starts.searchsorted(spans.ends)
    )


def retokenize(corpus: Corpus, tokenizer: Tokenizer) -> Corpus:
    """The corpus with the tokens, sentences and passages that tagging its raw text would give.

    An entity that is not whole tokens of one sentence cannot be found. It is trained on as the tokens that
    it touches, and `Corpus.gold` counts it as missed.
    """
    texts, files = _passages(corpus)
    tokens = tokenizer.tokenize(texts)
    result = replace(Corpus.of(tokens), files=files, texts=texts, fields=corpus.fields)

    starts, ends = token_positions(result)
    _, old_ends = token_positions(corpus)
    old_tokens = old_ends.searchsorted(starts, "right")
    result.lines = corpus.lines.take(old_tokens, mode="clip")

    entities = in_characters(corpus, corpus.spans)
    touched = in_tokens(result, entities)
    next_sentences = tokens.sentence_bounds.searchsorted(touched.starts, "right")
    can_be_found = touched.ends <= tokens.sentence_bounds.take(next_sentences, mode="clip")
    can_be_found &= starts.take(touched.starts, mode="clip") == entities.starts
    can_be_found &= ends.take(touched.ends - 1, mode="clip") == entities.ends
    result.spans = _within_sentences(touched, tokens)
    result.exact_spans = touched._replace(ends=np.where(can_be_found, touched.ends, touched.starts))
    return result


def _passages(corpus: Corpus) -> tuple[list[str], list[str]]:
    """The text and the file of each passage of the corpus. An empty text has no passage."""
    assert corpus.texts is not None
    texts = []
    files = []
    for batch in split_documents(Documents(corpus.texts)):
        for text, owner in zip(batch.documents.texts, batch.owners):
            if text:
                texts.append(text)
                files.append(corpus.files[owner])
    return texts, files


def _within_sentences(spans: Spans, tokens: Tokens) -> Spans:
    """Splits the spans at sentence breaks. Where two share a token, the later one keeps it."""
    numbers = np.full(len(tokens), _NO_SPAN)  # of each token's span
    numbers[ranges(spans.starts, spans.ends)] = owners(bounds_of(spans.ends - spans.starts))
    changes = np.flatnonzero(np.diff(numbers)) + 1
    bounds = np.union1d(changes, tokens.sentence_bounds)
    run_numbers = numbers[bounds[:-1]]
    is_span = run_numbers != _NO_SPAN
    return Spans(bounds[:-1][is_span], bounds[1:][is_span], spans.types[run_numbers[is_span]], spans.names)


def edges_inside_tokens(starts: Ints, ends: Ints, edges: Ints) -> tuple[Ints, Ints]:
    """Those of the character positions `edges` that are strictly inside a token, and the token of each."""
    holders = ends.searchsorted(edges, "right")
    is_inside = starts.searchsorted(edges) > holders
    return edges[is_inside], holders[is_inside]


def split_tokens(starts: Ints, ends: Ints, edges: Ints) -> tuple[Ints, Ints, Ints]:
    """Splits tokens at the sorted positions `edges`. Gives each new token's start, end and old token."""
    edges, holders = edges_inside_tokens(starts, ends, edges)
    origins = np.insert(np.arange(len(starts)), holders, holders)
    return np.insert(starts, holders + 1, edges), np.insert(ends, holders, edges), origins


def are_inside(breaks: Ints, spans: Spans) -> Bools:
    """Whether each break between tokens lies inside a span."""
    return spans.starts.searchsorted(breaks) > spans.ends.searchsorted(breaks, "right")


def fit_to_spans(corpus: Corpus, others: Sequence[Spans]) -> tuple[Corpus, list[Spans]]:
    """Splits tokens and joins sentences so that other spans, given in characters, are whole tokens too.

    Returns the new corpus, and the other spans in its tokens.
    """
    assert corpus.texts is not None
    tokens = corpus.tokens
    edges = np.unique(np.concatenate([edge for spans in others for edge in (spans.starts, spans.ends)]))
    starts, ends, origins = split_tokens(*token_positions(corpus), edges)
    text = "".join(corpus.texts)
    words = [text[start:end] for start, end in zip(starts.tolist(), ends.tolist())]
    text_starts = _text_starts(corpus)[origins]
    fitted = Tokens(
        tokens.vocab,
        tokens.vocab.number(words),
        origins.searchsorted(tokens.sentence_bounds),
        tokens.document_bounds,
        starts - text_starts,
        ends - text_starts,
    )
    result = replace(corpus, tokens=fitted, lines=corpus.lines[origins])
    result.spans = in_tokens(result, in_characters(corpus, corpus.spans))
    placed = [in_tokens(result, spans) for spans in others]

    document_starts = fitted.sentence_bounds[fitted.document_bounds]
    for spans in placed:
        fitted.sentence_bounds = fitted.sentence_bounds[~are_inside(fitted.sentence_bounds, spans)]
    fitted.document_bounds = fitted.sentence_bounds.searchsorted(document_starts)
    return result, placed


def without_space_tokens(corpus: Corpus) -> Corpus:
    """A column corpus without its white-space tokens, which tokenizing raw text never gives.

    Where every space of the text is a token, the tokens spell each sentence, and the result has that text.
    """
    tokens = corpus.tokens
    words = tokens.vocab.words
    is_space = np.array([not word.strip() for word in words], bool)[tokens.ids]
    if corpus.texts is not None or not is_space.any():
        return corpus
    if _spells_its_text(tokens, is_space):
        corpus = _with_spelled_text(corpus)
    return _only_tokens(corpus, ~is_space)


def _spells_its_text(tokens: Tokens, is_space: Bools) -> bool:
    """Whether the corpus has a token for every space of its text."""

    def needs_spaces(word: str) -> bool:
        return len(word) > 1 and word.isalpha() and shape(word[0]) not in (IDEOGRAPH, UNSPACED)

    is_word = np.array(list(map(needs_spaces, tokens.vocab.words)), bool)[tokens.ids]
    unspaced_pairs = np.count_nonzero(is_word[:-1] & is_word[1:])
    return bool(is_space.mean() >= _SPACE_SHARE and unspaced_pairs <= _UNSPACED_WORDS * is_space.sum())


def _with_spelled_text(corpus: Corpus) -> Corpus:
    """Each sentence becomes a text. An empty token is a space that an editor has stripped."""
    tokens = corpus.tokens
    texts = ["".join(word or " " for word in words) for words in tokens.sentences()]
    lengths = np.array([len(word) or 1 for word in tokens.vocab.words])[tokens.ids]
    positions = bounds_of(lengths)
    sentence_starts = positions[tokens.sentence_bounds]
    starts = positions[:-1] - sentence_starts[owners(tokens.sentence_bounds)]
    files = [corpus.files[document] for document in owners(tokens.document_bounds).tolist()]
    spelled = replace(tokens, document_bounds=np.arange(len(texts) + 1), starts=starts, ends=starts + lengths)
    return replace(corpus, tokens=spelled, files=files, texts=texts)


def _only_tokens(corpus: Corpus, kept: Bools) -> Corpus:
    new_positions = bounds_of(kept.astype(np.intp))
    spans = corpus.spans._replace(
        starts=new_positions[corpus.spans.starts], ends=new_positions[corpus.spans.ends]
    )
    spans = spans.only(spans.starts < spans.ends)
    return replace(corpus, tokens=corpus.tokens.only(kept), spans=spans, lines=corpus.lines[kept])
