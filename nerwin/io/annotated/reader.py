"""Makes a corpus of what a format's reader gives: texts with spans, or tokens with tags."""

import logging
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np

from nerwin.data.layout_options import LayoutOptions
from nerwin.data.tokens import Tokens, Vocab
from nerwin.errors import DataError, place
from nerwin.io.annotated.alignment import align, blank_doubtful_sentences, clean_spans
from nerwin.io.annotated.examples import CODE_POINTS, UTF16, Example, Findings, TaggedSentence
from nerwin.io.annotated.offsets import convert_offsets
from nerwin.io.columns.layout import count
from nerwin.io.formats import Format
from nerwin.io.reading import Problem, Reading, refuse_if_misread
from nerwin.io.tagged import TagColumn, TaggedFile, add_gold_tags, note_odd_tokens, note_unused_layer
from nerwin.tokenize.rules import TokenizerRules
from nerwin.tokenize.tokenizer import Tokenizer

logger = logging.getLogger(__name__)


def corpus_of(
    items: Sequence[Example | TaggedSentence],
    findings: Findings,
    path: str,
    entry: Format,
    options: LayoutOptions,
    tokenizer: Tokenizer | None,
    strict: bool,
) -> Reading:
    if not items and findings.bad_records:
        _leave_out_bad_records(0, findings)
    if not items:
        skipped = f" ({_listed(findings.losses)})" if findings.losses.total() else ""
        raise DataError(
            f"{path}: read as {entry.name}, it has no annotated task{skipped}; predictions do not count"
        )
    sentences = [item for item in items if isinstance(item, TaggedSentence)]
    if sentences:
        reading = _from_tags(sentences, findings, path, entry, options, strict)
    else:
        examples = [item for item in items if isinstance(item, Example)]
        reading = _from_spans(examples, findings, path, entry, tokenizer or Tokenizer(TokenizerRules()))
    if findings.losses.total():
        logger.warning(f"{path}: {_listed(findings.losses)}")
    return reading._replace(problems=sorted(reading.problems, key=_place))


def _from_spans(
    examples: list[Example], findings: Findings, path: str, entry: Format, tokenizer: Tokenizer
) -> Reading:
    examples = convert_offsets(examples, UTF16 if entry.utf16 else CODE_POINTS, findings)
    if findings.bad_records:
        _leave_out_bad_records(len(examples), findings)
    for example in examples:
        if example.doubtful:
            blank_doubtful_sentences(example, tokenizer)
        clean_spans(example, findings)
    corpus = align(examples, tokenizer, findings)

    without_entity = sum(not example.spans for example in examples)
    size = f"{len(examples):,} texts ({without_entity:,} with no entity)"
    summary = ", ".join([entry.name, *findings.layout, size])
    if findings.fixes.total():
        summary += f"; {_listed(findings.fixes)}"
    return Reading(corpus, [f"{path}: {summary}"], findings.problems)


def _leave_out_bad_records(good_count: int, findings: Findings) -> None:
    """Reports the bad records, or refuses the file if they are too many."""
    bad = sorted(findings.bad_records, key=_place)
    first = bad[0]
    refuse_if_misread(first, len(bad), good_count + len(bad), "records")
    left_out = f"{count(len(bad), 'bad record')} left out"
    logger.warning(f"{place(first.file, first.line)}: {left_out}, the first here: {first.message}")
    findings.fixes["bad records left out"] = len(bad)
    findings.problems += [one._replace(message=f"{one.message}; the record is left out") for one in bad]


def _from_tags(
    sentences: list[TaggedSentence],
    findings: Findings,
    path: str,
    entry: Format,
    options: LayoutOptions,
    strict: bool,
) -> Reading:
    tokens = Tokens.of_sentences([sentence.words for sentence in sentences], Vocab())
    tokens.document_bounds = np.flatnonzero([*_open_documents(sentences), True])
    lines = np.fromiter(chain.from_iterable(map(_lines, sentences)), np.int32, len(tokens))
    file = TaggedFile(path, tokens, lines, problems=findings.problems)
    if findings.fixes.total():
        file.notes.append(_listed(findings.fixes))
    for name, tags in findings.unused_layers.items():
        note_unused_layer(file, _tag_column(tags), name)
    column = _tag_column(list(chain.from_iterable(sentence.tags for sentence in sentences)))
    add_gold_tags(file, column, options, {}, findings.bad_records, findings.may_lack_breaks)
    note_odd_tokens(file)
    tagging = file.taggings[0]
    spans = tagging.strict_spans() if strict else tagging.spans
    summary = file.describe(", ".join([entry.name, *findings.layout]))
    return Reading(file.corpus(spans), [summary], file.problems)


def _open_documents(sentences: Sequence[TaggedSentence]) -> list[bool]:
    """Which sentences start a document."""
    documents = [sentence.document for sentence in sentences]
    return [own is None or own != previous for previous, own in zip([None, *documents], documents)]


def _lines(sentence: TaggedSentence) -> Sequence[int]:
    return sentence.lines or [sentence.location.line] * len(sentence.words)


def _tag_column(tags: list[str]) -> TagColumn:
    vocab = Vocab(["O"])
    return TagColumn(vocab.number(tags), vocab.words)


def _place(problem: Problem) -> tuple[str, int]:
    return problem.file, problem.line


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{what}: {number:,}" for what, number in counts.items() if number)
