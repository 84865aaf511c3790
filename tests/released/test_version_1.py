"""What commit b82c193 wrote opens whole.

Its commands made `version_1/` with the tests' server and tiny model. Weights, figures and the
machine's details are left out.
"""

import json
import shutil
from pathlib import Path

import pytest

from game24_records.logs import read_responses
from tests.commands import game24, read_lines, refusal


@pytest.fixture(autouse=True)
def stored(in_an_empty_folder, tiny_model):
    shutil.copytree(tiny_model, "tiny")
    source = Path(__file__).with_name("version_1")
    shutil.copytree(source, ".", dirs_exist_ok=True, copy_function=shutil.copy)


def test_journals_repeat_for_free_and_keep_their_budget(teacher):
    server, rows = ("--base-url", teacher.url), read_lines("onestep/train.jsonl")
    onestep = ("synthesize", "--teacher", "onestep", *server, "--samples", 2, "--seed", 7)
    game24(*onestep, "--limit", 2, "--out", "onestep")
    assert read_lines("onestep/train.jsonl") == rows
    for options in ((), ("--assisted",)):
        command = ("tot", *server, "--puzzles", "1-1", "--breadth", 1, *options, "--out", "tot")
        assert "1 of 1 by the top path" in game24(*command)
    assert not teacher.requests
    game24(*onestep, "--limit", 3, "--out", "onestep")
    assert [request["max_tokens"] for request in teacher.requests] == [1500]


@pytest.mark.parametrize("log", ["onestep/responses", "tot/tot_bfs_b1", "tot/tot_assisted_b1"])
def test_no_field_of_a_log_is_lost(log):
    path = Path(f"{log}.jsonl")
    for row, response in zip(read_lines(path), read_responses(path), strict=True):
        rewritten = json.loads(json.dumps(response.as_dict()))
        assert (row | {"format_version": 2}).items() <= rewritten.items()
        assert response.assisted == ("assisted" in log)


def test_datasets_are_kept_only_if_they_are_what_is_asked_for():
    assert "Kept 2 of 4" in game24(
        "synthesize", "--from", "onestep/responses.jsonl", "--out", "filtered"
    )
    # Today's teacher writes other rows. A test below trains on the stored ones.
    rows = read_lines("searched/train.jsonl")
    command = ("synthesize", "--rows", 4, "--out", "searched", "--hold-out", "852-900,1001-1050")
    assert "changed" in refusal(*command)
    assert read_lines("searched/train.jsonl") == rows


def test_scores_are_shown_again_unless_the_model_is_newer(teacher):
    backend = ("--backend", "local-chat-completions", "--model-args", f"base_url={teacher.url}")
    assert "2/2" in game24("eval", "gpt-4o", *backend, "--puzzles", "1-2", "--out", "served")
    assert not teacher.requests
    local = ("eval", "tiny", "--puzzles", "1-2", "--max-tokens", 2, "--out", "local")
    assert "0/2" in game24(*local)
    assert not Path("local/replies.journal").exists()
    Path("tiny/model.safetensors").touch()
    assert "the model changed" in refusal(*local)


def test_a_student_is_not_trained_again():
    shutil.copytree("tiny", "distilled/model", dirs_exist_ok=True)
    options = ("--recipe", "recipe.yaml", "--data", "searched", "--limit", 1, "--max-tokens", 2)
    assert "search" in game24("distill", *options, "--out", "distilled")
    weights = [Path(name, "model.safetensors").read_bytes() for name in ("tiny", "distilled/model")]
    assert weights[0] == weights[1]


def test_a_leaderboard_is_written_again_with_the_same_scores():
    def scores():
        rows = json.loads(Path("leaderboard/leaderboard.json").read_text())["rows"]
        return sorted((row["model"], row["method"], row["samples"], row["solved"]) for row in rows)

    before = scores()
    game24("report", "onestep", "tot", "served", "local", "--out", "leaderboard")
    assert scores() == before
    assert "search" in game24("report", "distilled", "--out", "student")
