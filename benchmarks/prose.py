"""Large text that does not repeat, from NLTK's data, in each kind that `nerwin tag` reads."""

import csv
import json
import re
import zipfile
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

from nerwin.io.documents import INPUT_KINDS
from nerwin.tokenize.rules import TokenizerRules
from nerwin.tokenize.tokenizer import Tokenizer

CORPORA = ("reuters", "abc", "state_union")
LARGE_CORPORA = (*CORPORA, "movie_reviews", "gutenberg", "webtext", "inaugural", "europarl_raw", "machado")
_NOT_PROSE = ("README", "CONTENTS", "cats.txt", "stopwords")
_TOKEN = re.compile(r"\w+|[^\w\s]")
_PART = re.compile(r"\n[ \t]*\n\s*")


def documents(nltk_data, names=CORPORA):
    """Distinct documents. A corpus of a few large files gives its paragraphs, twenty at a time."""
    found = {}
    for name in names:
        for file in files(nltk_data, name):
            encoding = "utf-8" if name == "europarl_raw" else "latin-1"
            text = file.read_bytes().decode(encoding, "replace").strip()
            parts = text.splitlines() if name == "europarl_raw" else _PART.split(text)  # it has no paragraphs
            found.update(dict.fromkeys("\n\n".join(parts[at : at + 20]) for at in range(0, len(parts), 20)))
    return list(found)


def rough_token_count(text):
    return len(_TOKEN.findall(text))


def files(nltk_data, name):
    folder = Path(nltk_data, "corpora", name)
    found = _files(folder if folder.is_dir() else zipfile.Path(f"{folder}.zip"))
    return [file for file in found if file.name not in _NOT_PROSE]


def _files(folder):
    entries = sorted(folder.iterdir(), key=lambda entry: entry.name)
    return chain.from_iterable(_files(entry) if entry.is_dir() else [entry] for entry in entries)


def write_inputs(texts, folder, rules=None):
    """Writes `prose.KIND` for each input kind. Parquet is left out without pyarrow."""
    sentences = list(Tokenizer(rules or TokenizerRules()).tokenize(texts).sentences())
    paths = {kind: Path(folder, f"prose.{kind}") for kind in INPUT_KINDS}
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
    if find_spec("pyarrow"):
        import pyarrow as pa
        import pyarrow.parquet as pq

        pq.write_table(pa.table({"id": range(len(texts)), "text": texts}), paths["parquet"])
