"""Opens a column file, on disk or in NLTK's data, as blocks of tokens."""

import warnings
from collections.abc import Iterator
from pathlib import Path

from nerwin.data.layout_options import LayoutOptions
from nerwin.errors import DataError
from nerwin.files import NLTK_PREFIX
from nerwin.io.columns.detect import find_layout
from nerwin.io.columns.grid import pieces_with_line_feeds
from nerwin.io.columns.layout import Wanted
from nerwin.io.columns.rows import Parser, Rows
from nerwin.io.input_files import read_chunks


def open_columns(
    path: str, encoding: str, options: LayoutOptions, wanted: Wanted
) -> tuple[Parser, Iterator[Rows]] | None:
    """None if the file has no tokens."""
    pieces = _nltk_pieces(path) if path.startswith(NLTK_PREFIX) else read_chunks(path, encoding)
    layout, pieces = find_layout(pieces_with_line_feeds(pieces), path, options, wanted)
    if layout is None:
        return None
    parser = Parser(path, layout)
    return parser, parser.parse(pieces)


def _nltk_pieces(path: str) -> Iterator[str]:
    """NLTK's column corpora are all UTF-8, and may still be in the zip file that was downloaded."""
    from tempfile import TemporaryDirectory

    import nltk.data

    corpus, _, name = path.removeprefix(NLTK_PREFIX).partition("/")
    try:
        with warnings.catch_warnings(record=True) as refusals:
            warnings.simplefilter("always", RuntimeWarning)
            folder = nltk.data.find(f"corpora/{corpus}/")
    except (LookupError, ValueError, OSError):
        if refusals:  # NLTK distrusts data that others can write to
            raise DataError(f"{path}: {refusals[0].message}") from None
        raise DataError(
            f"{path}: NLTK has no corpus {corpus!r} here; get it with `python -m nltk.downloader {corpus}`, "
            "or set NLTK_DATA to the folder that holds it"
        ) from None
    zipped = isinstance(folder, nltk.data.ZipFilePathPointer)
    if zipped:
        entries = [entry for entry in folder.zipfile.namelist() if not entry.endswith("/")]
        names = sorted(entry.removeprefix(folder.entry) for entry in entries)
    else:
        files = filter(Path.is_file, Path(folder.path).rglob("*"))
        names = sorted(file.relative_to(folder.path).as_posix() for file in files)
    if name not in names:
        raise DataError(f"{path}: name one of the corpus's files after a slash: {', '.join(names[:12])}")
    if not zipped:
        yield from read_chunks(str(Path(folder.path, name)))
        return
    with TemporaryDirectory() as scratch:
        copy = Path(scratch, Path(name).name)
        copy.write_bytes(folder.zipfile.read(folder.entry + name))
        yield from read_chunks(str(copy))
