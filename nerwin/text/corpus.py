"""Labelled text, whatever file it came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from nerwin.text.arrays import Ints, bounds_of, owners, ranges
from nerwin.text.tokens import Lexicon, Spans, Tokens


@dataclass(slots=True)
class Corpus:
    tokens: Tokens
    spans: Spans
    lines: Ints  # (tokens,) the line that each token came from
    files: list[str]  # (documents,)
    texts: list[str] | None = None  # (documents,) from span-annotated text; `tokens` then has offsets
    fields: dict[str, str] = field(default_factory=dict)  # a Label Studio export's own field names

    @classmethod
    def of(cls, tokens: Tokens, spans: Spans | None = None) -> "Corpus":
        """Of text that is in no file."""
        nothing, documents = np.zeros(0, np.intp), len(tokens.document_bounds) - 1
        spans = spans or Spans(nothing, nothing, nothing, ())
        return cls(tokens, spans, np.zeros(len(tokens), np.int32), [""] * documents)

    def select(self, sentences: Ints) -> "Corpus":
        """The given sentences, in ascending order, without raw text. Emptied documents are dropped."""
        tokens, spans = self.tokens, self.spans
        kept = ranges(tokens.sentence_bounds[sentences], tokens.sentence_bounds[sentences + 1])
        moved = np.full(len(tokens), -1)
        moved[kept] = np.arange(len(kept))
        inside = moved[spans.starts] >= 0
        documents = np.unique(owners(tokens.document_bounds)[sentences])
        return Corpus(
            tokens.select(sentences),
            Spans(
                moved[spans.starts[inside]],
                moved[spans.ends[inside] - 1] + 1,
                spans.types[inside],
                spans.names,
            ),
            self.lines[kept],
            [self.files[document] for document in documents.tolist()],
            fields=self.fields,
        )


def join(corpora: Sequence[Corpus]) -> Corpus:
    """One corpus of several, with their types sorted. Raw text is kept if all have it."""
    lexicon = Lexicon()
    names = sorted({name for corpus in corpora for name in corpus.spans.names})
    parts = [corpus.tokens for corpus in corpora]
    shifts = bounds_of([len(part) for part in parts])
    tokens = Tokens(
        lexicon,
        np.concatenate([lexicon.number(part.lexicon.words)[part.ids] for part in parts]),
        bounds_of(np.concatenate([np.diff(part.sentence_bounds) for part in parts])),
        bounds_of(np.concatenate([np.diff(part.document_bounds) for part in parts])),
    )
    spans = Spans(
        np.concatenate([corpus.spans.starts + shift for corpus, shift in zip(corpora, shifts)]),
        np.concatenate([corpus.spans.ends + shift for corpus, shift in zip(corpora, shifts)]),
        np.concatenate([renamed(corpus.spans, names).types for corpus in corpora]),
        names,
    )
    joined = Corpus(
        tokens,
        spans,
        np.concatenate([corpus.lines for corpus in corpora]),
        [file for corpus in corpora for file in corpus.files],
        fields=next((corpus.fields for corpus in corpora if corpus.fields), {}),
    )
    if all(corpus.texts is not None for corpus in corpora):
        joined.texts = [text for corpus in corpora for text in corpus.texts or ()]
        tokens.starts = np.concatenate([part.starts for part in parts if part.starts is not None])
        tokens.ends = np.concatenate([part.ends for part in parts if part.ends is not None])
    return joined


def renamed(spans: Spans, names: Sequence[str]) -> Spans:
    """The same spans, numbered by `names`, which holds all of their types."""
    position = {name: at for at, name in enumerate(names)}
    numbers = np.array([position[name] for name in spans.names], np.intp)
    return spans._replace(types=numbers[spans.types], names=names)
