"""What `nerwin distill` reaches with dslim/bert-base-NER as the teacher, as the mean of several seeds.

The text is from NLTK's data, and holds nothing of conll2003 or wikigold. The first run labels it, which
takes a CPU a quarter of an hour; later runs find the labels in the cache.
"""

import os
import time
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from common import Splits, config, crfsuite_f1s, parser, print_header, print_row
from other_peers import BERT
from unlabelled import write_sentences

import nerwin
from nerwin.io.corpora import read_corpus


def main():
    arguments = parser(__doc__, ["alone", "gold"])
    arguments.set_defaults(parts=["alone", "gold"])
    arguments.add_argument("--nltk-data", default=os.environ.get("NLTK_DATA", Path.home() / "nltk_data"))
    arguments.add_argument("--max-tokens", type=int, default=500_000)
    arguments.add_argument("--presets", nargs="+", default=["student"])
    arguments.add_argument("--set", action="append", default=[], dest="overrides", metavar="KEY=VALUE")
    arguments.add_argument("--seeds", type=lambda count: range(int(count)), default=range(3), help="how many")
    arguments.add_argument("--keep", type=Path, help="a folder for the models, such as speed.py's")
    options = arguments.parse_args()
    conll, wikigold = (Splits(options.corpora / name) for name in ("conll2003", "wikigold"))
    files = [conll.file("dev"), conll.file("test"), wikigold.file("train")]
    print_header("", "conll2003 dev", "test", "wikigold", "agreement", "seconds")
    if "alone" in options.parts:
        corpora = [read_corpus([file]).corpus for file in files]
        print_row("CRFsuite on conll2003", *crfsuite_f1s("lbfgs", conll.read("train"), *corpora), "", "")
    with TemporaryDirectory() as folder:
        write_sentences(options.nltk_data, text := Path(folder, "text.tokens"))
        for part in options.parts:
            gold = {"gold": conll.file("train"), "dev": conll.file("dev")} if part == "gold" else {}
            for preset in options.presets:
                rows = []
                for seed in options.seeds:
                    start, settings = time.perf_counter(), [*options.overrides, f"training.seed={seed}"]
                    tagger = nerwin.distill(
                        text, BERT, config(preset), settings, max_tokens=options.max_tokens, **gold
                    )
                    seconds, teacher = time.perf_counter() - start, tagger.model.metadata.config["teacher"]
                    scores = [100 * nerwin.evaluate(tagger, file).f1 for file in files]
                    rows.append([*scores, 100 * teacher.get("agreement", float("nan")), seconds])
                    print_row(f"{part}, {preset}, seed {seed}", *rows[-1])
                print_row(f"{part}, {preset}", *map(mean, zip(*rows)))
                if options.keep:
                    tagger.save(options.keep / f"{part}-{preset}")


if __name__ == "__main__":
    main()
