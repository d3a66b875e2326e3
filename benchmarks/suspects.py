"""How many errors planted in a training file are among the first suspects of `check --suspects`.

Each run plants errors of one kind, 200 or one entity in twenty, and looks at half as many suspects again.

types       entities get another type
deleted     entities lose their annotation
boundaries  entities lose their last token, or gain the next one
added       capitalised words outside any entity become one
time        the command against a default training run, both on one core
"""

import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import numpy as np
from common import Splits, config, parser, print_header, print_row, write_columns

import nerwin
from nerwin.data.labels import LabelSet
from nerwin.data.tokens import Spans
from nerwin.io.corpora import read_corpus

PLANTED = 200


def types(corpus, count, rng):
    spans, chosen = corpus.spans, rng.choice(len(corpus.spans.starts), count, replace=False)
    swapped = spans.types.copy()
    swapped[chosen] = (swapped[chosen] + rng.integers(1, len(spans.names), count)) % len(spans.names)
    return spans._replace(types=swapped), spans.starts[chosen]


def deleted(corpus, count, rng):
    spans, chosen = corpus.spans, rng.choice(len(corpus.spans.starts), count, replace=False)
    return Spans(*(np.delete(column, chosen) for column in spans[:3]), spans.names), spans.starts[chosen]


def boundaries(corpus, count, rng):
    spans = corpus.spans
    is_long = spans.ends - spans.starts > 1
    has_room = ~np.isin(spans.ends, np.append(spans.starts, corpus.tokens.sentence_bounds))
    chosen = rng.choice(np.flatnonzero(is_long | has_room), count, replace=False)
    ends = spans.ends.copy()
    ends[chosen] += np.where(is_long[chosen], -1, 1)
    return spans._replace(ends=ends), spans.starts[chosen]


def added(corpus, count, rng):
    spans, tokens = corpus.spans, corpus.tokens
    outside = LabelSet.encode(spans, len(tokens)) == 0
    capitalised = outside & np.array([word.istitle() for word in tokens.vocab.words])[tokens.ids]
    starts = rng.choice(np.flatnonzero(capitalised if capitalised.sum() > count else outside), count, False)
    columns = list(map(np.append, spans[:3], (starts, starts + 1, rng.choice(spans.types, count))))
    return Spans(*(column[columns[0].argsort()] for column in columns), spans.names), starts


def found(corpus, plant, count, seed):
    spans, starts = plant(corpus, count, np.random.default_rng(seed))
    with TemporaryDirectory() as folder:
        path = str(write_columns(replace(corpus, spans=spans), Path(folder, "train.conll")))
        first = nerwin.find_suspects(path)[: count * 3 // 2]
        return len({*read_corpus([path]).corpus.lines[starts].tolist()} & {one.line for one in first})


def seconds(*arguments):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "nerwin", *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - start


def compare_times(splits):
    with TemporaryDirectory() as folder:
        settings = [part for setting in splits.overrides() for part in ("--set", setting)]
        training = seconds("train", "--config", config("default"), *settings, "-o", Path(folder, "model"))
    checking = seconds(
        "check", splits.file("train"), "--encoding", splits.encoding, "--suspects", "--workers=1"
    )
    print_header("train, s", "check --suspects, s", "ratio")
    print_row(training, checking, checking / training)


def main():
    plants = {plant.__name__: plant for plant in (types, deleted, boundaries, added)}
    arguments = parser(__doc__, [*plants, "time"])
    arguments.add_argument("--corpus", default="conll2003")
    arguments.add_argument("--seeds", type=int, nargs="+", default=[101, 102, 103], help="of the planting")
    options = arguments.parse_args()
    splits = Splits(options.corpora / options.corpus)
    corpus = splits.read("train")
    count = min(PLANTED, len(corpus.spans.starts) // 20)
    if chosen := [name for name in options.parts if name in plants]:
        print_header("errors", "planted", "suspects read", "found, by seed", "mean")
    for name in chosen:
        counts = [found(corpus, plants[name], count, seed) for seed in options.seeds]
        print_row(name, count, count * 3 // 2, ", ".join(map(str, counts)), f"{mean(counts):.0f}")
    if "time" in options.parts:
        compare_times(splits)


if __name__ == "__main__":
    main()
