"""The paper's three figures, success against tokens, and pass@k."""

import io
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from math import ceil, cos, floor, log10, pi, sin
from textwrap import fill
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from checker.games import Game
from game24.report.boards import Board, BoardRow
from game24.report.scores import Stage
from game24.report.sources import LossCurves
from game24.report.terms import how_asked

_STYLE: dict[Any, object] = {
    "text.parse_math": False,  # a model's name is not a formula
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#667085",
    "axes.titleweight": "bold",
    "grid.color": "#e7e9ee",
    "font.size": 11,
    "legend.frameon": False,
    "svg.hashsalt": "game24",
}
_WIDTH, _PLOT_HEIGHT, _LINE_HEIGHT = 7.2, 3.7, 0.235  # inches
_MOST_ROWS = 20
_LONGEST_LABEL = 64
_COLOURS = (
    *("#2563c9", "#d9730d", "#12866f", "#c2366b", "#7a4fc9"),
    *("#8a6a12", "#1b9ac2", "#5b6678", "#6b9416", "#b3261e"),
)
_MARKERS = "os^DvP"
_OTHER_STAGES: dict[Stage | None, tuple[str, str]] = {
    "answer_line": ("Answer line", "#7a4fc9"),
    "no_path": ("No steps written", "#b4bac6"),
    "cut_off": ("Cut off", "#3b4352"),
    None: ("Solved", "#12866f"),
}


class Picture(NamedTuple):
    name: str
    title: str
    caption: str
    svg: bytes
    png: bytes


class Series(NamedTuple):
    """An entry as every figure shows it: on the first board that ranks it."""

    row: BoardRow
    label: str
    colour: str
    marker: str


class Plot(NamedTuple):
    title: str
    caption: str
    needs: str
    has_data: Callable[[BoardRow], object]
    draw: Callable[[Sequence[Series], Axes], None]


def _printable(text: str, longest: int = _LONGEST_LABEL) -> str:
    text = "".join(filter(str.isprintable, text))
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[1 - longest // 2 :]}"


def series_of(boards: Sequence[Board]) -> dict[object, Series]:
    """By an entry's runs, which are the same on every board."""
    rows: dict[object, BoardRow] = {}
    for row in (row for board in boards for row in board.rows):
        first = rows.setdefault(row.entry.runs, row)
        if row.ranked and not first.ranked and row.puzzles.name:
            rows[row.entry.runs] = row
    return {
        runs: Series(
            row,
            f"#{row.number} {_printable(', '.join([row.entry.model, *how_asked(row.entry)]))}",
            _COLOURS[index % len(_COLOURS)],
            _MARKERS[index // len(_COLOURS) % len(_MARKERS)],
        )
        for index, (runs, row) in enumerate(rows.items())
    }


def _legend(axes: Axes, lines: int, columns: int = 1) -> None:
    figure = axes.figure
    assert isinstance(figure, Figure)
    figure.set_figheight(figure.get_figheight() + _LINE_HEIGHT * lines)
    figure.legend(loc="outside lower left", ncols=columns)


def label_offsets(points: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """For each point, the nearest place that is clear of all points and of the other labels."""
    taken, offsets = list(points), []
    turns = (1, 3, 7, 5, 0, 4, 2, 6)  # eighths: an error bar runs up and down
    for x, y in points:
        rings = product(range(14, 200, 14), turns)
        tried = [(1.3 * r * cos(turn * pi / 4), r * sin(turn * pi / 4)) for r, turn in rings]
        clear = (
            (dx, dy)
            for dx, dy in tried
            if y + dy > 6 and all(abs(x + dx - a) > 17 or abs(y + dy - b) > 12 for a, b in taken)
        )
        offsets.append(offset := next(clear, tried[0]))
        taken.append((x + offset[0], y + offset[1]))
    return offsets


def _success_against(measure: str, label: str, shown: Sequence[Series], axes: Axes) -> None:
    points = [(s.row.score.measures[measure], 100 * (s.row.score.success or 0)) for s in shown]
    left = floor(log10(min(x for x, _ in points))) - 0.25
    right = ceil(log10(max(x for x, _ in points))) + 0.25
    axes.set(xscale="log", xlabel=label, ylabel="Success (%)")
    axes.set(xlim=(10**left, 10**right), ylim=(-4, 108), axisbelow=True)
    axes.xaxis.set_major_formatter("{x:,.10g}")
    axes.xaxis.set_minor_locator(NullLocator())
    axes.grid()
    # In points, for the least room that the layout leaves.
    across, up = 72 * (_WIDTH - 1.2) / (right - left), 72 * (_PLOT_HEIGHT - 1.1) / 112
    offsets = label_offsets([((log10(x) - left) * across, (y + 4) * up) for x, y in points])
    for series, point, offset in zip(shown, points, offsets, strict=True):
        low, high = series.row.score.interval or (0, 0)
        axes.vlines(point[0], 100 * low, 100 * high, color=series.colour, alpha=0.5)
        axes.plot(*point, series.marker, color=series.colour, label=series.label, markersize=7)
        axes.annotate(
            str(series.row.number),
            point,
            offset,
            textcoords="offset points",
            color=series.colour,
            horizontalalignment="center",
            verticalalignment="center",
            arrowprops={"arrowstyle": "-", "color": series.colour, "linewidth": 0.5},
        )
    _legend(axes, len(shown))


def _pass_at_k(shown: Sequence[Series], axes: Axes) -> None:
    for series in shown:
        curve = series.row.score.pass_at
        percents = [100 * share for share in curve.values()]
        axes.plot(
            list(curve), percents, marker=series.marker, color=series.colour, label=series.label
        )
    axes.set(xscale="log", xlabel="Samples, k", ylabel="pass@k (%)", ylim=(-4, 104))
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.xaxis.set_minor_locator(NullLocator())
    axes.grid()
    _legend(axes, len(shown))


def _failures(shown: Sequence[Series], axes: Axes) -> None:
    scores = [series.row.score for series in shown]
    last = max((s for score in scores for s in score.stages if isinstance(s, int)), default=0)
    shades = matplotlib.colormaps["OrRd_r"]
    stages: dict[Stage | None, tuple[str, Any]] = {
        step: (f"Step {step}", shades(0.1 + 0.7 * (step - 1) / max(last - 1, 2)))
        for step in range(1, last + 1)
    }
    starts, drawn = [0.0] * len(shown), 0
    for stage, (name, colour) in (stages | _OTHER_STAGES).items():
        counts = [score.stages.get(stage, 0) if stage else score.solved for score in scores]
        widths = [100 * count / score.samples for count, score in zip(counts, scores, strict=True)]
        if any(counts):
            axes.barh(range(len(shown)), widths, 0.42, starts, label=name, color=colour)
            drawn += 1
        starts = [start + width for start, width in zip(starts, widths, strict=True)]
    for place, series in enumerate(shown):
        axes.text(0, place - 0.31, series.label)
    axes.set(xlabel="Share of responses (%)", xlim=(0, 100), yticks=[])
    axes.set_ylim(len(shown) - 0.6, -0.8)
    axes.spines["left"].set_visible(False)
    assert isinstance(axes.figure, Figure)
    axes.figure.set_figheight(1.2 + 0.46 * len(shown))
    _legend(axes, ceil(drawn / 4), columns=4)


def _losses(curves: LossCurves, axes: Axes) -> None:
    for name, curve in curves.items():
        # A label that begins with an underscore would be left out.
        axes.plot(*zip(*curve, strict=True), marker=".", label=f" {_printable(name)}")
    axes.set(xlabel="Step", ylabel="Training loss", yscale="log")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter("")
    axes.grid()
    _legend(axes, len(curves))


_PLOTS = {
    "failures": Plot(
        "Where responses fail",
        "The first step that is illegal, or that puts the target out of reach.",
        "responses",
        lambda row: row.score.results,
        _failures,
    ),
    "nodes": Plot(
        "Success against nodes visited",
        "A tree search counts the nodes proposed, and any other response the steps that it writes. "
        "The bars are 95% intervals.",
        "responses",
        lambda row: row.score.measures.get("nodes"),
        partial(_success_against, "nodes", "Nodes or steps written, per puzzle"),
    ),
    "tokens": Plot(
        "Success against tokens",
        "The bars are 95% intervals.",
        "token counts",
        lambda row: row.score.measures.get("tokens"),
        partial(_success_against, "tokens", "Prompt and response tokens, per puzzle"),
    ),
    "pass_at_k": Plot(
        "pass@k",
        "The chance that k samples of a puzzle hold a right answer. It takes a checker to find it.",
        "repeated samples of their own",
        # An oracle's samples are those of its vote.
        lambda row: row.score.pass_at and not (row.entry.method.oracle and row.score.results),
        _pass_at_k,
    ),
}


def _picture(
    name: str, title: str, caption: str, draw: Callable[[Axes], None], note: str = ""
) -> Picture:
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(_WIDTH, _PLOT_HEIGHT), layout="constrained")
        axes = figure.add_subplot()
        draw(axes)
        figure.suptitle(title, x=0.01, horizontalalignment="left", fontweight="bold")
        if note:
            text = fill(note, 84)
            axes.set_title(text, loc="left", fontsize=10, fontweight="normal", color="#5b6678")
            figure.set_figheight(figure.get_figheight() + 0.18 * (1 + text.count("\n")))
        svg, png = io.BytesIO(), io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None})
        figure.set_layout_engine("none")  # once is enough, and it takes half the time
        figure.savefig(png, format="png", dpi=150)
    return Picture(name, title, caption, svg.getvalue(), png.getvalue())


def _numbers(some: Sequence[Series]) -> str:
    listed = ", ".join(f"#{series.row.number}" for series in some[:_MOST_ROWS])
    return listed + (f" and {len(some) - _MOST_ROWS} more" if len(some) > _MOST_ROWS else "")


def _note(plot: Plot, every: Sequence[Series], having: Sequence[Series]) -> str:
    """Which puzzles the rows are on, and why any row is left out."""
    by_puzzles: dict[str, list[Series]] = {}
    for series in having[:_MOST_ROWS]:
        by_puzzles.setdefault(series.row.puzzles.title, []).append(series)
    parts = [t + f" ({_numbers(some)})" * (len(by_puzzles) > 1) for t, some in by_puzzles.items()]
    if partial_rows := [series for series in having[:_MOST_ROWS] if not series.row.ranked]:
        parts.append(f"On only some of them: {_numbers(partial_rows)}")
    if lacking := [series for series in every if not plot.has_data(series.row)]:
        parts.append(f"Left out, with no {plot.needs}: {_numbers(lacking)}")
    if having[_MOST_ROWS:]:
        parts.append(f"Left out for room: {_numbers(having[_MOST_ROWS:])}")
    return ". ".join(parts) + "."


def draw(boards: Sequence[Board], losses: LossCurves) -> Iterator[Picture]:
    """Each figure that there is data for. Those of a second game have its name in theirs."""
    by_game: dict[Game, list[Series]] = {}
    for series in series_of(boards).values():
        by_game.setdefault(series.row.puzzles.game, []).append(series)
    for index, (game, every) in enumerate(by_game.items()):
        for name, plot in _PLOTS.items():
            if having := [series for series in every if plot.has_data(series.row)]:
                yield _picture(
                    f"{name}-{game.name}" if index else name,
                    f"{game.title}: {plot.title[0].lower()}{plot.title[1:]}",
                    plot.caption,
                    partial(plot.draw, having[:_MOST_ROWS]),
                    _note(plot, every, having),
                )
    if losses:
        yield _picture("loss", "Training loss", "On a log scale.", partial(_losses, losses))
