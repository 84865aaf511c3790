import json
from pathlib import Path

import pytest
import yaml

from tests.commands import game24, refusal


def written(**comparison):
    Path("plan.yaml").write_text(yaml.safe_dump(comparison))
    return "compare", "plan.yaml", "--out", "out"


def leaderboard():
    return json.loads(Path("out/report/leaderboard.json").read_text())["rows"]


def test_the_papers_experiment_runs_end_to_end_and_repeats_for_free(teacher, tiny_model):
    estimate = game24("compare", "paper", "--dry-run", "--out", "out")
    assert 10 < float(estimate.rpartition("$")[2]) < 100
    small = ("--replace", f"HuggingFaceTB/SmolLM-360M={tiny_model}", "--limit", 2)
    command = ("compare", "paper", "--base-url", teacher.url, *small, "--out", "out")
    game24(*command)
    rows = {(row["model"], row["method"]): row for row in leaderboard()}
    methods = ("cot", "onestep_tot", "tot_bfs_b1", "tot_bfs_b3", "tot_bfs_b5")
    assert [rows["GPT-4o", method]["solved"] for method in methods] == [2] * 5
    assert rows["SmolLM", "onestep_tot"]["teacher"] is None
    assert rows["SmolLM distilled", "onestep_tot"]["teacher"] == "gpt-4o (onestep_tot)"
    asked = len(teacher.requests)
    game24(*command)
    assert len(teacher.requests) == asked


def test_one_cap_holds_over_every_part_and_the_run_goes_on(teacher):
    model = {"model": "gpt-4o", "base_url": teacher.url, "max_tokens": 100, "seeds": [1, 2]}
    command = (
        *written(models=[model], methods=["io", "cot"], puzzles=["test", "cd3"]),
        "--limit",
        4,
    )
    assert "--max-cost 0.015" in refusal(*command, "--max-cost", 0.015)
    assert 8 < len(teacher.answered) <= 0.015 / 0.00075
    game24(*command)
    assert len(teacher.answered) == 2 * 2 * 2 * 4
    assert [row["success"] for row in leaderboard()] == [1] * 4


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ({"model": "a", "temprature": 1}, "models: 1: temprature: Extra inputs"),
        ({"model": "a", "methods": ["tot"]}, "no method 'tot'"),
        ({"model": "a", "methods": ["tot_bfs_b5"]}, "needs a served model"),
        ({"model": "./missing"}, "cannot load the model ./missing"),
    ],
)
def test_a_bad_file_is_refused_before_anything_is_paid_for(teacher, model, cause):
    assert cause in refusal(*written(models=[{"model": "gpt-4o", "base_url": teacher.url}, model]))
    assert not teacher.requests
