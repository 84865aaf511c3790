"""The paper's three figures, and success against tokens."""

import io
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import ceil, floor, log10
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from game24.report.rows import Board, Row

_STYLE: dict[Any, object] = {
    "text.parse_math": False,  # a model's name is not a formula
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 9,
    "svg.hashsalt": "game24",
}
_MOST_ROWS = 20
_MARKERS = "os^Dv"


class Picture(NamedTuple):
    name: str
    title: str
    svg: bytes
    png: bytes


def _label(row: Row) -> str:
    name = row.name if len(row.name) <= 52 else f"{row.name[:20]}…{row.name[-31:]}"
    return f"#{row.number} " + "".join(filter(str.isprintable, name))


def _success_against(measure: str, label: str, boards: Sequence[Board], axes: Axes) -> bool:
    points = [
        (row, _MARKERS[index % len(_MARKERS)])
        for index, board in enumerate(boards)
        for row in board.rows
        if row.measures.get(measure, 0) > 0
    ][:_MOST_ROWS]
    for row, marker in points:
        x, y, (low, high) = row.measures[measure], 100 * row.success, row.interval
        errors = [[max(0, y - 100 * low)], [max(0, 100 * high - y)]]
        axes.errorbar(x, y, errors, fmt=marker, capsize=2, label=_label(row))
        axes.annotate(str(row.number), (x, y), xytext=(5, 3), textcoords="offset points")
    if points:
        axes.set(xscale="log", xlabel=label, ylabel="Success (%)", ylim=(-3, 105))
        axes.xaxis.set_major_formatter("{x:,g}")
        axes.xaxis.set_minor_formatter("")
        values = [row.measures[measure] for row, _ in points]
        axes.set_xlim(10 ** floor(log10(min(values)) - 0.1), 10 ** ceil(log10(max(values)) + 0.1))
        title = "A shape for each set of puzzles"
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=7, title=title)
    return bool(points)


def _failures(boards: Sequence[Board], axes: Axes) -> bool:
    rows = [row for board in boards for row in board.rows if row.failures][:_MOST_ROWS]
    if not rows:
        return False
    starts = [0.0] * len(rows)
    parts = zip(*([*row.failures, row.solved] for row in rows), strict=True)
    names = ("Step 1", "Step 2", "Step 3", "Answer line", "Solved")
    colours = ("#b2182b", "#ef8a62", "#fddbc7", "#999999", "#2166ac")
    for name, colour, counts in zip(names, colours, parts, strict=True):
        widths = [100 * count / row.samples for count, row in zip(counts, rows, strict=True)]
        axes.barh([_label(row) for row in rows], widths, left=starts, label=name, color=colour)
        starts = [start + width for start, width in zip(starts, widths, strict=True)]
    axes.set(xlabel="Share of responses (%)", xlim=(0, 100))
    axes.invert_yaxis()
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return True


def _losses(curves: dict[str, list[tuple[int, float]]], axes: Axes) -> bool:
    for name, curve in curves.items():
        axes.plot(*zip(*curve, strict=True), marker=".", label=f" {name}")
    if curves:
        axes.set(xlabel="Step", ylabel="Training loss", yscale="log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter("")
        axes.legend(frameon=False)
    return bool(curves)


def draw(boards: Sequence[Board], losses: dict[str, list[tuple[int, float]]]) -> Iterator[Picture]:
    """Each figure that there is data for."""
    plots: dict[str, tuple[str, Callable[[Axes], bool]]] = {
        "nodes": (
            "Success against nodes visited",
            partial(_success_against, "nodes", "Nodes or steps written, per puzzle", boards),
        ),
        "failures": ("Where responses fail", partial(_failures, boards)),
        "loss": ("Training loss", partial(_losses, losses)),
        "tokens": (
            "Success against tokens",
            partial(_success_against, "tokens", "Prompt and response tokens, per puzzle", boards),
        ),
    }
    for name, (title, plot) in plots.items():
        with matplotlib.rc_context(_STYLE):
            figure = Figure(figsize=(8.5, 4.2), layout="constrained")
            if not plot(figure.add_subplot(title=title)):
                continue
            svg, png = io.BytesIO(), io.BytesIO()
            figure.savefig(svg, format="svg", metadata={"Date": None})
            figure.savefig(png, format="png", dpi=130)
        yield Picture(name, title, svg.getvalue(), png.getvalue())
