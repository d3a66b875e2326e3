"""Faults in labelled data that reading it does not stop at."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from pathlib import PurePath
from typing import Any

import numpy as np

from nerwin.data.arrays import Ints
from nerwin.data.corpus import Corpus, join, locations
from nerwin.data.duplicates import sentence_keys, sequence_keys
from nerwin.data.labels import LabelSet
from nerwin.errors import excerpt, place
from nerwin.evaluation.mistakes import Mistake
from nerwin.evaluation.report import format_mistake
from nerwin.io.reading import Problem, Reading
from nerwin.tools.label_errors.ranking import Suspect

FEW_EXAMPLES = 10
SERIOUS_KINDS = ("overlap", "shifted-offsets")  # of the readers' problems; their summaries count the rest
# Every real corpus repeats a few datelines; `train` speaks up only from these shares.
SERIOUS_CONFLICTS = 0.01  # of the training sentences
SERIOUS_SHARING = 0.05  # of another file's tokens


def find_problems(readings: Mapping[str, Reading]) -> list[Problem]:
    """Everything that `check` lists, for files named by their paths."""
    corpora = {name: reading.corpus for name, reading in readings.items()}
    train = training_file(list(corpora))
    others = [corpus for name, corpus in corpora.items() if name != train]
    problems = [problem for reading in readings.values() for problem in reading.problems]
    for name, corpus in corpora.items():
        if not len(corpus.spans.starts):
            problems.append(Problem("no-entities", name, 0, "holds no entity"))
    together = join([corpora[train], *others])
    keys = sentence_keys(together.tokens)
    problems += conflicts(together, keys)
    problems += rare_types(corpora[train])
    problems += case_variants([together])
    known = type_counts(corpora[train])
    for other in others:
        problems += missing_types(known, other, train)
    sizes = [corpus.tokens.sentence_count for corpus in (corpora[train], *others)]
    problems += sharing(together, keys, np.arange(len(sizes)).repeat(sizes))
    return problems


def serious_problems(train: Reading, others: Mapping[str, Reading]) -> list[str]:
    """A line for each kind of fault that would spoil training on `train` or the scores on `others`."""
    corpus, keys = train.corpus, sentence_keys(train.corpus.tokens)
    readings = [train, *others.values()]
    conflicting = conflicts(corpus, keys)
    known = type_counts(corpus)
    groups = [
        *(
            [one for reading in readings for one in reading.problems if one.kind == kind]
            for kind in SERIOUS_KINDS
        ),
        rare_types(corpus),
        case_variants([reading.corpus for reading in readings]),
        *(missing_types(known, other.corpus, "the training data") for other in others.values()),
        conflicting if len(conflicting) >= SERIOUS_CONFLICTS * len(keys) else [],
    ]
    lines = [
        f"{place(first.file, first.line)}: {first.message}"
        + (f" (and {len(rest):,} more like it: see `nerwin check`)" if rest else "")
        for first, *rest in filter(None, groups)
    ]
    for name, other in others.items():
        tokens = other.corpus.tokens
        shared = shared_sentences(corpus, keys, other.corpus)
        if len(shared) and np.diff(tokens.sentence_bounds)[shared].sum() >= SERIOUS_SHARING * len(tokens):
            lines.append(
                f"{name}: {len(shared):,} of its {tokens.sentence_count:,} sentences are also in the "
                "training data, so its scores will be too high"
            )
    return lines


def training_file(paths: list[str]) -> str:
    """The first with `train` in its name, since a shell lists dev and test before it; else the first."""
    return next((path for path in paths if "train" in PurePath(path).name.lower()), paths[0])


def type_counts(corpus: Corpus) -> dict[str, int]:
    counts = np.bincount(corpus.spans.types, minlength=len(corpus.spans.names)).tolist()
    return {name: count for name, count in zip(corpus.spans.names, counts) if count}


def first_uses(corpus: Corpus) -> dict[str, tuple[str, int]]:
    spans = corpus.spans
    firsts = np.full(len(spans.names), len(corpus.tokens))
    np.minimum.at(firsts, spans.types, spans.starts)
    used = np.flatnonzero(firsts < len(corpus.tokens))
    return dict(zip(map(spans.names.__getitem__, used.tolist()), locations(corpus, firsts[used])))


def rare_types(train: Corpus) -> list[Problem]:
    uses = first_uses(train)
    return [
        Problem("rare-type", *uses[name], f"type {excerpt(name)} has too few examples to learn from: {count}")
        for name, count in type_counts(train).items()
        if count < FEW_EXAMPLES
    ]


def case_variants(corpora: list[Corpus]) -> list[Problem]:
    """Each type that is a commoner one but for its case."""
    counts: defaultdict[str, int] = defaultdict(int)
    uses: dict[str, tuple[str, int]] = {}
    for corpus in corpora:
        uses = first_uses(corpus) | uses
        for name, count in type_counts(corpus).items():
            counts[name] += count
    commonest: dict[str, str] = {}
    problems = []
    for name in sorted(counts, key=lambda name: -counts[name]):
        if (usual := commonest.setdefault(name.casefold(), name)) != name:
            message = f"type {excerpt(name)} differs from {excerpt(usual)} only in case"
            problems.append(Problem("type-case", *uses[name], message))
    return problems


def missing_types(known: Container[str], other: Corpus, train_name: str) -> list[Problem]:
    return [
        Problem("missing-type", *use, f"type {excerpt(name)} is missing from {train_name}")
        for name, use in first_uses(other).items()
        if name not in known
    ]


def conflicts(corpus: Corpus, keys: Ints) -> list[Problem]:
    """The first use of each further way to label a sentence."""
    tokens = corpus.tokens
    labellings = sequence_keys(LabelSet.encode(corpus.spans, len(tokens)), tokens.sentence_bounds)
    originals = first_copies(keys)
    differing = np.flatnonzero(labellings != labellings[originals])
    _, distinct = np.unique(keys[differing] ^ labellings[differing], return_index=True)
    differing = differing[np.sort(distinct)]
    return [
        Problem("conflicting-labels", *here, f"{sentence} is labelled differently at {there}")
        for here, sentence, there in mentions(corpus, originals[differing], differing)
    ]


def first_copies(keys: Ints) -> Ints:
    """For each sentence, the first one that equals it."""
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    return firsts[groups]


def shared_sentences(first: Corpus, keys: Ints, second: Corpus) -> Ints:
    """The sentences of `second` that `first`, which has these keys, has too."""
    known, words = first.tokens.vocab.ids, second.tokens.vocab.words
    ids = np.fromiter(map(known.get, words, repeat(len(known))), np.int32, len(words))
    wanted = sequence_keys(ids[second.tokens.ids], second.tokens.sentence_bounds)
    return np.flatnonzero(np.isin(wanted, keys))


def sharing(corpus: Corpus, keys: Ints, files: Ints) -> list[Problem]:
    """Each sentence that an earlier file has too. `files` numbers the file of each sentence."""
    originals = first_copies(keys)
    copies = np.flatnonzero(files != files[originals])
    return [
        Problem("shared-sentence", *here, f"{sentence} is also at {there}")
        for here, sentence, there in mentions(corpus, originals[copies], copies)
    ]


def mentions(corpus: Corpus, originals: Ints, copies: Ints) -> Iterator[tuple[tuple[str, int], str, str]]:
    """For each copy of a sentence: its file and line, its opening words, and the original's place."""
    bounds = corpus.tokens.sentence_bounds
    starts, ends = bounds[copies], bounds[copies + 1]
    for here, start, end, there in zip(
        locations(corpus, starts),
        starts.tolist(),
        np.minimum(ends, starts + 30).tolist(),
        locations(corpus, bounds[originals]),
    ):
        yield here, "the sentence " + excerpt(" ".join(corpus.tokens.words(start, end)), 50), place(*there)


# MERGED: What `check` prints.

SHOWN_OF_A_KIND = 10


def check_report(readings: Mapping[str, Reading]) -> dict[str, Any]:
    """The sizes of all the files together, those of each, and the problems."""
    files = [
        {"file": name, "layout": reading.summaries, **sizes([reading])} for name, reading in readings.items()
    ]
    problems = [problem._asdict() for problem in find_problems(readings)]
    return {**sizes(readings.values()), "files": files, "problems": problems}


def sizes(readings: Iterable[Reading]) -> dict[str, Any]:
    corpora = [reading.corpus for reading in readings]
    entities = sum((Counter(type_counts(corpus)) for corpus in corpora), Counter[str]())
    return {
        "documents": sum(len(corpus.files) for corpus in corpora),
        "sentences": sum(corpus.tokens.sentence_count for corpus in corpora),
        "tokens": sum(len(corpus.tokens) for corpus in corpora),
        "entities": dict(sorted(entities.items())),
    }


def report_lines(report: Mapping[str, Any]) -> Iterator[str]:
    for file in report["files"]:
        yield from file["layout"]
        entities = file["entities"]
        counts = {name: file[name] for name in ("documents", "sentences", "tokens")}
        yield "  " + listed(counts | {"entities": sum(entities.values())})
        if entities:
            yield "  " + listed(entities)
    kinds = defaultdict(list)
    for problem in report["problems"]:
        kinds[problem["kind"]].append(problem)
    for kind, problems in kinds.items():
        yield f"\n{kind}: {len(problems):,}"
        for problem in problems[:SHOWN_OF_A_KIND]:
            yield f"  {place(problem['file'], problem['line'])}: {problem['message']}"
        if len(problems) > SHOWN_OF_A_KIND:
            yield f"  and {len(problems) - SHOWN_OF_A_KIND:,} more; --json lists them all"
    if not kinds:
        yield "\nNo problems found."


def suspect_lines(suspects: Sequence[Suspect], most: int) -> Iterator[str]:
    yield f"\nsuspects, likeliest first: {len(suspects):,}" if suspects else "\nNo suspects found."
    for one in suspects[:most]:
        line = format_mistake(Mistake(one.kind, one.file, one.line, one.context, one.given, one.proposed))
        elsewhere = f"  (elsewhere {one.as_proposed:,} as proposed, {one.as_given:,} as here)"
        yield f"  {line}{elsewhere if one.as_proposed or one.as_given else ''}"
    if len(suspects) > most:
        yield f"  and {len(suspects) - most:,} more; --top N or --json lists them"


def listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())
