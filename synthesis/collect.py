"""Datasets from a teacher model."""

from pathlib import Path
from typing import Any

from checker import Game24Error
from checker.puzzle import identity
from game24_records.datasets import excluded_puzzles
from game24_records.folders import claim, write_json_lines
from game24_records.responses import read_responses
from synthesis.api.jobs import TeacherRun
from synthesis.api.served_model import Teacher
from synthesis.filtering import write_traces
from synthesis.onestep import ask_onestep
from synthesis.tot.run import Plan, search_puzzles

LOG_FILE = "responses.jsonl"


def teachable(puzzles: list[str], hold_out: str | None) -> list[str]:
    """Nobody pays for answers that no dataset may hold."""
    excluded = excluded_puzzles(hold_out)
    if allowed := [puzzle for puzzle in puzzles if identity(puzzle) not in excluded]:
        return allowed
    raise Game24Error("all of these puzzles are test, fresh or held-out ones")


def collect(
    teacher: Teacher,
    out: Path,
    puzzles: list[str],
    *,
    plan: Plan | None = None,
    samples: int = 1,
    structured: bool = False,
    seed: int = 0,
    hold_out: str | None = None,
) -> tuple[TeacherRun, dict[str, Any]]:
    """Ask by one-step ToT, or by an assisted tree search if there is a `plan`.

    Returns the run and the dataset's manifest. The folder may be run again with more samples or
    puzzles, and pays only for those.
    """
    puzzles = teachable(puzzles, hold_out)
    method = plan.method if plan else "onestep_tot"
    settings = {"command": "synthesize", "method": method, "structured": structured}
    with claim(out, settings | teacher.identity):
        if plan:
            run = search_puzzles(teacher, out, puzzles, [plan], flat=True)
        else:
            run = ask_onestep(teacher, out, puzzles, samples=samples, structured=structured)
        write_json_lines(out / LOG_FILE, run.rows)
        if len(run.errors) == len(run.rows):
            raise Game24Error(f"every request failed, the first with: {run.errors[0]}")
        name = f"{teacher.model} ({method})"
        responses = read_responses(out / LOG_FILE)
        return run, write_traces(out, responses, teacher=name, seed=seed, hold_out=hold_out)
