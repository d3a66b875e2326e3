"""What `nerwin tune` gains: test F1 of the default config and of the tuned one, as the mean of several seeds.

A budget in seconds buys less on a busy machine, so run this on a quiet one.
"""

import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from common import PRESETS, Splits, config, parser, print_header, print_row

import nerwin
from nerwin.config import load_config
from nerwin.tools.tune.report import changes


def f1_on_test(splits, path, overrides, seed):
    tagger = nerwin.train(path, [*overrides, f"training.seed={seed}"])
    return 100 * nerwin.evaluate(tagger, splits.file("test"), encoding=splits.encoding).f1


def mean_f1(splits, path, overrides, seeds):
    with ProcessPoolExecutor() as pool:
        return mean(pool.map(partial(f1_on_test, splits, path, overrides), seeds))


def run(splits, options):
    start, overrides = config(options.preset), splits.overrides()
    with TemporaryDirectory() as folder:
        tuned = Path(folder, "tuned.yaml")
        command = ["tune", "--config", start, "--seconds", options.seconds, "--output", tuned]
        command += [part for setting in overrides for part in ("--set", setting)]
        began = time.perf_counter()
        subprocess.run([sys.executable, "-m", "nerwin", *map(str, command)], check=True, capture_output=True)
        seconds = time.perf_counter() - began
        changed = changes(load_config(start).hyperparameters, load_config(tuned).hyperparameters)
        before = mean_f1(splits, start, overrides, options.seeds)
        after = mean_f1(splits, tuned, [], options.seeds) if changed else before
    return [seconds, before, after, after - before], changed or "nothing"


def main():
    arguments = parser(__doc__, None)
    arguments.add_argument("--only", nargs="+", choices=PRESETS, default=list(PRESETS), metavar="CORPUS")
    arguments.add_argument("--preset", default="default")
    arguments.add_argument("--seconds", type=float, default=60)
    arguments.add_argument("--seeds", type=lambda count: range(int(count)), default=range(3), help="how many")
    options = arguments.parse_args()
    print_header("corpus", "seconds", options.preset, "tuned", "gain", "changed")
    rows = []
    for name in options.only:
        figures, changed = run(Splits(options.corpora / name), options)
        rows.append(figures)
        print_row(name, *figures, changed)
    print_row("mean", *map(mean, zip(*rows)), "")


if __name__ == "__main__":
    main()
