"""From files of text to a file of entities: what `nerwin tag` does."""

import os
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from io import BufferedIOBase
from itertools import chain, compress, pairwise
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from nerwin.api.tagger import Tagger
from nerwin.data.arrays import Bools, Ints, bounds_of
from nerwin.data.entities import thousandths
from nerwin.data.layout_options import LayoutOptions
from nerwin.data.tokens import Spans, Tagged, Vocab
from nerwin.errors import ConfigError, DataError, place, suggest
from nerwin.files import STANDARD_STREAM, regular_file
from nerwin.io.documents import KINDS_WITH_FIELDS, InputOptions, implied_kind
from nerwin.io.documents.blocks import BLOCK_BYTES, Block, read_blocks
from nerwin.io.documents.parsing import Documents, join_tokens
from nerwin.io.documents.sources import input_files, total_bytes
from nerwin.io.input_files import AnyPath, extension, path_list
from nerwin.io.output_files import check_writable, writing
from nerwin.io.reading import Problem
from nerwin.io.writers import EXPLAINED_KINDS, FOREIGN_EXTENSIONS, OUTPUT_KINDS, BaseWriter, writer_class
from nerwin.messages import print_line
from nerwin.model.paths import check_not_model_or_corpus
from nerwin.tagging.workers import map_in_order
from nerwin.tokenize.passages import LONGEST_PASSAGE, split_passages

# MERGED: All the work on one block of input, in whichever process it lands: parsing, tagging and rendering.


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
                tagged = self.tagger.annotate(documents.tokenize)
            data = self._render(documents, tagged)
        return Rendered(data, documents.problems, count, block.size)

    def most_uncertain(self, blocks: Iterable[Block | None], count: int) -> Generator[Rendered, None, None]:
        """Nothing but its problems for each block, and then the chosen sentences."""
        from nerwin.tools.active_learning import UncertaintySampler

        shortlist = UncertaintySampler(self.tagger, count)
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
        from nerwin.io.writers.explained import render_explained
        from nerwin.tools.explain import explanations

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
        vocab = Vocab()
        batches = [self._tag_batch(passages[a:b], offsets[a:b], vocab) for a, b in pairwise(cuts)]
        tagged = _joined(batches)
        tagged.tokens.document_bounds = tagged.tokens.document_bounds[firsts]
        return tagged

    def _tag_batch(self, passages: list[str], offsets: Ints, vocab: Vocab) -> Tagged:
        tokens, spans, scores = self.tagger.annotate(lambda tokenizer: tokenizer.tokenize(passages))
        assert tokens.starts is not None and tokens.ends is not None
        shifts = offsets.repeat(np.diff(tokens.sentence_bounds[tokens.document_bounds]))
        starts, ends = (np.add(edge, shifts, dtype=np.int32) for edge in (tokens.starts, tokens.ends))
        ids = vocab.number(tokens.words())  # the tagger's own vocab may not last to the next batch
        return Tagged(replace(tokens, vocab=vocab, ids=ids, starts=starts, ends=ends), spans, scores)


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


# MERGED: The progress of a `tag` run: what was skipped and, once the run proves long, a bar.

LONG_RUN = 1.0  # seconds


class Progress:
    def __init__(self, report: Callable[[str], None], measure: Callable[[], int | None] | None) -> None:
        """`measure` gives the input's bytes, if they are known. Without it there is no bar."""
        self.report, self.measure = report, measure
        self.problems = self.done = 0
        self.began = monotonic()
        self.bar: Any = None
        self.last: Problem | None = None
        self.repeats = 0  # of the last problem's cause, on the lines right below it

    def advance(self, size: int) -> None:
        self.done += size
        if self.bar is not None:
            self.bar.update(min(self.done, self.bar.total or self.done) - self.bar.n)
        elif self.measure and monotonic() - self.began > LONG_RUN:
            from tqdm import tqdm

            total = self.measure()
            initial = min(self.done, total or self.done)
            self.bar = tqdm(
                desc="tagging", total=total, initial=initial, unit="B", unit_scale=True, leave=False
            )

    def note(self, problem: Problem) -> None:
        """Name the problem. A run of lines with one fault, as a wrong --text-field gives, takes two lines."""
        self.problems += 1
        last = self.last
        if last and last.line and last._replace(line=last.line + self.repeats + 1) == problem:
            self.repeats += 1
            return
        self._end_run()
        self.last = problem
        where = f"{place(problem.file, problem.line)}: skipped: " if problem.line else ""
        self._say(where + problem.message)

    def close(self) -> None:
        self._end_run()
        if self.bar is not None:
            self.bar.close()

    def _end_run(self) -> None:
        if self.last and self.repeats:
            through = f"-{self.last.line + self.repeats}" if self.repeats > 1 else ""
            self._say(f"{place(self.last.file, self.last.line + 1)}{through}: skipped for the same reason")
        self.repeats = 0

    def _say(self, message: str) -> None:
        if self.bar is not None:
            self.bar.clear()
        self.report(message)


def tag_files(
    tagger: Tagger,
    paths: AnyPath | Sequence[AnyPath],
    output: AnyPath = STANDARD_STREAM,
    *,
    input_kind: str | None = None,
    output_kind: str | None = None,
    text_field: str = "text",
    encoding: str = "utf-8",
    layout: LayoutOptions | None = None,
    min_score: float = 0.0,
    explain: bool = False,
    uncertain: int | None = None,
    workers: int | None = 1,
    report: Callable[[str], None] = print_line,
    progress_bar: bool = False,
) -> int:
    """Tag files and folders into `output`, and return how many records and files had to be skipped.

    Each of those is named to `report`. If there are any, an earlier `output` is kept and `DataError` raised.
    Kinds follow the extensions unless given. `workers=None` picks a number to suit the input; with any
    but 1, a script needs an `if __name__ == "__main__":` guard.
    `explain` adds the reasons for each entity. `uncertain` writes only so many sentences, those most worth
    labelling, and uses one process.
    """
    named = path_list(paths)
    output = os.fspath(output)
    options = InputOptions(input_kind, text_field, encoding, layout or LayoutOptions())
    output_kind = output_kind or _implied_output_kind(output)
    _check(options, output, output_kind, min_score, workers)
    check_not_model_or_corpus(output, tagger.model)
    if explain and output_kind not in EXPLAINED_KINDS:
        raise ConfigError(
            f"{output_kind} has no place for explanations; use --explain with --to text or jsonl"
        )
    if explain and uncertain is not None:
        raise ConfigError("--explain and --uncertain do not go together; run one, then the other")
    if not (files := input_files(named, output)):
        raise DataError(f"{', '.join(named)}: there is no file to tag")
    with_fields = options.have_fields(files)

    with writing(output) as stream:
        terminal = stream.isatty()
        colour = terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        writer = writer_class(output_kind)(tagger.model.fields, with_fields, terminal, colour)
        measure = (
            partial(total_bytes, files) if progress_bar and not terminal and sys.stderr.isatty() else None
        )
        with closing(Progress(report, measure)) as progress:
            # Which sentences are chosen depends on where blocks end, so that must not follow a pipe's pauses.
            blocks = read_blocks(files, options, eager=uncertain is None)
            first, blocks = _first_record(blocks, text_field, progress) if with_fields else (None, blocks)
            opening = writer.begin(first)
            work = BlockTagger(tagger, writer, text_field, min_score, explain)
            results = (
                map_in_order(work, blocks, workers)
                if uncertain is None
                else work.most_uncertain(blocks, uncertain)
            )
            with closing(results):
                _write(stream, opening, results, writer, progress)
        earlier = None if output == STANDARD_STREAM else regular_file(output, sys.stdout)
        if progress.problems and earlier and earlier.st_size:
            raise DataError(
                f"{describe_skipped(progress.problems)}, so {output} is left as it was; "
                "mend the input, or remove that file to get an incomplete output"
            )
    return progress.problems


def describe_skipped(count: int) -> str:
    what = "1 line, record or file was" if count == 1 else f"{count:,} lines, records or files were"
    return f"{what} skipped in whole or in part"


def _implied_output_kind(output: str) -> str:
    ending = extension(output)
    if ending in FOREIGN_EXTENSIONS:
        raise ConfigError(
            f"{output}: nerwin does not write .{ending} files; "
            "use an extension such as .jsonl, .csv or .txt, or say what to write with --to"
        )
    return implied_kind(output, OUTPUT_KINDS)


def _check(options: InputOptions, output: str, kind: str, min_score: float, workers: int | None) -> None:
    options.check()
    if kind not in OUTPUT_KINDS:
        raise ConfigError(f"unknown kind {kind!r}; {suggest(kind, OUTPUT_KINDS)}")
    if not 0 <= min_score <= 1:
        raise ConfigError(f"the minimum score must be from 0 to 1, not {min_score}")
    if workers is not None and workers < 1:
        raise ConfigError(f"there must be 1 worker or more, not {workers}")
    if output != STANDARD_STREAM:
        check_writable(output)


def _first_record(
    blocks: Iterator[Block | None], text_field: str, progress: Progress
) -> tuple[Documents | None, Iterator[Block | None]]:
    """The documents that begin with the first record, if that has fields, and the blocks from there on."""
    for block in filter(None, blocks):
        if block.kind not in KINDS_WITH_FIELDS:
            return None, chain([block], blocks)
        problems = []
        for part in block.parts:
            documents = Documents.of(block._replace(parts=[part]), text_field)
            if documents.fields:
                return documents, chain([block], blocks)
            problems += documents.problems
        for problem in problems:
            progress.note(problem)
        progress.advance(block.size)
    return None, blocks


def _write(
    stream: BufferedIOBase,
    opening: bytes,
    results: Iterable[Rendered],
    writer: BaseWriter,
    progress: Progress,
) -> None:
    documents, started = 0, False
    for result in results:
        for problem in result.problems:
            progress.note(problem)
        if result.data:
            stream.write(writer.separator if started else opening)
            stream.write(result.data)
            stream.flush()
            started = True
        documents += result.documents
        progress.advance(result.size)
    if progress.problems and not documents:  # an earlier output is worth more than an empty one
        raise DataError("nothing could be tagged, so nothing was written")
    stream.write(writer.closing if started else opening + writer.closing)
    stream.flush()
