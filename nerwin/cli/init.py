import click

from nerwin.cli.common import encoding_option, quoted, say, show, warn
from nerwin.cli.layout import layout_options
from nerwin.data.layout_options import LayoutOptions
from nerwin.errors import ConfigError


def _complete_preset(_context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
    from nerwin.config.presets import preset_names

    return [name for name in preset_names() if name.startswith(start)]


@click.command("init", short_help="Look at a corpus and write a config for it.")
@click.argument("train")
@click.option("--dev", metavar="FILE", help="The dev file, which chooses the epoch.")
@click.option("--test", metavar="FILE", help="The test file, which is scored once.")
@click.option(
    "--preset",
    default="default",
    metavar="NAME",
    shell_complete=_complete_preset,
    help="Such as fast, english or multilingual.",
)
@click.option(
    "-o", "--output", default="nerwin.yaml", metavar="CONFIG", show_default=True, help="Must not exist yet."
)
@encoding_option
@layout_options
def command(
    train: str,
    dev: str | None,
    test: str | None,
    preset: str,
    output: str,
    encoding: str | None,
    layout: LayoutOptions,
) -> None:
    """Look at a corpus and write a short, commented config for it.

    \b
    Example:
      nerwin init train.conll --dev dev.conll --preset english
    """
    from dataclasses import asdict
    from pathlib import Path

    from nerwin.config.presets import config_text, preset_path
    from nerwin.files import STANDARD_STREAM
    from nerwin.io.corpora import read_corpus
    from nerwin.io.output_files import check_writable, writing
    from nerwin.tools.check import serious_problems, type_counts
    from nerwin.tools.train.preparation import check_trainable

    paths = {split: path for split, path in (("train", train), ("dev", dev), ("test", test)) if path}
    if STANDARD_STREAM in paths.values():
        raise ConfigError("a config cannot point to standard input; name a file")
    if output != STANDARD_STREAM:
        check_writable(output)
        if Path(output).exists():
            raise ConfigError(f"{output}: exists already; name another with --output, or delete it")
    given = {"encoding": encoding, "layout": {k: v for k, v in asdict(layout).items() if v is not None}}
    data = paths | {name: value for name, value in given.items() if value}
    preset_path(preset)  # a wrong preset is refused before a long read

    readings = {split: read_corpus([path], encoding or "utf-8", layout) for split, path in paths.items()}
    for reading in readings.values():
        for summary in reading.summaries:
            say(summary)
    training = readings.pop("train")
    check_trainable(training.corpus, train)
    for problem in serious_problems(training, readings):
        warn(problem)
    tokens, types = training.corpus.tokens, list(type_counts(training.corpus))
    listed = ", ".join(types[:12]) + "…" * (len(types) > 12)
    remark = f"{tokens.sentence_count:,} sentences, {len(tokens):,} tokens; types: {listed}"
    with writing(output) as stream:
        stream.write(config_text(preset, data, Path(output).parent, remark).encode())
    if output != STANDARD_STREAM:
        say(f"Wrote {output}. Train with:")
        show(f"nerwin train --config {quoted(output)}")
