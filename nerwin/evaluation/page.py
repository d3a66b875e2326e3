"""An evaluation as one web page."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath

import numpy as np

from nerwin.data.arrays import bounds_of, owners, ranges
from nerwin.evaluation.mistakes import KINDS, Mention, Mistake
from nerwin.evaluation.report import (
    Cell,
    ErrorCell,
    Table,
    error_table,
    findings,
    kind_name,
    percent,
    score_table,
)
from nerwin.evaluation.results import Results
from nerwin.io.pages import Highlighter, escaped, location, opening

MOST_MISTAKES = 10_000
_CONFUSION_COLUMNS = 12
_LONGEST_LEVEL_HEADER = 80  # characters; a longer header is set upright, so that its columns fit the page

# A training curve, in SVG units: the picture, the plot area within it, and the places of the axis labels.
_WIDTH = 320
_HEIGHT = 140
_LEFT = 48
_RIGHT = 308
_TOP = 10
_BOTTOM = 120
_Y_LABELS_RIGHT = 42
_Y_LABEL_DROP = 4  # centres a label on its grid line
_X_LABELS_BASELINE = 136
_MOST_X_LABELS = 13


def evaluation_page(results: Results) -> str:
    title = _title(results)
    shares = {"F1": results.f1, "precision": results.precision, "recall": results.recall}
    lines = [
        f"{opening(title, 'eval.js')}<header><h1>{escaped(title)}</h1></header><main>",
        *(f'<p class="notice">Warning: {escaped(notice)}.</p>' for notice in results.notices),
        '<div class="summary"><dl>',
        *(f"<div><dt>{name}</dt><dd>{percent(share)}</dd></div>" for name, share in shares.items()),
        "</dl><ul>",
        *(f"<li>{escaped(finding)}</li>" for finding in findings(results)),
        '</ul></div><div class="panels">',
        _table("Scores", score_table(results, results.against)),
        _table("Confusions", error_table(results, _CONFUSION_COLUMNS)),
        "</div>",
        *_training_section(results),
        *_errors_section(results),
        "</main></body></html>\n",
    ]
    return "\n".join(lines)


def _title(results: Results) -> str:
    first_file, *other_files = dict.fromkeys(results.outcomes.corpus.files)
    title = PurePath(first_file).name
    if results.system.name != first_file:  # one file can hold both the predicted and the gold tags
        title = f"{PurePath(results.system.name).name} on {title}"
    if other_files:
        title += f" and {len(other_files):,} more"
    return title


def _table(title: str, table: Table) -> str:
    """The error counts of the types are shaded by size. Those of the last row, the totals, are not."""
    header, *type_rows, totals = table
    error_counts = [cell.number for row in type_rows for cell in row if isinstance(cell, ErrorCell)]
    largest = max(error_counts, default=0)
    head = "".join(f'<th scope="col"><span>{escaped(str(name))}</span></th>' for name in header)
    is_long = len(" ".join(map(str, header))) > _LONGEST_LEVEL_HEADER
    head_class = ' class="upright"' if is_long else ""
    body = "".join(_row(row, largest) for row in type_rows) + _row(totals, None)
    markup = f"<table><tr{head_class}>{head}</tr>\n{body}</table>"
    return f'<section><h2>{title}</h2><div class="scrolls">{markup}</div></section>'


def _row(row: Sequence[Cell], darkest: int | None) -> str:
    name, *cells = row
    markup = "".join(_cell(cell, darkest) for cell in cells)
    return f'<tr><th scope="row">{escaped(str(name))}</th>{markup}</tr>\n'


def _cell(cell: Cell, darkest: int | None) -> str:
    """An error count is a button that filters the list of errors. `darkest` is the count with full shade."""
    if not isinstance(cell, ErrorCell):
        return f"<td>{cell}</td>"
    if not cell.number:
        return '<td class="none">·</td>'
    shade = f' style="--heat:{cell.number / darkest:.2f}"' if darkest else ""
    attributes = _filter_attributes(cell.kind, [cell.gold], [cell.predicted])
    return f"<td{shade}><button{attributes}>{cell}</button></td>"


def _filter_attributes(kind: str, gold_types: Iterable[str], predicted_types: Iterable[str]) -> str:
    """The attributes that the page's script filters by. Several types are written one to a line."""
    gold = escaped("\n".join(gold_types))
    predicted = escaped("\n".join(predicted_types))
    return f' data-kind="{kind}" data-gold="{gold}" data-predicted="{predicted}"'


def _training_section(results: Results) -> Iterator[str]:
    model = results.system.model
    if not model or not model.metadata.epochs:
        return
    metadata = model.metadata
    teacher = metadata.config.get("teacher")
    if teacher and "agreement" in teacher:
        title = "Agreement with the teacher"
    elif "held-out" in metadata.scores or "cross-validated" in metadata.scores:
        title = "F1 on held-out data"
    else:
        title = "F1 on dev data"
    yield '<h2>Training</h2><div class="curves">'
    yield _curve(title, [100 * epoch["f1"] for epoch in metadata.epochs])
    yield _curve("Loss", [epoch["loss"] for epoch in metadata.epochs])
    yield "</div>"


def _curve(title: str, values: list[float]) -> str:
    """A line chart with one value for each epoch."""
    low = min(values)
    high = max(values)
    value_range = high - low if high > low else 1
    steps = max(len(values) - 1, 1)
    xs = [_LEFT + (_RIGHT - _LEFT) * step / steps for step in range(len(values))]
    ys = [_BOTTOM - (_BOTTOM - _TOP) * (value - low) / value_range for value in values]

    grid_lines = {_BOTTOM: low}
    if high > low:
        grid_lines[(_TOP + _BOTTOM) // 2] = (low + high) / 2
        grid_lines[_TOP] = high
    parts = []
    for level, value in grid_lines.items():
        parts.append(f'<path d="M{_LEFT} {level}H{_RIGHT}"/>')
        parts.append(f'<text x="{_Y_LABELS_RIGHT}" y="{level + _Y_LABEL_DROP}" class="y">{value:.3g}</text>')
    for step in range(0, len(xs), len(xs) // _MOST_X_LABELS + 1):
        parts.append(f'<text x="{xs[step]:.1f}" y="{_X_LABELS_BASELINE}">{step + 1}</text>')
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys))
    parts.append(f'<polyline points="{points}"/>')
    for epoch, (x, y, value) in enumerate(zip(xs, ys, values), 1):
        tooltip = f"<title>epoch {epoch}: {value:.4g}</title>"
        parts.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="2.5">{tooltip}</circle>')
    shapes = "".join(parts)
    picture = f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{title}">{shapes}</svg>'
    return f"<figure><figcaption>{title}, by epoch</figcaption>{picture}</figure>"


def _errors_section(results: Results) -> Iterator[str]:
    types = {name: name for name in results.labels}
    yield '<h2>Errors</h2><form id="filters">'
    yield '<label>Search <input type="search" name="words" placeholder="words or a file"></label>'
    yield _filter_menu("Kind", "kind", {kind: kind_name(kind) for kind in KINDS})
    yield _filter_menu("Gold type", "gold", types) + _filter_menu("Predicted type", "predicted", types)
    yield "<output></output></form>"
    total = sum(results.errors.values())
    if total > MOST_MISTAKES:
        yield (
            f'<p class="notice">These are {MOST_MISTAKES:,} of the {total:,} errors, the most frequent '
            "first; <code>nerwin eval --errors --json</code> lists them all.</p>"
        )
    yield '<ol id="errors" hidden>'
    groups = results.mistake_groups()
    group_list = _GroupList(results.labels)
    for repeats, shown in zip(groups, _shown_counts(groups)):
        yield group_list.item(repeats[:shown], len(repeats))
    yield '</ol><button id="more" hidden>Show more</button>'
    yield "<noscript><style>#errors { display: block } #filters { display: none }</style></noscript>"


def _shown_counts(groups: Sequence[Sequence[Mistake]]) -> list[int]:
    """How many repeats of each group fit on the page. Every group gets a first before any gets a second."""
    sizes = np.array([len(repeats) for repeats in groups], np.intp)
    ordinals = ranges(np.zeros_like(sizes), sizes)  # of each mistake within its group
    shown = ordinals.argsort(kind="stable")[:MOST_MISTAKES]
    return np.bincount(owners(bounds_of(sizes))[shown]).tolist()


class _GroupList:
    """Writes the items of the list of errors. An item is one mistake, with its repeats folded away."""

    def __init__(self, types: Iterable[str]) -> None:
        self._numbers = {name: number for number, name in enumerate(types)}
        self._highlighter = Highlighter(self._numbers)

    def item(self, shown: Sequence[Mistake], count: int) -> str:
        (kind, file, line, context, gold, predicted), *others = shown
        gold_types = [mention.label for mention in gold]
        predicted_types = [mention.label for mention in predicted]
        attributes = _filter_attributes(kind, gold_types, predicted_types)
        times = f' <span class="times">{count:,} times</span>' if count > 1 else ""
        return (
            f'<li{attributes} data-count="{count}">'
            f"<div><b>{kind_name(kind)}{times}</b>{location(file, line)}</div>"
            f"<i>gold</i><p>{self._highlighted(context, gold)}</p>"
            f"<i>predicted</i><p>{self._highlighted(context, predicted)}</p>"
            f"{self._repeats(others, count - 1)}</li>"
        )

    def _repeats(self, shown: Sequence[Mistake], count: int) -> str:
        if not shown:
            return ""
        title = f"{count:,} more" if len(shown) == count else f"{len(shown):,} of {count:,} more"
        lines = "".join(
            f"<p>{location(file, line)} {self._highlighted(context, gold or predicted)}</p>"
            for _, file, line, context, gold, predicted in shown
        )
        return f"<details><summary>{title}</summary>{lines}</details>"

    def _highlighted(self, context: str, mentions: list[Mention]) -> str:
        entities = [(start, end, self._numbers[label], "") for start, end, _, label in mentions]
        return self._highlighter(context, entities)


def _filter_menu(title: str, name: str, options: dict[str, str]) -> str:
    listed = "".join(
        f'<option value="{escaped(key)}">{escaped(text)}</option>' for key, text in options.items()
    )
    return f'<label>{title} <select name="{name}"><option value="">any</option>{listed}</select></label>'
