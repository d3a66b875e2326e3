"""F1 beside CRFsuite, as the mean of several seeds.

table       each preset on the seven corpora
few_labels  a few labelled sentences, with and without the rest as unlabelled text
few_dev     uner-sv-talbanken, whose dev file has 23 entities, seed by seed
frames      first names in greetings and the like, with a conll2003 model
choices     each loss, regularizer and source of negatives, on conll2003
robustness  conll2003 in lower, upper and title case, and without full stops
confidence  expected calibration error of the entities' scores, in ten bins
gate        the share of windows that the gate skips, and what it does to F1
"""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from statistics import mean
from tempfile import TemporaryDirectory

import numpy as np
from common import (
    PRESETS,
    TRAINERS,
    UNSEEN,
    Splits,
    config,
    crfsuite_f1s,
    parser,
    print_header,
    print_row,
)
from few_labels import draw, standing_alone
from frames import frame_sentences

import nerwin
from nerwin.data.labels import LabelSet
from nerwin.data.tokens import Spans, Vocab
from nerwin.evaluation.scores import are_right, score
from nerwin.tagging.pipeline import Pipeline
from nerwin.training.losses import LOSSES
from nerwin.training.regularizers import REGULARIZERS

COLUMNS = ("CRFsuite", "fast", "default", "default+text", "vectors", "vectors+text")
UNTITLED = {"a", "an", "the", "and", "or", "but", "of", "in", "on", "at", "to", "for", "by", "as", "n't"}


def f1(tagger, corpus):
    return 100 * score(corpus.spans, tagger.predict(corpus.tokens).spans).f1


def trained(splits, preset, seed, *overrides):
    return nerwin.train(config(preset), [*splits.overrides(), f"training.seed={seed}", *overrides])


def nerwin_run(splits, split, preset, overrides, seed):
    tagger = trained(splits, preset, seed, *overrides)
    return f1(tagger, splits.read(split)), tagger.model.metadata.zero_share


def column_run(splits, split, column, size, overrides, seed):
    """The F1 of one column. With a size, the seed also draws the sentences, and there is no dev file."""
    train, test = splits.read("train"), splits.read(split)
    with TemporaryDirectory() as folder:
        if size:
            train, labelled, text = draw(train, size, seed, folder)
            test = standing_alone(test)
            overrides = [f"data.train={labelled}", "data.dev=", "data.encoding=utf-8", *overrides]
            if column.endswith("+text"):
                overrides.append(f"data.unlabelled={text}")
        if column == "CRFsuite":
            return [crfsuite_f1s(algorithm, train, test)[0] for algorithm in TRAINERS]
        preset = column.removesuffix("+text").replace("vectors", splits.preset)
        return [f1(trained(splits, preset, seed, *overrides), test)]


def best_mean(jobs):
    """The mean over the seeds; for CRFsuite, that of its better trainer."""
    return float(np.mean([job.result() for job in jobs], axis=0).max())


def print_columns(pool, options, columns, size):
    jobs = {
        name: [
            [
                pool.submit(
                    column_run, Splits(options.corpora / name), options.split, column, size, options.set, seed
                )
                for seed in (options.seeds if size or column != "CRFsuite" else [0])
            ]
            for column in columns
        ]
        for name in (UNSEEN if options.unseen else PRESETS)
    }
    print_header(f"{size:,} sentences" if size else "whole corpus", *columns)
    rows = []
    for name, row in jobs.items():
        rows.append(list(map(best_mean, row)))
        print_row(name, *rows[-1])
    print_row("mean", *map(mean, zip(*rows)))


def table(pool, options):
    print_columns(pool, options, [column for column in options.columns if "+" not in column], size=None)


def few_labels(pool, options):
    for size in options.sizes:
        print_columns(pool, options, [column for column in options.columns if column != "fast"], size)


def few_dev(pool, options):
    splits = Splits(options.corpora / "uner-sv-talbanken")
    jobs = [pool.submit(nerwin_run, splits, "test", "default", options.set, seed) for seed in range(5)]
    print_header("seed", *range(5))
    print_row("test F1", *(job.result()[0] for job in jobs))


def jobs_by_preset(pool, options, run):
    """For each preset, a job for each seed that calls `run` on conll2003."""
    splits = Splits(options.corpora / "conll2003")
    return {
        preset: [pool.submit(run, splits, options.split, preset, options.set, seed) for seed in options.seeds]
        for preset in options.presets
    }


def frames_run(splits, split, preset, overrides, seed):
    tagger = trained(splits, preset, seed, *overrides)
    return 100 * mean(
        [(entity.text, entity.label) for entity in tagger.tag(text)] == [(name, "PER")]
        for text, name in frame_sentences(split)
    )


def frames(pool, options):
    jobs = jobs_by_preset(pool, options, frames_run)
    print_header("preset", "% of sentences with exactly the name")
    for preset, seeds in jobs.items():
        print_row(preset, mean(job.result() for job in seeds))


def choices(pool, options):
    splits = Splits(options.corpora / "conll2003")
    runs = {f"`loss: {name}`": ("default", [f"loss={name}"]) for name in LOSSES}
    runs |= {
        f"`regularizer: {name}`": ("default", [f"regularizer={name}"]) for name in list(REGULARIZERS)[1:]
    }
    for setting in ("source=labels", "source=windows", "source=both", "source=sequences", "sampler=uniform"):
        runs[f"`negatives.{setting.replace('=', ': ')}`"] = ("default", [f"loss.negatives.{setting}"])
    runs |= {
        f"`activation: {name}`": ("default", [f"model.activation={name}"]) for name in ("tanh", "sigmoid")
    }
    runs["`hidden: 0` (softmax.yaml)"] = ("softmax", [])
    jobs = {
        name: [pool.submit(nerwin_run, splits, options.split, *run, seed) for seed in options.seeds]
        for name, run in runs.items()
    }
    print_header("choice", "F1", "weights at zero")
    for name, seeds in jobs.items():
        scores, zeros = zip(*(job.result() for job in seeds))
        print_row(name, mean(scores), f"{mean(zeros):.0%}")


def recased(corpus, change):
    vocab = Vocab()
    ids = vocab.number(list(map(change, corpus.tokens.vocab.words)))[corpus.tokens.ids]
    return replace(corpus, tokens=replace(corpus.tokens, vocab=vocab, ids=ids))


def titled(word):
    return word if word in UNTITLED else word[0].upper() + word[1:]


def without_stops(corpus):
    tokens, spans, bounds = corpus.tokens, corpus.spans, corpus.tokens.sentence_bounds
    lasts = bounds[1:][np.diff(bounds) > 1] - 1
    gone = lasts[
        (tokens.ids[lasts] == tokens.vocab.ids["."]) & (LabelSet.encode(spans, len(tokens))[lasts] == 0)
    ]
    starts, ends, bounds = (
        places - gone.searchsorted(places) for places in (spans.starts, spans.ends, bounds)
    )
    tokens = replace(tokens, ids=np.delete(tokens.ids, gone), sentence_bounds=bounds)
    return replace(corpus, tokens=tokens, spans=Spans(starts, ends, spans.types, spans.names))


def robustness_run(splits, split, preset, overrides, seed):
    tagger, corpus = trained(splits, preset, seed, *overrides), splits.read(split)
    cases = [recased(corpus, change) for change in (str.lower, str.upper, titled)]
    return [f1(tagger, text) for text in (corpus, *cases, without_stops(corpus))]


def robustness(pool, options):
    jobs = jobs_by_preset(pool, options, robustness_run)
    print_header("preset", "as written", "lower case", "upper case", "title case", "no full stops")
    for preset, seeds in jobs.items():
        print_row(preset, *map(mean, zip(*(job.result() for job in seeds))))


def confidence_run(splits, split, loss, seed):
    corpus = splits.read(split)
    _, spans, scores = trained(splits, "default", seed, f"loss={loss}").predict(corpus.tokens)
    gaps = np.bincount(np.minimum(10 * scores, 9).astype(int), scores - are_right(spans, corpus.spans))
    return float(np.abs(gaps).sum() / len(scores))


def confidence(pool, options):
    jobs = {
        (name, loss): [
            pool.submit(confidence_run, Splits(options.corpora / name), options.split, loss, seed)
            for seed in options.seeds
        ]
        for name in ("conll2003", "ncbi-disease", "uner-da-ddt")
        for loss in ("max_margin", "cross_entropy")
    }
    print_header("corpus", "loss", "calibration error")
    for row, seeds in jobs.items():
        print_row(*row, f"{mean(job.result() for job in seeds):.3f}")


def gate_run(splits, split, preset, overrides, seed):
    """For each scored corpus. A conll2003 model is also scored on two other domains."""
    tagger = trained(splits, preset, seed, *overrides)
    without = nerwin.Tagger(replace(tagger.model, gate=None))
    corpora = {splits.folder.name: splits.read(split)}
    if splits.folder.name == "conll2003":
        corpora["wikigold"] = Splits(splits.folder.with_name("wikigold")).read("train")
        corpora["btc"] = Splits(splits.folder.with_name("btc")).read("test")
    return {
        name: (
            Pipeline(tagger.model, corpus.tokens.vocab).skipped_share(corpus.tokens),
            f1(tagger, corpus) - f1(without, corpus),
        )
        for name, corpus in corpora.items()
    }


def gate(pool, options):
    runs = [(name, "default") for name in PRESETS]
    runs += [("conll2003", preset) for preset in options.presets if preset != "default"]
    jobs = [
        (
            preset,
            pool.submit(gate_run, Splits(options.corpora / name), options.split, preset, options.set, seed),
        )
        for name, preset in runs
        for seed in options.seeds
    ]
    print_header("corpus", "preset", "windows skipped", "change in F1")
    for preset, job in jobs:
        for name, (share, change) in job.result().items():
            print_row(name, preset, f"{share:.0%}", change)


def main():
    every_part = (table, few_labels, few_dev, frames, choices, robustness, confidence, gate)
    parts = {part.__name__: part for part in every_part}
    arguments = parser(__doc__, list(parts))
    arguments.add_argument(
        "--split", default="test", choices=["dev", "test"], help="choose on dev, report on test"
    )
    arguments.add_argument("--seeds", type=lambda count: range(int(count)), default=range(3), help="how many")
    arguments.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="for every nerwin run"
    )
    arguments.add_argument(
        "--presets", nargs="+", default=["default", "english"], help="for robustness and gate"
    )
    arguments.add_argument("--sizes", nargs="+", type=int, default=[500], help="sentences, for few_labels")
    arguments.add_argument(
        "--columns", nargs="+", choices=COLUMNS, default=COLUMNS, help="for table and few_labels"
    )
    arguments.add_argument("--unseen", action="store_true", help="the corpora that no setting was chosen on")
    arguments.add_argument("--workers", type=int, help="processes; by default one for each core")
    options = arguments.parse_args()
    with ProcessPoolExecutor(options.workers) as pool:
        for name in options.parts:
            parts[name](pool, options)


if __name__ == "__main__":
    main()
