"""Datasets from a teacher model."""

from collections.abc import Iterable
from pathlib import Path

from checker import Game24Error, Puzzle
from checker.games import Game, game_of
from checker.puzzle import PuzzleLike
from game24_records.exclusion import Exclusion
from game24_records.files import PathLike
from game24_records.folders import claim
from game24_records.logs import extend_log
from game24_records.manifests import Manifest
from game24_records.responses import LOG_FILE
from synthesis import onestep
from synthesis.api.jobs import ServedRun, run_jobs
from synthesis.api.served_model import ServedModel
from synthesis.filtering import STUDENT_CONTEXT, Keep, TraceFilter
from synthesis.tot.run import Plan, search_job


def teachable(puzzles: Iterable[Puzzle], exclusion: Exclusion) -> list[Puzzle]:
    """Nobody pays for answers that no dataset may hold."""
    if allowed := exclusion.allowed(dict.fromkeys(puzzles)):
        return allowed
    raise Game24Error("all of these puzzles are test, fresh or held-out ones")


def collect(
    teacher: ServedModel,
    out: PathLike,
    puzzles: Iterable[PuzzleLike],
    *,
    game: Game | None = None,
    plan: Plan | None = None,
    samples: int = 1,
    structured: bool = False,
    seed: int = 0,
    hold_out: PathLike | None = None,
    keep: Keep = "right",
    context: int = STUDENT_CONTEXT,
) -> tuple[ServedRun, Manifest]:
    """Ask by one-step ToT, or by an assisted tree search if there is a `plan`.

    The folder may be run again with more samples or puzzles, and pays only for those. A run that
    must stop writes the dataset of what it has, and then raises Game24Error.
    """
    folder, given = Path(out), list(map(Puzzle.parse, puzzles))
    teacher, game = teacher.as_begun_in(folder), game_of(given, game)
    trace_filter = TraceFilter(keep, context, Exclusion.of(hold_out, game), seed)
    jobs = [
        search_job(game, puzzle, plan, flat=True)
        if plan
        else onestep.onestep_job(game, puzzle, samples=samples, structured=structured)
        for puzzle in teachable(given, trace_filter.exclusion)
    ]
    method = jobs[0].method
    settings = {"command": "synthesize", "method": method, "structured": structured}
    with claim(folder, settings | teacher.identity):
        run = run_jobs(teacher, folder, jobs)
        try:
            responses = extend_log(folder / LOG_FILE, run.responses)
            # Earlier runs may have asked about another game's puzzles.
            game = game_of([*game.demonstrations, *(response.puzzle for response in responses)])
            if all(response.text is None for response in responses):
                raise Game24Error(f"every request failed, the first with: {run.errors[0]}")
            return run, trace_filter.write(folder, game, responses, f"{teacher.model} ({method})")
        finally:
            run.raise_if_stopped(folder)
