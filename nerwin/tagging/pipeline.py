"""From files of text to a file of entities: what `nerwin tag` does."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from io import BufferedIOBase
from itertools import chain

from nerwin.errors import ConfigError, DataError, suggest
from nerwin.formats.files import (
    STANDARD_STREAM,
    AnyPath,
    check_writable,
    extension,
    path_list,
    regular_file,
    writing,
)
from nerwin.formats.inputs import KINDS_WITH_FIELDS, InputOptions, implied_kind
from nerwin.formats.inputs.blocks import Block, read_blocks
from nerwin.formats.inputs.documents import Documents
from nerwin.formats.inputs.sources import input_files, total_bytes
from nerwin.formats.layout_options import LayoutOptions
from nerwin.formats.writers import EXPLAINED_KINDS, FOREIGN_EXTENSIONS, OUTPUT_KINDS, BaseWriter, writer_class
from nerwin.messages import print_line
from nerwin.model.file import check_not_model_or_corpus
from nerwin.tagging.block_tagger import BlockTagger, Rendered
from nerwin.tagging.progress import Progress
from nerwin.tagging.tagger import Tagger
from nerwin.tagging.workers import map_in_order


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
