"""F1 beside CRFsuite, as the mean of several seeds.

table       each preset on the seven corpora
choices     each loss, regularizer and source of negatives, on conll2003
robustness  conll2003 in lower, upper and title case, and without full stops
curve       F1 by the number of training sentences, on conll2003
confidence  expected calibration error of the entities' scores, in ten bins
"""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import numpy as np
from common import (
    PRESETS,
    TRAINERS,
    Splits,
    config,
    crfsuite_f1s,
    parser,
    print_header,
    print_row,
    write_columns,
)

import nerwin
from nerwin.data.labels import LabelSet
from nerwin.data.tokens import Spans, Vocab
from nerwin.evaluation.scores import are_right, score
from nerwin.training.losses import LOSSES
from nerwin.training.regularizers import REGULARIZERS

CURVE_SIZES = (100, 500, 2000, None)
UNTITLED = {"a", "an", "the", "and", "or", "but", "of", "in", "on", "at", "to", "for", "by", "as", "n't"}


def f1(tagger, corpus):
    return 100 * score(corpus.spans, tagger.predict(corpus.tokens).spans).f1


def trained(splits, preset, seed, *overrides):
    return nerwin.train(config(preset), [*splits.overrides(), f"training.seed={seed}", *overrides])


def nerwin_run(splits, split, preset, overrides, seed):
    tagger = trained(splits, preset, seed, *overrides)
    return f1(tagger, splits.read(split)), tagger.model.metadata.zero_share


def crfsuite_run(splits, split, algorithm):
    return crfsuite_f1s(algorithm, splits.read("train"), splits.read(split))[0]


def table(pool, options):
    jobs = {}
    for name, language in PRESETS.items():
        splits = Splits(options.corpora / name)
        jobs[name] = [
            [pool.submit(crfsuite_run, splits, options.split, algorithm) for algorithm in TRAINERS],
            *(
                [
                    pool.submit(nerwin_run, splits, options.split, preset, options.set, seed)
                    for seed in options.seeds
                ]
                for preset in ("fast", "default", language)
            ),
        ]
    print_header(
        "corpus", "CRFsuite PA", "CRFsuite L-BFGS", "the better", "fast", "default", "english or multilingual"
    )
    rows = []
    for name, (peers, *presets) in jobs.items():
        peers = [job.result() for job in peers]
        rows.append([*peers, max(peers), *(mean(job.result()[0] for job in seeds) for seeds in presets)])
        print_row(name, *rows[-1])
    print_row("mean", *map(mean, zip(*rows)))


def choices(pool, options):
    splits = Splits(options.corpora / "conll2003")
    runs = {f"`loss: {name}`": ("default", [f"loss={name}"]) for name in LOSSES}
    runs |= {
        f"`regularizer: {name}`": ("default", [f"regularizer={name}"]) for name in list(REGULARIZERS)[1:]
    }
    for setting in ("source=labels", "source=windows", "sampler=uniform"):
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
    splits = Splits(options.corpora / "conll2003")
    jobs = {
        preset: [
            pool.submit(robustness_run, splits, options.split, preset, options.set, seed)
            for seed in options.seeds
        ]
        for preset in options.presets
    }
    print_header("preset", "as written", "lower case", "upper case", "title case", "no full stops")
    for preset, seeds in jobs.items():
        print_row(preset, *map(mean, zip(*(job.result() for job in seeds))))


def curve_run(splits, split, size, seed):
    """Whoever has 100 sentences has no dev file, so only the whole corpus comes with one."""
    train, test = splits.read("train"), splits.read(split)
    with TemporaryDirectory() as folder:
        overrides = []
        if size:
            train = train.select(
                np.sort(np.random.default_rng(seed).choice(train.tokens.sentence_count, size, replace=False))
            )
            overrides = [f"data.train={write_columns(train, Path(folder, 'train'))}", "data.dev="]
        ours = [f1(trained(splits, preset, seed, *overrides), test) for preset in ("default", "english")]
    return [
        crfsuite_f1s(algorithm, train, test)[0] if size or not seed else np.nan for algorithm in TRAINERS
    ] + ours


def curve(pool, options):
    splits = Splits(options.corpora / "conll2003")
    jobs = {
        size: [pool.submit(curve_run, splits, options.split, size, seed) for seed in options.seeds]
        for size in CURVE_SIZES
    }
    print_header("sentences", "CRFsuite", "default", "english")
    rows = []
    for size, seeds in jobs.items():
        pa, lbfgs, *ours = np.nanmean([job.result() for job in seeds], axis=0).tolist()
        rows.append([size or splits.read("train").tokens.sentence_count, max(pa, lbfgs), *ours])
        print_row(*rows[-1])
    if options.plot:
        from plots import learning_curve

        learning_curve(rows, options.plot)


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


def main():
    parts = {part.__name__: part for part in (table, choices, robustness, curve, confidence)}
    arguments = parser(__doc__, list(parts))
    arguments.add_argument(
        "--split", default="test", choices=["dev", "test"], help="choose on dev, report on test"
    )
    arguments.add_argument("--seeds", type=lambda count: range(int(count)), default=range(3), help="how many")
    arguments.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="for table and robustness"
    )
    arguments.add_argument("--presets", nargs="+", default=["default", "english"], help="for robustness")
    arguments.add_argument("--plot", type=Path, help="where to save the curve")
    options = arguments.parse_args()
    with ProcessPoolExecutor() as pool:
        for name in options.parts:
            parts[name](pool, options)


if __name__ == "__main__":
    main()
