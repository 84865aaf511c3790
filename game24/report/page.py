"""The page. It needs no network, and no other file unless the responses are very long."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from checker import Puzzle, rank_of
from game24.report.boards import Board, BoardRow
from game24.report.columns import COLUMNS, filled_columns
from game24.report.figures import Picture, series_of
from game24.report.matrix import matrix_of, note_letters
from game24.report.published import PUBLISHED_COLUMNS, published_cells, published_for
from game24.report.scores import PuzzleResult, Results
from game24.report.shown import pack
from game24.report.tables import record_of, title_of
from game24.report.terms import MARKS, RULES, how_asked, method_order, method_term

OVERFLOW_FOLDER = "responses"
_PACKED_CHARACTERS = 8_000_000  # in the page itself
_DRAWN_APART = ("number", "model", "method", "teacher", "success", "interval", "settings", "notes")


class Page(NamedTuple):
    html: str
    overflow: dict[str, bytes]  # scripts that hold the responses that the page has no room for


def _puzzles(board: Board) -> list[Puzzle]:
    return sorted(board.puzzles.listed, key=lambda puzzle: rank_of(puzzle) or 0)


def _grid(
    board: Board, entry_numbers: Mapping[object, int], holding: Mapping[Puzzle, int]
) -> dict[str, Any]:
    puzzles, unanswered = _puzzles(board), PuzzleResult()

    def line(row: BoardRow) -> dict[str, Any]:
        results = [row.score.results.get(puzzle, unanswered) for puzzle in puzzles]
        return {
            "number": row.number,
            "entry": entry_numbers[row.entry.runs],
            "model": row.entry.model,
            "method": ", ".join(how_asked(row.entry)),
            "solved": [result.solved for result in results],
            "of": [len(result.attempts) for result in results],
        }

    return {
        "puzzles": list(map(str, puzzles)),
        "ranks": list(map(rank_of, puzzles)),
        "packs": [holding[puzzle] for puzzle in puzzles],
        "rows": [line(row) for row in board.rows if row.score.results],
    }


def _contenders(board: Board) -> list[BoardRow]:
    """The rows whose score is the model's own work, on puzzles that are new to it."""
    methods = ((row, row.entry.method) for row in board.rows if row.comparable)
    return [row for row, method in methods if not (method.oracle or method.assisted)]


def _view(board: Board) -> dict[str, Any]:
    methods = sorted({row.entry.method for row in board.rows}, key=method_order)
    marks = {term for row in board.rows for term in row.marks}
    columns = filled_columns(board)
    return {
        "board": board,
        "contenders": _contenders(board),
        "columns": [column for column in columns if column.key not in _DRAWN_APART],
        "explained": [(column.heading, column.meaning) for column in columns if column.meaning],
        "marks": [(term, meaning) for term, meaning in MARKS.items() if term in marks],
        "matrix": matrix_of(board),
        "methods": [term for term in map(method_term, methods) if term.meaning],
    }


def render(boards: Sequence[Board], pictures: Sequence[Picture]) -> Page:
    series = series_of(boards)
    entry_numbers = {runs: number for number, runs in enumerate(series)}
    results: dict[int, Results] = {number: {} for number in entry_numbers.values()}
    for row in (row for board in boards for row in board.rows):
        results[entry_numbers[row.entry.runs]] |= row.score.results
    packs = pack([puzzle for board in boards for puzzle in _puzzles(board)], results)
    fitting = sum(size <= _PACKED_CHARACTERS for size in accumulate(map(len, packs.texts)))
    environment = Environment(
        loader=PackageLoader("game24.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {
        "base64": lambda content: b64encode(content).decode(),
        "letters": note_letters,
        "published": published_cells,
        "record": record_of,
        "term": method_term,
    }
    html = environment.get_template("page.html").render(
        title=title_of(boards),
        views=[_view(b) | {"grid": _grid(b, entry_numbers, packs.holding)} for b in boards],
        column={column.key: column for column in COLUMNS},
        series=series,
        rules=RULES,
        mark_meanings=MARKS,
        pictures=pictures,
        published=published_for(board.puzzles.game for board in boards),
        published_columns=PUBLISHED_COLUMNS,
        packs=packs.texts[:fitting],
        overflow_folder=OVERFLOW_FOLDER,
    )
    overflow = {
        f"{number}.js": f'document.currentScript.dataset.pack = "{text}";\n'.encode()
        for number, text in enumerate(packs.texts[fitting:], fitting)
    }
    return Page(html, overflow)
