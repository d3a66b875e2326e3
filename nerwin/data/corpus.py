"""Labelled text, whatever file it came from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from nerwin.data.arrays import Ints, owners, ranges
from nerwin.data.tokens import Spans, Tokens, Vocab, join_spans, join_tokens, renamed


@dataclass(slots=True)
class Corpus:
    tokens: Tokens
    spans: Spans
    lines: Ints  # (tokens,) the line that each token came from
    files: list[str]  # (documents,)
    texts: list[str] | None = None  # (documents,) from span-annotated text; `tokens` then has offsets
    fields: dict[str, str] = field(default_factory=dict)  # a Label Studio export's own field names
    # Set where raw text was tokenized without regard to its entities: `spans` are then only the nearest
    # tokens, and here an entity that is not whole tokens is empty, so that no prediction matches it.
    exact_spans: Spans | None = None

    @property
    def gold(self) -> Spans:
        """What predictions are scored against."""
        return self.spans if self.exact_spans is None else self.exact_spans

    @classmethod
    def of(cls, tokens: Tokens, spans: Spans | None = None) -> "Corpus":
        """A corpus of text that comes from no file."""
        if spans is None:
            spans = Spans.empty()
        document_count = len(tokens.document_bounds) - 1
        return cls(tokens, spans, lines=np.zeros(len(tokens), np.int32), files=[""] * document_count)

    @property
    def used_types(self) -> list[str]:
        """The types that have at least one entity."""
        return [self.spans.names[number] for number in np.unique(self.gold.types).tolist()]

    def with_types(self, names: Sequence[str]) -> "Corpus":
        """The same corpus with its types numbered by `names`, which holds them all."""
        exact_spans = None if self.exact_spans is None else renamed(self.exact_spans, names)
        return replace(self, spans=renamed(self.spans, names), exact_spans=exact_spans)

    def select(self, sentences: Ints) -> "Corpus":
        """The given sentences, in ascending order, without raw text. Emptied documents are dropped."""
        tokens = self.tokens
        kept = ranges(tokens.sentence_bounds[sentences], tokens.sentence_bounds[sentences + 1])
        new_positions = np.full(len(tokens) + 1, -1)  # negative for a token that is dropped
        new_positions[kept] = np.arange(len(kept))

        def selected(spans: Spans) -> Spans:
            spans = spans.only(new_positions[spans.starts] >= 0)
            starts = new_positions[spans.starts]
            return spans._replace(starts=starts, ends=starts + spans.ends - spans.starts)

        documents = np.unique(owners(tokens.document_bounds)[sentences])
        return Corpus(
            tokens.select(sentences),
            selected(self.spans),
            self.lines[kept],
            [self.files[document] for document in documents.tolist()],
            fields=self.fields,
            exact_spans=None if self.exact_spans is None else selected(self.exact_spans),
        )


def join(corpora: Sequence[Corpus]) -> Corpus:
    """One corpus of several, with their types sorted by name. Raw text is kept if all have it."""
    if len(corpora) == 1:
        return corpora[0]
    vocab = Vocab()
    parts = []
    for corpus in corpora:
        new_ids = vocab.number(corpus.tokens.vocab.words)
        parts.append(replace(corpus.tokens, vocab=vocab, ids=new_ids[corpus.tokens.ids]))
    sizes = [len(part) for part in parts]
    joined = Corpus(
        join_tokens(parts),
        join_spans([corpus.spans for corpus in corpora], sizes),
        np.concatenate([corpus.lines for corpus in corpora]),
        [file for corpus in corpora for file in corpus.files],
        fields=next((corpus.fields for corpus in corpora if corpus.fields), {}),
    )
    if any(corpus.exact_spans is not None for corpus in corpora):
        joined.exact_spans = join_spans([corpus.gold for corpus in corpora], sizes)
    if all(corpus.texts is not None for corpus in corpora):
        joined.texts = [text for corpus in corpora for text in corpus.texts or ()]
    return joined


def locations(corpus: Corpus, positions: Ints) -> Iterator[tuple[str, int]]:
    """The file and line of each of these tokens, for messages."""
    document_ends = corpus.tokens.sentence_bounds[corpus.tokens.document_bounds[1:]]
    documents = document_ends.searchsorted(positions, "right").tolist()
    files = [corpus.files[document] for document in documents]
    return zip(files, corpus.lines[positions].tolist())
