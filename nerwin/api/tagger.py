"""The trained tagger that Python programs use."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from nerwin.data.documents import Documents
from nerwin.data.entities import Entity, Explanation, entities_of
from nerwin.data.nulls import is_null
from nerwin.data.schemes import tags_of
from nerwin.data.tokens import Tagged, Tokens
from nerwin.errors import ConfigError
from nerwin.model.model import Model
from nerwin.model.serialization import save_model
from nerwin.tagging.pipeline import Pipeline
from nerwin.tagging.session import Session
from nerwin.tokenize.documents import BATCH_CHARACTERS

if TYPE_CHECKING:
    from nerwin.api.drawing import Drawing
    from nerwin.tools.active_learning import Sentence

BATCH_TOKENS = 30_000

Item = TypeVar("Item")


class Tagger:
    """Finds entities in text. Threads may share one, and it can be pickled."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.session = Session(model)

    def __reduce__(self) -> tuple[Any, ...]:
        return Tagger, (self.model,)

    def __repr__(self) -> str:
        return f"<nerwin.Tagger of {', '.join(self.labels)}>"

    @property
    def labels(self) -> list[str]:
        """The entity types."""
        return list(self.model.types)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file. An existing file is replaced completely or not at all."""
        save_model(self.model, os.fspath(path))

    def tag(self, text: str, *, min_score: float = 0) -> list[Entity]:
        """The entities of one document, in order. Those with a score below `min_score` are left out."""
        if not isinstance(text, str):
            raise _not_a_text(text)
        if min_score:
            _check_min_score(min_score)
        return self._tag_batch([text], min_score)[0]

    def tag_many(self, texts: Iterable[str | None], *, min_score: float = 0) -> Iterator[list[Entity]]:
        """`tag` of each text, lazily. For short texts it is many times faster than a loop.

        `texts` may be a column of a data frame. A null in it has no entities.
        """
        if isinstance(texts, str):
            raise TypeError("tag_many takes several texts; for one, call tag")
        refuse_table(texts, "tag_many")
        _check_min_score(min_score)
        batches = _batches(map(_text_of, texts), BATCH_CHARACTERS, len)
        return chain.from_iterable(self._tag_batch(batch, min_score) for batch in batches)

    def tag_tokens(self, sentences: Iterable[Sequence[str]]) -> list[list[str]]:
        """IOB2 tags for sentences that are already tokenized. Each sentence is tagged on its own."""
        refuse_table(sentences, "tag_tokens")
        tagged: list[list[str]] = []
        for batch in _batches(sentences, BATCH_TOKENS, _token_count):
            tokens, spans, _ = self.session.tag_sentences(batch)
            tag_ids, tag_names = tags_of(spans, tokens)
            tags = np.array(tag_names, object).take(tag_ids).tolist()
            bounds = tokens.sentence_bounds[tokens.document_bounds].tolist()
            tagged += [tags[start:end] for start, end in pairwise(bounds)]
        return tagged

    def render(self, text: str) -> "Drawing":
        """The document with its entities highlighted, for a notebook to show."""
        from nerwin.api.drawing import Drawing

        return Drawing(text, self.tag(text), self.labels)

    def explain(self, text: str) -> list[tuple[Entity, Explanation]]:
        """The entities of one document, each with an explanation of its narrowest decision."""
        from nerwin.tools.explain import explanations

        entities = self.tag(text)
        return list(zip(entities, explanations(self.session, Documents([text]))))

    def uncertain(self, texts: Iterable[str | None], count: int) -> list["Sentence"]:
        """Up to `count` sentences of the texts that are most worth labelling, the best first."""
        from nerwin.tools.active_learning import UncertaintySampler

        if isinstance(texts, str):
            raise TypeError("uncertain takes several texts; put a single one in a list")
        refuse_table(texts, "uncertain")
        sampler = UncertaintySampler(self.session, count)
        first = 0
        for batch in _batches(map(_text_of, texts), BATCH_CHARACTERS, len):
            sampler.offer(Documents.numbered(batch, first))
            first += len(batch)
        return [candidate.sentence() for candidate in sampler.best()]

    def predict(self, tokens: Tokens) -> Tagged:
        """Tag tokens that have their own vocab, such as those of a corpus."""
        return Pipeline(self.model, tokens.vocab).predict(tokens)

    def _tag_batch(self, texts: list[str], min_score: float) -> list[list[Entity]]:
        found = entities_of(self.session.tag(Documents(texts)), texts)
        return _at_least(min_score, found) if min_score else found


def refuse_table(items: object, method: str) -> None:
    """A loop over a data frame or a mapping gives its column names or keys, which nobody means to tag."""
    kind = type(items)
    if isinstance(items, Mapping):
        raise TypeError(f"{method} would read only the keys of a {kind.__name__}; pass the values to tag")
    # Check the class, because a pandas Series has its index labels as attributes.
    if hasattr(kind, "columns") or hasattr(kind, "column_names"):
        raise TypeError(f"{method} takes one column, such as frame['text'], not a whole {kind.__name__}")


def _text_of(cell: Any) -> str:
    """The text of a column's cell, which is empty for a null. Anything else is refused."""
    if isinstance(cell, str):
        return cell
    if hasattr(cell, "as_py"):  # a cell of an Arrow array
        return _text_of(cell.as_py())
    if is_null(cell):
        return ""
    raise _not_a_text(cell)


def _not_a_text(value: object) -> TypeError:
    return TypeError(f"a text must be a str, not {type(value).__name__}")


def _check_min_score(min_score: float) -> None:
    if not 0 <= min_score <= 1:
        raise ConfigError(f"min_score must be from 0 to 1, not {min_score}")


def _at_least(min_score: float, found: list[list[Entity]]) -> list[list[Entity]]:
    return [[entity for entity in entities if entity.score >= min_score] for entities in found]


def _token_count(sentence: Sequence[str]) -> int:
    """The length of a sentence. A string or a table is refused."""
    if isinstance(sentence, str):
        raise TypeError("tag_tokens takes a list of sentences, each a list of tokens; for raw text, call tag")
    if type(sentence) is not list:  # the usual case skips the slower check
        refuse_table(sentence, "tag_tokens")
    return len(sentence)


def _batches(items: Iterable[Item], limit: int, size_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Lists of consecutive items, each of which ends once its total size reaches the limit."""
    batch: list[Item] = []
    total = 0
    for item in items:
        batch.append(item)
        total += size_of(item) + 1  # empty items must fill a batch too
        if total >= limit:
            yield batch
            batch = []
            total = 0
    if batch:
        yield batch
