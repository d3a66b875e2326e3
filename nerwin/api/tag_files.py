"""From files of text to a file of entities: what `nerwin tag` does.

The files are read as a stream of blocks. A `BlockTagger` turns each block into output, possibly in another
process, and the results are written in order.
"""

import os
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from io import BufferedIOBase
from itertools import chain

from nerwin.api.block_tagger import BlockResult, BlockTagger
from nerwin.api.progress import Progress
from nerwin.api.tagger import Tagger
from nerwin.data.documents import Fields
from nerwin.data.layout_options import LayoutOptions
from nerwin.data.type_map import TypeMap
from nerwin.errors import ConfigError, DataError, suggest
from nerwin.files import STANDARD_STREAM, copies_of_output, regular_file
from nerwin.io.documents import KINDS_WITH_FIELDS, InputOptions, implied_kind
from nerwin.io.documents.blocks import Job, blocks_of, read_blocks, read_jobs, total_bytes
from nerwin.io.documents.parsing import parse_block
from nerwin.io.input_files import AnyPath, extension, find_files, is_zipped, path_list
from nerwin.io.output_files import check_not_input, check_writable, writing
from nerwin.io.writers import EXPLAINED_KINDS, FOREIGN_EXTENSIONS, OUTPUT_KINDS, BaseWriter, writer_class
from nerwin.messages import print_line
from nerwin.model.paths import check_not_model_or_corpus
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
    rename: Mapping[str, str] | None = None,
    types: str | Sequence[str] | None = None,
    explain: bool = False,
    uncertain: int | None = None,
    workers: int | None = 1,
    report: Callable[[str], None] = print_line,
    progress_bar: bool = False,
) -> int:
    """Tag files and folders into `output`, and return how many records and files had to be skipped.

    `report` gets a message for each of those. If there are any and `output` already has content, that
    content is kept and `DataError` is raised.
    Kinds follow the file extensions unless they are given. `workers=None` picks a number that suits the
    input. With any value but 1, a script needs an `if __name__ == "__main__":` guard.
    `rename` and `types` are the command's `--map` and `--types`.
    `explain` adds the reasons for each entity. `uncertain` writes only that many sentences, those most worth
    labelling, and uses one process.
    """
    output = os.fspath(output)
    options = InputOptions(input_kind, text_field, encoding, layout or LayoutOptions())
    output_kind = output_kind or _implied_output_kind(output)
    options.check()
    _check_arguments(output_kind, min_score, workers)
    type_map = TypeMap.of_keywords(rename, types)
    type_map.check(tagger.model.types, "the model")
    if output_kind == "parquet" and is_zipped(output):
        raise ConfigError(f"{output}: Parquet is compressed already; leave out .gz")
    if output != STANDARD_STREAM:
        check_writable(output)
    check_not_model_or_corpus(output, tagger.model)
    if explain:
        _check_can_explain(output_kind, uncertain)
    files = _input_files(path_list(paths), output)
    with_fields = options.have_fields(files)

    with writing(output) as stream:
        terminal = stream.isatty()
        colour = terminal and _colour_is_wanted()
        writer = writer_class(output_kind)(tagger.model.fields, with_fields, terminal, colour)
        writer.prepare(files, options, whole_records=uncertain is None)
        with_bar = progress_bar and not terminal and sys.stderr.isatty()
        with closing(Progress(report, files, with_bar)) as progress:
            # Which sentences are chosen depends on where blocks end, so that must not follow a pipe's pauses.
            jobs = read_jobs(files, options) if uncertain is None else read_blocks(files, options)
            first_fields = None
            if with_fields:
                first_fields, jobs = _peek_at_fields(jobs, options, progress)
            opening = writer.begin(first_fields)
            block_tagger = BlockTagger(tagger.session, writer, options, min_score, type_map, explain)
            if uncertain is None:
                results = _tag_in_order(block_tagger, jobs, workers, files[0])
            else:
                results = block_tagger.most_uncertain(jobs, uncertain)
            with closing(results), writer.sink(stream) as sink:
                _write(sink, opening, results, writer, progress)
        if progress.problem_count and _has_content(output):
            raise DataError(
                f"{describe_skipped(progress.problem_count)}, so {output} is left as it was; "
                "fix the input, or remove that file to get an incomplete output"
            )
    return progress.problem_count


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


def _check_arguments(output_kind: str, min_score: float, workers: int | None) -> None:
    if output_kind not in OUTPUT_KINDS:
        raise ConfigError(f"unknown kind {output_kind!r}; {suggest(output_kind, OUTPUT_KINDS)}")
    if not 0 <= min_score <= 1:
        raise ConfigError(f"the minimum score must be from 0 to 1, not {min_score}")
    if workers is not None and workers < 1:
        raise ConfigError(f"there must be 1 worker or more, not {workers}")


def _check_can_explain(output_kind: str, uncertain: int | None) -> None:
    if output_kind not in EXPLAINED_KINDS:
        raise ConfigError(
            f"{output_kind} has no place for explanations; use --explain with --to text or jsonl"
        )
    if uncertain is not None:
        raise ConfigError("--explain and --uncertain cannot be used together; run one, then the other")


def _input_files(paths: Sequence[str], output: str) -> list[str]:
    """The files that the paths name. The output may not replace one of them, nor be appended to one."""
    files = list(find_files(paths))
    if copies := copies_of_output(output, files):
        check_not_input(output, set(copies) & set(paths))
        # The file of a redirection is safe to skip, because the shell has already emptied it.
        if output != STANDARD_STREAM and total_bytes([output]) != 0:
            raise ConfigError(f"{output}: is in an input folder; remove it first, or name another output")
        files = [file for file in files if file not in copies]
    if not files:
        raise DataError(f"{', '.join(paths)}: there is no file to tag")
    return files


def _colour_is_wanted() -> bool:
    return not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def _has_content(output: str) -> bool:
    if output == STANDARD_STREAM:
        return False
    status = regular_file(output, sys.stdout)
    return status is not None and status.st_size > 0


def _peek_at_fields(
    jobs: Iterator[Job | None], options: InputOptions, progress: Progress
) -> tuple[Fields | None, Iterator[Job | None]]:
    """Fields that start with the first record's, if it has any, and the jobs from that record on."""
    for job in filter(None, jobs):
        blocks = iter(blocks_of(job, options))
        for block in blocks:
            if block.kind not in KINDS_WITH_FIELDS:
                return None, chain([block], blocks, jobs)
            problems = []
            for part in block.parts:
                parsed = parse_block(block._replace(parts=[part]), options.text_field)
                if parsed.documents:
                    return parsed.documents.fields, chain([block], blocks, jobs)
                problems += parsed.problems
            for problem in problems:
                progress.note(problem)
            progress.advance(block.size)
    return None, jobs


def _tag_in_order(
    block_tagger: BlockTagger, jobs: Iterator[Job | None], workers: int | None, first_file: str
) -> Generator[BlockResult, None, None]:
    # A pipe is read by a thread, and workers cannot be forked once that runs.
    warm_up = regular_file(first_file, sys.stdin) is not None and first_file != STANDARD_STREAM
    with closing(map_in_order(block_tagger, jobs, workers, short_jobs=True, warm_up=warm_up)) as results:
        yield from chain.from_iterable(results)


def _write(
    stream: BufferedIOBase,
    opening: bytes,
    results: Iterable[BlockResult],
    writer: BaseWriter,
    progress: Progress,
) -> None:
    """Write each result as it comes. The opening waits for the first, so a failed run writes nothing."""
    document_count = 0
    has_started = False
    for result in results:
        for problem in result.problems:
            progress.note(problem)
        if result.data:
            stream.write(writer.separator if has_started else opening)
            stream.write(result.data)
            stream.flush()
            has_started = True
        document_count += result.document_count
        progress.advance(result.input_bytes)
    if progress.problem_count and not document_count:  # an earlier output is worth more than an empty one
        raise DataError("nothing could be tagged, so nothing was written")
    if not has_started:
        stream.write(opening)
    stream.write(writer.closing)
    stream.flush()
