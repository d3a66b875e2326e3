"""What tagging raw text costs in F1, against tagging the corpus's own tokens.

python benchmarks/raw_text.py CORPORA [--split dev]
"""

import argparse
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

import nerwin
from nerwin.api.tagger import Tagger
from nerwin.data.arrays import bounds_of
from nerwin.data.tokens import Spans, Tokens
from nerwin.io.corpora import read_corpus

# The corpus to train on, and the corpus to tag.
CASES = [("conll2003", "uner-en-ewt"), ("uner-da-ddt", "uner-da-ddt"), ("resume", "resume")]
RAW_LINE = "# text = "

# Sentence, start, end and type. Offsets count from the sentence's start and leave out white space.
Found = set[tuple[int, int, int, str]]


def split_file(folder: Path, split: str) -> str:
    return str(next(folder.glob(f"{split}.*")))


def raw_sentences(path: str, tokens: Tokens) -> list[str]:
    """The file's `# text` lines, or else each sentence's tokens joined."""
    lines = Path(path).read_text("utf-8").split("\n")
    given = [line.removeprefix(RAW_LINE) for line in lines if line.startswith(RAW_LINE)]
    return given or ["".join(words) for words in tokens.sentences()]


def solid_bounds(texts: Iterable[str]) -> np.ndarray:
    return bounds_of([len("".join(text.split())) for text in texts])


def placed(starts: np.ndarray, ends: np.ndarray, labels: list[str], sentence_starts: np.ndarray) -> Found:
    sentences = sentence_starts.searchsorted(starts, "right") - 1
    origins = sentence_starts[sentences]
    found = zip(sentences.tolist(), (starts - origins).tolist(), (ends - origins).tolist(), labels)
    return {entity for entity in found if entity[3] != "MISC"}


def of_tokens(tokens: Tokens, spans: Spans) -> Found:
    offsets = solid_bounds(tokens.words())
    labels = [spans.names[number] for number in spans.types]
    return placed(offsets[spans.starts], offsets[spans.ends], labels, offsets[tokens.sentence_bounds])


def of_texts(tagger: Tagger, texts: list[str], sentences: list[str]) -> Found:
    offsets, shifts = solid_bounds("".join(texts)), bounds_of(list(map(len, texts)))
    entities = [(shift, entity) for shift, found in zip(shifts, tagger.tag_many(texts)) for entity in found]
    starts = offsets[[shift + entity.start for shift, entity in entities]]
    ends = offsets[[shift + entity.end for shift, entity in entities]]
    return placed(starts, ends, [entity.label for _, entity in entities], solid_bounds(sentences))


def f1(gold: Found, found: Found) -> float:
    return 200 * len(gold & found) / (len(gold) + len(found))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that holds a folder for each corpus")
    parser.add_argument("--split", default="test", choices=["dev", "test"])
    arguments = parser.parse_args()
    print("| corpus | model | documents: tokens | raw | lone sentences: tokens | raw |")
    print("|---|---|---|---|---|---|")
    for trained_on, name in CASES:
        data = {split: split_file(arguments.corpora / trained_on, split) for split in ("train", "dev")}
        tagger = nerwin.train({"data": data})
        path = split_file(arguments.corpora / name, arguments.split)
        corpus = read_corpus([path]).corpus
        tokens, sentences = corpus.tokens, raw_sentences(path, corpus.tokens)
        bounds = tokens.document_bounds.tolist()
        documents = ["\n".join(sentences[start:end]) for start, end in pairwise(bounds)]
        # Like with like: a document gives context that a lone sentence lacks.
        alone = replace(tokens, document_bounds=np.arange(len(sentences) + 1))
        results = [
            of_tokens(tokens, tagger.predict(tokens).spans),
            of_texts(tagger, documents, sentences),
            of_tokens(alone, tagger.predict(alone).spans),
            of_texts(tagger, sentences, sentences),
        ]
        gold = of_tokens(tokens, corpus.spans)
        print(f"| {name} | {trained_on} |", *(f"{f1(gold, found):.2f} |" for found in results))


if __name__ == "__main__":
    main()
