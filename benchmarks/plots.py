"""The plot in the docs."""

from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, StrMethodFormatter

OURS, PEER = "#0b6e99", "#6b7280"


def _axes(x_label, y_label):
    axes = Figure(figsize=(6.4, 3.8), layout="constrained").subplots()
    axes.set(xscale="log", xlabel=x_label, ylabel=y_label)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return axes


def speed_and_accuracy(points, path):
    """`points` maps a name to its tokens a second and F1."""
    axes = _axes("tokens a second on one core", "F1 on CoNLL-2003 test")
    for name, point in points.items():
        colour = OURS if name.startswith("nerwin") else PEER
        axes.plot(*point, "o", color=colour)
        is_crowded = any(
            0 < f1 - point[1] < 0.5 and 0.3 < rate / point[0] < 3 for rate, f1 in points.values()
        )
        axes.annotate(
            name, point, (0, -14 if is_crowded else 6), textcoords="offset points", ha="center", color=colour
        )
    axes.margins(0.15)
    axes.figure.savefig(path, dpi=110)
