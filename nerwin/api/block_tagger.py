"""The work on one job of input: read, parse, tokenize, tag and render. Any process can do it."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass
from itertools import chain, compress
from typing import NamedTuple

from nerwin.data.documents import Documents
from nerwin.data.entities import thousandths
from nerwin.data.tokens import Tagged
from nerwin.data.type_map import TypeMap
from nerwin.io.documents import InputOptions
from nerwin.io.documents.blocks import Block, Job, blocks_of
from nerwin.io.documents.parsing import parse_block
from nerwin.io.reading import Problem
from nerwin.io.writers import BaseWriter, Rendered
from nerwin.tagging.session import Session


class BlockResult(NamedTuple):
    data: bytes  # to be written
    problems: list[Problem]
    document_count: int
    input_bytes: int


@dataclass(frozen=True)
class BlockTagger:
    session: Session
    writer: BaseWriter
    options: InputOptions
    min_score: float
    type_map: TypeMap
    explain: bool = False

    def __call__(self, job: Job) -> list[BlockResult]:
        return list(map(self._tag, blocks_of(job, self.options)))

    def _tag(self, block: Block) -> BlockResult:
        documents, problems = parse_block(block, self.options.text_field)
        if not documents:
            return BlockResult(b"", problems, 0, block.size)
        tagged = self.session.tag(documents)
        rendered = self._render(documents, tagged)
        return BlockResult(rendered.data, [*problems, *rendered.problems], len(documents), block.size)

    def most_uncertain(self, jobs: Iterable[Job | None], count: int) -> Generator[BlockResult, None, None]:
        """A result without output for each block, and then one for each chosen sentence."""
        from nerwin.tools.active_learning import UncertaintySampler

        sampler = UncertaintySampler(self.session, count)
        for block in chain.from_iterable(blocks_of(job, self.options) for job in filter(None, jobs)):
            documents, problems = parse_block(block, self.options.text_field)
            sampler.offer(documents)
            yield BlockResult(b"", problems, len(documents), block.size)
        for chosen in sampler.best():
            rendered = self._render(chosen.documents, chosen.tagged)
            yield BlockResult(rendered.data, list(rendered.problems), 0, 0)

    def _render(self, documents: Documents, tagged: Tagged) -> Rendered:
        is_kept = None
        if self.min_score or self.type_map:
            shown_scores = thousandths(tagged.scores) / 1000
            is_kept = (shown_scores >= self.min_score) & self.type_map.keeps(tagged.spans)
            spans = self.type_map.spans(tagged.spans.only(is_kept))
            tagged = Tagged(tagged.tokens, spans, tagged.scores[is_kept])
        if not self.explain:
            return self.writer.render(documents, tagged)

        from nerwin.tools.explain import explanations

        reasons = explanations(self.session, documents)
        if is_kept is not None:
            reasons = compress(reasons, is_kept)
        return self.writer.render_explained(documents, tagged, reasons)
