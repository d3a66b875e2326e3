"""An evaluation as one web page."""

from collections.abc import Iterable, Iterator
from pathlib import PurePath

from nerwin.evaluation.analysis import Evaluation
from nerwin.evaluation.mistakes import KINDS, Mention
from nerwin.evaluation.report import Cell, Table, error_table, findings, kind_name, percent, score_table
from nerwin.io.pages import Marker, escaped, location, opening

MOST_MISTAKES = 10_000
_LEFT, _RIGHT, _TOP, _BOTTOM = 48, 308, 10, 120  # of a curve's plot, in a picture of 320 by 140


def evaluation_page(evaluation: Evaluation) -> str:
    first, *others = dict.fromkeys(evaluation.outcomes.corpus.files)
    title = " on ".join(PurePath(name).name for name in dict.fromkeys([evaluation.system.name, first]))
    title += f" and {len(others):,} more" * bool(others)
    shares = {"F1": evaluation.f1, "precision": evaluation.precision, "recall": evaluation.recall}
    lines = [
        f"{opening(title, 'eval.js')}<header><h1>{escaped(title)}</h1></header><main>",
        *(f'<p class="notice">Warning: {escaped(notice)}.</p>' for notice in evaluation.notices),
        '<div class="summary"><dl>',
        *(f"<div><dt>{name}</dt><dd>{percent(share)}</dd></div>" for name, share in shares.items()),
        "</dl><ul>",
        *(f"<li>{escaped(finding)}</li>" for finding in findings(evaluation)),
        '</ul></div><div class="panels">',
        _table("Scores", score_table(evaluation, evaluation.against)),
        _table("Confusions", error_table(evaluation, most_types=12)),
        "</div>",
        *_training(evaluation),
        *_errors(evaluation),
        "</main></body></html>\n",
    ]
    return "\n".join(lines)


def _table(title: str, table: Table) -> str:
    header, *rows = table
    largest = max((cell.number for row in rows[:-1] for cell in row if isinstance(cell, Cell)), default=0)

    def drawn(cell: str | int | Cell, shaded: bool) -> str:
        if not isinstance(cell, Cell):
            return f"<td>{cell}</td>"
        if not cell.number:
            return '<td class="none">·</td>'
        shade = f' style="--heat:{cell.number / largest:.2f}"' if shaded else ""
        return (
            f"<td{shade}><button{_filed_under(cell.kind, [cell.gold], [cell.predicted])}>{cell}</button></td>"
        )

    head = "".join(f'<th scope="col">{escaped(str(name))}</th>' for name in header)
    body = "".join(
        f'<tr><th scope="row">{escaped(str(name))}</th>'
        f"{''.join(drawn(cell, number < len(rows)) for cell in cells)}</tr>\n"
        for number, (name, *cells) in enumerate(rows, 1)
    )
    drawing = f"<table><tr>{head}</tr>\n{body}</table>"
    return f'<section><h2>{title}</h2><div class="scrolls">{drawing}</div></section>'


def _filed_under(kind: str, gold: Iterable[str], predicted: Iterable[str]) -> str:
    """What the filters read. Several types are a line each."""
    ours, theirs = (escaped("\n".join(labels)) for labels in (gold, predicted))
    return f' data-kind="{kind}" data-gold="{ours}" data-predicted="{theirs}"'


def _training(evaluation: Evaluation) -> Iterator[str]:
    model = evaluation.system.model
    if not (model and (epochs := model.metadata.epochs)):
        return
    split = "held-out" if {"held-out", "cross-validated"} & model.metadata.scores.keys() else "dev"
    yield '<h2>Training</h2><div class="curves">'
    is_taught = "agreement" in (model.metadata.config.get("teacher") or {})
    title = "Agreement with the teacher" if is_taught else f"F1 on {split} data"
    yield _curve(title, [100 * epoch["f1"] for epoch in epochs])
    yield _curve("Loss", [epoch["loss"] for epoch in epochs])
    yield "</div>"


def _curve(title: str, values: list[float]) -> str:
    low, high = min(values), max(values)
    xs = [_LEFT + (_RIGHT - _LEFT) * at / max(len(values) - 1, 1) for at in range(len(values))]
    ys = [_BOTTOM - (_BOTTOM - _TOP) * (value - low) / (high - low or 1) for value in values]
    levels = {_BOTTOM: low} | ({(_TOP + _BOTTOM) // 2: (low + high) / 2, _TOP: high} if high > low else {})
    parts = [
        *(
            f'<path d="M{_LEFT} {y}H{_RIGHT}"/><text x="{_LEFT - 6}" y="{y + 4}" class="y">{value:.3g}</text>'
            for y, value in levels.items()
        ),
        *(f'<text x="{xs[at]:.1f}" y="136">{at + 1}</text>' for at in range(0, len(xs), len(xs) // 13 + 1)),
        f'<polyline points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys))}"/>',
        *(
            f'<circle cx="{x:.1f}" cy="{y:.1f}" r="2.5"><title>epoch {epoch}: {value:.4g}</title></circle>'
            for epoch, (x, y, value) in enumerate(zip(xs, ys, values), 1)
        ),
    ]
    picture = f'<svg viewBox="0 0 320 140" role="img" aria-label="{title}">{"".join(parts)}</svg>'
    return f"<figure><figcaption>{title}, by epoch</figcaption>{picture}</figure>"


def _errors(evaluation: Evaluation) -> Iterator[str]:
    numbers = {name: number for number, name in enumerate(evaluation.labels)}
    marker, types = Marker(numbers), {name: name for name in numbers}

    def marked(context: str, mentions: list[Mention]) -> str:
        return marker(context, [(start, end, numbers[label], "") for start, end, _, label in mentions])

    yield '<h2>Errors</h2><form id="filters">'
    yield _choice("Kind", "kind", {kind: kind_name(kind) for kind in KINDS})
    yield _choice("Gold type", "gold", types) + _choice("Predicted type", "predicted", types)
    yield "<output></output></form>"
    if (total := sum(evaluation.errors.values())) > MOST_MISTAKES:
        yield (
            f'<p class="notice">These are {MOST_MISTAKES:,} of the {total:,} errors, taken evenly; '
            "<code>nerwin eval --errors</code> lists them all.</p>"
        )
    yield '<ol id="errors" hidden>'
    for kind, file, line, context, gold, predicted in evaluation.outcomes.mistakes(MOST_MISTAKES):
        filed = _filed_under(kind, *([mention.label for mention in side] for side in (gold, predicted)))
        yield (
            f"<li{filed}><div><b>{kind_name(kind)}</b>{location(file, line)}</div>"
            f"<i>gold</i><p>{marked(context, gold)}</p>"
            f"<i>predicted</i><p>{marked(context, predicted)}</p></li>"
        )
    yield '</ol><button id="more" hidden>Show more</button>'
    yield "<noscript><style>#errors { display: block } #filters { display: none }</style></noscript>"


def _choice(title: str, name: str, options: dict[str, str]) -> str:
    listed = "".join(
        f'<option value="{escaped(key)}">{escaped(text)}</option>' for key, text in options.items()
    )
    return f'<label>{title} <select name="{name}"><option value="">any</option>{listed}</select></label>'
