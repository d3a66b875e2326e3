"""All the work on one block of input, in whichever process it lands: parsing, tagging and rendering."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass, replace
from itertools import chain, compress, pairwise
from typing import NamedTuple

import numpy as np

from nerwin.formats.inputs.blocks import BLOCK_BYTES, Block
from nerwin.formats.inputs.documents import Documents, join_tokens
from nerwin.formats.reading import Problem
from nerwin.formats.writers import BaseWriter
from nerwin.tagging.tagger import Tagger
from nerwin.text.arrays import Bools, Ints, bounds_of
from nerwin.text.entities import thousandths
from nerwin.text.passages import LONGEST_PASSAGE, split_passages
from nerwin.text.tokens import Lexicon, Spans, Tagged


class Rendered(NamedTuple):
    data: bytes
    problems: list[Problem]
    documents: int
    size: int  # of the input


@dataclass(frozen=True)
class BlockTagger:
    tagger: Tagger
    writer: BaseWriter
    text_field: str
    min_score: float
    explain: bool = False

    def __call__(self, block: Block) -> Rendered:
        documents, data = Documents.of(block, self.text_field), b""
        if count := len(documents.files):
            if block.kind in ("lines", "jsonl", "csv") and max(map(len, documents.texts)) > LONGEST_PASSAGE:
                tagged = self._tag_in_passages(documents.texts)
            else:
                tagged = self.tagger.annotate(documents.cut)
            data = self._render(documents, tagged)
        return Rendered(data, documents.problems, count, block.size)

    def most_uncertain(self, blocks: Iterable[Block | None], count: int) -> Generator[Rendered, None, None]:
        """Nothing but its problems for each block, and then the chosen sentences."""
        from nerwin.tagging.uncertain import Shortlist

        shortlist = Shortlist(self.tagger, count)
        for block in filter(None, blocks):
            shortlist.offer(documents := Documents.of(block, self.text_field))
            yield Rendered(b"", documents.problems, len(documents.files), block.size)
        for chosen in shortlist.best():
            yield Rendered(self._render(chosen.documents, chosen.tagged), chosen.documents.problems, 0, 0)

    def _render(self, documents: Documents, tagged: Tagged) -> bytes:
        kept = thousandths(tagged.scores) / 1000 >= self.min_score if self.min_score else None  # as shown
        if kept is not None:
            tagged = _only(tagged, kept)
        if not self.explain:
            return self.writer.render(documents, tagged)
        from nerwin.formats.writers.explained import render_explained
        from nerwin.tagging.explaining import explanations

        found = explanations(self.tagger, documents)
        return render_explained(
            self.writer, documents, tagged, found if kept is None else compress(found, kept)
        )

    def _tag_in_passages(self, texts: list[str]) -> Tagged:
        """Long records are tagged as a file of their text would be, and then made one document again."""
        groups = [list(split_passages([text])) if len(text) > LONGEST_PASSAGE else [text] for text in texts]
        passages = list(chain.from_iterable(groups))
        firsts, reach = bounds_of(list(map(len, groups))), bounds_of(list(map(len, passages)))
        offsets = reach[:-1] - reach[firsts[:-1]].repeat(np.diff(firsts))  # of each passage in its record
        cuts = [0, *(np.flatnonzero(np.diff(reach[:-1] // BLOCK_BYTES)) + 1).tolist(), len(passages)]
        lexicon = Lexicon()
        batches = [self._tag_batch(passages[a:b], offsets[a:b], lexicon) for a, b in pairwise(cuts)]
        tagged = _joined(batches)
        tagged.tokens.document_bounds = tagged.tokens.document_bounds[firsts]
        return tagged

    def _tag_batch(self, passages: list[str], offsets: Ints, lexicon: Lexicon) -> Tagged:
        tokens, spans, scores = self.tagger.annotate(lambda tokenizer: tokenizer.cut(passages))
        assert tokens.starts is not None and tokens.ends is not None
        shifts = offsets.repeat(np.diff(tokens.sentence_bounds[tokens.document_bounds]))
        starts, ends = (np.add(edge, shifts, dtype=np.int32) for edge in (tokens.starts, tokens.ends))
        ids = lexicon.number(tokens.words())  # the tagger's own lexicon may not last to the next batch
        return Tagged(replace(tokens, lexicon=lexicon, ids=ids, starts=starts, ends=ends), spans, scores)


def _only(tagged: Tagged, kept: Bools) -> Tagged:
    tokens, (starts, ends, types, names), scores = tagged
    return Tagged(tokens, Spans(starts[kept], ends[kept], types[kept], names), scores[kept])


def _joined(batches: list[Tagged]) -> Tagged:
    tokens, spans, scores = zip(*batches)
    shifts = bounds_of(list(map(len, tokens)))
    return Tagged(
        replace(
            join_tokens(list(tokens)),
            starts=np.concatenate([part.starts for part in tokens]),
            ends=np.concatenate([part.ends for part in tokens]),
        ),
        Spans(
            np.concatenate([part.starts + shift for part, shift in zip(spans, shifts)]),
            np.concatenate([part.ends + shift for part, shift in zip(spans, shifts)]),
            np.concatenate([part.types for part in spans]),
            spans[0].names,
        ),
        np.concatenate(scores),
    )
