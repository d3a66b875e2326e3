"""Reads the word vectors of a spaCy pipeline. Neither its components nor its package's code are loaded."""

from functools import partial
from importlib.util import find_spec
from operator import itemgetter
from pathlib import Path

import numpy as np

from nerwin.embeddings.source import (
    WORD_START,
    Source,
    Vectors,
    fingerprint_of,
    gather,
    load_json,
    parsing,
    usable_pieces,
)
from nerwin.errors import ConfigError, DataError, NerwinError, excerpt, install_advice

_ADVICE = "name a pipeline with a table of word vectors, such as spacy:en_core_web_lg"


def open_pipeline(name: str) -> Source:
    """`name` is a pipeline's folder, or the name of its installed package."""
    label = f"spacy:{name}"
    vocabulary = vocabulary_in(Path(name)) if name else None
    if vocabulary:
        return Source(fingerprint_of(vocabulary.glob("*")), partial(_read, vocabulary, label))
    vocabulary = _vocabulary_of_package(name)
    if vocabulary:
        # A package keeps its data in a folder called NAME-VERSION.
        return Source(f"spacy:{vocabulary.parent.name}", partial(_read, vocabulary, label))
    raise ConfigError(
        f"{excerpt(label, 200)}: is neither an installed spaCy pipeline nor a pipeline's folder; "
        "check the name, or install it with python -m spacy download NAME"
    )


def vocabulary_in(folder: Path) -> Path | None:
    """The vocab folder of a saved pipeline, or of a pipeline's package."""
    with parsing(folder, "a spaCy pipeline"):
        if not (folder / "vocab/strings.json").is_file() and (folder / "meta.json").is_file():
            meta = load_json(folder / "meta.json")
            folder /= f"{meta.get('lang')}_{meta.get('name')}-{meta.get('version')}"
        return folder / "vocab" if (folder / "vocab/strings.json").is_file() else None


def _vocabulary_of_package(name: str) -> Path | None:
    if not name.isidentifier() or name == "__main__":
        return None
    package = find_spec(name)
    if not package or not package.origin:
        return None
    return vocabulary_in(Path(package.origin).parent)


def _read(vocabulary: Path, name: str) -> Vectors:
    try:
        from spacy.strings import StringStore
        from spacy.vectors import Vectors as Table
    except ImportError:
        raise NerwinError(f"{name}: needs the spacy extra; {install_advice('spacy')}") from None
    with parsing(vocabulary, "a spaCy vocabulary"):
        table = Table(strings=StringStore()).from_disk(vocabulary)
        if table.mode == "floret":
            raise DataError(f"{name}: has floret vectors, which list no words; {_ADVICE}")
        if not table.key2row or not table.data.size:
            raise DataError(f"{name}: has no word vectors; {_ADVICE}")
        strings = table.strings
        words = [(WORD_START + strings[key], row) for key, row in table.key2row.items() if key in strings]
        words.sort(key=itemgetter(1))  # by row
        return gather(usable_pieces(words), np.asarray(table.data, np.float32), name)
