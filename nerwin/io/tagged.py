"""Turns tokens with tags into a corpus, whether they come from columns or from lists.

A sentence with a tag that cannot be read is left out whole, so that no entity in it is learned as `O`.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from nerwin.data.arrays import Ints, owners, ranges
from nerwin.data.corpus import Corpus
from nerwin.data.layout_options import LayoutOptions
from nerwin.data.schemes import Tagging, find_scheme, spans_of
from nerwin.data.tokens import Spans, Tokens
from nerwin.errors import DataError, excerpt, place
from nerwin.io.columns.layout import count
from nerwin.io.columns.tags import TagSet, read_tags
from nerwin.io.reading import (
    MOST_SENTENCE_TOKENS,
    Problem,
    refuse_if_misread,
    sentence_too_long,
)

logger = logging.getLogger(__name__)

MAX_LISTED = 10_000  # problems of one kind in a file; the summary counts them all
LONG_SENTENCE = 2000  # tokens; past this, sentence breaks are probably missing
_MAX_MEAN_SENTENCE = 200  # tokens; breaks that are farther apart are those of documents
_STOPS = {".", "!", "?", "。", "！", "？", "।", "۔", "؟"}
_AFTER_STOPS = _STOPS | {")", "]", "”", "’", "»", "''", "」", "』", "）"}  # these stay in the sentence


@dataclass
class TagColumn:
    """A tag for each token, as the file writes it."""

    ids: Ints  # (tokens,) positions in `tags`
    tags: list[str]  # the first is O

    def read(self, options: LayoutOptions, file: "TaggedFile", is_lenient: bool) -> TagSet:
        def place_of(tag_id: int) -> str:
            first_use = np.argmax(self.ids == tag_id)
            return place(file.path, int(file.lines[first_use]))

        # `bincount` copies its input to 64 bits, so the many O tags are counted by subtraction.
        counts = np.bincount(self.ids[self.ids > 0], minlength=len(self.tags))
        counts[0] = len(self.ids) - counts.sum()
        return read_tags(self.tags, counts, options, place_of, is_lenient)


@dataclass
class TaggedFile:
    path: str
    tokens: Tokens
    lines: Ints  # (tokens,)
    taggings: list[Tagging] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # counts of what was fixed or skipped
    problems: list[Problem] = field(default_factory=list)

    def note(self, kind: str, noun: str, positions: Ints, message: str) -> None:
        """Records a problem at each of these tokens. `message` may name the `{token}`."""
        if len(positions):
            self.notes.append(count(len(positions), noun))
        words = self.tokens.vocab.words
        listed = positions[:MAX_LISTED]
        for line, word_id in zip(self.lines[listed].tolist(), self.tokens.ids[listed].tolist()):
            token = excerpt(words[word_id])
            self.problems.append(Problem(kind, self.path, line, message.format(token=token)))

    @property
    def document_count(self) -> int:
        return len(self.tokens.document_bounds) - 1

    def corpus(self, spans: Spans) -> Corpus:
        return Corpus(self.tokens, spans, self.lines, [self.path] * self.document_count)

    def describe(self, layout: str) -> str:
        """One line with the layout, the size, and what was fixed or skipped."""
        schemes = " and ".join(dict.fromkeys(tagging.name for tagging in self.taggings))
        sizes = [count(len(self.tokens), "token"), count(self.tokens.sentence_count, "sentence")]
        if self.document_count > 1:
            sizes.append(count(self.document_count, "document"))
        parts = [f"{layout}, {schemes}", ", ".join(sizes)]
        if self.notes:
            parts.append(", ".join(self.notes))
        return f"{self.path}: {'; '.join(parts)}"


def add_gold_tags(
    file: TaggedFile,
    column: TagColumn,
    options: LayoutOptions,
    bad_tokens: dict[int, str],
    bad_records: Sequence[Problem] = (),
    may_lack_breaks: bool = False,
) -> None:
    """Reads a corpus's tags, and leaves out each sentence that has a bad tag or one of the `bad_tokens`.

    `bad_tokens` gives the fault at a position. `bad_records` are sentences that were left out earlier.
    """
    tag_set = column.read(options, file, is_lenient=True)
    faults = dict(bad_tokens)
    if tag_set.faults:
        positions = np.flatnonzero(np.isin(column.ids, list(tag_set.faults)))
        for position, tag_id in zip(positions.tolist(), column.ids[positions].tolist()):
            faults.setdefault(position, tag_set.faults[tag_id])
    if may_lack_breaks:
        _split_at_stops(file, column, tag_set)
    _refuse_long_sentences(file)
    if faults or bad_records:
        kept = _leave_out(file, faults, bad_records)
        column = TagColumn(column.ids[kept], column.tags)
    add_tagging(file, column, tag_set, options)


def _split_at_stops(file: TaggedFile, column: TagColumn, tag_set: TagSet) -> None:
    """Gives sentence breaks to a file that has none: after each stop that is outside an entity."""
    tokens = file.tokens
    if tokens.sentence_count > 1 and len(tokens) <= _MAX_MEAN_SENTENCE * tokens.sentence_count:
        return
    words = tokens.vocab.words
    is_outside = tag_set.labels[column.ids] == 0
    is_stop = np.array([word in _STOPS for word in words])[tokens.ids] & is_outside
    stays = np.array([word in _AFTER_STOPS for word in words])[tokens.ids] & is_outside
    # A sentence starts at the first token after a stop that does not stay with that stop.
    openers = np.flatnonzero(~stays)
    stops_before = np.cumsum(is_stop)[openers]
    starts = openers[1:][np.diff(stops_before) > 0]
    if not len(starts):
        return
    document_starts = tokens.sentence_bounds[tokens.document_bounds]
    tokens.sentence_bounds = np.union1d(tokens.sentence_bounds, starts)
    tokens.document_bounds = tokens.sentence_bounds.searchsorted(document_starts)
    file.notes.append("no sentence breaks, so split at the stops")


def _refuse_long_sentences(file: TaggedFile) -> None:
    bounds = file.tokens.sentence_bounds
    too_long = np.flatnonzero(np.diff(bounds) > MOST_SENTENCE_TOKENS)
    if len(too_long):
        raise sentence_too_long(file.path, int(file.lines[bounds[too_long[0]]]))


def _leave_out(file: TaggedFile, faults: dict[int, str], bad_records: Sequence[Problem]) -> Ints:
    """Removes the sentences that have a fault, and returns the positions of the other tokens."""
    tokens = file.tokens
    positions = sorted(faults)
    bad_sentences = np.unique(owners(tokens.sentence_bounds)[positions])
    problems = [Problem("bad-row", file.path, int(file.lines[at]), faults[at]) for at in positions]
    problems = sorted([*problems, *bad_records], key=lambda problem: problem.line)
    bad_count = len(bad_sentences) + len(bad_records)
    refuse_if_misread(problems[0], bad_count, tokens.sentence_count + len(bad_records), "sentences")

    note = f"{count(bad_count, 'bad sentence')} left out"
    file.notes.append(note)
    first = problems[0]
    logger.warning(f"{place(first.file, first.line)}: {note}, the first here: {first.message}")
    for problem in problems[:MAX_LISTED]:
        file.problems.append(problem._replace(message=f"{problem.message}; the sentence is left out"))
    sentences = np.setdiff1d(np.arange(tokens.sentence_count), bad_sentences)
    kept = ranges(tokens.sentence_bounds[sentences], tokens.sentence_bounds[sentences + 1])
    file.tokens = tokens.select(sentences)
    file.lines = file.lines[kept]
    return kept


def add_tagging(file: TaggedFile, column: TagColumn, tag_set: TagSet, options: LayoutOptions) -> None:
    tagging = Tagging(tag_set.labels[column.ids], tag_set.types, file.tokens)
    tagging.scheme = options.scheme or find_scheme(tagging, tag_set.prefixes)
    file.taggings.append(tagging)

    if tag_set.outside:
        file.notes.append(f"{excerpt(tag_set.outside)} read as O")
    if tag_set.mistyped:
        mistyped = np.flatnonzero(np.isin(column.ids, tag_set.mistyped))
        message = "the tag of {token} is a zero or a small o; read as O"
        file.note("mistyped-tag", "mistyped O", mistyped, message)
    illegal = tagging.spans.starts[tagging.illegal()]
    message = (
        f"the tags of the entity at {{token}} are illegal in {tagging.name}; read as conlleval reads them"
    )
    file.note("illegal-sequence", "illegal sequence", illegal, message)


def note_unused_layer(file: TaggedFile, column: TagColumn, name: str) -> None:
    """Says how many entities another column of tags holds, such as one of nested entities."""
    counts = np.bincount(column.ids, minlength=len(column.tags))
    try:
        tag_set = read_tags(column.tags, counts, LayoutOptions(), lambda _: file.path, is_lenient=True)
    except DataError:  # it holds no tags after all, or numbers without names
        return
    spans = spans_of(tag_set.labels[column.ids], tag_set.types, file.tokens.sentence_bounds)
    if len(spans.starts):
        file.notes.append(f"{count(len(spans.starts), 'entity', 'entities')} in {name} not used")


def note_odd_tokens(file: TaggedFile) -> None:
    """Notes empty tokens and very long sentences."""
    tokens = file.tokens
    if "" in tokens.vocab.ids:
        empty = np.flatnonzero(tokens.ids == tokens.vocab.ids[""])
        file.note("empty-token", "empty token", empty, "the token is empty")
    is_long = np.diff(tokens.sentence_bounds) > LONG_SENTENCE
    starts = tokens.sentence_bounds[:-1][is_long]
    message = (
        f"a sentence of over {LONG_SENTENCE:,} tokens starts here; are blank lines or sentence ids missing?"
    )
    file.note("long-sentence", "very long sentence", starts, message)
