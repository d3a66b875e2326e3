"""Reads a file of one of NLTK's corpora, named as in `nltk:conll2002/esp.train`."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nltk.data

from nerwin.errors import DataError
from nerwin.files import NLTK_PREFIX
from nerwin.io.input_files import read_chunks

_MAX_LISTED_FILES = 12


def read_nltk_chunks(path: str) -> Iterator[str]:
    """NLTK's column corpora are all UTF-8, and may still be in the zip file that was downloaded."""
    corpus, _, name = path.removeprefix(NLTK_PREFIX).partition("/")
    folder = _find_corpus(corpus, path)
    is_zipped = isinstance(folder, nltk.data.ZipFilePathPointer)
    if is_zipped:
        entries = [entry for entry in folder.zipfile.namelist() if not entry.endswith("/")]
        names = sorted(entry.removeprefix(folder.entry) for entry in entries)
    else:
        files = filter(Path.is_file, Path(folder.path).rglob("*"))
        names = sorted(file.relative_to(folder.path).as_posix() for file in files)
    if name not in names:
        listed = ", ".join(names[:_MAX_LISTED_FILES])
        raise DataError(f"{path}: name one of the corpus's files after a slash: {listed}")

    if not is_zipped:
        yield from read_chunks(str(Path(folder.path, name)))
        return
    with TemporaryDirectory() as scratch:
        copy = Path(scratch, Path(name).name)
        copy.write_bytes(folder.zipfile.read(folder.entry + name))
        yield from read_chunks(str(copy))


def _find_corpus(corpus: str, path: str) -> Any:
    """NLTK's pointer to the corpus's folder, on disk or inside a zip file."""
    try:
        with warnings.catch_warnings(record=True) as refusals:
            warnings.simplefilter("always", RuntimeWarning)
            return nltk.data.find(f"corpora/{corpus}/")
    except (LookupError, ValueError, OSError):
        if refusals:  # NLTK refuses data that other users can write to
            raise DataError(f"{path}: {refusals[0].message}") from None
        raise DataError(
            f"{path}: NLTK has no corpus {corpus!r} here; get it with `python -m nltk.downloader {corpus}`, "
            "or set NLTK_DATA to the folder that holds it"
        ) from None
