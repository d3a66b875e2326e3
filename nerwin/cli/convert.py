import click

from nerwin.cli.common import encoding_option, say, warn
from nerwin.cli.layout import layout_options
from nerwin.data.layout_options import SCHEME_NAMES
from nerwin.errors import ConfigError, place
from nerwin.files import STANDARD_STREAM
from nerwin.io.corpora import KINDS, LayoutOptions, read_corpus
from nerwin.io.output_files import check_not_input, check_writable, writing
from nerwin.terminal import printable

KIND = click.Choice(KINDS, case_sensitive=False)


@click.command("convert", short_help="Write a corpus in another format or tag scheme.")
@click.argument("file")
@click.option("--to", "output_kind", type=KIND, required=True, help="What to write.")
@click.option("--from", "input_kind", type=KIND, help="What the input is.  [default: found out]")
@click.option(
    "--scheme",
    type=click.Choice(SCHEME_NAMES, case_sensitive=False),
    help="The tags that --to conll writes.  [default: iob2]",
)
@click.option("-o", "--output", default=STANDARD_STREAM, metavar="FILE", help="[default: standard output]")
@encoding_option
@layout_options
def command(
    file: str,
    output_kind: str,
    input_kind: str | None,
    scheme: str | None,
    output: str,
    encoding: str | None,
    layout: LayoutOptions,
) -> None:
    """Write a corpus in another format or tag scheme.

    Each entity that cannot be kept as it is gets a line on standard error.
    The options from --separator on are for conll input whose layout is not found by itself.

    \b
    Examples:
      nerwin convert export.json --to conll --output train.conll
      nerwin convert train.conll --to conll --scheme iobes
    """
    from nerwin.model.paths import check_not_model_or_corpus
    from nerwin.tools.convert import converted, merged_spans

    if scheme and output_kind != "conll":
        raise ConfigError(f"--scheme is for --to conll; {output_kind} holds spans, not tags")
    if output != STANDARD_STREAM:
        check_writable(output)
    check_not_input(output, [file])
    check_not_model_or_corpus(output, None)
    corpus, summaries, problems = read_corpus([file], encoding or "utf-8", layout, input_kind)
    for summary in summaries:
        say(summary)
    pieces = converted(corpus, output_kind, scheme := scheme or "iob2")
    with writing(output) as stream:
        if stream.isatty():
            pieces = (printable(piece.decode()).encode() for piece in pieces)
        stream.writelines(pieces)
        stream.flush()
    for problem in problems + merged_spans(corpus, scheme):
        warn(f"{place(problem.file, problem.line)}: {problem.message}")
