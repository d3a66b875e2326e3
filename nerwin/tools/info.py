"""What a model file holds, as data and as text."""

from pathlib import Path
from typing import Any

from nerwin.evaluation.report import format_summary, percent
from nerwin.evaluation.scores import Scores
from nerwin.model.container import format_of
from nerwin.model.serialization import load_model


def model_report(path: str) -> dict[str, Any]:
    model = load_model(path)
    record, featurizer = model.metadata, model.featurizer
    return {
        "file": path,
        "bytes": Path(path).stat().st_size,
        "format": format_of(path),
        "labels": model.types,
        "features": len(featurizer.vocabulary),
        "pretrained_vectors": sum(len(table.vectors) for table in featurizer.tables),
        "weights": sum(weights.size for weights in model.network.weights.values()),
        "zero_share": record.zero_share,
        "trained_on": record.sizes,
        "scores": record.scores,
        "epochs": record.epochs,
        "config": record.config,
    }


def interval_text(stored: dict[str, Any]) -> str | None:
    """The interval of a stored score's F1, if it has one."""
    if not stored.get("f1_interval"):
        return None
    low, high = stored["f1_interval"]
    return f"95% interval {percent(low)} to {percent(high)}"


def score_lines(scores: dict[str, Any], config: dict[str, Any]) -> list[str]:
    lines = []
    for split, stored in scores.items():
        summary = format_summary(split, Scores.from_json(stored))
        interval = interval_text(stored)
        lines.append(f"{summary}, {interval}" if interval else summary)
    if (agreement := (config.get("teacher") or {}).get("agreement")) is not None:
        lines.append(f"agreement with the teacher on held-out text: {percent(agreement)}")
    return lines


def format_model_report(report: dict[str, Any]) -> str:
    import yaml

    pretrained = f", {report['pretrained_vectors']:,} pretrained vectors" * bool(report["pretrained_vectors"])
    lines = [
        f"{report['file']}: {report['bytes'] / 1e6:.1f} MB, format {report['format']}",
        f"labels: {', '.join(report['labels'])}",
        f"size: {report['features']:,} features, {report['weights']:,} weights{pretrained}",
        f"weights that are exactly zero: {report['zero_share']:.1%}",
        "trained on: " + ", ".join(f"{count:,} {name}" for name, count in report["trained_on"].items()),
        *score_lines(report["scores"], report["config"]),
        yaml.safe_dump(
            {"config": report["config"]}, sort_keys=False, allow_unicode=True, default_flow_style=None
        ),
    ]
    return "\n".join(lines).rstrip()
