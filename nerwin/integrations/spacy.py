"""The spaCy component `nerwin`, which spaCy finds by its entry point."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from nerwin.api import load
from nerwin.api.tagger import Tagger
from nerwin.data.entities import Entity
from nerwin.errors import ModelError, install_advice
from nerwin.model.paths import DEFAULT_PATH, model_path

try:
    from spacy.language import Language
    from spacy.scorer import get_ner_prf
    from spacy.tokens import Doc, Span
    from spacy.util import minibatch
except ImportError as error:
    raise ImportError(f"{error.name} is missing; {install_advice('spacy')}") from error

# Values of `ent_iob`. A blocked token begins an entity that has no type.
_INSIDE = 1
_BEGINS = 3

Span.set_extension("nerwin_score", default=None, force=True)


class Component:
    """Adds a tagger's entities to `doc.ents`. It tokenizes the text itself, in the style of its corpus."""

    def __init__(self, model: str | None) -> None:
        self._path = model_path(model)
        self._tagger: Tagger | None = None
        # `spacy.load` makes the component before it passes in the saved model, so this file may be gone.
        with suppress(ModelError):
            self._tagger = load(self._path)

    @property
    def tagger(self) -> Tagger:
        if self._tagger is None:
            self._tagger = load(self._path)
        return self._tagger

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self._tagger.labels) if self._tagger else ()

    def __call__(self, doc: Doc) -> Doc:
        return _with_entities(doc, self.tagger.tag(doc.text))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            entities = self.tagger.tag_many(doc.text for doc in batch)
            yield from map(_with_entities, batch, entities)

    def score(self, examples: Iterable[Any], **options: Any) -> dict[str, Any]:
        return get_ner_prf(examples, **options)

    def to_disk(self, path: str | os.PathLike[str], *, exclude: Iterable[str] = ()) -> None:
        model = self.tagger.model
        Path(path).mkdir(exist_ok=True)
        # The paths of the dev and test files would only reveal the author's folders.
        metadata = replace(model.metadata, data={})
        Tagger(replace(model, metadata=metadata)).save(Path(path, DEFAULT_PATH))

    def from_disk(self, path: str | os.PathLike[str], *, exclude: Iterable[str] = ()) -> Self:
        self._tagger = load(Path(path, DEFAULT_PATH))
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        with TemporaryDirectory() as folder:
            self.to_disk(folder)
            return Path(folder, DEFAULT_PATH).read_bytes()

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        with TemporaryDirectory() as folder:
            Path(folder, DEFAULT_PATH).write_bytes(data)
            return self.from_disk(folder)


@Language.factory(  # type: ignore[untyped-decorator]
    "nerwin",
    default_config={"model": None},
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None},
)
def make_component(nlp: Language, name: str, model: str | None) -> Component:
    return Component(model)


def _with_entities(doc: Doc, entities: list[Entity]) -> Doc:
    """Add the entities, expanded to whole tokens. Existing entities and blocked tokens take priority."""
    taken: set[int] = set()
    spans = []
    blocked = []
    if doc.has_annotation("ENT_IOB"):  # few documents have, and reading it is slow
        iob_values = doc.to_array("ENT_IOB").tolist()
        taken = {index for index, iob in enumerate(iob_values) if iob in (_INSIDE, _BEGINS)}
        spans = list(doc.ents)
        blocked = [doc[index : index + 1] for index in taken if not doc[index].ent_type]
    for start, end, _, label, score in entities:
        span = doc.char_span(start, end, label, alignment_mode="expand")
        if not span:
            continue
        covered = range(span.start, span.end)
        if taken.isdisjoint(covered):
            taken.update(covered)
            span._.nerwin_score = score
            spans.append(span)
    doc.set_ents(spans, blocked=blocked, default="outside")
    return doc
