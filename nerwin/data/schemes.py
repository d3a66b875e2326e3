"""Tag schemes: ways to write spans as one tag for each token, and to read them back."""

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
CLOSING_SCHEMES = ("iobes", "bilou", "bmes")  # these show where a span ends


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
    tagged = np.flatnonzero(labels)  # the tokens that are in a span
    types = LabelSet.type_of(labels[tagged])
    roles = LabelSet.role_of(labels[tagged])
    starts_sentence = np.zeros(len(labels) + 1, bool)
    starts_sentence[sentence_bounds] = True

    # Whether a span's edge lies before each tagged token, and after the last.
    is_edge = np.ones(len(tagged) + 1, bool)
    is_edge[1:-1] = (np.diff(tagged) > 1) | (np.diff(types) != 0) | _closes(roles[:-1])
    is_edge[:-1] |= starts_sentence[tagged] | _opens(roles)
    is_first = is_edge[:-1]
    is_last = is_edge[1:]
    return Spans(tagged[is_first], tagged[is_last] + 1, types[is_first].astype(np.intp), names)


def _opens(roles: Ints) -> Bools:
    return (roles == BEGIN) | (roles == SINGLE)


def _closes(roles: Ints) -> Bools:
    return (roles == END) | (roles == SINGLE)


class Tagging:
    """Labels as a file has them, legal or not, and the spans that they stand for."""

    def __init__(self, labels: Ints, names: Sequence[str], tokens: Tokens, scheme: str = "iob2") -> None:
        self.scheme = scheme
        self.spans = spans_of(labels, names, tokens.sentence_bounds)
        self._tokens = tokens
        self._first_roles = LabelSet.role_of(labels[self.spans.starts])  # (spans,)
        self._last_roles = LabelSet.role_of(labels[self.spans.ends - 1])

    @property
    def name(self) -> str:
        return "bare types" if self.scheme == "bare" else self.scheme.upper()

    def illegal(self, scheme: str | None = None) -> Bools:
        """Which spans are not written as the scheme writes them."""
        if scheme is None:
            scheme = self.scheme
        is_closed = _closes(self._last_roles)
        if scheme in CLOSING_SCHEMES:
            return ~(_opens(self._first_roles) & is_closed)
        has_begin = self._first_roles == BEGIN
        if scheme == "iob1":
            return is_closed | (has_begin & ~touching(self.spans, self._tokens))
        if scheme == "iob2":
            return is_closed | ~has_begin
        return is_closed | has_begin

    def strict_spans(self) -> Spans:
        """The spans that seqeval's strict mode finds: only the legal ones."""
        is_legal = ~self.illegal()
        if self.scheme == "iob1":
            return self._strict_iob1_spans(is_legal)
        return self.spans.only(is_legal)

    def _strict_iob1_spans(self, is_legal: Bools) -> Spans:
        """seqeval skips a stray B and keeps the rest. It drops a lone B before another type's B."""
        starts, ends, types, names = self.spans
        is_lone_begin = self._last_roles == BEGIN
        is_kept = is_legal | (self._last_roles == INSIDE)

        other_type_follows = (starts[1:] == ends[:-1]) & (types[1:] != types[:-1])
        other_type_follows &= ~np.isin(starts[1:], self._tokens.sentence_bounds)
        other_begin_follows = other_type_follows & (self._first_roles[1:] == BEGIN)
        is_kept[:-1] &= ~(is_lone_begin[:-1] & other_begin_follows)

        kept_starts = np.where(is_legal, starts, starts + 1)
        return Spans(kept_starts, ends, types, names).only(is_kept)


def find_scheme(tagging: Tagging, prefixes: Collection[str]) -> str:
    """The scheme that leaves the fewest spans illegal, given the letters that the tags use as prefixes."""
    if not prefixes:
        return "bare" if len(tagging.spans.starts) else "iob2"
    candidates = ["iob2", "iob1" if "B" in prefixes else "io"]
    if "L" in prefixes or "U" in prefixes:
        candidates.append("bilou")
    elif "M" in prefixes:
        candidates.append("bmes")
    elif set(prefixes) - {"B", "I"}:
        candidates.append("iobes")
    return min(candidates, key=lambda scheme: int(tagging.illegal(scheme).sum()))
