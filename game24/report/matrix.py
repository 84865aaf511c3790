"""The paper's view of a board: models against methods."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from game24.report.boards import Board, BoardRow
from game24.report.columns import percent, seed_spread
from game24.report.runs import Method

_TITLES = {"io": "IO", "cot": "CoT", "onestep_tot": "One-step ToT"}
_SEARCH = re.compile(r"tot_(bfs|dfs|assisted)_b(\d+)")
_SEARCH_TITLES = {"bfs": "ToT", "dfs": "Depth-first ToT", "assisted": "Assisted ToT"}


class MatrixCell(NamedTuple):
    row: BoardRow
    success: str
    spread: str  # over seeds
    notes: tuple[int, ...]  # counting from 1
    best: bool  # of its column, among scores that can be compared as they stand


@dataclass(frozen=True)
class Matrix:
    methods: list[str]
    lines: list[tuple[str, list[MatrixCell | None]]]
    notes: list[str]


def method_title(method: Method) -> str:
    """As the papers name it."""
    title = _TITLES.get(method.prompting, method.prompting)
    if search := _SEARCH.fullmatch(method.prompting):
        title = f"{_SEARCH_TITLES[search[1]]}, b={search[2]}"
    endings = {
        "vote": f"-SC, k={method.samples}",
        "oracle": f", best of {method.samples}",
        "any_path": ", any path",
    }
    return title + (endings[method.picker] if method.picker else "")


def _order(method: Method) -> tuple[object, ...]:
    """Oracles last, and before them, from the least search to the most."""
    place = list(_TITLES).index(method.prompting) if method.prompting in _TITLES else len(_TITLES)
    padded = re.sub(r"\d+", lambda number: number[0].zfill(9), method.prompting)
    return method.oracle, place, padded, method.samples, method.assisted


def _line_name(row: BoardRow) -> str:
    entry = row.entry
    details = [f"taught by {entry.teacher}"] * bool(entry.teacher) + list(entry.variant)
    return entry.model + (f" ({', '.join(details)})" if details else "")


def _notes(row: BoardRow) -> list[str]:
    marks = row.marks
    said = [text for term, text in marks.items() if term not in ("chat", "not ranked")]
    covered = f"on {row.score.puzzles:,} of the {row.puzzles.size:,} puzzles"
    return [covered] * bool(row.missing) + said + list(row.entry.unlike_others)


def matrix_of(board: Board) -> Matrix:
    rows = [row for row in board.rows if row.score.success is not None]
    methods = sorted({row.entry.method for row in rows}, key=_order)
    by_line: dict[str, dict[Method, BoardRow]] = defaultdict(dict)
    fair: dict[Method, list[float]] = defaultdict(list)
    notes: dict[str, int] = {}

    def is_fair(row: BoardRow) -> bool:
        return row.ranked and not (row.trained_on or row.trained_on_targets)

    for row in rows:
        name = _line_name(row)
        if row.entry.method in by_line[name]:
            name += f" #{row.number}"
        by_line[name][row.entry.method] = row
        fair[row.entry.method] += [row.score.success or 0] * is_fair(row)

    def cell(row: BoardRow) -> MatrixCell:
        success, rivals = row.score.success, fair[row.entry.method]
        return MatrixCell(
            row,
            percent(success).text,
            percent(seed_spread(row)).text,
            tuple(sorted(notes.setdefault(note, len(notes) + 1) for note in _notes(row))),
            best=is_fair(row) and success == max(rivals) > min(rivals),
        )

    lines = [
        (name, [cell(line[method]) if method in line else None for method in methods])
        for name, line in by_line.items()
    ]
    return Matrix(list(map(method_title, methods)), lines, list(notes))


def note_letters(number: int) -> str:
    """a to z, then aa: a digit would read as part of the score."""
    more, last = divmod(number - 1, 26)
    return (note_letters(more) if more else "") + chr(ord("a") + last)
