"""Pretrained vectors as their sources hold them: vector files, Hugging Face models and spaCy pipelines."""

from functools import partial
from pathlib import Path

from nerwin.embeddings.source import WORD_START, Source, Vectors, stamp

__all__ = ["WORD_START", "Source", "Vectors", "open_source"]


def open_source(name: str, max_words: int, encoding: str) -> Source:
    """`name` is a path, `hub:ID[@REVISION]`, `hub:FOLDER`, `spacy:NAME` or `spacy:FOLDER`.

    `max_words` and `encoding` are for vector files only.
    """
    from nerwin.embeddings.files import read_file
    from nerwin.embeddings.hub import open_model
    from nerwin.embeddings.spacy import open_pipeline, vocabulary_in

    if name.startswith("hub:"):
        return open_model(name.removeprefix("hub:").strip())
    if name.startswith("spacy:"):
        return open_pipeline(name.removeprefix("spacy:").strip())
    if Path(name).is_dir():
        return open_pipeline(name) if vocabulary_in(Path(name)) else open_model(name)
    return Source(stamp([Path(name)]), partial(read_file, name, max_words, encoding))
