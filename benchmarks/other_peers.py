"""spaCy and BERT on conll2003 test. Each is timed on that file once loaded, which flatters it a little."""

import subprocess
import sys
import time
from itertools import chain

from common import f1_of_tags, write_columns

from nerwin.tools.distill.teacher import Teacher
from nerwin.tools.distill.transformer import Transformer

BERT = "dslim/bert-base-NER"


def _measured(tag, test):
    sentences = list(test.tokens.sentences())
    start = time.perf_counter()
    tags = tag(sentences)
    return len(test.tokens) / (time.perf_counter() - start), f1_of_tags(test, tags)


def spacy_peer(splits, folder):
    """Trains spaCy's efficiency config for 4,000 steps, which takes minutes. Needs `spacy`."""
    import spacy
    from spacy.tokens import Doc

    def run(*arguments):
        subprocess.run([sys.executable, "-m", "spacy", *arguments], check=True, cwd=folder, stdout=sys.stderr)

    if not (model := folder / "spacy/model-best").exists():
        for split in ("train", "dev"):
            write_columns(splits.read(split), folder / f"{split}.iob", "iob2")
            run("convert", f"{split}.iob", ".", "--converter", "ner", "--n-sents", "10")
        run("init", "config", "spacy.cfg", "--pipeline", "ner", "--optimize", "efficiency", "--force")
        data = ["--paths.train", "train.spacy", "--paths.dev", "dev.spacy"]
        run("train", "spacy.cfg", "--output", "spacy", "--training.max_steps", "4000", *data)
    nlp = spacy.load(model)

    def tag(sentences):
        docs = nlp.pipe((Doc(nlp.vocab, words) for words in sentences), batch_size=256)
        return [[f"{t.ent_iob_}-{t.ent_type_}" if t.ent_type_ else "O" for t in doc] for doc in docs]

    return {"spaCy": _measured(tag, splits.read("test"))}


def bert_peer(splits, folder):
    """Run as `nerwin distill` runs it, in bfloat16 where that is quicker. Needs the extra `distill`."""
    import torch

    torch.set_num_threads(1)
    teacher = Teacher(Transformer(BERT))

    def tag(sentences):
        scores = dict(chain.from_iterable(teacher.scores(sentences)))
        return [[teacher.tags[tag] for tag in scores[at].argmax(axis=1)] for at in range(len(sentences))]

    return {"bert-base-NER": _measured(tag, splits.read("test"))}


PEERS = {"spacy": spacy_peer, "bert": bert_peer}
