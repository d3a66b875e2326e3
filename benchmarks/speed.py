"""Speed as ratios to a peer in the same run: medians of paired runs of whole processes, on one core.

tagging   large text beside CRFsuite, in each input and output kind
api       tag_many beside the command, and one warm sentence beside CRFsuite
startup   beside `import numpy`
training  the seven corpora beside both of CRFsuite's trainers
workers   two beside one, on two cores
memory    peak memory of tagging, as the text grows
scale     training on 2 and 20 million tokens, and with 100 types
peers     F1 and tokens a second, with spaCy and dslim/bert-base-NER on request
"""

import compileall
import cProfile
import os
import pstats
import random
import string
import subprocess
import sys
import time
from functools import cached_property
from itertools import islice
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import crfsuite_peer
import prose
from common import (
    PRESETS,
    TRAINERS,
    Splits,
    config,
    crfsuite_model_f1,
    parser,
    print_header,
    print_row,
    write_columns,
)

import nerwin
from nerwin.io.documents import INPUT_KINDS
from nerwin.io.writers import OUTPUT_KINDS

NERWIN = [str(Path(sys.executable).with_name("nerwin"))]
CRFSUITE = [sys.executable, crfsuite_peer.__file__]
# Reports a command's peak memory from a small parent: a child's peak starts at its parent's size.
PEAK = "import resource,subprocess,sys; subprocess.run(sys.argv[1:],check=True,stdout=subprocess.DEVNULL);"
PEAK += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"


class Timing(NamedTuple):
    seconds: float
    speed: float  # as a multiple of the first command's


def seconds(command, cores=1):
    def pin():
        if hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-cores:])

    start = time.perf_counter()
    done = subprocess.run(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, preexec_fn=pin
    )
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr.decode()}")
    return time.perf_counter() - start


def seconds_and_megabytes(command):
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", PEAK, *map(str, command)], check=True, capture_output=True)
    return time.perf_counter() - start, int(done.stdout) // (1 << 20 if sys.platform == "darwin" else 1 << 10)


def paired(commands, runs, cores=1):
    rounds = [[seconds(command, cores) for command in commands] for _ in range(runs)]
    return [
        Timing(median(r[at] for r in rounds), median(r[0] / r[at] for r in rounds))
        for at in range(len(commands))
    ]


class Benchmarks:
    def __init__(self, options, folder):
        self.options, self.folder, self.runs = options, Path(folder), options.runs
        self.conll = Splits(options.corpora / "conll2003")

    @cached_property
    def texts(self):
        return prose.documents(self.options.nltk_data)

    @cached_property
    def inputs(self):
        return prose.write_inputs(self.texts, self.folder)

    def train_command(self, preset, overrides, output="scratch"):
        settings = [part for setting in overrides for part in ("--set", setting)]
        return [*NERWIN, "train", "--config", config(preset), *settings, "--output", self.folder / output]

    def model(self, name):
        """A conll2003 model: a preset's, or CRFsuite's."""
        if not (path := self.folder / name).exists():
            if name == "crfsuite":  # L-BFGS gives the sparser model, which tags faster
                seconds(
                    [
                        *CRFSUITE,
                        "train",
                        "lbfgs",
                        write_columns(self.conll.read("train"), self.folder / "train"),
                        path,
                    ]
                )
            else:
                seconds(self.train_command(name, self.conll.overrides(), name))
        return path

    def tag_command(self, source, target="conll", preset="default", path=None, workers=1):
        kinds = ["--from", source, "--to", target, "--workers", workers]
        return [*NERWIN, "tag", path or self.inputs[0][source], "--model", self.model(preset), *kinds]

    def write(self, name, text):
        (self.folder / name).write_text(text, "utf-8")
        return self.folder / name

    def tagging(self):
        paths, count = self.inputs
        commands = {"CRFsuite, tokens to conll": [*CRFSUITE, "tag", self.model("crfsuite"), paths["tokens"]]}
        for preset in ("default", "fast", "english", *self.options.models):
            for kinds in (("tokens", "conll"), ("text", "jsonl")):
                commands["{}, {} to {}".format(preset, *kinds)] = self.tag_command(*kinds, preset)
        commands |= {f"default, {kind} to jsonl": self.tag_command(kind, "jsonl") for kind in INPUT_KINDS}
        commands |= {f"default, text to {kind}": self.tag_command("text", kind) for kind in OUTPUT_KINDS}
        commands["default, eval"] = [*NERWIN, "eval", paths["conll"], "--model", self.model("default")]
        print_header(f"{count:,} tokens", "seconds", "tokens a second", "× CRFsuite")
        for name, timing in zip(commands, paired(list(commands.values()), self.runs)):
            print_row(name, timing.seconds, f"{count / timing.seconds:,.0f}", timing.speed)

    def api(self):
        words = iter(" ".join(self.texts).split())
        short = self.write("short", "\n".join(" ".join(islice(words, 20)) for _ in range(100_000)))
        script = "import nerwin, sys; texts = open(sys.argv[2], encoding='utf-8');"
        script += "sum(map(len, nerwin.load(sys.argv[1]).tag_many(texts)))"
        in_python = [sys.executable, "-c", script, self.model("default"), short]
        command, many = paired([self.tag_command("lines", "jsonl", path=short), in_python], self.runs)
        print_header("Python API", "nerwin", "peer", "time ÷ peer's")
        print_row(
            "`tag_many` of 100,000 texts, beside the command (s)",
            many.seconds,
            command.seconds,
            1 / many.speed,
        )

        ours, theirs = nerwin.load(self.model("default")), crfsuite_peer.open_model(self.model("crfsuite"))
        lines = self.inputs[0]["tokens"].read_text("utf-8").splitlines()
        sentences = list(dict.fromkeys(line for line in lines if line.count(" ") == 19))[:2000]
        calls = [ours.tag, lambda line: theirs.tag(crfsuite_peer.features(line.split()))]
        rounds = [[_call_times(call, sentences) for call in calls] for _ in range(1 + self.runs)][1:]
        mine, peer = map(median, zip(*rounds))
        print_row(
            "a warm `tag` of 20 tokens, beside CRFsuite (µs)", mine, peer, median(a / b for a, b in rounds)
        )

        profile = cProfile.Profile()
        profile.runcall(list, ours.tag_many(self.texts))
        calls = pstats.Stats(profile).get_stats_profile()
        scoring = sum(calls.func_profiles[name].cumtime for name in ("smallest_margins", "probabilities"))
        print_row(
            "scores, beside all of `tag_many` (s, profiled)",
            scoring,
            calls.total_tt,
            scoring / calls.total_tt,
        )

    def startup(self):
        sentence = self.write("sentence", "Ada Lovelace flew to Paris on Monday.\n")
        commands = {"`import numpy`": [sys.executable, "-c", "import numpy"], "`--help`": [*NERWIN, "--help"]}
        for preset in ("default", "english"):
            commands[f"a sentence, {preset}"] = [*NERWIN, "tag", sentence, "--model", self.model(preset)]
        print_header("start-up", "ms", "time ÷ numpy's")
        for name, timing in zip(commands, paired(list(commands.values()), 5 * self.runs)):
            print_row(name, round(1000 * timing.seconds), 1 / timing.speed)

    def training(self):
        print_header(
            "seconds",
            "L-BFGS",
            "PA",
            "default",
            "fast",
            "L-BFGS ÷ default",
            "PA ÷ fast",
        )
        rows = []
        for name in PRESETS:
            splits = Splits(self.options.corpora / name)
            columns = write_columns(splits.read("train"), self.folder / "train")
            commands = [
                [*CRFSUITE, "train", trainer, columns, self.folder / "peer"] for trainer in TRAINERS[::-1]
            ]
            commands += [self.train_command(preset, splits.overrides()) for preset in ("default", "fast")]
            lbfgs, pa, default, fast = times = paired(commands, self.options.training_runs)
            rows.append(
                [*(timing.seconds for timing in times), default.speed / lbfgs.speed, fast.speed / pa.speed]
            )
            print_row(name, *rows[-1])
        print_row("geometric mean", *map(geometric_mean, zip(*rows)))

    def workers(self):
        (many := self.folder / "many").mkdir(exist_ok=True)
        for number, text in enumerate(self.texts):
            (many / f"{number}.txt").write_text(text, "utf-8")
        more = prose.documents(self.options.nltk_data, ("movie_reviews", "gutenberg", "webtext", "inaugural"))
        larger = self.write("larger", "\n\n".join(self.texts + more))
        print_header("text to jsonl", "one worker (s)", "two", "speed-up")
        for name, path in (
            ("the large text", None),
            (f"the same in {len(self.texts):,} files", many),
            (f"{larger.stat().st_size >> 20} MB of prose", larger),
        ):
            one, two = paired(
                [self.tag_command("text", "jsonl", path=path, workers=n) for n in (1, 2)], self.runs, cores=2
            )
            print_row(name, one.seconds, two.seconds, two.speed)

    def memory(self):
        text, rng = self.inputs[0]["text"].read_text("utf-8"), random.Random(0)
        words = (
            "".join(rng.choices(string.ascii_letters, k=8)) + "." * (at % 20 == 0)
            for at in range(self.inputs[1])
        )
        cases = {
            "the large text": text,
            "ten times as much": text * 10,
            "as one line": " ".join(text.split()),
            "ever new words": " ".join(words),
        }
        print_header("text to jsonl", "peak MB", "÷ the first")
        peaks = []
        for name, content in cases.items():
            peaks.append(
                seconds_and_megabytes(self.tag_command("text", "jsonl", path=self.write("case", content)))[1]
            )
            print_row(name, peaks[-1], peaks[-1] / peaks[0])

    def scale(self):
        from synthetic import grown, with_many_types

        print_header("training", "seconds", "peak MB")
        train, dev = self.conll.read("train"), self.conll.file("dev")
        for millions in (2, 20):
            path = grown(train, millions * 10**6, self.folder / "grown")
            print_row(
                f"{millions} million tokens",
                *seconds_and_megabytes(
                    self.train_command("default", [f"data.train={path}", f"data.dev={dev}"])
                ),
            )
        # CRFsuite's cost grows with the square of the labels, so it gets a small sample.
        train, dev = (
            with_many_types(self.conll.read(split), 100, 1000, self.folder / split)
            for split in ("train", "dev")
        )
        theirs, overrides = self.folder / "peer", [f"data.train={train}", f"data.dev={dev}"]
        commands = [[*CRFSUITE, "train", "pa", train, theirs]]
        commands += [self.train_command(preset, overrides, f"{preset}-100") for preset in ("default", "fast")]
        print_header("100 types", "CRFsuite (s)", "nerwin", "× CRFsuite")
        pa, *ours = paired(commands, 1)
        for preset, timing in zip(("default", "fast"), ours):
            print_row(f"training {preset} on 1,000 sentences, beside PA", pa.seconds, *timing)
        with self.inputs[0]["tokens"].open(encoding="utf-8") as lines:
            path = self.write("part", "".join(islice(lines, 2000)))
        peer, ours = paired(
            [[*CRFSUITE, "tag", theirs, path], self.tag_command("tokens", preset="default-100", path=path)], 1
        )
        print_row("tagging 2,000 sentences", peer.seconds, *ours)

    def peers(self):
        import other_peers

        test, (paths, count) = self.conll.read("test"), self.inputs
        commands = {"CRFsuite": [*CRFSUITE, "tag", self.model("crfsuite"), paths["tokens"]]}
        scores = [crfsuite_model_f1(self.model("crfsuite"), test)]
        for preset in ("fast", "default", "english", *self.options.models):
            commands[f"nerwin {preset}"] = self.tag_command("tokens", preset=preset)
            scores.append(100 * nerwin.evaluate(nerwin.load(self.model(preset)), self.conll.file("test")).f1)
        timings = paired(list(commands.values()), self.runs)
        points = {name: (count / timing.seconds, f1) for name, timing, f1 in zip(commands, timings, scores)}
        for name in self.options.peers:
            points |= other_peers.PEERS[name](self.conll, self.folder)
        print_header("conll2003", "tokens a second", "test F1")
        for name, (rate, f1) in points.items():
            print_row(name, f"{rate:,.0f}", f1)
        if self.options.plot:
            from plots import speed_and_accuracy

            speed_and_accuracy(points, self.options.plot)


def _call_times(call, sentences):
    """The median, in microseconds."""
    times = []
    for sentence in sentences:
        start = time.perf_counter()
        call(sentence)
        times.append(time.perf_counter() - start)
    return 1e6 * median(times)


def main():
    parts = ["tagging", "api", "startup", "training", "workers", "memory", "scale", "peers"]
    arguments = parser(__doc__, parts)
    arguments.set_defaults(parts=parts[:-2])
    arguments.add_argument("--nltk-data", default=os.environ.get("NLTK_DATA", Path.home() / "nltk_data"))
    arguments.add_argument("--runs", type=int, default=3)
    arguments.add_argument("--training-runs", type=int, default=3)
    arguments.add_argument(
        "--peers", nargs="+", default=[], choices=["spacy", "bert"], help="for the part `peers`"
    )
    arguments.add_argument("--plot", type=Path, help="where the part `peers` saves its plot")
    arguments.add_argument(
        "--keep", type=Path, help="a folder in which to keep models and inputs between runs"
    )
    arguments.add_argument(
        "--models", nargs="+", default=[], help="more in that folder, for tagging and peers"
    )
    options = arguments.parse_args()
    compileall.compile_dir(Path(nerwin.__file__).parent, quiet=1)  # as installing it does
    with TemporaryDirectory() as folder:
        bench = Benchmarks(options, options.keep or folder)
        for part in options.parts:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
