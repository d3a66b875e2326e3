"""Tokenizes and tags documents with one model, and keeps the caches that make the next batch fast."""

import threading
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from nerwin.data.documents import Documents
from nerwin.data.tokens import Tagged, Tokens
from nerwin.features.forms import Forms
from nerwin.model.model import Model
from nerwin.tagging.pipeline import Decisions, Pipeline
from nerwin.tokenize.documents import (
    Passages,
    join_passages,
    needs_splitting,
    split_documents,
    tokenize_documents,
)
from nerwin.tokenize.tokenizer import Tokenizer

# The vocab, and all that is cached by word, starts afresh past either limit.
MOST_CACHED_WORDS = 120_000
MOST_CACHED_CHARACTERS = 1_500_000


class DecidedPassages(NamedTuple):
    passages: Passages
    decisions: Decisions
    forms: Forms  # of the tokens' vocab; use it before the session tags anything else


class _Caches:
    """Everything that tagging changes: a tokenizer and a pipeline that share a vocab."""

    def __init__(self, model: Model) -> None:
        self.tokenizer = Tokenizer(model.rules)
        self.pipeline = Pipeline(model, self.tokenizer.vocab)
        self._counted_words = 0
        self._characters = 0  # of those words

    def are_full(self) -> bool:
        vocab = self.tokenizer.vocab
        if len(vocab) > self._counted_words:
            self._characters += sum(map(len, vocab.words[self._counted_words :]))
            self._counted_words = len(vocab)
        return self._counted_words > MOST_CACHED_WORDS or self._characters > MOST_CACHED_CHARACTERS


class Session(threading.local):
    """Each thread that uses a session sees its own caches, so no thread waits for another."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._idle_caches: _Caches | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Session, (self.model,)

    def tag(self, documents: Documents) -> Tagged:
        """The tokens and entities of documents of any length."""
        if not needs_splitting(documents):
            return self._tag_whole(documents)
        batches = split_documents(documents)
        return join_passages((passages, self._tag_whole(passages.documents)) for passages in batches)

    def tag_sentences(self, sentences: Sequence[Sequence[str]]) -> Tagged:
        """The entities of tokenized sentences, each of which is a document of its own."""
        caches = self._take_caches()
        tokens = Tokens.of_sentences(sentences, caches.tokenizer.vocab)
        tagged = caches.pipeline.predict(tokens)
        self._keep_caches(caches)
        return tagged

    def decide(self, documents: Documents) -> Iterator[DecidedPassages]:
        """The decisions behind `tag`. They take much memory, so long texts come one passage at a time."""
        for passages in split_documents(documents, batch_characters=1):
            caches = self._take_caches()
            tokens = tokenize_documents(passages.documents, caches.tokenizer)
            decisions = caches.pipeline.decide(tokens) if len(tokens) else None
            self._keep_caches(caches)
            if decisions is not None:
                yield DecidedPassages(passages, decisions, caches.pipeline.forms)

    def _tag_whole(self, documents: Documents) -> Tagged:
        caches = self._take_caches()
        tokens = tokenize_documents(documents, caches.tokenizer)
        tagged = caches.pipeline.predict(tokens)
        self._keep_caches(caches)
        return tagged

    def _take_caches(self) -> _Caches:
        """The session lets go of them while they are in use, because an error may leave them half written."""
        caches = self._idle_caches
        self._idle_caches = None
        return _Caches(self.model) if caches is None else caches

    def _keep_caches(self, caches: _Caches) -> None:
        """Keep them for the next batch, unless they have grown too large."""
        if not caches.are_full():
            self._idle_caches = caches
