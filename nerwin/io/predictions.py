"""Another system's tags, lined up with the gold ones."""

from typing import NamedTuple

import numpy as np

from nerwin.data.corpus import Corpus
from nerwin.data.layout_options import LayoutOptions
from nerwin.data.schemes import CLOSING_SCHEMES, Tagging
from nerwin.data.tokens import Spans
from nerwin.errors import ConfigError, DataError, excerpt, place
from nerwin.files import STANDARD_STREAM
from nerwin.io.columns import ColumnFile, read_column_file
from nerwin.io.columns.layout import count
from nerwin.io.corpora import is_annotated

_ENOUGH_SPANS = 20  # to tell a scheme from mistakes in another


class Comparison(NamedTuple):
    gold: Corpus
    predicted: Spans
    summaries: list[str]
    warnings: list[str]
    has_words: bool  # the gold file has more than tags


def read_predictions(
    path: str, gold_path: str | None, encoding: str, layout: LayoutOptions, strict: bool
) -> Comparison:
    """Without a gold file, the last two columns are gold and predicted. With one, `layout` is its layout."""
    if path == gold_path == STANDARD_STREAM:
        raise ConfigError("only one of the gold file and the predictions can be standard input")
    for file in filter(is_annotated, (path, gold_path or "")):
        raise ConfigError(
            f"{file}: predictions are compared in columns; run `nerwin convert --to conll` on it"
        )
    if gold_path is None:
        files, warnings = [read_column_file(path, encoding, layout, "both")], []
    else:
        tags_only = LayoutOptions(scheme=layout.scheme, tag_names=layout.tag_names)
        files = [
            read_column_file(gold_path, encoding, layout, "gold"),
            read_column_file(path, encoding, tags_only, "predicted"),
        ]
        _check_lengths(*files)
        warnings = _changed_tokens(*files)
    gold, predicted = files[0].taggings[0], files[-1].taggings[-1]
    summaries = [file.summary for file in files]
    if gold.spans.names and predicted.spans.names and not {*gold.spans.names} & {*predicted.spans.names}:
        warnings.append(f"{path}: none of the predicted types is among the gold ones")
    if strict:
        predicted.scheme = _intended_scheme(predicted, gold.scheme)
        summaries.append(f"strict: gold entities must be legal {gold.name}, predicted ones {predicted.name}")
    ours, theirs = (tagging.strict_spans() if strict else tagging.spans for tagging in (gold, predicted))
    return Comparison(files[0].corpus(ours), theirs, summaries, warnings, _has_words(files[0]))


def _intended_scheme(predicted: Tagging, gold: str) -> str:
    """The gold file's, unless the predictions are plainly in another: all I- is usually bad IOB2, not IO."""
    illegal = predicted.illegal()
    plainly = len(illegal) >= _ENOUGH_SPANS and 10 * illegal.sum() < len(illegal)
    marks_more = gold not in CLOSING_SCHEMES and (gold != "iob2" or predicted.scheme in CLOSING_SCHEMES)
    return predicted.scheme if plainly or marks_more or predicted.scheme == "bare" else gold


def _check_lengths(gold: ColumnFile, predicted: ColumnFile) -> None:
    ours, theirs = gold.tokens.sentence_bounds, predicted.tokens.sentence_bounds
    if np.array_equal(ours, theirs):
        return
    shared = min(len(ours), len(theirs))
    if not len(differing := np.flatnonzero(ours[:shared] != theirs[:shared])):
        longer, shorter = (gold, predicted) if len(ours) > shared else (predicted, gold)
        raise DataError(
            f"{place(longer.path, int(longer.lines[ours[shared - 1]]))}: this sentence is missing from "
            f"{shorter.path}, which ends after {count(shared - 1, 'sentence')}"
        )
    sentence = differing[0] - 1
    start, gold_end, end = ours[sentence], ours[sentence + 1], theirs[sentence + 1]
    pairs = zip(gold.tokens.words(start, gold_end), predicted.tokens.words(start, end))
    unlike = [at for at, (one, other) in enumerate(pairs, start) if one != other]
    first = unlike[0] if unlike and _has_words(predicted) else min(gold_end, end)

    def line(file: ColumnFile, end: int) -> str:
        return place(file.path, int(file.lines[min(first, end - 1)]) + (first == end))

    raise DataError(
        f"{line(predicted, end)}: differs from {line(gold, gold_end)}; its sentence has "
        f"{count(end - start, 'token')}, the gold one {gold_end - start}; predict for the gold file's tokens"
    )


def _has_words(file: ColumnFile) -> bool:
    return file.layout.token not in file.layout.tags


def _changed_tokens(gold: ColumnFile, predicted: ColumnFile) -> list[str]:
    known = gold.tokens.vocab.ids
    as_gold = np.array([known.get(word, -1) for word in predicted.tokens.vocab.words])
    changed = np.flatnonzero(as_gold[predicted.tokens.ids] != gold.tokens.ids)
    if not len(changed) or not _has_words(predicted):
        return []
    first = changed[0]
    new, old = (excerpt(file.tokens.words(first, first + 1)[0]) for file in (predicted, gold))
    return [
        f"{place(predicted.path, int(predicted.lines[first]))}: {new} is {old} in {gold.path}; "
        f"{count(len(changed), 'token')} changed in all, and scored by position"
    ]
