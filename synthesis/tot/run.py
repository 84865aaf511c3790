"""Multi-step ToT over many puzzles, on a teacher."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from game24_records.folders import claim, write_json_lines
from synthesis.api.client import Client
from synthesis.api.jobs import Row, TeacherRun, run_jobs, usage_fields
from synthesis.api.served_model import Teacher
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


def search_puzzles(
    teacher: Teacher,
    folder: Path,
    puzzles: list[str],
    plans: Sequence[Plan],
    *,
    flat: bool = False,
) -> TeacherRun:
    """With `flat`, the response of a solved assisted search holds its dead ends too."""
    by_method = {plan.method: plan for plan in plans}

    async def work(client: Client, job: Row) -> list[Row]:
        plan = by_method[job["method"]]
        thinker = ModelThinker(client, plan.value_samples)
        search = Search(job["puzzle"], thinker, thinker, plan.breadth)
        finalists = await _STRATEGIES[plan.strategy](search)
        best, root = finalists[0], search.root
        return [
            {
                "response": flatten(root, best) if flat and best is not root else best.text,
                "finalists": [node.text for node in finalists],
                "nodes": root.size,
                **usage_fields(thinker.used, teacher),
                "tree": root.as_dict()["children"],
            }
        ]

    jobs = [{"puzzle": puzzle, "method": method} for method in by_method for puzzle in puzzles]
    return run_jobs(teacher, folder, jobs, work)


def run_tot(teacher: Teacher, out: Path, puzzles: list[str], plans: Sequence[Plan]) -> TeacherRun:
    """Write `out/<method>.jsonl` for each plan. Plans share stored replies, so a sweep is cheap."""
    with claim(out, {"command": "tot", **teacher.identity}):
        run = search_puzzles(teacher, out, puzzles, plans)
        for plan in plans:
            rows = (row for row in run.rows if row["method"] == plan.method)
            write_json_lines(out / f"{plan.method}.jsonl", rows)
    return run
