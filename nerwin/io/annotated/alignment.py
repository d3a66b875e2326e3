"""Turns examples into a corpus in which every span is whole tokens of one sentence.

`clean_spans` makes an example's spans learnable, and `align` fits tokens and sentences to them. For that the
texts are laid end to end, one character apart, so that a *position* is one number for the whole file.
"""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Ints, bounds_of, owners
from nerwin.data.corpus import Corpus
from nerwin.data.tokens import Spans, Tokens, Vocab
from nerwin.io.annotated.examples import CharSpan, Example, Findings
from nerwin.io.reading import MOST_SENTENCE_TOKENS, SENTENCE_TOO_LONG
from nerwin.tokenize.alignment import are_inside, split_tokens
from nerwin.tokenize.tokenizer import Tokenizer

_NO_ID = -1  # of a token that is not in the vocab yet
_LOSS_OF_PROBLEM = {"overlap": "overlapping spans left out", "empty-span": "empty spans left out"}


def clean_spans(example: Example, findings: Findings) -> None:
    """Leaves the example with spans that are trimmed, labelled, distinct, in order and not overlapping."""
    kept = []
    for start, end, label, _ in example.spans:
        span = CharSpan(start, end, label)
        covered = example.text[start:end]
        may_trim = example.document is None  # a column file's token may be white space
        stripped = covered.strip()
        if may_trim and stripped != covered:
            findings.fixes["spans trimmed of white space"] += 1 if stripped else 0
            if stripped:
                start += len(covered) - len(covered.lstrip())
                span = CharSpan(start, start + len(stripped), label)
        if not label:
            _leave_out(example, span, "empty-span", "has no label", findings)
        elif may_trim and not stripped:
            _leave_out(example, span, "empty-span", "holds no word", findings)
        else:
            kept.append(span)

    distinct = list(dict.fromkeys(kept))
    if len(distinct) < len(kept):
        findings.losses["repeated spans merged"] += len(kept) - len(distinct)
    example.spans = sorted(distinct)
    if any(span.end > following.start for span, following in pairwise(example.spans)):
        example.spans = sorted(_without_overlaps(example, distinct, findings))


def _without_overlaps(example: Example, spans: list[CharSpan], findings: Findings) -> list[CharSpan]:
    """Of overlapping spans, keeps the longest, then the earliest, then the first in the file."""
    kept = []
    covering: list[CharSpan | None] = [None] * (len(example.text) + 1)  # the kept span at each character
    for span in sorted(spans, key=lambda span: (span.start - span.end, span.start)):
        # A kept span is at least as long, so if it overlaps this one, it covers one of its ends.
        last_character = max(span.start, span.end - 1)
        winner = covering[span.start] or covering[last_character]
        if winner is None:
            covering[span.start : span.end] = [span] * (span.end - span.start)
            kept.append(span)
        else:
            _leave_out(example, span, "overlap", f"overlaps {example.describe(winner)}", findings)
    return kept


def _leave_out(example: Example, span: CharSpan, kind: str, reason: str, findings: Findings) -> None:
    findings.losses[_LOSS_OF_PROBLEM[kind]] += 1
    message = f"{example.describe(span).lstrip()} is left out: it {reason}"
    findings.problems.append(example.location.problem(kind, message))


def blank_doubtful_sentences(example: Example, tokenizer: Tokenizer) -> None:
    """Turns them into line breaks, so that the other spans keep their offsets."""
    tokens = tokenizer.tokenize([example.text])
    assert tokens.starts is not None
    breaks = np.concatenate([[0], tokens.starts[tokens.sentence_bounds[1:-1]], [len(example.text)]])
    is_in_span = np.zeros(len(breaks), bool)
    for span in example.spans:
        is_in_span[breaks.searchsorted(span.start, "right") : breaks.searchsorted(span.end)] = True
    breaks = breaks[~is_in_span]
    is_blank = np.zeros(len(breaks), bool)  # for each sentence
    for span in example.doubtful:
        is_blank[breaks.searchsorted(span.start, "right") - 1 : breaks.searchsorted(span.end)] = True
    sentences = zip(pairwise(breaks.tolist()), is_blank.tolist())
    parts = ["\n" * (end - start) if blank else example.text[start:end] for (start, end), blank in sentences]
    example.text = "".join(parts)
    example.spans = [
        span for span in example.spans if not is_blank[breaks.searchsorted(span.start, "right") - 1]
    ]


class _PlacedTokens(NamedTuple):
    starts: Ints  # positions
    ends: Ints
    ids: Ints


def align(examples: Sequence[Example], tokenizer: Tokenizer, findings: Findings) -> Corpus:
    """Tokenizes the texts, then splits tokens and joins sentences where a span needs that."""
    texts = [example.text for example in examples]
    text_starts = bounds_of([len(text) + 1 for text in texts])
    placed, sentence_starts = _tokenize(examples, text_starts, tokenizer)
    offsets = [[(span.start, span.end) for span in example.spans] for example in examples]
    span_starts, span_ends = _positions(offsets, text_starts)
    placed = _split_at(placed, np.union1d(span_starts, span_ends), findings)
    _fill_ids(placed, "\n".join(texts), tokenizer.vocab)

    first_tokens = placed.starts.searchsorted(span_starts)
    end_tokens = placed.ends.searchsorted(span_ends, "right")
    spans = _token_spans(examples, first_tokens, end_tokens, findings)

    text_bounds = placed.starts.searchsorted(text_starts)  # in tokens
    breaks = np.union1d(np.flatnonzero(np.isin(placed.starts, sentence_starts)), text_bounds)
    is_in_span = are_inside(breaks, spans)
    findings.fixes["sentence breaks inside a span removed"] += int(is_in_span.sum())
    sentence_bounds = breaks[~is_in_span]
    token_examples = owners(text_bounds)
    _refuse_long_sentences(examples, sentence_bounds, token_examples)

    tokens = Tokens(tokenizer.vocab, placed.ids, sentence_bounds, sentence_bounds.searchsorted(text_bounds))
    lines = np.array([example.location.line for example in examples])[token_examples]
    files = [example.location.file for example in examples]
    if any(example.document is None for example in examples):
        tokens.starts = placed.starts - text_starts[token_examples]
        tokens.ends = placed.ends - text_starts[token_examples]
        return Corpus(tokens, spans, lines, files, texts, findings.field_names)

    # These are tokenized sentences, which have documents and no raw text.
    documents = np.array([example.document for example in examples])
    first_examples = [0, *(np.flatnonzero(np.diff(documents)) + 1).tolist()]
    tokens.document_bounds = tokens.document_bounds[[*first_examples, len(examples)]]
    return Corpus(
        tokens, spans, lines, [files[first] for first in first_examples], None, findings.field_names
    )


def _positions(offsets: Sequence[Sequence[Sequence[int]]], text_starts: Ints) -> tuple[Ints, Ints]:
    """Turns each text's (start, end) pairs into all start positions and all end positions."""
    pairs = chain.from_iterable(offsets)
    flat = np.fromiter(chain.from_iterable(pairs), np.intp)
    shifts = text_starts[:-1].repeat([len(own) for own in offsets])
    return flat[0::2] + shifts, flat[1::2] + shifts


def _tokenize(
    examples: Sequence[Example], text_starts: Ints, tokenizer: Tokenizer
) -> tuple[_PlacedTokens, Ints]:
    """The tokens, which are the file's own where it has them, and the positions where sentences start."""
    # A sentence of a column file is neither tokenized nor split again.
    found = tokenizer.tokenize([example.text if example.document is None else "" for example in examples])
    assert found.starts is not None and found.ends is not None
    token_examples = found.token_documents()
    found_starts = found.starts + text_starts[token_examples]
    found_ends = found.ends + text_starts[token_examples]
    is_used = np.array([example.tokens is None for example in examples])[token_examples]

    given_starts, given_ends = _positions([example.tokens or () for example in examples], text_starts)
    starts = np.concatenate([found_starts[is_used], given_starts])
    ends = np.concatenate([found_ends[is_used], given_ends])
    ids = np.concatenate([found.ids[is_used], np.full(len(given_starts), _NO_ID, found.ids.dtype)])
    order = starts.argsort(kind="stable")
    return _PlacedTokens(starts[order], ends[order], ids[order]), found_starts[found.sentence_bounds[:-1]]


def _split_at(tokens: _PlacedTokens, edges: Ints, findings: Findings) -> _PlacedTokens:
    starts, ends, origins = split_tokens(tokens.starts, tokens.ends, edges)
    is_split = np.bincount(origins, minlength=len(tokens.ids)) > 1
    findings.fixes["tokens split at a span's edge"] += int(is_split.sum())
    ids = np.where(is_split, _NO_ID, tokens.ids)
    return _PlacedTokens(starts, ends, ids[origins])


def _fill_ids(tokens: _PlacedTokens, text: str, vocab: Vocab) -> None:
    missing = np.flatnonzero(tokens.ids == _NO_ID)
    bounds = zip(tokens.starts[missing].tolist(), tokens.ends[missing].tolist())
    tokens.ids[missing] = vocab.number([text[start:end] for start, end in bounds])


def _token_spans(examples: Sequence[Example], starts: Ints, ends: Ints, findings: Findings) -> Spans:
    """The examples' spans, given the first token of each and the token after its last."""
    char_spans = [(example, span) for example in examples for span in example.spans]
    has_tokens = starts < ends
    labels = []
    for (example, span), is_kept in zip(char_spans, has_tokens.tolist()):
        if is_kept:
            labels.append(span.label)
        else:  # nothing but zero-width characters
            _leave_out(example, span, "empty-span", "holds no word", findings)
    names = sorted(set(labels))
    numbers = {name: number for number, name in enumerate(names)}
    types = np.array([numbers[label] for label in labels], np.intp)
    return Spans(starts[has_tokens], ends[has_tokens], types, names)


def _refuse_long_sentences(examples: Sequence[Example], sentence_bounds: Ints, token_examples: Ints) -> None:
    too_long = np.flatnonzero(np.diff(sentence_bounds) > MOST_SENTENCE_TOKENS)
    if len(too_long):
        first_token = sentence_bounds[too_long[0]]
        location = examples[token_examples[first_token]].location
        raise location.error(f"{SENTENCE_TOO_LONG}; shorten its spans, or split the text")
