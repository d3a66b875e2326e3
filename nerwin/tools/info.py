"""What a model file holds, as data and as text."""

from pathlib import Path
from typing import Any

from nerwin.evaluation.report import format_summary, percent
from nerwin.evaluation.scores import Scores
from nerwin.model.container import format_of
from nerwin.model.serialization import load_model


def model_report(path: str) -> dict[str, Any]:
    """What `nerwin info --json` prints."""
    model = load_model(path)
    metadata = model.metadata
    featurizer = model.featurizer
    return {
        "file": path,
        "bytes": Path(path).stat().st_size,
        "format": format_of(path),
        "labels": model.types,
        "features": len(featurizer.vocabulary),
        "pretrained_vectors": sum(len(table.vectors) for table in featurizer.tables),
        "weights": sum(weights.size for weights in model.network.weights.values()),
        "gate": model.gate is not None,
        "zero_share": metadata.zero_share,
        "trained_on": metadata.sizes,
        "scores": metadata.scores,
        "epochs": metadata.epochs,
        "config": metadata.config,
    }


def interval_text(stored: dict[str, Any]) -> str | None:
    """The interval of a stored score's F1, if it has one."""
    if not stored.get("f1_interval"):
        return None
    low, high = stored["f1_interval"]
    return f"95% interval {percent(low)} to {percent(high)}"


def score_lines(scores: dict[str, Any], config: dict[str, Any]) -> list[str]:
    """A line for each stored score, and for a student one on its teacher."""
    lines = []
    for split, stored in scores.items():
        summary = format_summary(split, Scores.from_json(stored))
        interval = interval_text(stored)
        lines.append(f"{summary}, {interval}" if interval else summary)
    teacher = config.get("teacher") or {}
    agreement = teacher.get("agreement")
    if agreement is not None:
        lines.append(f"agreement with the teacher on held-out text: {percent(agreement)}")
    f1 = teacher.get("f1")
    if f1:
        lines.append(
            f"held-out F1 of the teacher {percent(f1['teacher'])}, of its student {percent(f1['student'])}, "
            f"of plain training {percent(f1['plain'])}"
        )
    return lines


def format_model_report(report: dict[str, Any]) -> str:
    import yaml

    size = f"{report['features']:,} features, {report['weights']:,} weights"
    if report["pretrained_vectors"]:
        size += f", {report['pretrained_vectors']:,} pretrained vectors"
    trained_on = ", ".join(f"{count:,} {name}" for name, count in report["trained_on"].items())
    config = yaml.safe_dump(
        {"config": report["config"]}, sort_keys=False, allow_unicode=True, default_flow_style=None
    )
    lines = [
        f"{report['file']}: {report['bytes'] / 1e6:.1f} MB, format {report['format']}",
        f"labels: {', '.join(report['labels'])}",
        f"size: {size}",
        f"weights that are exactly zero: {report['zero_share']:.1%}",
        f"gate: {'yes' if report['gate'] else 'no, so every window is scored'}",
        f"trained on: {trained_on}",
        *score_lines(report["scores"], report["config"]),
        config.rstrip(),
    ]
    return "\n".join(lines)
