"""Make logs and lm-eval results to report on, and read the rows that they give."""

import json
from pathlib import Path

from game24.report.boards import rank
from game24.report.sources import find_sources
from game24.report.tables import as_json
from tests.commands import write_lines
from tests.solutions import worked_solution

DATE = "2026-01-02T03-04-05.000006"


def log(model, puzzles, respond=worked_solution, **fields):
    common = {"model": model, "method": "cot"} | fields
    return [{"puzzle": puzzle, "response": respond(puzzle)} | common for puzzle in puzzles]


def solving(some):
    return lambda puzzle: worked_solution(puzzle) if puzzle in some else "Answer: 1 + 1"


def lm_eval_output(folder, samples, *, picker=None, logged=True, config=(), **metadata):
    """As lm-eval lays it out. `samples` holds pairs of a puzzle and its responses."""
    repeats, task = len(samples[0][1]), f"task_{picker}"
    results = {
        "results": {task: {"success,none": 0.25, "sound_steps,none": 0.0}},
        "configs": {
            task: {
                "num_fewshot": 0,
                "repeats": repeats,
                "filter_list": [{"name": picker or "none"}],
                "metadata": {"method": "cot"} | metadata,
            }
        },
        "n-samples": {task: {"effective": len(samples)}},
        "config": dict(config),
        "model_name": "model",
    }
    Path(folder).mkdir()
    Path(folder, f"results_{DATE}.json").write_text(json.dumps(results))
    if logged:
        lines = [{"doc": {"puzzle": p}, "resps": [texts], "filter": picker} for p, texts in samples]
        write_lines(Path(folder, f"samples_{task}_{DATE}.jsonl"), lines)
    return folder


def boards_of(*paths, names=None):
    return rank(find_sources(paths, names=names).runs)


def rows_of(*paths, names=None):
    """The rows of `leaderboard.json`, without the time that the figures take."""
    return as_json(boards_of(*paths, names=names))["rows"]


def pick(rows, *fields):
    return [tuple(row[field] for field in fields) for row in rows]
