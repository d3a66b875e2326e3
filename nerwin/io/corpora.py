"""Reads labelled text from files and folders, in any of the supported formats.

The command line imports this module at start-up, so whatever needs numpy is imported late.
"""

import logging
import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nerwin.data.layout_options import LayoutOptions
from nerwin.errors import ConfigError, DataError, suggest
from nerwin.io.formats import BY_NAME, KINDS, format_by_signature
from nerwin.io.input_files import extension, find_files
from nerwin.io.reading import Problem, Reading

if TYPE_CHECKING:
    from nerwin.tokenize.tokenizer import Tokenizer

__all__ = [
    "KINDS",
    "LayoutOptions",
    "Problem",
    "Reading",
    "companions",
    "is_annotated",
    "joined",
    "read_corpus",
    "read_parts",
    "read_values",
]

logger = logging.getLogger(__name__)

# The names of files that a corpus's folder may hold besides the corpus.
_NOT_CORPUS = re.compile(
    r"(readme|licen[cs]e|copying|notice|changelog|citation|makefile)([-_.].*)?"
    r"|.*\.(md|rst|pdf|html?|bib)"  # documentation
    r"|.*\.(py|ipynb|sh|ya?ml|toml|cfg|log|nerwin)"  # code, settings and results
    r"|thumbs\.db|desktop\.ini"  # written by Windows
    r"|~\$.*|.*~|.*\.bak",  # lock files and backups
    re.IGNORECASE,
)
_MOST_LISTED_FILES = 8
_HELD_OUT_NAMES = {"dev", "valid", "validation", "test", "testa", "testb"}


def is_annotated(path: str) -> bool:
    """Whether its name says that the file holds text with spans, not columns."""
    return extension(path) in ("json", "jsonl", "ndjson")


def companions(path: str) -> list[str]:
    """The files that are read with this one: BRAT has a text and its annotations."""
    stem, _, ending = path.rpartition(".")
    if ending in ("ann", "txt") and Path(f"{stem}.ann").is_file():
        return [f"{stem}.ann", f"{stem}.txt"]
    return []


def read_corpus(
    paths: Sequence[str],
    encoding: str = "utf-8",
    layout: LayoutOptions = LayoutOptions(),  # noqa: B008 (it is frozen)
    kind: str | None = None,
    tokenizer: "Tokenizer | None" = None,
    strict: bool = False,
) -> Reading:
    """One corpus of files, folders, `-` and `nltk:` names. `strict` drops spans with illegal tags."""
    return joined(read_parts(paths, encoding, layout, kind, tokenizer, strict))


def read_parts(
    paths: Sequence[str],
    encoding: str = "utf-8",
    layout: LayoutOptions = LayoutOptions(),  # noqa: B008 (it is frozen)
    kind: str | None = None,
    tokenizer: "Tokenizer | None" = None,
    strict: bool = False,
) -> list[Reading]:
    """As `read_corpus`, but files with raw text are not joined to those without, which would lose it."""
    from nerwin.io.corpus_file import read_file
    from nerwin.io.source import Source

    kind = kind or layout.format
    if kind is not None and kind not in KINDS:
        raise ConfigError(f"unknown kind of corpus {kind!r}; {suggest(kind, KINDS)}")
    readings = []
    folder_problems: list[Problem] = []
    for path in paths:
        for name, members in _corpus_files(path, folder_problems).items():
            readings.append(read_file(Source(name, encoding, layout, members), kind, tokenizer, strict))
    if not readings:
        raise ConfigError("no corpus file was named")
    readings[0] = readings[0]._replace(problems=folder_problems + readings[0].problems)
    groups = groupby(readings, key=lambda reading: reading.corpus.texts is None)
    return [joined(list(group)) for _, group in groups]


def read_values(
    values: Iterable[Any],
    name: str,
    layout: LayoutOptions = LayoutOptions(),  # noqa: B008 (it is frozen)
    kind: str | None = None,
    tokenizer: "Tokenizer | None" = None,
    strict: bool = False,
) -> Reading:
    """A corpus of records in memory: dicts as a JSON file has them, (text, spans) or (tokens, tags).

    They are made of plain lists, tuples, strings and numbers. Messages call the third one `name:3`.
    """
    from nerwin.io.annotated.examples import Findings
    from nerwin.io.annotated.records import Location
    from nerwin.io.corpus_file import read_record_list
    from nerwin.io.record_files.nesting import records_of

    findings = Findings()
    records = records_of(((Location(name, at), value) for at, value in enumerate(values, 1)), findings)
    return read_record_list(records, findings, name, layout, kind or layout.format, tokenizer, strict)


def joined(readings: Sequence[Reading]) -> Reading:
    from nerwin.data.corpus import join

    return Reading(
        join([reading.corpus for reading in readings]),
        [summary for reading in readings for summary in reading.summaries],
        [problem for reading in readings for problem in reading.problems],
    )


def _corpus_files(path: str, problems: list[Problem]) -> dict[str, list[str]]:
    """The file, or those in the folder without its README and the like. Each has the files that make it up.

    A saved dataset counts as one file, and so do all of BRAT's documents.
    """
    found = list(find_files([path]))
    if found == [path]:
        return {path: found}
    shards = _shards_of_dataset(Path(path))
    if shards:
        return {path: shards}
    annotations = [file for file in found if extension(file) == "ann"]
    if annotations:
        files = annotations
        texts = {str(Path(file).with_suffix(".txt")) for file in annotations}
        found = [file for file in found if str(Path(file)) not in texts]
    else:
        files = [file for file in found if not _NOT_CORPUS.fullmatch(Path(file).name)]
    if not files:
        files = list(filter(_holds_rasa_examples, found))
    if not files:
        raise DataError(f"{path}: holds no corpus file")
    _warn_of_left_out(path, set(found) - set(files))
    if _mixes_splits(path, files):
        message = (
            "its train files and its dev or test files were read as one corpus; name each to keep them apart"
        )
        logger.warning(f"{path}: {message}")
        problems.append(Problem("mixed-splits", path, 0, message))
    return {path: files} if annotations else {file: [file] for file in files}


def _holds_rasa_examples(file: str) -> bool:
    """Rasa's folder of data has stories and rules too, all in YAML."""
    from nerwin.io.source import Source

    if extension(file) not in ("yml", "yaml"):
        return False
    return format_by_signature(Source(file, "utf-8", LayoutOptions()).head) == BY_NAME["rasa-yaml"]


def _shards_of_dataset(folder: Path) -> list[str]:
    """The files of a dataset that `save_to_disk` wrote. The folder may hold caches too."""
    import json

    if (folder / "dataset_dict.json").is_file():
        splits = ", ".join(sorted(str(state.parent) for state in folder.glob("*/state.json")))
        raise DataError(f"{folder}: holds the splits of a dataset; name one of them: {splits}")
    try:
        shards = json.loads((folder / "state.json").read_bytes())["_data_files"]
        return [str(folder / Path(shard["filename"]).name) for shard in shards]
    except (OSError, ValueError, KeyError, TypeError):
        return []


def _warn_of_left_out(folder: str, files: set[str]) -> None:
    if not files:
        return
    names = sorted(Path(file).name for file in files)
    listed = ", ".join(names[:_MOST_LISTED_FILES])
    if len(names) > _MOST_LISTED_FILES:
        listed += "…"
    logger.warning(f"{folder}: left out as not corpus files: {listed}")


def _mixes_splits(folder: str, files: list[str]) -> bool:
    """Whether the files' names show both a training set and a held-out set."""
    words = set()
    for file in files:
        relative = str(Path(file).relative_to(folder))
        words.update(re.findall("[a-z]+", relative.lower()))
    return "train" in words and not words.isdisjoint(_HELD_OUT_NAMES)
