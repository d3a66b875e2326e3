"""Large text that does not repeat, from NLTK's data, in each kind that `nerwin tag` reads."""

import csv
import json
import re
import zipfile
from itertools import chain
from pathlib import Path

from nerwin.tokenize.rules import TokenizerRules
from nerwin.tokenize.tokenizer import Tokenizer

CORPORA = ("reuters", "abc", "state_union")
_PART = re.compile(r"\n[ \t]*\n\s*")


def documents(nltk_data, names=CORPORA):
    """Distinct documents. A corpus of a few large files gives its paragraphs, twenty at a time."""
    found = {}
    for name in names:
        folder = Path(nltk_data, "corpora", name)
        for file in _files(folder if folder.is_dir() else zipfile.Path(f"{folder}.zip")):
            if file.name not in ("README", "cats.txt", "stopwords"):
                parts = _PART.split(file.read_bytes().decode("latin-1").strip())
                found.update(
                    dict.fromkeys("\n\n".join(parts[at : at + 20]) for at in range(0, len(parts), 20))
                )
    return list(found)


def _files(folder):
    entries = sorted(folder.iterdir(), key=lambda entry: entry.name)
    return chain.from_iterable(_files(entry) if entry.is_dir() else [entry] for entry in entries)


def write_inputs(texts, folder):
    """Returns the path for each input kind, and the number of tokens."""
    tokens = Tokenizer(TokenizerRules()).tokenize(texts)
    sentences = list(tokens.sentences())
    paths = {
        kind: Path(folder, f"prose.{kind}") for kind in ("text", "lines", "tokens", "conll", "jsonl", "csv")
    }
    lines = [" ".join(text.split()) for text in texts]
    paths["text"].write_text("\n\n".join(texts), "utf-8")
    paths["lines"].write_text("\n".join(lines), "utf-8")
    paths["tokens"].write_text("".join(" ".join(words) + "\n" for words in sentences), "utf-8")
    # A tag for each token makes it a corpus that `eval` can read too.
    rows = ("".join(f"{word}\t{'B-X' if word.istitle() else 'O'}\n" for word in words) for words in sentences)
    paths["conll"].write_text("\n".join(rows), "utf-8")
    paths["jsonl"].write_text(
        "".join(json.dumps({"id": at, "text": text}) + "\n" for at, text in enumerate(texts))
    )
    with paths["csv"].open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(texts)])
    return paths, len(tokens)
