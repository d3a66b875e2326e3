"""A teacher that finds spans in raw text: a spaCy pipeline, or a function of the user's."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any

from nerwin.data.arrays import Ints, owners
from nerwin.data.type_map import TypeMap
from nerwin.embeddings.source import Source
from nerwin.embeddings.spacy import open_pipeline
from nerwin.errors import ConfigError, DataError, NerwinError, excerpt, install_advice
from nerwin.io.annotated.alignment import align, clean_spans
from nerwin.io.annotated.examples import CharSpan, Example, Findings
from nerwin.io.annotated.records import Location
from nerwin.io.annotated.spans import read_spans
from nerwin.io.in_memory import plain_value
from nerwin.io.output_files import cache_folder, cache_name
from nerwin.tokenize.rules import TokenizerRules
from nerwin.tokenize.tokenizer import Tokenizer
from nerwin.tools.distill.label_cache import LabelCache
from nerwin.tools.distill.pool import Pool
from nerwin.tools.distill.pseudo_labels import PseudoLabels
from nerwin.tools.distill.transformer import failing_as
from nerwin.training.progress import Listener

SPACY_PREFIX = "spacy:"
BATCH_TEXTS = 64
_BETWEEN_SENTENCES = "\n\n"  # which every tokenizer takes for a sentence break

# From texts to the spans of each: (start, end, label), or mappings with those keys.
SpanFunction = Callable[[list[str]], Iterable[Iterable[Any]]]


@dataclass(frozen=True)
class SpanTeacher:
    name: str
    find_spans: SpanFunction
    identity: bytes | None = None  # changes when its answers do; without it they cannot be cached
    types: Sequence[str] | None = None  # if they are known before it runs
    vectors: Source | None = None

    @classmethod
    def of_function(cls, function: SpanFunction, cache_key: str | None) -> "SpanTeacher":
        name = getattr(function, "__name__", type(function).__name__)
        return cls(name, function, None if cache_key is None else json.dumps(cache_key).encode())

    @classmethod
    def of_spacy(cls, teacher: str) -> "SpanTeacher":
        """`teacher` is `spacy:` and an installed pipeline's name, or its folder."""
        try:
            import spacy
        except ImportError:
            raise NerwinError(f"{teacher}: needs the spacy extra; {install_advice('spacy')}") from None
        name = teacher.removeprefix(SPACY_PREFIX).strip()
        vectors = open_pipeline(name)  # refuses a name that is no pipeline, before spaCy imports it
        with failing_as(f"{teacher}: cannot be loaded"):
            nlp = spacy.load(name)
            identity = nlp.to_bytes(exclude=["vocab"])
        taggers = [pipe for own, pipe in nlp.pipeline if "doc.ents" in nlp.get_pipe_meta(own).assigns]
        types = sorted({label for pipe in taggers for label in getattr(pipe, "labels", ())})
        if not types:
            raise ConfigError(f"{teacher}: finds no entities; name a pipeline that has `ner` or a ruler")

        def find_spans(texts: list[str]) -> list[list[tuple[int, int, str]]]:
            with failing_as(f"{teacher}: cannot be run"):
                docs = list(nlp.pipe(texts))
            return [[(span.start_char, span.end_char, span.label_) for span in doc.ents] for doc in docs]

        has_word_vectors = nlp.vocab.vectors.mode == "default" and nlp.vocab.vectors.size
        return cls(teacher, find_spans, identity, types, vectors if has_word_vectors else None)


class SpanLabeller:
    """The teacher gets each sentence as a text of its own."""

    def __init__(
        self,
        teacher: SpanTeacher,
        type_map: TypeMap,
        pool: Pool,
        rules: TokenizerRules,
        budget: int,
        listener: Listener,
    ) -> None:
        self._teacher = teacher
        self._type_map = type_map
        self._pool = pool
        self._rules = rules
        self._location = Location(teacher.name, 0)
        self.seen_types = set(teacher.types or ())  # by the teacher's own names
        path = None
        if teacher.identity is not None:
            path = cache_folder() / f"{cache_name(teacher.identity)}.labels"
        self.cache = LabelCache(path, pool, pool.text, self._ask, budget, listener)

    def label(self, sentences: Ints, soft: bool = False) -> PseudoLabels:
        """The corpus has raw text, and its tokens are split wherever an entity needs that."""
        documents = owners(self._pool.tokens.document_bounds)[sentences].tolist()
        rows = zip(documents, sentences.tolist(), self.cache.answers(sentences))
        examples = [self._example(own_rows) for _, own_rows in groupby(rows, itemgetter(0))]
        findings = Findings()
        for example in examples:
            clean_spans(example, findings)
        corpus = align(examples, Tokenizer(self._rules), findings)
        taught = self._type_map.names(sorted(self.seen_types))
        return PseudoLabels(corpus.with_types(taught), set(taught))

    def _example(self, rows: Iterable[tuple[int, int, bytes]]) -> Example:
        """The chosen sentences of one document, as one text."""
        texts, spans = [], []
        offset = 0
        for _, sentence, answer in rows:
            for start, end, label in json.loads(answer):
                self.seen_types.add(label)
                name = self._type_map.name(label)
                if name is not None:
                    spans.append(CharSpan(offset + start, offset + end, name))
            texts.append(self._pool.text(sentence))
            offset += len(texts[-1]) + len(_BETWEEN_SENTENCES)
        return Example(self._location, _BETWEEN_SENTENCES.join(texts), spans)

    def _ask(self, texts: list[str]) -> Iterator[list[tuple[int, bytes]]]:
        for first in range(0, len(texts), BATCH_TEXTS):
            batch = texts[first : first + BATCH_TEXTS]
            found = self._teacher.find_spans(list(batch))
            answers = list(found) if isinstance(found, Iterable) else []
            if len(answers) != len(batch):
                raise DataError(
                    f"{self._teacher.name}: gave {len(answers):,} answers for {len(batch):,} texts; "
                    "a teacher returns a list of (start, end, label) for each text"
                )
            yield list(enumerate(map(self._checked, batch, answers), first))

    def _checked(self, text: str, answer: Iterable[Any]) -> bytes:
        location = self._location._replace(task=f"on {excerpt(text)}: ")
        spans = read_spans(plain_value(list(answer) if isinstance(answer, Iterator) else answer), location)
        for span in spans:
            if not span.fits(text):
                raise location.error(f"the span {span.start}-{span.end} is not within the text")
        return json.dumps([span[:3] for span in spans]).encode()
