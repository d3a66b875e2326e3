"""Reads another system's predictions and the gold data, and pairs them by position if both are tags."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np

from nerwin.data.corpus import Corpus
from nerwin.data.layout_options import LayoutOptions
from nerwin.data.schemes import CLOSING_SCHEMES, Tagging
from nerwin.data.tokens import Tokens, Vocab
from nerwin.errors import ConfigError, DataError, excerpt, place
from nerwin.files import STANDARD_STREAM
from nerwin.io.annotated.examples import Findings
from nerwin.io.annotated.records import Location
from nerwin.io.columns.layout import Wanted, count
from nerwin.io.columns.reader import read_column_file
from nerwin.io.corpora import Reading, is_annotated, joined, read_corpus
from nerwin.io.corpus_file import read_file
from nerwin.io.formats import COLUMNS, format_by_extension, format_by_signature, format_of_records
from nerwin.io.in_memory import InMemory, Labelled, read_labelled
from nerwin.io.input_files import extension
from nerwin.io.predicted_fields import predicted_column, read_predicted_records, tag_options
from nerwin.io.record_files import find_container, read_records
from nerwin.io.record_files.nesting import records_of
from nerwin.io.record_files.table import read_table
from nerwin.io.source import Source
from nerwin.io.tagged import TagColumn, TaggedFile, add_tagging

# Predictions are clearly in a scheme if they have so many spans, and under this share is illegal in it.
_ENOUGH_SPANS = 20
_MAX_ILLEGAL_SHARE = 0.1
_NOT_IN_GOLD = -1


class Comparison(NamedTuple):
    gold: Corpus
    predicted: Corpus
    by_position: bool  # the predicted spans count the gold tokens; otherwise the texts must be matched
    summaries: list[str]
    warnings: list[str]
    has_words: bool  # the gold data has more than tags


class _Side(NamedTuple):
    """The gold data or the predictions."""

    corpus: Corpus
    summaries: list[str]
    tagging: Tagging | None = None  # of a column file or of lists of tags, where no sentence is left out
    has_words: bool = True
    has_rows: bool = False  # each token is on a line of its own

    @classmethod
    def of(cls, reading: Reading) -> "_Side":
        return cls(reading.corpus, reading.summaries)

    @property
    def name(self) -> str:
        return self.corpus.files[0]

    def place(self, token: int) -> str:
        return place(self.name, int(self.corpus.lines[token]))


def read_predictions(
    predictions: Labelled,
    gold_data: Labelled | None,
    encoding: str,
    layout: LayoutOptions,
    strict: bool,
    kind: str | None = None,
    field: str | None = None,
) -> Comparison:
    """Without gold data, the last two columns are gold and predicted.

    With it, `layout` and `kind` describe it. `field` names the field that holds predicted records' entities.
    """
    if predictions == gold_data == [STANDARD_STREAM]:
        raise ConfigError("only one of the gold file and the predictions can be standard input")
    if gold_data is None:
        gold, predicted = _read_both(predictions, encoding, layout)
    else:
        column_file = _gold_column_file(gold_data, encoding, layout, kind)
        if isinstance(predictions, InMemory):
            predicted = _read_predicted_examples(predictions, layout, field, strict)
        else:
            predicted = _read_predicted_files(predictions, encoding, layout, field, strict, bool(column_file))
        if column_file and predicted.tagging:  # to pair them, not even a bad sentence may be left out
            (gold,) = _read_columns(column_file, encoding, layout, "gold")
        elif isinstance(gold_data, InMemory) and gold_data.are_tags:
            gold = _read_tag_lists(gold_data, layout)
        else:
            gold = _Side.of(joined(read_labelled(gold_data, encoding, layout, kind, None, strict)))
    summaries = [*gold.summaries, *predicted.summaries]
    warnings = []
    by_position = _are_paired_by_position(gold, predicted)
    if by_position:
        _check_same_sentences(gold, predicted)
        warnings = _changed_token_warnings(gold, predicted)

    if strict and gold.tagging and predicted.tagging:
        predicted.tagging.scheme = _intended_scheme(predicted.tagging, gold.tagging.scheme)
        summaries.append(
            f"strict: gold entities must be legal {gold.tagging.name}, "
            f"predicted ones {predicted.tagging.name}"
        )
    for side in (gold, predicted):
        if strict and side.tagging:
            side.corpus.spans = side.tagging.strict_spans()
    return Comparison(gold.corpus, predicted.corpus, by_position, summaries, warnings, gold.has_words)


def _read_both(given: Labelled, encoding: str, layout: LayoutOptions) -> tuple[_Side, _Side]:
    if isinstance(given, InMemory):
        raise ConfigError("give the gold data too, as the second argument")
    if not _is_column_file(given[0], encoding):
        raise ConfigError(
            f"{given[0]}: is not a column file with gold and predicted tags; give the gold file too"
        )
    gold, predicted = _read_columns(given[0], encoding, layout, "both")
    return gold, predicted._replace(summaries=[])


def _gold_column_file(given: Labelled, encoding: str, layout: LayoutOptions, kind: str | None) -> str | None:
    """The path of the gold data, if that is one column file."""
    if isinstance(given, InMemory) or len(given) > 1 or layout.fields:
        return None
    kind = kind or layout.format
    is_columns = _is_column_file(given[0], encoding) if kind is None else kind == COLUMNS
    return given[0] if is_columns else None


def _read_predicted_examples(
    given: InMemory, layout: LayoutOptions, field: str | None, strict: bool
) -> _Side:
    options = tag_options(layout)
    if given.are_tags:
        return _read_tag_lists(given, options)
    findings = Findings()
    if not given.is_table:
        placed = ((Location(given.name, line), value) for line, value in enumerate(given.values, 1))
        records = records_of(placed, findings)
    else:
        source = given.as_file(options)
        container = _container_of_records(source)
        if container is None:
            column = predicted_column(given.values, field, given.name)
            return _Side.of(given.read(replace(options, tag_column=column), strict=strict))
        records = read_records(source, container, findings)
    return _Side.of(read_predicted_records(records, findings, given.name, layout, field, strict))


def _read_predicted_files(
    paths: list[str],
    encoding: str,
    layout: LayoutOptions,
    field: str | None,
    strict: bool,
    is_gold_columns: bool,
) -> _Side:
    options = tag_options(layout)
    # The top of a pipe cannot be read twice, so it is taken for columns beside gold columns.
    may_be_columns = len(paths) == 1 and field is None and (is_gold_columns or Path(paths[0]).is_file())
    if may_be_columns and _is_column_file(paths[0], encoding):
        return _read_columns(paths[0], encoding, options, "predicted")[-1]

    readings = []
    for path in paths:
        if Path(path).is_dir():
            readings.append(read_corpus([path], encoding, options, strict=strict))
            continue
        source = Source(path, encoding, options)
        container = _container_of_records(source)
        if container:
            findings = Findings()
            records = read_records(source, container, findings)
            readings.append(read_predicted_records(records, findings, path, layout, field, strict))
        elif field:
            raise ConfigError(f"{path}: has no records with a field {excerpt(field)}")
        else:
            readings.append(read_file(source, None, None, strict))
    return _Side.of(joined(readings))


def _is_column_file(path: str, encoding: str) -> bool:
    """A pipe is judged by its name."""
    if Path(path).is_dir() or is_annotated(path) or format_by_extension(extension(path)):
        return False
    if not Path(path).is_file():
        return True
    if extension(path) == "txt" and Path(path).with_suffix(".ann").is_file():
        return False
    source = Source(path, encoding, LayoutOptions())
    if _container_of_records(source):
        return False
    entry = format_by_signature(source.head)
    return entry is None or entry.name == "label-studio-conll"  # that may have a column of predictions


def _container_of_records(source: Source) -> str | None:
    if format_by_extension(extension(source.path)):
        return None
    container = find_container(source)
    if container == "table" and not format_of_records(read_table(source.head, source.path, Findings())):
        return None
    return container


def _read_columns(path: str, encoding: str, layout: LayoutOptions, wanted: Wanted) -> list[_Side]:
    """A side for each column of tags that is wanted."""
    file = read_column_file(path, encoding, layout, wanted)
    has_words = file.layout.token not in file.layout.tags
    return [
        _Side(file.corpus(tagging.spans), [file.summary], tagging, has_words, has_rows=True)
        for tagging in file.taggings
    ]


def _read_tag_lists(given: InMemory, layout: LayoutOptions) -> _Side:
    """The tags stand in for the tokens."""
    sentences = [list(map(str, tags)) for tags in given.values]
    if not any(sentences):
        raise DataError(f"{given.name}: holds no tags; give spans as (text, spans) pairs")
    tokens = Tokens.of_sentences(sentences, Vocab(["O"]))
    lines = np.arange(1, len(sentences) + 1).repeat(list(map(len, sentences)))
    file = TaggedFile(given.name, tokens, lines)
    column = TagColumn(tokens.ids, tokens.vocab.words)
    add_tagging(file, column, column.read(layout, file, is_lenient=False), layout)
    tagging = file.taggings[0]
    return _Side(file.corpus(tagging.spans), [file.describe("lists of tags")], tagging, has_words=False)


def _are_paired_by_position(gold: _Side, predicted: _Side) -> bool:
    """Tags are, unless the predictions have tokens of their own, which are not those of the gold data."""
    for side, other in ((gold, predicted), (predicted, gold)):
        if not side.has_words and other.corpus.texts is not None:
            raise DataError(
                f"{side.name}: has only tags, which cannot be placed in the raw text of {other.name}"
            )
    if not (gold.has_words and predicted.has_words) or (gold.tagging and predicted.tagging):
        return True
    if gold.corpus.texts is not None or predicted.corpus.texts is not None:
        return False
    gold_tokens = gold.corpus.tokens
    predicted_tokens = predicted.corpus.tokens
    has_same_lengths = np.array_equal(gold_tokens.sentence_bounds, predicted_tokens.sentence_bounds)
    return predicted.has_rows and has_same_lengths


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


def _check_same_sentences(gold: _Side, predicted: _Side) -> None:
    """Refuses sentences that differ in number or in length."""
    gold_bounds = gold.corpus.tokens.sentence_bounds
    predicted_bounds = predicted.corpus.tokens.sentence_bounds
    if np.array_equal(gold_bounds, predicted_bounds):
        return
    shared = min(len(gold_bounds), len(predicted_bounds)) - 1
    differing = np.flatnonzero(gold_bounds[1 : shared + 1] != predicted_bounds[1 : shared + 1])
    if len(differing):
        _refuse_sentence(gold, predicted, int(differing[0]))

    shorter, longer = sorted((gold, predicted), key=lambda side: side.corpus.tokens.sentence_count)
    raise DataError(
        f"{longer.place(gold_bounds[shared])}: this sentence is missing from {shorter.name}, "
        f"which ends after {count(shared, 'sentence')}"
    )


def _refuse_sentence(gold: _Side, predicted: _Side, sentence: int) -> NoReturn:
    """Names the first token at which the two versions of a sentence differ."""
    gold_tokens = gold.corpus.tokens
    predicted_tokens = predicted.corpus.tokens
    start = gold_tokens.sentence_bounds[sentence]
    gold_end = gold_tokens.sentence_bounds[sentence + 1]
    predicted_end = predicted_tokens.sentence_bounds[sentence + 1]
    position = min(gold_end, predicted_end)
    if gold.has_words and predicted.has_words:
        pairs = zip(gold_tokens.words(start, gold_end), predicted_tokens.words(start, predicted_end))
        differing = (index for index, (one, other) in enumerate(pairs, start) if one != other)
        position = next(differing, position)

    def place_in(side: _Side, end: int) -> str:
        if position == end and side.has_rows:  # the sentence is over, so name the line after it
            return place(side.name, int(side.corpus.lines[end - 1]) + 1)
        return side.place(min(position, end - 1))

    raise DataError(
        f"{place_in(predicted, predicted_end)}: differs from {place_in(gold, gold_end)}; "
        f"its sentence has {count(predicted_end - start, 'token')}, the gold one {gold_end - start}; "
        "predict for the gold file's tokens"
    )


def _changed_token_warnings(gold: _Side, predicted: _Side) -> list[str]:
    if not (gold.has_words and predicted.has_words):
        return []
    gold_tokens = gold.corpus.tokens
    predicted_tokens = predicted.corpus.tokens
    gold_ids = gold_tokens.vocab.ids
    to_gold_id = np.array([gold_ids.get(word, _NOT_IN_GOLD) for word in predicted_tokens.vocab.words])
    changed = np.flatnonzero(to_gold_id[predicted_tokens.ids] != gold_tokens.ids)
    if not len(changed):
        return []
    first = changed[0]
    predicted_word = excerpt(predicted_tokens.words(first, first + 1)[0])
    gold_word = excerpt(gold_tokens.words(first, first + 1)[0])
    return [
        f"{predicted.place(first)}: {predicted_word} is {gold_word} in {gold.name}; "
        f"{count(len(changed), 'token')} changed in all, and scored by position"
    ]
