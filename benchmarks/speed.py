"""Speed as ratios to a peer in the same run: medians of paired runs of whole processes, on one core.

tagging   large text beside CRFsuite, with each input kind, output kind and kind of model, and tag_many
api       one warm sentence beside CRFsuite, and the spaCy component
startup   beside `import numpy`
workers   two beside two separate processes, on two cores
serial    the parent's share of the CPU time with workers, which limits how far they scale
memory    peak memory of tagging, as the text grows
training  the seven corpora beside both of CRFsuite's trainers
scale     training on 2 and 20 million tokens, and with 100 types
peers     F1 and tokens a second, with spaCy and dslim/bert-base-NER on request
"""

import compileall
import os
import random
import re
import string
import subprocess
import sys
import time
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

import crfsuite_peer
from common import (
    PRESETS,
    TRAINERS,
    Splits,
    crfsuite_model_f1,
    parser,
    print_header,
    print_row,
    write_columns,
)
from workspace import CRFSUITE, NERWIN, Workspace, token_count

import nerwin
from nerwin.io.documents import INPUT_KINDS, KINDS_WITH_FIELDS
from nerwin.io.writers import OUTPUT_KINDS

# Reports a command's peak memory from a small parent: a child's peak starts at its parent's size.
PEAK = "import resource,subprocess,sys; subprocess.run(sys.argv[1:],check=True,stdout=subprocess.DEVNULL);"
PEAK += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
# The command, which then reports CPU seconds: the parent's at its first fork and in all, and the workers'.
CPU_TIMES = """
import atexit, os, resource, sys, time
from nerwin.cli import main
forks = []
os.register_at_fork(before=lambda: forks.append(time.process_time()))
workers = lambda: sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
atexit.register(lambda: print(forks[0], time.process_time(), workers(), file=sys.stderr))
main()
"""
TAG_MANY = """
import nerwin, sys
sum(map(len, nerwin.load(sys.argv[1]).tag_many(open(sys.argv[2], encoding="utf-8"))))
"""
SPACY_TEXTS = 10_000
WARM_SENTENCES = 2000


class Timing(NamedTuple):
    seconds: float
    speed: float  # as a multiple of the first command's


def seconds(*commands, cores=1):
    """The time until all of the commands, started together, have ended."""

    def pin():
        if hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-cores:])

    with TemporaryFile() as messages:
        start = time.perf_counter()
        processes = [
            subprocess.Popen(
                list(map(str, command)), stdout=subprocess.DEVNULL, stderr=messages, preexec_fn=pin
            )
            for command in commands
        ]
        statuses = [process.wait() for process in processes]
        taken = time.perf_counter() - start
        if any(statuses):
            messages.seek(0)
            sys.exit(f"{commands} failed:\n{messages.read().decode()}")
    return taken


def seconds_and_megabytes(command):
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", PEAK, *map(str, command)], check=True, capture_output=True)
    return time.perf_counter() - start, int(done.stdout) // (1 << 20 if sys.platform == "darwin" else 1 << 10)


def paired(commands, runs):
    rounds = [[seconds(command) for command in commands] for _ in range(runs)]
    return [
        Timing(median(r[at] for r in rounds), median(r[0] / r[at] for r in rounds))
        for at in range(len(commands))
    ]


def _available(kinds):
    return [kind for kind in kinds if kind != "parquet" or find_spec("pyarrow")]


class Benchmarks:
    def __init__(self, options, folder):
        self.options = options
        self.runs = options.runs
        self.work = Workspace(folder, options.corpora, options.nltk_data, options.chinese, options.size)

    def wants(self, row):
        return not self.options.rows or any(re.search(pattern, row) for pattern in self.options.rows)

    def tag_prose(self, source, target, model="default", workers=1):
        """`files` as the source is raw text in a file for each document."""
        if source == "files":
            return self.work.tag_command(self.work.prose("files"), "text", target, model, workers)
        return self.work.tag_command(self.work.prose(f"prose.{source}"), source, target, model, workers)

    def tagging(self):
        work = self.work
        headline = [("tokens", "conll"), ("text", "jsonl")]
        cases = [(*kinds, model) for model in ("default", "english", "fast") for kinds in headline]
        cases += [(*kinds, model) for model in self.options.models for kinds in headline]
        cases += [("conll", "conll", "default")]
        cases += [(source, "jsonl", "default") for source in [*_available(INPUT_KINDS), "files"]]
        cases += [("text", target, "default") for target in _available(OUTPUT_KINDS)]
        cases += [("text", "jsonl", model) for model in ("gazetteers", "20-types", "100-types")]
        rows = {f"{model}, {source} to {target}": (source, target, model) for source, target, model in cases}
        commands = {row: self.tag_prose(*case) for row, case in rows.items() if self.wants(row)}
        if self.wants(row := "default, eval"):
            commands[row] = [*NERWIN, "eval", work.prose("prose.conll"), "--model", work.model("default")]
        short = self._short_record_commands()
        counts = {row: token_count(work.short("tokens")) for row in short}
        if commands or short:
            self._beside_crfsuite(commands | short, "crfsuite", work.prose("prose.tokens"), counts)
        if self.wants(row := "Chinese, text to jsonl"):
            commands = {row: work.tag_command(work.chinese("text"), "text", "jsonl", "chinese")}
            self._beside_crfsuite(commands, "crfsuite-chinese", work.chinese("tokens"), {})

    def _beside_crfsuite(self, commands, model, tokens, own_counts):
        """CRFsuite runs once in each round. A row with its own count of tokens is compared by its rate."""
        count = token_count(tokens)
        counts = dict.fromkeys(commands, count) | own_counts
        peer, *timings = paired(
            [[*CRFSUITE, "tag", self.work.model(model), tokens], *commands.values()], self.runs
        )
        print_header(f"{count:,} tokens", "seconds", "tokens a second", "× CRFsuite")
        print_row("CRFsuite, tokens to conll", peer.seconds, f"{count / peer.seconds:,.0f}", peer.speed)
        for row, timing in zip(commands, timings):
            print_row(
                row,
                timing.seconds,
                f"{counts[row] / timing.seconds:,.0f}",
                timing.speed * counts[row] / count,
            )

    def _short_record_commands(self):
        work = self.work
        commands = {}
        for kind in _available(KINDS_WITH_FIELDS):
            if self.wants(row := f"default, short records, {kind} to {kind}"):
                commands[row] = work.tag_command(work.short(kind), kind, kind)
        if self.wants(row := "default, short records, `tag_many`"):
            commands[row] = [sys.executable, "-c", TAG_MANY, work.model("default"), work.short("lines")]
        return commands

    def api(self):
        print_header("Python API", "nerwin", "peer", "time ÷ peer's")
        if self.wants(row := "a warm `tag` of 20 tokens, beside CRFsuite (µs)"):
            ours = nerwin.load(self.work.model("default"))
            theirs = crfsuite_peer.open_model(self.work.model("crfsuite"))
            lines = self.work.prose("prose.tokens").read_text("utf-8").splitlines()
            sentences = list(dict.fromkeys(line for line in lines if line.count(" ") == 19))[:WARM_SENTENCES]
            calls = [ours.tag, lambda line: theirs.tag(crfsuite_peer.features(line.split()))]
            self._in_this_process(row, calls, sentences, 1e6)
        if self.wants(row := "the spaCy component, beside `tag_many` (s)") and find_spec("spacy"):
            import spacy

            nlp = spacy.blank("en")
            component = nlp.add_pipe("nerwin", config={"model": str(self.work.model("default"))})
            texts = self.work.short("lines").read_text("utf-8").splitlines()[:SPACY_TEXTS]
            # Each round needs documents without entities, and spaCy's tokenizer is not what is timed.
            unused = [list(map(nlp.make_doc, texts)) for _ in range(1 + self.runs)]
            calls = [
                lambda _: list(component.pipe(unused.pop())),
                lambda _: list(component.tagger.tag_many(texts)),
            ]
            self._in_this_process(row, calls, [None], 1)

    def _in_this_process(self, row, calls, arguments, scale):
        """Our call beside a peer's, after a round that warms both."""
        rounds = [[scale * _call_time(call, arguments) for call in calls] for _ in range(1 + self.runs)][1:]
        print_row(row, *map(median, zip(*rounds)), median(ours / peer for ours, peer in rounds))

    def startup(self):
        sentence = self.work.write("sentence", "Ada Lovelace flew to Paris on Monday.\n")
        commands = {"`import numpy`": [sys.executable, "-c", "import numpy"], "`--help`": [*NERWIN, "--help"]}
        for preset in ("default", "english"):
            commands[f"a sentence, {preset}"] = [*NERWIN, "tag", sentence, "--model", self.work.model(preset)]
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
            columns = write_columns(splits.read("train"), self.work.folder / "train")
            commands = [
                [*CRFSUITE, "train", trainer, columns, self.work.folder / "peer"]
                for trainer in TRAINERS[::-1]
            ]
            commands += [
                self.work.train_command(preset, splits.overrides()) for preset in ("default", "fast")
            ]
            lbfgs, pa, default, fast = times = paired(commands, self.options.training_runs)
            rows.append(
                [*(timing.seconds for timing in times), default.speed / lbfgs.speed, fast.speed / pa.speed]
            )
            print_row(name, *rows[-1])
        print_row("geometric mean", *map(geometric_mean, zip(*rows)))

    def workers(self):
        """One worker runs in the first round only, as it takes as long as the other two together."""
        work = self.work

        def tag(name, workers=1):
            return work.tag_command(work.large(name), "text", "jsonl", workers=workers)

        print_header(
            work.large("title").read_text(),
            "one worker (s)",
            "two",
            "two processes",
            "× one",
            "× two processes",
        )
        cases = {"one file": ("whole.txt", "0.txt", "1.txt"), "many files": ("files", "files/0", "files/1")}
        for row, (whole, *halves) in cases.items():
            if self.wants(row):
                one = seconds(tag(whole))
                rounds = [
                    (seconds(tag(whole, 2), cores=2), seconds(*map(tag, halves), cores=2))
                    for _ in range(self.runs)
                ]
                two, separate = map(median, zip(*rounds))
                print_row(row, one, two, separate, one / two, median(apart / ours for ours, apart in rounds))

    def serial(self):
        """CPU time, unlike the clock, shows this on any number of cores. The limit is Amdahl's."""
        print_header(
            "two workers, CPU seconds", "before forking", "parent", "workers", "serial share", "limit (×)"
        )
        cases = [("tokens", "conll"), ("conll", "conll")]
        cases += [(source, "jsonl") for source in ("text", "files", "jsonl", "csv")]
        for source, target in cases:
            if self.wants(row := f"{source} to {target}"):
                arguments = self.tag_prose(source, target, workers=2)[len(NERWIN) :]
                command = [sys.executable, "-c", CPU_TIMES, *map(str, arguments)]
                done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
                before, in_all, workers = map(float, done.stderr.split())
                parent = in_all - before
                share = parent / (parent + workers)
                print_row(row, before, parent, workers, f"{share:.1%}", round(1 / share))

    def memory(self):
        work = self.work
        text = work.prose("prose.text").read_text("utf-8")
        rng = random.Random(0)

        def new_words():
            positions = range(token_count(work.prose("prose.tokens")))
            return " ".join(
                "".join(rng.choices(string.ascii_letters, k=8)) + "." * (at % 20 == 0) for at in positions
            )

        def tag(path, workers=1):
            return work.tag_command(path, "text", "jsonl", workers=workers)

        cases = {
            "text to jsonl": lambda: self.tag_prose("text", "jsonl"),
            "the workers' large text": lambda: tag(work.large("whole.txt")),
            "as one line": lambda: tag(work.write("case", " ".join(text.split()))),
            "ever new words": lambda: tag(work.write("case", new_words())),
            "the largest of two workers and their parent": lambda: self.tag_prose("text", "jsonl", workers=2),
            "english": lambda: self.tag_prose("text", "jsonl", "english"),
            "conll to conll": lambda: self.tag_prose("conll", "conll"),
        }
        if find_spec("pyarrow"):
            cases["parquet to parquet"] = lambda: self.tag_prose("parquet", "parquet")
        print_header("memory", "peak MB")
        for row, command in cases.items():
            if self.wants(row):
                print_row(row, seconds_and_megabytes(command())[1])

    def scale(self):
        from synthetic import grown, with_many_types

        print_header("training", "seconds", "peak MB")
        train, dev = self.work.conll.read("train"), self.work.conll.file("dev")
        for millions in (2, 20):
            path = grown(train, millions * 10**6, self.work.folder / "grown")
            print_row(
                f"{millions} million tokens",
                *seconds_and_megabytes(
                    self.work.train_command("default", [f"data.train={path}", f"data.dev={dev}"])
                ),
            )
        # CRFsuite's cost grows with the square of the labels, so it gets a small sample.
        train, dev = (
            with_many_types(self.work.conll.read(split), 100, 1000, self.work.folder / split)
            for split in ("train", "dev")
        )
        theirs, overrides = self.work.folder / "peer", [f"data.train={train}", f"data.dev={dev}"]
        commands = [[*CRFSUITE, "train", "pa", train, theirs]]
        commands += [
            self.work.train_command(preset, overrides, f"{preset}-100") for preset in ("default", "fast")
        ]
        print_header("100 types", "CRFsuite (s)", "nerwin", "× CRFsuite")
        pa, *ours = paired(commands, 1)
        for preset, timing in zip(("default", "fast"), ours):
            print_row(f"training {preset} on 1,000 sentences, beside PA", pa.seconds, *timing)
        with self.work.prose("prose.tokens").open(encoding="utf-8") as lines:
            path = self.work.write("part", "".join(islice(lines, 2000)))
        peer, ours = paired(
            [[*CRFSUITE, "tag", theirs, path], self.work.tag_command(path, "tokens", "conll", "default-100")],
            1,
        )
        print_row("tagging 2,000 sentences", peer.seconds, *ours)

    def peers(self):
        import other_peers

        test = self.work.conll.read("test")
        tokens = self.work.prose("prose.tokens")
        count = token_count(tokens)
        commands = {"CRFsuite": [*CRFSUITE, "tag", self.work.model("crfsuite"), tokens]}
        scores = [crfsuite_model_f1(self.work.model("crfsuite"), test)]
        for preset in ("fast", "default", "english", *self.options.models):
            commands[f"nerwin {preset}"] = self.tag_prose("tokens", "conll", preset)
            scores.append(
                100 * nerwin.evaluate(nerwin.load(self.work.model(preset)), self.work.conll.file("test")).f1
            )
        timings = paired(list(commands.values()), self.runs)
        points = {name: (count / timing.seconds, f1) for name, timing, f1 in zip(commands, timings, scores)}
        for name in self.options.peers:
            points |= other_peers.PEERS[name](self.work.conll, self.work.folder)
        print_header("conll2003", "tokens a second", "test F1")
        for name, (rate, f1) in points.items():
            print_row(name, f"{rate:,.0f}", f1)
        if self.options.plot:
            from plots import speed_and_accuracy

            speed_and_accuracy(points, self.options.plot)


def _call_time(call, arguments):
    """The median, in seconds."""
    times = []
    for argument in arguments:
        start = time.perf_counter()
        call(argument)
        times.append(time.perf_counter() - start)
    return median(times)


def main():
    parts = ["tagging", "api", "startup", "workers", "serial", "memory", "training", "scale", "peers"]
    arguments = parser(__doc__, parts)
    arguments.set_defaults(parts=parts[:-3])
    arguments.add_argument(
        "--rows",
        nargs="+",
        metavar="REGEX",
        help="only such rows of tagging, api, workers, serial and memory",
    )
    arguments.add_argument(
        "--size", type=float, default=1, help="of the text to tag, such as 0.01 for a trial"
    )
    arguments.add_argument(
        "--chinese",
        type=Path,
        help="raw Chinese text in UTF-8; without it, the short text of the corpus `resume`",
    )
    arguments.add_argument("--nltk-data", default=os.environ.get("NLTK_DATA", Path.home() / "nltk_data"))
    arguments.add_argument("--runs", type=int, default=3)
    arguments.add_argument("--training-runs", type=int, default=3)
    arguments.add_argument(
        "--peers", nargs="+", default=[], choices=["spacy", "bert"], help="for the part `peers`"
    )
    arguments.add_argument("--plot", type=Path, help="where the part `peers` saves its plot")
    arguments.add_argument(
        "--keep", type=Path, help="a folder that keeps models and inputs between runs; empty it to retrain"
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
