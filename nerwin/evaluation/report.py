"""Results as tables and sentences, for the terminal. The web page shows the same ones."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from nerwin.errors import place
from nerwin.evaluation.mistakes import Mention, Mistake
from nerwin.evaluation.results import Comparison, Results
from nerwin.evaluation.scores import Counts, Scores

SIGNIFICANCE_LEVEL = 0.05
_MIN_COLUMN_WIDTH = 6
_CONFUSION_COLUMNS = 6
_MOST_LISTED_REPEATS = 10


class ErrorCell(NamedTuple):
    """A number of errors, with their kind and types. An empty type stands for any type."""

    number: int
    kind: str
    gold: str = ""
    predicted: str = ""

    def __str__(self) -> str:
        return str(self.number)


Cell = str | int | ErrorCell
Table = Sequence[Sequence[Cell]]  # a header, a row for each type, and a row for all types


def percent(share: float) -> str:
    return f"{100 * share:.2f}"


def signed_percent(difference: float) -> str:
    return f"{100 * difference:+.2f}"


def kind_name(kind: str) -> str:
    return kind.replace("_", " ")


def score_table(scores: Scores, against: Comparison | None = None) -> Table:
    header = ["type", "precision", "recall", "F1", "support"]
    if against:
        header += ["other F1", "difference"]
    rows: list[Sequence[Cell]] = [header]
    for name, counts in scores.labels.items():
        other = against.scores.labels.get(name, Counts(0, 0, 0)) if against else None
        rows.append(_score_row(name, counts, other))
    rows.append(_score_row("overall", scores, against.scores if against else None))
    return rows


def _score_row(name: str, counts: Counts, other: Counts | None) -> list[Cell]:
    row: list[Cell] = [name, percent(counts.precision), percent(counts.recall), percent(counts.f1)]
    row.append(counts.support)
    if other:
        row += [percent(other.f1), signed_percent(counts.f1 - other.f1)]
    return row


def error_table(results: Results, most_types: int) -> Table:
    """What became of each type's entities. The types most often predicted wrongly get a column each."""
    wrongly_predicted = Counter[str]()
    for gold_type, row in results.confusion.items():
        wrongly_predicted.update({name: count for name, count in row.items() if name != gold_type})
    columns = sorted(name for name, _ in wrongly_predicted.most_common(most_types))
    has_other_column = len(wrongly_predicted) > most_types

    def error_cells(gold_type: str, predicted_as: Mapping[str, int], errors: dict[str, int]) -> list[Cell]:
        counts = [0 if name == gold_type else predicted_as.get(name, 0) for name in columns]
        cells: list[Cell] = [
            ErrorCell(count, "wrong_type", gold_type, name) for name, count in zip(columns, counts)
        ]
        if has_other_column:
            cells.append(errors["wrong_type"] - sum(counts))
        cells.append(ErrorCell(errors["wrong_boundary"], "wrong_boundary", gold=gold_type))
        cells.append(ErrorCell(errors["missed"], "missed", gold=gold_type))
        cells.append(ErrorCell(errors["spurious"], "spurious", predicted=gold_type))
        return cells

    header = ["type", "right", *(f"as {name}" for name in columns)]
    if has_other_column:
        header.append("as other")
    header += ["boundary", "missed", "spurious"]
    rows: list[Sequence[Cell]] = [header]
    for name, counts in results.labels.items():
        cells = error_cells(name, results.confusion.get(name, {}), results.errors_by_label[name])
        rows.append([name, counts.correct, *cells])
    rows.append(["overall", results.correct, *error_cells("", wrongly_predicted, results.errors)])
    return rows


def findings(results: Results) -> list[str]:
    """The sentences that follow the tables."""
    lines = []
    if results.f1_interval:
        low, high = map(percent, results.f1_interval)
        lines.append(f"F1 is {low} to {high} with 95% confidence, by resampling {results.resampled}s.")
    recalls = [
        f"{percent(part.recall)} on names {name} in training ({part.support:,})"
        for name, part in (("seen", results.seen), ("unseen", results.unseen))
        if part and part.support
    ]
    if recalls:
        lines.append(f"Recall is {' and '.join(recalls)}.")
    errors = ", ".join(f"{count:,} {kind_name(kind)}" for kind, count in results.errors.items())
    lines.append(f"Errors: {errors}.")
    if results.against:
        lines.append(_comparison_finding(results.system.name, results.against))
    return lines


def _comparison_finding(own_name: str, against: Comparison) -> str:
    difference = against.difference
    statistics = f"p = {difference.p_value:.2g}"
    if difference.interval:
        low, high = map(signed_percent, difference.interval)
        statistics = f"95%: {low} to {high}; {statistics}"
    verdict = "that may be chance"
    if difference.p_value < SIGNIFICANCE_LEVEL:
        better = own_name if difference.f1 > 0 else against.name
        verdict = f"{better} is better on this data"
    return f"Against {against.name}, F1 is {signed_percent(difference.f1)} ({statistics}): {verdict}."


def format_table(table: Table) -> str:
    """The first column is aligned left, and the others right."""
    rows = [list(map(str, row)) for row in table]
    name_width, *widths = (max(_MIN_COLUMN_WIDTH, *map(len, column)) for column in zip(*rows))
    lines = []
    for name, *cells in rows:
        padded = [name.ljust(name_width), *map(str.rjust, cells, widths)]
        lines.append("  ".join(padded))
    return "\n".join(lines)


def format_scores(scores: Scores) -> str:
    """A row for each type and one for all types, in per cent."""
    return format_table(score_table(scores))


def format_evaluation(results: Results) -> str:
    parts = [
        format_table(score_table(results, results.against)),
        format_table(error_table(results, _CONFUSION_COLUMNS)),
        "\n".join(findings(results)),
    ]
    return "\n\n".join(parts)


def format_mistake(mistake: Mistake) -> str:
    """One line, for grep: the gold entity in its context, or the spurious one."""
    entity = mistake.gold[0] if mistake.gold else mistake.predicted[0]
    text = mistake.context[: entity.start] + _bracketed(entity) + mistake.context[entity.end :]
    if mistake.gold and mistake.predicted:
        text += "  -> " + " ".join(map(_bracketed, mistake.predicted))
    line = f"{place(mistake.file, mistake.line)}: {kind_name(mistake.kind)}: {text}"
    return line.replace("\n", " ")


def format_group(repeats: Sequence[Mistake]) -> str:
    """The line of the first of these repeats of one mistake, with their count and the other places."""
    first, *others = repeats
    if not others:
        return format_mistake(first)
    places = []
    for before, mistake in pairwise(repeats[: _MOST_LISTED_REPEATS + 1]):
        is_same_file = mistake.file == before.file
        places.append(str(mistake.line) if is_same_file else place(mistake.file, mistake.line))
    if len(others) > len(places):
        places.append("…")
    return f"{format_mistake(first)}  ({len(repeats):,} times; also at {', '.join(places)})"


def _bracketed(mention: Mention) -> str:
    return f"[{mention.text} {mention.label}]"


def format_summary(name: str, scores: Scores) -> str:
    parts = f"precision {percent(scores.precision)}, recall {percent(scores.recall)}"
    return f"{name} F1 {percent(scores.f1)} ({parts})"
