"""The trained tagger, as Python users meet it."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from nerwin.data.entities import Entity, entities_of
from nerwin.data.schemes import tags_of
from nerwin.data.tokens import Tagged, Tokens
from nerwin.model.model import Model
from nerwin.model.serialization import save_model
from nerwin.tagging.pipeline import Pipeline
from nerwin.tokenize.passages import LONGEST_PASSAGE, split_passages
from nerwin.tokenize.tokenizer import Tokenizer

if TYPE_CHECKING:
    from nerwin.api.drawing import Drawing
    from nerwin.data.entities import Explanation
    from nerwin.tools.active_learning import Sentence

MOST_CACHED_WORDS = 150_000
BATCH_CHARACTERS = 150_000
BATCH_TOKENS = 30_000

Item = TypeVar("Item")


class _ThreadCaches(threading.local):
    """All that tagging changes. Each thread sees its own, so none waits for another."""

    idle: tuple[Tokenizer, Pipeline] | None = None


class Tagger:
    """Finds entities in text. Threads may share one, and it can be pickled."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._caches = _ThreadCaches()

    def __reduce__(self) -> tuple[Any, ...]:
        return Tagger, (self.model,)

    def __repr__(self) -> str:
        return f"<nerwin.Tagger of {', '.join(self.labels)}>"

    @property
    def labels(self) -> list[str]:
        """The entity types."""
        return list(self.model.types)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file. An older one is replaced whole or not at all."""
        save_model(self.model, os.fspath(path))

    def tag(self, text: str) -> list[Entity]:
        """The entities of one document, in order."""
        if len(_checked(text)) <= LONGEST_PASSAGE:
            return self._tag_short([text])[0]
        entities: list[Entity] = []
        offset = 0
        for passages in _batches(split_passages([text]), BATCH_CHARACTERS, len):
            for passage, found in zip(passages, self._tag_short(passages)):
                entities += [Entity(start + offset, end + offset, *rest) for start, end, *rest in found]  # type: ignore[arg-type]
                offset += len(passage)
        return entities

    def tag_many(self, texts: Iterable[str]) -> Iterator[list[Entity]]:
        """`tag` of each text, lazily and many times quicker than a loop over short ones."""
        if isinstance(texts, str):
            raise TypeError("tag_many takes several texts; for one, call tag")
        refuse_table(texts, "tag_many")
        batches = _batches(texts, BATCH_CHARACTERS, lambda text: len(_checked(text)))
        return chain.from_iterable(map(self._tag_batch, batches))

    def tag_tokens(self, sentences: Iterable[Sequence[str]]) -> list[list[str]]:
        """IOB2 tags for sentences that are already cut into tokens. Each sentence stands alone."""
        refuse_table(sentences, "tag_tokens")
        tagged: list[list[str]] = []
        for batch in _batches(sentences, BATCH_TOKENS, _token_count):
            tokens, spans, _ = self.annotate(lambda cutter: Tokens.of_sentences(batch, cutter.vocab))  # noqa: B023
            numbers, names = tags_of(spans, tokens)
            tags = np.array(names, object).take(numbers).tolist()
            bounds = tokens.sentence_bounds[tokens.document_bounds].tolist()
            tagged += [tags[start:end] for start, end in pairwise(bounds)]
        return tagged

    def render(self, text: str) -> "Drawing":
        """The document with its entities marked, which a notebook draws."""
        from nerwin.api.drawing import Drawing

        return Drawing(text, self.tag(text), self.labels)

    def explain(self, text: str) -> list[tuple[Entity, "Explanation"]]:
        """The entities of one document, each with what pushed its narrowest decision."""
        from nerwin.tools.decisions import documents_of
        from nerwin.tools.explain import explanations

        return list(zip(self.tag(text), explanations(self, documents_of([text]))))

    def uncertain(self, texts: Iterable[str], count: int) -> list["Sentence"]:
        """Up to `count` sentences of the texts that are most worth labelling, the best first."""
        from nerwin.tools.active_learning import UncertaintySampler
        from nerwin.tools.decisions import documents_of

        if isinstance(texts, str):
            raise TypeError("uncertain takes several texts; put a single one in a list")
        refuse_table(texts, "uncertain")
        shortlist, first = UncertaintySampler(self, count), 0
        for batch in _batches(texts, BATCH_CHARACTERS, lambda text: len(_checked(text))):
            shortlist.offer(documents_of(batch, first))
            first += len(batch)
        return [candidate.sentence() for candidate in shortlist.best()]

    def annotate(self, cut: Callable[[Tokenizer], Tokens]) -> Tagged:
        """Tag the tokens that `cut` makes with the model's tokenizer, or on its vocab."""
        return self.with_caches(lambda tokenizer, pipeline: pipeline.predict(cut(tokenizer)))

    def with_caches(self, work: Callable[[Tokenizer, Pipeline], Item]) -> Item:
        """Lend this thread's tokenizer and pipeline, which share a vocab."""
        caches = self._caches.idle
        self._caches.idle = None  # an error may leave them half written
        if caches is None:
            tokenizer = Tokenizer(self.model.rules)
            caches = tokenizer, Pipeline(self.model, tokenizer.vocab)
        tokenizer, pipeline = caches
        result = work(tokenizer, pipeline)
        if max(tokenizer.cached, len(tokenizer.vocab)) <= MOST_CACHED_WORDS:
            self._caches.idle = caches
        return result

    def predict(self, tokens: Tokens) -> Tagged:
        """Tag tokens that have a vocab of their own, such as a corpus's."""
        return Pipeline(self.model, tokens.vocab).predict(tokens)

    def _tag_short(self, texts: Sequence[str]) -> list[list[Entity]]:
        return entities_of(self.annotate(lambda tokenizer: tokenizer.tokenize(texts)), texts)

    def _tag_batch(self, texts: list[str]) -> list[list[Entity]]:
        if max(map(len, texts)) <= LONGEST_PASSAGE:
            return self._tag_short(texts)
        short = iter(self._tag_short([text for text in texts if len(text) <= LONGEST_PASSAGE]))
        return [next(short) if len(text) <= LONGEST_PASSAGE else self.tag(text) for text in texts]


def refuse_table(items: object, method: str) -> None:
    """A loop over a data frame or a mapping gives its column names or keys, which nobody means to tag."""
    kind = type(items)
    if isinstance(items, Mapping):
        raise TypeError(f"{method} would read only the keys of a {kind.__name__}; pass the values to tag")
    # The class is asked, because a pandas Series offers its index labels as attributes.
    if hasattr(kind, "columns") or hasattr(kind, "column_names"):
        raise TypeError(f"{method} takes one column, such as frame['text'], not a whole {kind.__name__}")


def _checked(text: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"a text must be a str, not {type(text).__name__}")
    return text


def _token_count(sentence: Sequence[str]) -> int:
    if isinstance(sentence, str):
        raise TypeError("tag_tokens takes a list of sentences, each a list of tokens; for raw text, call tag")
    if type(sentence) is not list:  # the usual case is spared the slower check
        refuse_table(sentence, "tag_tokens")
    return len(sentence)


def _batches(items: Iterable[Item], limit: int, size: Callable[[Item], int]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    total = 0
    for item in items:
        batch.append(item)
        total += size(item) + 1
        if total >= limit:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
