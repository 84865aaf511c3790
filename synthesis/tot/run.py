"""Multi-step ToT over many puzzles, on a served model."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, cast

from checker import Puzzle
from checker.games import Game, game_of
from checker.puzzle import PuzzleLike
from game24_records.files import PathLike
from game24_records.folders import claim
from game24_records.logs import extend_log
from game24_records.responses import CUT_OFF, Response
from synthesis.api.client import Client
from synthesis.api.jobs import Job, ServedRun, run_jobs
from synthesis.api.served_model import ServedModel
from synthesis.tot.assisted import assisted, flatten
from synthesis.tot.model import ModelThinker
from synthesis.tot.search import Search

Strategy = Literal["bfs", "dfs", "assisted"]
_STRATEGIES = {"bfs": Search.breadth_first, "dfs": Search.depth_first, "assisted": assisted}


@dataclass(frozen=True)
class Plan:
    breadth: int = 5
    strategy: Strategy = "bfs"
    value_samples: int = 3

    @property
    def method(self) -> str:
        samples = "" if self.value_samples == Plan.value_samples else f"_v{self.value_samples}"
        return f"tot_{self.strategy}_b{self.breadth}{samples}"

    @staticmethod
    def named(method: str) -> "Plan | None":
        """The plan that a user means by a name such as `tot_bfs_b5`."""
        pattern = rf"tot_({'|'.join(_STRATEGIES)})_b([1-9]\d{{0,5}})(?:_v([1-9]\d{{0,5}}))?"
        if not (match := re.fullmatch(pattern, method)):
            return None
        return Plan(int(match[2]), cast(Strategy, match[1]), int(match[3] or Plan.value_samples))


def search_job(game: Game, puzzle: Puzzle, plan: Plan, *, flat: bool = False) -> Job:
    """With `flat`, the response of a solved assisted search holds its dead ends too."""

    async def work(client: Client, blank: Response) -> list[Response]:
        thinker = ModelThinker(client, game, plan.value_samples)
        search = Search(puzzle, thinker, thinker, plan.breadth)
        finalists = await _STRATEGIES[plan.strategy](search)
        best, root = finalists[0], search.root
        searched = replace(
            blank,
            text=flatten(best) if flat and best is not root else best.text,
            assisted=plan.strategy == "assisted",
            usage=thinker.used,
            finalists=tuple(node.text for node in finalists),
            nodes=root.size,
            tree=root.record().children,
        )
        # A search that failed after a reply was cut off might have succeeded with more room.
        hampered = thinker.cut_off and not searched.verdict().solved
        return [replace(searched, finish=CUT_OFF if hampered else "stop")]

    return Job(puzzle, plan.method, work)


def run_tot(
    teacher: ServedModel,
    out: PathLike,
    puzzles: Iterable[PuzzleLike],
    plans: Sequence[Plan],
    *,
    game: Game | None = None,
) -> ServedRun:
    """Add to `out/<method>.jsonl` for each plan. Plans share replies, so a sweep is cheap."""
    folder, chosen = Path(out), list(dict.fromkeys(map(Puzzle.parse, puzzles)))
    teacher, game = teacher.as_begun_in(folder), game_of(chosen, game)
    with claim(folder, {"command": "tot", **teacher.identity}):
        jobs = [search_job(game, p, plan) for plan in dict.fromkeys(plans) for p in chosen]
        run = run_jobs(teacher, folder, jobs)
        for method in {plan.method for plan in plans}:
            responses = [response for response in run.responses if response.method == method]
            extend_log(folder / f"{method}.jsonl", responses)
    run.raise_if_stopped(folder)
    return run
