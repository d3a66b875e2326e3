"""Puts another system's entities at their character positions in the gold text, whatever its tokenizer.

The two sides are matched by their characters other than white space, so either may be raw text or tokens.
A character position counts from the start of a corpus's first text, as in `tokenize.alignment`.
"""

from collections import defaultdict, deque
from dataclasses import replace
from itertools import pairwise
from typing import NoReturn
from unicodedata import normalize

import numpy as np

from nerwin.data.arrays import Ints, bounds_of, code_points, ranges
from nerwin.data.corpus import Corpus, locations
from nerwin.data.tokens import Spans
from nerwin.errors import DataError, excerpt, place
from nerwin.tokenize.alignment import in_characters, token_positions

_WHITE_SPACE = [code for code in range(ord("\u3000") + 1) if chr(code).isspace()]
_SHOWN_CHARACTERS = 40


def with_text(corpus: Corpus) -> Corpus:
    """A corpus of tokens gets a text for each document, with a space after each token."""
    if corpus.texts is not None:
        return corpus
    tokens = corpus.tokens
    document_starts = tokens.sentence_bounds[tokens.document_bounds]  # in tokens
    texts = [" ".join([*tokens.words(start, end), ""]) for start, end in pairwise(document_starts.tolist())]
    lengths = np.array(list(map(len, tokens.vocab.words)), np.intp)[tokens.ids]
    positions = bounds_of(lengths + 1)
    starts = positions[:-1] - positions[document_starts][tokens.token_documents()]
    return replace(corpus, tokens=replace(tokens, starts=starts, ends=starts + lengths), texts=texts)


class _Squeezed:
    """A corpus's text without white space. Its *records* are its texts or, without any, its sentences."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = with_text(corpus)
        assert self.corpus.texts is not None
        self._whole_text = "".join(self.corpus.texts)
        self._token_starts, _ = token_positions(self.corpus)
        self.text = "".join(self._whole_text.split())
        # The character position of each character of `text`.
        self.positions = np.flatnonzero(np.isin(code_points(self._whole_text), _WHITE_SPACE, invert=True))
        if corpus.texts is None:
            record_starts = self._token_starts[corpus.tokens.sentence_bounds[:-1]]
        else:
            record_starts = bounds_of(list(map(len, corpus.texts)))
        self.bounds = np.union1d(self.positions.searchsorted(record_starts), [len(self.text)])

    def records(self) -> list[str]:
        """None of them is empty."""
        return [self.text[start:end] for start, end in pairwise(self.bounds.tolist())]

    def spans(self) -> Spans:
        """The corpus's entities, as positions in `text`."""
        starts, ends, types, names = in_characters(self.corpus, self.corpus.spans)
        spans = Spans(self.positions.searchsorted(starts), self.positions.searchsorted(ends), types, names)
        return spans.only(spans.starts < spans.ends)

    def place_of(self, index: int) -> str:
        """The file and line of a character of `text`."""
        token = self._token_starts.searchsorted([self.positions[index]], "right") - 1
        return place(*next(locations(self.corpus, token.clip(min=0))))

    def excerpt_at(self, index: int) -> str:
        start = self.positions[index]
        record_end = self.bounds[self.bounds.searchsorted(index, "right")]
        return excerpt(self._whole_text[start : self.positions[record_end - 1] + 1], _SHOWN_CHARACTERS)


def in_gold_text(predictions: Corpus, gold: Corpus) -> tuple[Spans, list[str]]:
    """The predicted entities as character positions in `with_text(gold)`, and warnings.

    If both have the same text from start to end, they may divide it into records in any way. Otherwise each
    gold record must be a record of the predictions, which may have more and be in another order.
    """
    theirs = _Squeezed(predictions)
    ours = _Squeezed(gold)
    spans = theirs.spans()
    warnings = []
    if theirs.text != ours.text:
        partners = _partners(ours, theirs)
        firsts = spans.starts.searchsorted(theirs.bounds[partners])
        lasts = spans.starts.searchsorted(theirs.bounds[partners + 1])
        shifts = (ours.bounds[:-1] - theirs.bounds[partners]).repeat(lasts - firsts)
        chosen = ranges(firsts, lasts)
        spans = Spans(
            spans.starts[chosen] + shifts, spans.ends[chosen] + shifts, spans.types[chosen], spans.names
        )
        unused = np.setdiff1d(np.arange(len(theirs.bounds) - 1), partners)
        if len(unused):
            warnings.append(
                f"{theirs.place_of(theirs.bounds[unused[0]])}: this text is not in the gold data; "
                f"such predictions are not scored ({len(unused):,} in all)"
            )
    placed = spans._replace(starts=ours.positions[spans.starts], ends=ours.positions[spans.ends - 1] + 1)
    return placed, warnings


def _partners(gold: _Squeezed, predictions: _Squeezed) -> Ints:
    """For each gold record, the predicted record with its text. Repeats of a text are paired in order."""
    waiting: defaultdict[str, deque[int]] = defaultdict(deque)
    for number, text in enumerate(predictions.records()):
        waiting[text].append(number)
    partners = []
    for number, text in enumerate(gold.records()):
        candidates = waiting[text]
        if not candidates:
            _refuse(gold, number, predictions)
        partners.append(candidates.popleft() if len(candidates) > 1 else candidates[0])
    return np.array(partners, np.intp)


def _refuse(gold: _Squeezed, record: int, predictions: _Squeezed) -> NoReturn:
    """Names where the texts part, unless they already differed before the gold record with no partner."""
    start = gold.bounds[record]
    shorter = min(len(gold.text), len(predictions.text))
    differs = code_points(gold.text[:shorter]) != code_points(predictions.text[:shorter])
    same = int(differs.argmax()) if differs.any() else shorter  # characters that both start with
    file = predictions.corpus.files[0]
    if same < start or same == len(gold.text):
        fault = f"{gold.place_of(start)}: {file} has no prediction for the text {gold.excerpt_at(start)}"
    elif same == len(predictions.text):
        fault = f"{gold.place_of(same)}: {file} ends before the text {gold.excerpt_at(same)}"
    else:
        fault = (
            f"{predictions.place_of(same)}: has {predictions.excerpt_at(same)} where "
            f"{gold.place_of(same)} has {gold.excerpt_at(same)}"
        )
    if normalize("NFC", gold.text) == normalize("NFC", predictions.text):
        fault += ", which looks the same but has its accents in another Unicode form"
    raise DataError(f"{fault}; predict for every gold text, unchanged")
