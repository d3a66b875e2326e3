"""Which files a run reads, none of which may be the one that it writes."""

import sys
from collections.abc import Iterable, Sequence

from nerwin.errors import ConfigError
from nerwin.files import STANDARD_STREAM, copies_of_output, regular_file
from nerwin.io.input_files import find_files, is_zipped
from nerwin.io.output_files import check_not_input


def input_files(paths: Sequence[str], output: str) -> list[str]:
    """The files that the paths name. It is refused to replace one of them, or to add to one that is read."""
    files = list(find_files(paths))
    if not (copies := copies_of_output(output, files)):
        return files
    check_not_input(output, {*copies} & {*paths})
    # The shell has emptied a redirection's file.
    if output != STANDARD_STREAM and total_bytes([output]) != 0:
        raise ConfigError(f"{output}: is in an input folder; remove it first, or name another output")
    return [file for file in files if file not in copies]


def total_bytes(files: Iterable[str]) -> int | None:
    """None if a pipe or a zipped file is among them."""
    total = 0
    for file in files:
        found = regular_file(file, sys.stdin)
        if not found or is_zipped(file):
            return None
        total += found.st_size
    return total
