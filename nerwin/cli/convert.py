"""The `nerwin convert` command."""

from typing import TYPE_CHECKING

import click

from nerwin.cli.corpus_options import corpus_format_option
from nerwin.cli.options import (
    CommandWithLayout,
    encoding_option,
    layout_options,
    type_options,
)
from nerwin.cli.output import (
    say,
    warn,
)
from nerwin.data.layout_options import SCHEME_NAMES, LayoutOptions
from nerwin.errors import ConfigError, place
from nerwin.files import STANDARD_STREAM
from nerwin.io.formats import TAGGED_KINDS, WRITTEN_KINDS
from nerwin.io.output_files import check_not_input, check_writable, writing
from nerwin.terminal import printable

if TYPE_CHECKING:
    from nerwin.data.type_map import TypeMap


@click.command("convert", cls=CommandWithLayout, short_help="Write a corpus in another format or tag scheme.")
@click.argument("file")
@click.option(
    "--to",
    "output_kind",
    type=click.Choice(WRITTEN_KINDS, case_sensitive=False),
    required=True,
    help="The output format.",
)
@corpus_format_option
@click.option(
    "--scheme",
    type=click.Choice(SCHEME_NAMES, case_sensitive=False),
    help="The tag scheme of --to conll and huggingface.  [default: iob2]",
)
@click.option("-o", "--output", default=STANDARD_STREAM, metavar="FILE", help="[default: standard output]")
@type_options
@encoding_option
@layout_options
def command(
    file: str,
    output_kind: str,
    kind: str | None,
    scheme: str | None,
    output: str,
    type_map: "TypeMap",
    encoding: str | None,
    layout: LayoutOptions,
) -> None:
    """Write a corpus in another format or tag scheme.

    Each entity that cannot be kept unchanged is reported on standard error.

    \b
    Examples:
      nerwin convert export.json --to conll --output train.conll
      nerwin convert train.conll --to conll --scheme iobes
      nerwin convert train.conll --to huggingface --map PER=PERSON --output train.jsonl
    """
    from nerwin.io.corpora import companions, read_corpus
    from nerwin.model.paths import check_not_model_or_corpus
    from nerwin.tools.convert import converted, merged_spans

    if scheme and output_kind not in TAGGED_KINDS:
        raise ConfigError(f"--scheme is for --to conll and huggingface; {output_kind} holds spans, not tags")
    if output != STANDARD_STREAM:
        check_writable(output)
    check_not_input(output, [file, *companions(file)])
    check_not_model_or_corpus(output, None)
    scheme = scheme or "iob2"
    corpus, summaries, problems = read_corpus([file], encoding or "utf-8", layout, kind)
    for summary in summaries:
        say(summary)
    type_map.check(corpus.used_types, file)
    corpus = type_map.corpus(corpus)
    chunks = converted(corpus, output_kind, scheme)
    with writing(output) as stream:
        if stream.isatty() and output_kind == "docbin":
            raise ConfigError("a DocBin is not text; name a file with --output, such as train.spacy")
        if stream.isatty():
            chunks = (printable(chunk.decode()).encode() for chunk in chunks)
        stream.writelines(chunks)
        stream.flush()
    for problem in problems + merged_spans(corpus, scheme):
        warn(f"{place(problem.file, problem.line)}: {problem.message}")
