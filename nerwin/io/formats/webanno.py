"""Reads WebAnno TSV 3, as INCEpTION exports it.

The header lists the layers and their features, which are the columns after a token's id, offsets and text.
An annotation of several tokens has a number, as in `PER[7]`, and `|` separates stacked ones. An annotation
of part of a token is on a row of its own, with an id such as `1-2.1`.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from nerwin.errors import DataError, excerpt
from nerwin.io.annotated.examples import UTF16, CharSpan, Example, Findings, example_of_tokens
from nerwin.io.annotated.offsets import offsets_in
from nerwin.io.annotated.spans import type_name
from nerwin.io.formats.rows import Sentence, joined_where, sentences
from nerwin.io.reading import MOST_LAYERS
from nerwin.io.source import Source

_FIRST_FEATURE = 3  # its column
_LAYER = re.compile(r"^#T_(SP|CH|RL)=(.*)", re.MULTILINE)
_OFFSETS = re.compile(r"([0-9]{1,15})-([0-9]{1,15})")
_ANNOTATION = re.compile(r"(?P<value>(?:[^\\|\[]|\\.)++)(?:\[(?P<number>[0-9]++)\])?")
_ESCAPE = re.compile(r"\\([\\\[\]|_;*]|->)")
_TYPE_FEATURE = re.compile("value|labels?|types?|tags?|category|class|entity.*", re.IGNORECASE)
_NOT_TYPES = re.compile("ROLE_.*|.*\\..*|identifier|.*_?id|url|link|comments?|notes?", re.IGNORECASE)
_NOT_ENTITIES = re.compile(r"de\.tudarmstadt\.(?!.*NamedEntity\Z).*")  # parts of speech, lemmas and so on


class _Feature(NamedTuple):
    column: int
    layer: str
    name: str  # empty if the layer has no features


def read(source: Source, findings: Findings) -> Iterator[Example]:
    features = _entity_features(source.head)
    all_sentences = list(sentences(source, lambda line: line.startswith("#FORMAT=")))
    used, *unused = _ranked(features, all_sentences, source)
    findings.layout.append(f"types in column {used.column + 1} ({' '.join([used.layer, used.name]).strip()})")

    def continues(previous: Sentence, sentence: Sentence) -> bool:
        return not _numbers(previous.cell(-1, used.column)).isdisjoint(
            _numbers(sentence.cell(0, used.column))
        )

    for sentence in joined_where(continues, all_sentences):
        with findings.record():
            rows = sentence.cells("\t", used.column + 1)
            yield _read_sentence(sentence, rows, used)
            for feature in unused:
                found = _annotations(rows, feature.column)
                findings.fixes[f"entities in {feature.layer} not used"] += len(found)


def _entity_features(head: str) -> list[_Feature]:
    """The columns that may hold types."""
    features = []
    column = _FIRST_FEATURE
    for kind, declaration in _LAYER.findall(head.partition("#Text=")[0]):
        layer, *names = declaration.strip().split("|")
        for name in list(filter(None, names)) or [""]:
            if kind == "SP" and not _NOT_ENTITIES.fullmatch(layer):
                features.append(_Feature(column, layer.rpartition(".")[2], name))
            column += 1
    return features


def _ranked(features: list[_Feature], all_sentences: list[Sentence], source: Source) -> list[_Feature]:
    """One feature of each layer. The first is the user's, or the built-in entities', or the most used."""
    filled: Counter[int] = Counter()
    for sentence in all_sentences:
        for row in sentence.rows:
            filled.update(at for at, cell in enumerate(row.split("\t")) if cell[:1] not in ("", "_", "*"))

    def rank(feature: _Feature) -> tuple[bool, bool, bool, bool, bool, int]:
        return (
            feature.column + 1 == source.options.tag_column,
            not _NOT_TYPES.fullmatch(feature.name),
            filled[feature.column] > 0,
            feature.layer == "NamedEntity",
            bool(_TYPE_FEATURE.fullmatch(feature.name)),
            filled[feature.column],
        )

    best_of_layer: dict[str, _Feature] = {}
    for feature in sorted(features, key=rank, reverse=True):
        best_of_layer.setdefault(feature.layer, feature)
    ranked = list(best_of_layer.values())
    if not ranked or source.options.tag_column not in (None, ranked[0].column + 1):
        where = f" in column {source.options.tag_column}" if source.options.tag_column else ""
        raise DataError(f"{source.path}: is WebAnno TSV without a layer of entities{where}")
    return ranked[:MOST_LAYERS]


def _numbers(cell: str) -> set[str]:
    """Those of the cell's annotations that have several tokens, or are stacked."""
    return {annotation["number"] for annotation in _ANNOTATION.finditer(cell) if annotation["number"]}


def _annotations(rows: list[list[str]], column: int) -> list[tuple[str, list[int]]]:
    """The value and the rows of each annotation in a column."""
    found: dict[object, tuple[str, list[int]]] = {}
    for row, cells in enumerate(rows):
        cell = cells[column].strip() if column < len(cells) else "_"
        if cell == "_":
            continue
        for annotation in _ANNOTATION.finditer(cell):
            key = annotation["number"] or (row, annotation.start())
            _, own_rows = found.setdefault(key, (annotation["value"], []))
            own_rows.append(row)
    return list(found.values())


def _read_sentence(sentence: Sentence, rows: list[list[str]], feature: _Feature) -> Example:
    words = [_ESCAPE.sub(r"\1", cells[2]) for cells in rows if "." not in cells[0]]
    example = example_of_tokens(sentence.location(), words, [], sentence.document)
    ranges = _ranges(sentence, rows, example)
    for value, own_rows in _annotations(rows, feature.column):
        if value != "*":
            label = type_name(_ESCAPE.sub(r"\1", value), sentence.location(own_rows[0]))
        else:  # the feature was left empty
            label = "" if feature.name else feature.layer
        start = min(ranges[row][0] for row in own_rows)
        end = max(ranges[row][1] for row in own_rows)
        example.spans.append(CharSpan(start, end, label))
    return example


def _ranges(sentence: Sentence, rows: list[list[str]], example: Example) -> list[tuple[int, int]]:
    """Where each row's token, or part of a token, lies in the example's text."""
    tokens = iter(example.tokens or ())
    ranges = []
    token_start = token_end = token_offset = 0
    for row, cells in enumerate(rows):
        offsets = _OFFSETS.fullmatch(cells[1])
        is_part = "." in cells[0]
        if not offsets or (is_part and not row):
            raise sentence.location(row).error(f"{excerpt(sentence.rows[row])} is not a row of a token")
        if is_part:
            units = offsets_in(UTF16, example.text[token_start:token_end])
            start, end = units[:-1].searchsorted([int(offset) - token_offset for offset in offsets.groups()])
            ranges.append((token_start + int(start), token_start + int(end)))
        else:
            token_start, token_end = next(tokens)
            token_offset = int(offsets[1])
            ranges.append((token_start, token_end))
    return ranges
