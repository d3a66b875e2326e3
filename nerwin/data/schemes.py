"""Tag schemes: ways to write spans as one tag a token, and to read them back."""

from collections.abc import Collection, Sequence

import numpy as np

from nerwin.data.arrays import Bools, Ints
from nerwin.data.labels import BEGIN, END, INSIDE, SINGLE, LabelSet
from nerwin.data.tokens import Spans, Tokens

# The prefix of a span's first, inner, last and only token.
SCHEMES = {
    "io": ("I-", "I-", "I-", "I-"),
    "iob1": ("B-", "I-", "I-", "B-"),  # B- only after a span of the same type
    "iob2": ("B-", "I-", "I-", "B-"),
    "iobes": ("B-", "I-", "E-", "S-"),
    "bilou": ("B-", "I-", "L-", "U-"),
    "bmes": ("B-", "M-", "E-", "S-"),
    "bare": ("", "", "", ""),
}
CLOSING_SCHEMES = ("iobes", "bilou", "bmes")  # these mark where a span ends


def touching(spans: Spans, tokens: Tokens) -> Bools:
    """Which spans directly follow one of their own type in a sentence. `io` and `bare` merge these."""
    follows = np.zeros(len(spans.starts), bool)
    follows[1:] = (spans.starts[1:] == spans.ends[:-1]) & (spans.types[1:] == spans.types[:-1])
    follows[follows] = ~np.isin(spans.starts[follows], tokens.sentence_bounds)
    return follows


def tags_of(spans: Spans, tokens: Tokens, scheme: str = "iob2") -> tuple[Ints, list[str]]:
    """A tag number for each token, and the name of each number. Names may repeat."""
    labels = LabelSet.encode(spans, len(tokens))
    if scheme == "iob1":
        apart = ~touching(spans, tokens)
        labels[spans.starts[apart]] = LabelSet.label(spans.types[apart], INSIDE)
    return labels, LabelSet(spans.names).names(SCHEMES[scheme])


def spans_of(labels: Ints, names: Sequence[str], sentence_bounds: Ints) -> Spans:
    """The spans of any label sequence, legal or not, as conlleval reads them."""
    inside = np.flatnonzero(labels)
    types = LabelSet.type_of(labels[inside])
    roles = LabelSet.role_of(labels[inside])
    first = np.zeros(len(labels) + 1, bool)
    first[sentence_bounds] = True
    opens = np.ones(len(inside) + 1, bool)
    opens[1:-1] = (np.diff(inside) > 1) | (np.diff(types) != 0) | (roles[:-1] > INSIDE)
    opens[:-1] |= first[inside] | (roles == BEGIN) | (roles == SINGLE)
    return Spans(inside[opens[:-1]], inside[opens[1:]] + 1, types[opens[:-1]].astype(np.intp), names)


class Tagging:
    """Labels as a file has them, legal or not, and the spans that they stand for."""

    def __init__(self, labels: Ints, names: Sequence[str], tokens: Tokens, scheme: str = "iob2") -> None:
        self.scheme = scheme
        self.spans = spans_of(labels, names, tokens.sentence_bounds)
        self._tokens = tokens
        self._first = LabelSet.role_of(labels[self.spans.starts])  # (spans,) the role of its first token
        self._last = LabelSet.role_of(labels[self.spans.ends - 1])

    @property
    def name(self) -> str:
        return "bare types" if self.scheme == "bare" else self.scheme.upper()

    def illegal(self, scheme: str | None = None) -> Bools:
        """Which spans are not written as the scheme writes them."""
        scheme = scheme or self.scheme
        begins, closed = self._first == BEGIN, self._last >= END
        if scheme in CLOSING_SCHEMES:
            return ~((begins | (self._first == SINGLE)) & closed)
        if scheme == "iob1":
            return closed | (begins & ~touching(self.spans, self._tokens))
        return closed | (~begins if scheme == "iob2" else begins)

    def strict_spans(self) -> Spans:
        """The spans that seqeval's strict mode finds: only the legal ones."""
        starts, ends, types, names = self.spans
        kept = ~self.illegal()
        if self.scheme == "iob1":
            # seqeval passes over a stray B and keeps the rest; it drops a lone B before another type's B.
            lone, kept_whole = self._last == BEGIN, kept.copy()
            kept |= ~lone & (self._last < END)
            next_begins = (self._first[1:] == BEGIN) & (starts[1:] == ends[:-1]) & (types[1:] != types[:-1])
            next_begins &= ~np.isin(starts[1:], self._tokens.sentence_bounds)
            kept[:-1] &= ~(lone[:-1] & next_begins)
            starts = starts + ~kept_whole
        return Spans(starts[kept], ends[kept], types[kept], names)


def find_scheme(tagging: Tagging, marks: Collection[str]) -> str:
    """The scheme that leaves the fewest spans illegal, given the letters that the tags use."""
    if not marks:
        return "bare" if len(tagging.spans.starts) else "iob2"
    candidates = ["iob2", "iob1" if "B" in marks else "io"]
    if {*marks} - {"B", "I"}:
        candidates.append("bilou" if {"L", "U"} & {*marks} else "bmes" if "M" in marks else "iobes")
    return min(candidates, key=lambda scheme: int(tagging.illegal(scheme).sum()))
