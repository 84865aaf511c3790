"""The paper's view of a board: models against methods."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from game24.report.boards import Board, BoardRow
from game24.report.columns import percent, seed_spread
from game24.report.runs import Method
from game24.report.terms import method_order, method_term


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


def _line_name(row: BoardRow, variant: tuple[str, ...] = ()) -> str:
    entry = row.entry
    details = [f"taught by {entry.teacher}"] * bool(entry.teacher) + list(variant)
    return entry.model + (f" ({', '.join(details)})" if details else "")


def _notes(row: BoardRow, variant: tuple[str, ...]) -> list[str]:
    marks = row.marks
    said = [text for term, text in marks.items() if term not in ("chat", "not ranked")]
    covered = f"on {row.score.puzzles:,} of the {row.puzzles.size:,} puzzles"
    return [covered] * bool(row.missing) + said + [*variant, *row.entry.unlike_others]


def matrix_of(board: Board) -> Matrix:
    rows = [row for row in board.rows if row.score.success is not None]
    methods = sorted({row.entry.method for row in rows}, key=method_order)
    by_line: dict[str, dict[Method, BoardRow]] = defaultdict(dict)
    fair: dict[Method, list[float]] = defaultdict(list)
    notes: dict[str, int] = {}

    # A variant has its own line where it must, and is otherwise a note.
    claims = Counter((_line_name(row), row.entry.method) for row in rows)
    shares_cell = {row: claims[_line_name(row), row.entry.method] > 1 for row in rows}
    for row in rows:
        name = _line_name(row, row.entry.variant if shares_cell[row] else ())
        if row.entry.method in by_line[name]:
            name += f" #{row.number}"
        by_line[name][row.entry.method] = row
        fair[row.entry.method] += [row.score.success or 0] * row.comparable

    def cell(row: BoardRow) -> MatrixCell:
        success, rivals = row.score.success, fair[row.entry.method]
        said = _notes(row, () if shares_cell[row] else row.entry.variant)
        return MatrixCell(
            row,
            percent(success).text,
            percent(seed_spread(row)).text,
            tuple(sorted(notes.setdefault(note, len(notes) + 1) for note in said)),
            best=row.comparable and success == max(rivals) > min(rivals),
        )

    lines = [
        (name, [cell(line[method]) if method in line else None for method in methods])
        for name, line in by_line.items()
    ]
    return Matrix([method_term(method).title for method in methods], lines, list(notes))


def note_letters(number: int) -> str:
    """a to z, then aa: a digit would read as part of the score."""
    more, last = divmod(number - 1, 26)
    return (note_letters(more) if more else "") + chr(ord("a") + last)
