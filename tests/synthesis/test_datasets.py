import json
import re
from pathlib import Path

import pytest

from checker import check, select
from checker.games import GAMES
from checker.games.countdown import may_train_on
from synthesis.programs.computing import GIVING_UP
from tests.commands import read_lines, refused, run, write_lines
from tests.solutions import identity, prompt, worked_solution

SYNTHESIZE = ("game24", "synthesize")


def puzzles_named(path):
    """From the prompts themselves, not from the column that says what they hold."""
    prompts = "".join(row["prompt"] for row in read_lines(path))
    return set(map(identity, re.findall(r"Input: (\d+ \d+ \d+ \d+)\n", prompts)))


@pytest.mark.parametrize("teacher", ["search", "solution"])
def test_every_row_is_right_and_no_held_out_puzzle_is_trained_on(teacher):
    run(*SYNTHESIZE, "--teacher", teacher, "--hold-out", "1263-1362", "--out", "data")
    held = {*select("851-1050,1263-1362"), *select("fresh")}
    assert not puzzles_named("data/train.jsonl") & held
    assert not puzzles_named("data/validation.jsonl") & set(select("test"))
    rows = [row for row in read_lines("data/train.jsonl") if row["puzzle"]]
    answered = [row for row in rows if not row["completion"].endswith(GIVING_UP)]
    assert all(check(row["puzzle"], row["completion"]).solved for row in answered)
    manifest = json.loads(Path("data/manifest.json").read_text())
    assert set(manifest["puzzles"]["train"]) == {identity(row["puzzle"]) for row in rows}


@pytest.mark.parametrize("teacher", ["search", "solution"])
def test_the_full_prompt_comes_while_the_student_still_learns(teacher):
    run(*SYNTHESIZE, "--teacher", teacher, "--out", "data")
    rows = read_lines("data/train.jsonl")
    early = [row for row in rows[: len(rows) * 9 // 10] if row["puzzle"]]
    assert sum(row["prompt"].startswith(prompt(row["puzzle"])) for row in early) >= 20


def test_the_demonstrations_are_train_puzzles():
    assert len(set(map(str, GAMES["game24"].demonstrations)) & set(select("train"))) == 5
    assert sum(map(may_train_on, GAMES["countdown"].demonstrations)) == 5


def test_the_seed_decides_the_data():
    for name, seed in {"a": 1, "b": 1, "c": 2}.items():
        run(*SYNTHESIZE, "--rows", 50, "--seed", seed, "--out", name)
    assert read_lines("a/train.jsonl") == read_lines("b/train.jsonl") != read_lines("c/train.jsonl")
    assert "seed was 1, now 2" in refused(*SYNTHESIZE, "--rows", 50, "--seed", 2, "--out", "a")


def test_a_finished_dataset_is_not_written_again():
    run(*SYNTHESIZE, "--rows", 4, "--out", "data")
    rows = write_lines(Path("data/train.jsonl"), read_lines("data/train.jsonl")[::-1]).read_text()
    run(*SYNTHESIZE, "--rows", 4, "--out", "data")
    assert Path("data/train.jsonl").read_text() == rows


def test_a_foreign_folder_is_left_alone():
    Path("mine").mkdir()
    Path("mine/train.jsonl").write_text("precious")
    assert "not a run of ours" in refused(*SYNTHESIZE, "--out", "mine")
    assert [path.read_text() for path in Path("mine").iterdir()] == ["precious"]


def test_from_keeps_right_and_sound_traces_once():
    good = worked_solution("1 1 4 6")
    responses = [
        ("1 1 4 6", good),
        ("6 4 1 1", good),
        ("1 1 4 6", "4 * 6 = 25 (left: 1 1 25)\nAnswer: 4 * 6 * 1 * 1"),
        ("1 1 4 6", "Answer: 4 + 6 + 1 + 1"),
        ("10 6 5 4", worked_solution("4 5 6 10")),
    ]
    write_lines("log.jsonl", [{"puzzle": p, "response": text} for p, text in responses])
    assert "Kept 1 of 5" in run(*SYNTHESIZE, "--from", "log.jsonl", "--out", "data")
    assert [row["completion"] for row in read_lines("data/train.jsonl")] == [good]
    reasons = (
        "right_but_duplicate",
        "right_but_unsound_steps",
        "wrong_value",
        "right_but_held_out",
    )
    manifest = json.loads(Path("data/manifest.json").read_text())
    assert manifest["dropped"] == dict.fromkeys(reasons, 1)


def test_the_papers_teacher_run_yields_more_than_its_144(shared):
    run(*SYNTHESIZE, "--from", shared / "recorded/gpt-4o_synthesis.jsonl", "--out", "data")
    rows = read_lines("data/train.jsonl") + read_lines("data/validation.jsonl")
    assert len(rows) > 144
    assert not {identity(row["puzzle"]) for row in rows} & set(select("test"))
