"""The `nerwin init` command."""

from typing import TYPE_CHECKING, Any

import click

from nerwin.cli.options import (
    CommandWithLayout,
    complete_preset,
    encoding_option,
    given_layout,
    layout_options,
)
from nerwin.cli.output import (
    say,
    suggest_training,
    warn,
)
from nerwin.data.layout_options import LayoutOptions
from nerwin.errors import ConfigError

if TYPE_CHECKING:
    from nerwin.data.corpus import Corpus

_SHOWN_TYPES = 12


@click.command("init", cls=CommandWithLayout, short_help="Inspect a corpus and write a config for it.")
@click.argument("train")
@click.option("--dev", metavar="FILE", help="The dev file, which selects the best epoch.")
@click.option("--test", metavar="FILE", help="The test file, which is scored once.")
@click.option("--unlabelled", metavar="TEXT", help="A file or folder of raw text, to learn from too.")
@click.option(
    "--preset",
    default="default",
    metavar="NAME",
    shell_complete=complete_preset,
    help="The settings to start from, such as fast, english or multilingual.",
)
@click.option(
    "-o",
    "--output",
    default="nerwin.yaml",
    metavar="CONFIG",
    show_default=True,
    help="The config to write, which must not exist yet.",
)
@encoding_option
@layout_options
def command(
    train: str,
    dev: str | None,
    test: str | None,
    unlabelled: str | None,
    preset: str,
    output: str,
    encoding: str | None,
    layout: LayoutOptions,
) -> None:
    """Inspect a corpus and write a short, commented config for it.

    \b
    Examples:
      nerwin init train.conll --dev dev.conll --preset english
      nerwin init export.json --unlabelled articles/
    """
    from pathlib import Path

    from nerwin.config.presets import config_text, preset_path
    from nerwin.files import STANDARD_STREAM
    from nerwin.io.corpora import read_corpus
    from nerwin.io.output_files import check_writable, writing
    from nerwin.tools.check import serious_problems
    from nerwin.tools.train.preparation import check_trainable

    paths = {split: path for split, path in (("train", train), ("dev", dev), ("test", test)) if path}
    if STANDARD_STREAM in (*paths.values(), unlabelled):
        raise ConfigError("a config cannot point to standard input; name a file")
    if output != STANDARD_STREAM:
        check_writable(output)
        if Path(output).exists():
            raise ConfigError(f"{output}: exists already; name another with --output, or delete it")
    if unlabelled and not Path(unlabelled).exists():
        raise ConfigError(f"--unlabelled: there is no file {unlabelled}")
    preset_path(preset)  # a wrong preset is refused before a long read

    readings = {split: read_corpus([path], encoding or "utf-8", layout) for split, path in paths.items()}
    for reading in readings.values():
        for summary in reading.summaries:
            say(summary)
    training = readings.pop("train")
    check_trainable(training.corpus, train)
    for problem in serious_problems(training, readings):
        warn(problem)

    data: dict[str, Any] = dict(paths)
    if unlabelled:
        data["unlabelled"] = unlabelled
    if encoding:
        data["encoding"] = encoding
    if given_layout(layout):
        data["layout"] = given_layout(layout)
    text = config_text(preset, data, Path(output).parent, _summary(training.corpus))
    with writing(output) as stream:
        stream.write(text.encode())
    if output != STANDARD_STREAM:
        suggest_training(output)


def _summary(corpus: "Corpus") -> str:
    from nerwin.tools.check import type_counts

    types = list(type_counts(corpus))
    listed = ", ".join(types[:_SHOWN_TYPES])
    if len(types) > _SHOWN_TYPES:
        listed += "…"
    return f"{corpus.tokens.sentence_count:,} sentences, {len(corpus.tokens):,} tokens; types: {listed}"
