"""What `nerwin distill` reaches with each kind of teacher, on one core.

few      500 labelled sentences and a bare encoder; the rest of the corpus is the text
whole    all of conll2003 and a bare encoder
tagger   dslim/bert-base-NER, with no gold data
spacy    en_core_web_lg
options  the time of a fine-tuning step with and without each saving

Other text is from NLTK's data, and holds nothing of conll2003 or wikigold. Teachers and labels are cached,
so for true times set NERWIN_CACHE to a folder without them.
"""

import json
import os
import time
from pathlib import Path
from random import Random
from statistics import mean
from tempfile import TemporaryDirectory
from unittest.mock import patch

import prose
from common import Splits, parser, print_header, print_row
from few_labels import draw, standing_alone
from other_peers import BERT
from unlabelled import write_sentences

import nerwin
from nerwin.data.labels import LabelSet
from nerwin.tools.distill import fine_tuning, own_teacher, transformer
from nerwin.tools.distill.language import ENGLISH
from nerwin.training.fitting import score_model
from nerwin.training.validation import Validation

FEW = ("conll2003", "conll2002-es", "ncbi-disease")
SPACY = "en_core_web_lg"
HELD_OUT_DOCUMENTS = 400
LONGEST_FOR_SPACY = 100_000  # characters


def distilled(options, name, seed, text, teacher=None, **arguments):
    """The student, the seconds of CPU that it took, and a function that scores any fine-tuned teacher."""
    start = time.process_time()
    with patch.object(own_teacher, "teacher_f1", wraps=own_teacher.teacher_f1) as spy:
        overrides = [*options.overrides, f"training.seed={seed}"]
        tagger = nerwin.distill(text, teacher, None, overrides, verbose=options.verbose, **arguments)
    seconds = time.process_time() - start
    if options.keep:
        tagger.save(options.keep / f"{name}-{seed}.nerwin")
    return (
        tagger,
        seconds,
        lambda corpus: 100 * own_teacher.teacher_f1(*spy.call_args[0][:2], Validation(corpus)),
    )


def f1(tagger, corpus):
    return 100 * score_model(tagger.model, corpus).f1


def few(options, folder):
    print_header("500 sentences of", "draw", "plain", "teacher", "student", "minutes", "held-out")
    for name in options.names:
        splits = Splits(options.corpora / name)
        scored = standing_alone(splits.read(options.split))
        for seed in options.seeds:
            _, gold, text = draw(splits.read("train"), 500, seed, folder)
            tagger, seconds, teacher_f1 = distilled(options, f"few-{name}", seed, text, gold=gold)
            plain = nerwin.train(gold, [f"training.seed={seed}"], preset=splits.preset)
            scores = (f1(plain, scored), teacher_f1(scored), f1(tagger, scored))
            print_row(name, seed, *scores, seconds / 60, tagger.model.metadata.config["teacher"]["f1"])


def with_other_text(options, folder, name, teacher, uses_gold):
    conll = Splits(options.corpora / "conll2003")
    scored = [conll.read("dev"), conll.read("test"), Splits(options.corpora / "wikigold").read("train")]
    gold = {"gold": conll.file("train"), "dev": conll.file("dev")} if uses_gold else {}
    text = Path(folder, "text.tokens")
    write_sentences(options.nltk_data, text)
    print_header(name, "conll2003 dev", "test", "wikigold", "agreement", "minutes")
    rows = []
    for seed in options.seeds:
        tagger, seconds, teacher_f1 = distilled(
            options, name, seed, text, teacher, max_tokens=options.max_tokens, **gold
        )
        agreement = tagger.model.metadata.config["teacher"].get("agreement", float("nan"))
        rows.append([*(f1(tagger, corpus) for corpus in scored), 100 * agreement, seconds / 60])
        print_row(f"seed {seed}", *rows[-1])
    print_row("mean", *map(mean, zip(*rows)))
    if teacher is None:
        print_row("teacher", *map(teacher_f1, scored), "", "")


def whole(options, folder):
    with_other_text(options, folder, "whole", None, uses_gold=True)


def tagger(options, folder):
    with_other_text(options, folder, "tagger", BERT, uses_gold=False)


def spacy(options, folder):
    """Agreement is by character offsets, on whole documents of raw text that the student has not seen."""
    import spacy

    texts = [" ".join(text.split()) for text in prose.documents(options.nltk_data)]
    Random(0).shuffle(texts)
    held_out, rest = texts[:HELD_OUT_DOCUMENTS], texts[HELD_OUT_DOCUMENTS:]
    held_out = [text for text in held_out if len(text) < LONGEST_FOR_SPACY]
    file = Path(folder, "text.jsonl")
    file.write_text("".join(json.dumps({"text": text}) + "\n" for text in rest))
    student, seconds, _ = distilled(
        options, "spacy", 0, file, f"spacy:{SPACY}", max_tokens=options.max_tokens
    )

    nlp = spacy.load(SPACY)
    expected = {
        (at, e.start_char, e.end_char, e.label_)
        for at, doc in enumerate(nlp.pipe(held_out))
        for e in doc.ents
    }
    found = {(at, e.start, e.end, e.label) for at, own in enumerate(student.tag_many(held_out)) for e in own}
    agreement = 200 * len(expected & found) / (len(expected) + len(found))

    def characters_per_second(tag, own_texts):
        start = time.perf_counter()
        for _ in tag(own_texts):
            pass
        return sum(map(len, own_texts)) / (time.perf_counter() - start)

    ours = characters_per_second(nerwin.Tagger(student.model).tag_many, texts)
    only_ner = spacy.load(SPACY, enable=["ner"])
    ratios = [ours / characters_per_second(own.pipe, held_out) for own in (nlp, only_ner)]
    printed = 100 * student.model.metadata.config["teacher"]["agreement"]
    print_header("agreement", "as printed", "minutes", "× the pipeline's speed", "× that of `ner` alone")
    print_row(agreement, printed, seconds / 60, *ratios)


def fine_tuning_options(options, folder):
    import torch

    gold, _, _ = draw(Splits(options.corpora / "conll2003").read("train"), 500, 0, folder)
    tags = LabelSet(gold.spans.names).names()

    def seconds(name=ENGLISH.encoder):
        """Of the forward and backward passes of one epoch, and the share of those in the frozen layers."""
        encoder = transformer.Transformer(name, tags)
        run = fine_tuning.FineTuning(encoder, Validation(gold), fine_tuning.Schedule(1, 300), Path(folder))
        layers = encoder.model.base_model.encoder.layer
        first_trained = next(layer for layer in layers if next(layer.parameters()).requires_grad)
        moments = []
        for module in (encoder.model, first_trained):
            module.register_forward_pre_hook(lambda *_: moments.append(time.perf_counter()))
        total = run.seconds()
        frozen = min(end - start for start, end in zip(moments[::2], moments[1::2]))
        return total, frozen * run.steps / total

    usual, frozen_share = seconds()
    print_header("change", "× the usual time")
    print_row("frozen layers computed once, at best", 1 - frozen_share)
    with patch.object(transformer, "best_device", lambda: (torch.device("cpu"), torch.float32)):
        print_row("float32", seconds()[0] / usual)
    with patch.object(fine_tuning, "FROZEN_SHARE", 0):
        print_row("no frozen layers", seconds()[0] / usual)

    def unsorted(windows, schedule):
        return list(transformer.batches(Random(0).sample(windows, len(windows)), schedule.batch_pieces))

    with patch.object(fine_tuning, "_shuffled_batches", unsorted):
        print_row("batches of mixed lengths", seconds()[0] / usual)
    print_row("distilroberta-base", seconds("distilbert/distilroberta-base")[0] / usual)


PARTS = {"few": few, "whole": whole, "tagger": tagger, "spacy": spacy, "options": fine_tuning_options}


def main():
    os.environ["OMP_NUM_THREADS"] = "1"  # for torch
    arguments = parser(__doc__, list(PARTS))
    arguments.add_argument("--nltk-data", default=os.environ.get("NLTK_DATA", Path.home() / "nltk_data"))
    arguments.add_argument("--max-tokens", type=int, default=1_000_000, help="of NLTK's text")
    arguments.add_argument("--names", nargs="+", default=FEW, help="the corpora of `few`")
    arguments.add_argument("--split", default="test", choices=["dev", "test"], help="that `few` scores")
    arguments.add_argument("--set", action="append", default=[], dest="overrides", metavar="KEY=VALUE")
    arguments.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    arguments.add_argument("--keep", type=Path, help="a folder for the models")
    arguments.add_argument("--verbose", action="store_true")
    options = arguments.parse_args()
    for part in options.parts:
        with TemporaryDirectory() as folder:
            PARTS[part](options, folder)


if __name__ == "__main__":
    main()
