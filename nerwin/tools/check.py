"""Finds problems in labelled data that do not stop it from being read, and reports them for `check`."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import repeat
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from nerwin.data.arrays import Ints
from nerwin.data.corpus import Corpus, join, locations
from nerwin.data.duplicates import sentence_keys, sequence_keys
from nerwin.data.labels import LabelSet
from nerwin.data.tokens import Tokens
from nerwin.errors import excerpt, place
from nerwin.io.reading import Problem, Reading

FEW_EXAMPLES = 10
# The kinds of a reader's problems that `train` warns of. The reader's summary counts the other kinds.
SERIOUS_KINDS = ("overlap", "shifted-offsets")
SERIOUS_CONFLICTS = 0.01  # the share of training sentences with conflicting labels at which `train` warns
SHOWN_OF_A_KIND = 10
_QUOTED_TOKENS = 30  # of a sentence in a message
_QUOTED_CHARACTERS = 50


class _Repeat(NamedTuple):
    """A sentence that occurred before."""

    file: str
    line: int
    quoted: str
    original: str  # the place of its first occurrence


def find_problems(readings: Mapping[str, Reading]) -> list[Problem]:
    """Everything that `check` lists. The keys of `readings` are the paths of the files."""
    problems = [problem for reading in readings.values() for problem in reading.problems]
    for path, reading in readings.items():
        if not len(reading.corpus.spans.starts):
            problems.append(Problem("no-entities", path, 0, "holds no entity"))

    train_path = _training_file(list(readings))
    train = readings[train_path].corpus
    others = [reading.corpus for path, reading in readings.items() if path != train_path]
    together = join([train, *others])
    keys = sentence_keys(together.tokens)
    problems += _conflicting_labels(together, keys)
    problems += _rare_types(train)
    problems += _case_variants([together])
    train_types = type_counts(train)
    for other in others:
        problems += _missing_types(train_types, other, train_path)
    sentence_counts = [corpus.tokens.sentence_count for corpus in (train, *others)]
    file_numbers = np.arange(len(sentence_counts)).repeat(sentence_counts)
    problems += _sentences_in_two_files(together, keys, file_numbers)
    return problems


def serious_problems(train: Reading, others: Mapping[str, Reading]) -> list[str]:
    """A line for each kind of problem that would harm training on `train` or the scores on `others`."""
    from nerwin.evaluation.analysis import SERIOUS_SHARING  # late, as `check` needs no model

    corpus = train.corpus
    keys = sentence_keys(corpus.tokens)
    readings = [train, *others.values()]
    from_readers = [problem for reading in readings for problem in reading.problems]
    groups = [[problem for problem in from_readers if problem.kind == kind] for kind in SERIOUS_KINDS]
    groups.append(_rare_types(corpus))
    groups.append(_case_variants([reading.corpus for reading in readings]))
    train_types = type_counts(corpus)
    for other in others.values():
        groups.append(_missing_types(train_types, other.corpus, "the training data"))
    conflicts = _conflicting_labels(corpus, keys)
    if len(conflicts) >= SERIOUS_CONFLICTS * len(keys):
        groups.append(conflicts)
    lines = [_first_of(group) for group in groups if group]

    for name, other in others.items():
        tokens = other.corpus.tokens
        shared = shared_sentences(corpus.tokens, keys, tokens)
        shared_tokens = np.diff(tokens.sentence_bounds)[shared].sum()
        if len(shared) and shared_tokens >= SERIOUS_SHARING * len(tokens):
            lines.append(
                f"{name}: {len(shared):,} of its {tokens.sentence_count:,} sentences are also in the "
                "training data, so its scores will be too high"
            )
    return lines


def type_counts(corpus: Corpus) -> dict[str, int]:
    """The number of entities of each type that occurs."""
    counts = np.bincount(corpus.spans.types, minlength=len(corpus.spans.names)).tolist()
    return {name: count for name, count in zip(corpus.spans.names, counts) if count}


def shared_sentences(known: Tokens, known_keys: Ints, other: Tokens) -> Ints:
    """The sentences of `other` that `known` has too. `known_keys` is `sentence_keys(known)`."""
    known_ids = known.vocab.ids
    unknown_id = len(known_ids)
    words = other.vocab.words
    ids = np.fromiter(map(known_ids.get, words, repeat(unknown_id)), np.int32, len(words))
    other_keys = sequence_keys(ids[other.ids], other.sentence_bounds)
    return np.flatnonzero(np.isin(other_keys, known_keys))


def _first_of(problems: list[Problem]) -> str:
    first, *rest = problems
    line = f"{place(first.file, first.line)}: {first.message}"
    if rest:
        line += f" (and {len(rest):,} more like it: see `nerwin check`)"
    return line


def _training_file(paths: list[str]) -> str:
    """The first file with `train` in its name, because a shell lists dev and test first. Else the first."""
    for path in paths:
        if "train" in PurePath(path).name.lower():
            return path
    return paths[0]


def _first_uses(corpus: Corpus) -> dict[str, tuple[str, int]]:
    """The file and line of the first entity of each type that occurs."""
    spans = corpus.spans
    never = len(corpus.tokens)
    first_starts = np.full(len(spans.names), never)
    np.minimum.at(first_starts, spans.types, spans.starts)
    used = np.flatnonzero(first_starts < never)
    names = [spans.names[number] for number in used.tolist()]
    return dict(zip(names, locations(corpus, first_starts[used])))


def _rare_types(train: Corpus) -> list[Problem]:
    uses = _first_uses(train)
    return [
        Problem("rare-type", *uses[name], f"type {excerpt(name)} has too few examples to learn from: {count}")
        for name, count in type_counts(train).items()
        if count < FEW_EXAMPLES
    ]


def _case_variants(corpora: list[Corpus]) -> list[Problem]:
    """The types that differ from a more frequent type only in case."""
    counts = Counter[str]()
    uses: dict[str, tuple[str, int]] = {}
    for corpus in corpora:
        counts.update(type_counts(corpus))
        uses = _first_uses(corpus) | uses  # a use in an earlier corpus wins
    usual_spellings: dict[str, str] = {}
    problems = []
    for name, _ in counts.most_common():
        usual = usual_spellings.setdefault(name.casefold(), name)
        if usual != name:
            message = f"type {excerpt(name)} differs from {excerpt(usual)} only in case"
            problems.append(Problem("type-case", *uses[name], message))
    return problems


def _missing_types(train_types: Container[str], other: Corpus, train_name: str) -> list[Problem]:
    return [
        Problem("missing-type", file, line, f"type {excerpt(name)} is missing from {train_name}")
        for name, (file, line) in _first_uses(other).items()
        if name not in train_types
    ]


def _conflicting_labels(corpus: Corpus, keys: Ints) -> list[Problem]:
    """Repeated sentences whose labels differ from their first occurrence's. Each variant is listed once."""
    tokens = corpus.tokens
    labels = LabelSet.encode(corpus.spans, len(tokens))
    label_keys = sequence_keys(labels, tokens.sentence_bounds)
    originals = _first_occurrences(keys)
    differing = np.flatnonzero(label_keys != label_keys[originals])
    _, first_of_variant = np.unique(keys[differing] ^ label_keys[differing], return_index=True)
    differing = differing[np.sort(first_of_variant)]
    return [
        Problem(
            "conflicting-labels", file, line, f"the sentence {quoted} is labelled differently at {original}"
        )
        for file, line, quoted, original in _repeats(corpus, differing, originals[differing])
    ]


def _sentences_in_two_files(corpus: Corpus, keys: Ints, file_numbers: Ints) -> list[Problem]:
    """The sentences that an earlier file has too. `keys` and `file_numbers` are (sentences,)."""
    originals = _first_occurrences(keys)
    copies = np.flatnonzero(file_numbers != file_numbers[originals])
    return [
        Problem("shared-sentence", file, line, f"the sentence {quoted} is also at {original}")
        for file, line, quoted, original in _repeats(corpus, copies, originals[copies])
    ]


def _first_occurrences(keys: Ints) -> Ints:
    """For each sentence, the first one that equals it."""
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    return firsts[groups]


def _repeats(corpus: Corpus, copies: Ints, originals: Ints) -> Iterator[_Repeat]:
    bounds = corpus.tokens.sentence_bounds
    starts = bounds[copies]
    ends = np.minimum(bounds[copies + 1], starts + _QUOTED_TOKENS)
    places = locations(corpus, starts)
    original_places = locations(corpus, bounds[originals])
    for start, end, (file, line), original in zip(starts.tolist(), ends.tolist(), places, original_places):
        text = " ".join(corpus.tokens.words(start, end))
        yield _Repeat(file, line, excerpt(text, _QUOTED_CHARACTERS), place(*original))


def check_report(readings: Mapping[str, Reading]) -> dict[str, Any]:
    """What `check --json` prints: the total sizes, the sizes of each file, and the problems."""
    files = [
        {"file": name, "layout": reading.summaries, **_sizes([reading])} for name, reading in readings.items()
    ]
    problems = [problem._asdict() for problem in find_problems(readings)]
    return {**_sizes(readings.values()), "files": files, "problems": problems}


def _sizes(readings: Iterable[Reading]) -> dict[str, Any]:
    corpora = [reading.corpus for reading in readings]
    entities = Counter[str]()
    for corpus in corpora:
        entities.update(type_counts(corpus))
    return {
        "documents": sum(len(corpus.files) for corpus in corpora),
        "sentences": sum(corpus.tokens.sentence_count for corpus in corpora),
        "tokens": sum(len(corpus.tokens) for corpus in corpora),
        "entities": dict(sorted(entities.items())),
    }


def report_lines(report: Mapping[str, Any]) -> Iterator[str]:
    """The result of `check_report` as text."""
    for file in report["files"]:
        yield from file["layout"]
        entities = file["entities"]
        counts = {name: file[name] for name in ("documents", "sentences", "tokens")}
        yield "  " + _listed(counts | {"entities": sum(entities.values())})
        if entities:
            yield "  " + _listed(entities)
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


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())
