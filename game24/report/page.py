"""The self-contained page."""

import json
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from jinja2 import Environment, PackageLoader

from checker import Puzzle, rank_of
from game24.report.boards import Board, BoardRow
from game24.report.columns import COLUMNS
from game24.report.figures import Picture
from game24.report.published import PUBLISHED_COLUMNS, published_cells, published_for
from game24.report.scores import Attempt

# These keep the page quick to open, however large the logs.
_CHARACTERS = 5_000_000
_PUZZLES_A_BOARD = 1500
_SAMPLES_A_PUZZLE = 3
_CHARACTERS_A_RESPONSE = 12_000


def _shown(attempt: Attempt) -> dict[str, Any]:
    response, verdict = attempt
    text = response.text or ""
    if len(text) > _CHARACTERS_A_RESPONSE:
        half = _CHARACTERS_A_RESPONSE // 2
        text = f"{text[:half]}\n[… cut here, scored whole …]\n{text[-half:]}"
    lines, tree = text.split("\n"), response.tree and list(map(asdict, response.tree))
    marked = verdict.failed_line(text)
    return {"lines": lines, "marked": marked, "verdict": verdict.as_dict(), "tree": tree}


def _details(row: BoardRow, puzzles: list[Puzzle], budget: float) -> dict[str, Any]:
    """Every puzzle's count, then as many responses as fit: first ones before second ones."""
    details: dict[str, Any] = {
        str(puzzle): {
            "solved": some.solved if some else 0,
            "of": len(some.attempts) if some else 0,
            "shown": [],
        }
        for puzzle in puzzles
        for some in [row.score.results.get(puzzle)]
    }
    for index in range(_SAMPLES_A_PUZZLE):
        for puzzle, detail in details.items():
            if index < detail["of"] and budget > 0:
                detail["shown"].append(
                    _shown(row.score.results[Puzzle.parse(puzzle)].attempts[index])
                )
                budget -= len(json.dumps(detail["shown"][-1]))
    return details


def _board(board: Board, budget: float) -> dict[str, Any]:
    rescored = [row for row in board.rows if row.score.results]
    ranks = {puzzle: rank_of(puzzle) for puzzle in board.puzzles.listed} if rescored else {}
    puzzles = sorted(ranks, key=lambda puzzle: ranks[puzzle] or 0)[:_PUZZLES_A_BOARD]
    return {
        "title": board.heading,
        "cells": [[column.cell(row) for column in COLUMNS] for row in board.rows],
        "puzzles": [
            (
                p,
                ranks[p],
                sum(r.score.results[p].solved > 0 for r in rescored if p in r.score.results),
            )
            for p in puzzles
        ],
        "rows": [
            {"name": f"#{row.number} {row.entry.label}", "puzzles": _details(row, puzzles, budget)}
            for row in rescored
        ],
    }


def render(boards: Sequence[Board], pictures: Sequence[Picture]) -> str:
    budget = _CHARACTERS / sum(len(board.rows) for board in boards)
    environment = Environment(loader=PackageLoader("game24.report"), autoescape=True)
    return environment.get_template("page.html").render(
        boards=[_board(board, budget) for board in boards],
        columns=[column.heading for column in COLUMNS],
        pictures=[(picture.title, b64encode(picture.svg).decode()) for picture in pictures],
        published=[
            published_cells(f)
            for some in published_for(b.puzzles.game for b in boards).values()
            for f in some
        ],
        published_columns=PUBLISHED_COLUMNS,
    )
