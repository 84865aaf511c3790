"""Datasets from the teachers that are programs, and so need no key."""

from pathlib import Path
from typing import Any, Literal

from checker import Game24Error, select
from checker.games.game24 import practice_puzzles
from checker.games.prompts import prompt, worked_solution
from game24_records.datasets import excluded_puzzles, read_manifest, write_dataset
from game24_records.examples import Example
from game24_records.folders import claim
from synthesis.programs.lookup_curriculum import (
    DEFAULT_ROWS,
    search_examples,
    solution_examples,
    whole_example,
)

Program = Literal["search", "solution"]
MAX_ROWS = 1_000_000


def generate_dataset(
    out: Path,
    *,
    teacher: Program = "search",
    rows: int = DEFAULT_ROWS,
    seed: int = 0,
    hold_out: str | None = None,
) -> dict[str, Any]:
    """Write a dataset, unless it is there, and return its manifest.

    `solution` is the control that does not search.
    """
    if not 1 <= rows <= MAX_ROWS:
        raise Game24Error(f"--rows must be from 1 to {MAX_ROWS:,}")
    excluded = excluded_puzzles(hold_out)
    puzzles = [p for p in select("train") + practice_puzzles() if p not in excluded]
    held = [puzzle for puzzle in select("validation") if puzzle not in excluded]
    about = {"teacher": teacher, "seed": seed, "hold_out": hold_out}
    with claim(out, {"command": "synthesize", "rows": rows, **about}):
        if manifest := read_manifest(out):
            return manifest
        if teacher == "search":
            train = search_examples(puzzles, rows=rows, seed=seed)
            validation = list(filter(None, map(whole_example, held)))
        else:
            train = solution_examples(puzzles, rows=rows, seed=seed)
            validation = [Example(prompt(p), worked_solution(p), p) for p in held]
        return write_dataset(out, train, validation, **about)
