"""The work on one block of input: parse, tokenize, tag and render. Any process can do it."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

from nerwin.data.documents import Documents
from nerwin.data.entities import thousandths
from nerwin.data.tokens import Tagged
from nerwin.io.documents.blocks import Block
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
    text_field: str
    min_score: float
    explain: bool = False

    def __call__(self, block: Block) -> BlockResult:
        documents, problems = parse_block(block, self.text_field)
        if not documents:
            return BlockResult(b"", problems, 0, block.size)
        tagged = self.session.tag(documents)
        rendered = self._render(documents, tagged)
        return BlockResult(rendered.data, [*problems, *rendered.problems], len(documents), block.size)

    def most_uncertain(
        self, blocks: Iterable[Block | None], count: int
    ) -> Generator[BlockResult, None, None]:
        """A result without output for each block, and then one for each chosen sentence."""
        from nerwin.tools.active_learning import UncertaintySampler

        sampler = UncertaintySampler(self.session, count)
        for block in filter(None, blocks):
            documents, problems = parse_block(block, self.text_field)
            sampler.offer(documents)
            yield BlockResult(b"", problems, len(documents), block.size)
        for chosen in sampler.best():
            rendered = self._render(chosen.documents, chosen.tagged)
            yield BlockResult(rendered.data, list(rendered.problems), 0, 0)

    def _render(self, documents: Documents, tagged: Tagged) -> Rendered:
        is_kept = None
        if self.min_score:
            shown_scores = thousandths(tagged.scores) / 1000
            is_kept = shown_scores >= self.min_score
            tagged = Tagged(tagged.tokens, tagged.spans.only(is_kept), tagged.scores[is_kept])
        if not self.explain:
            return self.writer.render(documents, tagged)

        from nerwin.tools.explain import explanations

        reasons = explanations(self.session, documents)
        if is_kept is not None:
            reasons = compress(reasons, is_kept)
        return self.writer.render_explained(documents, tagged, reasons)
