"""Reads another system's tags, and aligns them with the gold ones."""

from typing import NamedTuple, NoReturn

import numpy as np

from nerwin.data.corpus import Corpus
from nerwin.data.layout_options import LayoutOptions
from nerwin.data.schemes import CLOSING_SCHEMES, Tagging
from nerwin.data.tokens import Spans
from nerwin.errors import ConfigError, DataError, excerpt, place
from nerwin.files import STANDARD_STREAM
from nerwin.io.columns.layout import count
from nerwin.io.columns.reader import ColumnFile, read_column_file
from nerwin.io.corpora import is_annotated

# Predictions are clearly in a scheme if they have so many spans, and under this share is illegal in it.
_ENOUGH_SPANS = 20
_MAX_ILLEGAL_SHARE = 0.1
_NOT_IN_GOLD = -1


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
    _check_paths(path, gold_path)
    if gold_path is None:
        gold_file = read_column_file(path, encoding, layout, "both")
        predicted_file = gold_file
        summaries = [gold_file.summary]
        warnings = []
    else:
        gold_file = read_column_file(gold_path, encoding, layout, "gold")
        tag_options = LayoutOptions(scheme=layout.scheme, tag_names=layout.tag_names)
        predicted_file = read_column_file(path, encoding, tag_options, "predicted")
        _check_same_sentences(gold_file, predicted_file)
        summaries = [gold_file.summary, predicted_file.summary]
        warnings = _changed_token_warnings(gold_file, predicted_file)

    gold = gold_file.taggings[0]
    predicted = predicted_file.taggings[-1]
    if strict:
        predicted.scheme = _intended_scheme(predicted, gold.scheme)
        summaries.append(f"strict: gold entities must be legal {gold.name}, predicted ones {predicted.name}")
    gold_spans = gold.strict_spans() if strict else gold.spans
    predicted_spans = predicted.strict_spans() if strict else predicted.spans
    return Comparison(
        gold_file.corpus(gold_spans), predicted_spans, summaries, warnings, _has_words(gold_file)
    )


def _check_paths(path: str, gold_path: str | None) -> None:
    if path == gold_path == STANDARD_STREAM:
        raise ConfigError("only one of the gold file and the predictions can be standard input")
    for file in (path, gold_path):
        if file and is_annotated(file):
            raise ConfigError(
                f"{file}: predictions are compared in columns; run `nerwin convert --to conll` on it"
            )


def _intended_scheme(predicted: Tagging, gold_scheme: str) -> str:
    """The gold file's scheme, unless the predictions are clearly in another.

    A few predictions with only I- tags are usually bad IOB2, not good IO.
    """
    is_illegal = predicted.illegal()
    is_clear = len(is_illegal) >= _ENOUGH_SPANS and is_illegal.mean() < _MAX_ILLEGAL_SHARE
    if is_clear or predicted.scheme == "bare":
        return predicted.scheme
    if gold_scheme in CLOSING_SCHEMES:
        return gold_scheme
    if gold_scheme == "iob2" and predicted.scheme not in CLOSING_SCHEMES:
        return gold_scheme
    return predicted.scheme  # it may have prefixes that the gold scheme lacks


def _has_words(file: ColumnFile) -> bool:
    return file.layout.token not in file.layout.tags


def _check_same_sentences(gold: ColumnFile, predicted: ColumnFile) -> None:
    """Refuses files whose sentences differ in number or in length."""
    gold_bounds = gold.tokens.sentence_bounds
    predicted_bounds = predicted.tokens.sentence_bounds
    if np.array_equal(gold_bounds, predicted_bounds):
        return
    shared = min(gold.tokens.sentence_count, predicted.tokens.sentence_count)
    differing = np.flatnonzero(gold_bounds[1 : shared + 1] != predicted_bounds[1 : shared + 1])
    if len(differing):
        _refuse_sentence(gold, predicted, int(differing[0]))

    shorter, longer = sorted((gold, predicted), key=lambda file: file.tokens.sentence_count)
    line = int(longer.lines[gold_bounds[shared]])
    raise DataError(
        f"{place(longer.path, line)}: this sentence is missing from {shorter.path}, "
        f"which ends after {count(shared, 'sentence')}"
    )


def _refuse_sentence(gold: ColumnFile, predicted: ColumnFile, sentence: int) -> NoReturn:
    """Names the first token at which the two versions of a sentence differ."""
    start = gold.tokens.sentence_bounds[sentence]
    gold_end = gold.tokens.sentence_bounds[sentence + 1]
    predicted_end = predicted.tokens.sentence_bounds[sentence + 1]
    position = min(gold_end, predicted_end)
    if _has_words(predicted):
        pairs = zip(gold.tokens.words(start, gold_end), predicted.tokens.words(start, predicted_end))
        differing = (index for index, (one, other) in enumerate(pairs, start) if one != other)
        position = next(differing, position)

    def place_in(file: ColumnFile, end: int) -> str:
        if position == end:  # the sentence is over, so name the line after it
            return place(file.path, int(file.lines[end - 1]) + 1)
        return place(file.path, int(file.lines[position]))

    raise DataError(
        f"{place_in(predicted, predicted_end)}: differs from {place_in(gold, gold_end)}; "
        f"its sentence has {count(predicted_end - start, 'token')}, the gold one {gold_end - start}; "
        "predict for the gold file's tokens"
    )


def _changed_token_warnings(gold: ColumnFile, predicted: ColumnFile) -> list[str]:
    if not _has_words(predicted):
        return []
    gold_ids = gold.tokens.vocab.ids
    to_gold_id = np.array([gold_ids.get(word, _NOT_IN_GOLD) for word in predicted.tokens.vocab.words])
    changed = np.flatnonzero(to_gold_id[predicted.tokens.ids] != gold.tokens.ids)
    if not len(changed):
        return []
    first = changed[0]
    predicted_word = excerpt(predicted.tokens.words(first, first + 1)[0])
    gold_word = excerpt(gold.tokens.words(first, first + 1)[0])
    return [
        f"{place(predicted.path, int(predicted.lines[first]))}: {predicted_word} is {gold_word} in "
        f"{gold.path}; {count(len(changed), 'token')} changed in all, and scored by position"
    ]
