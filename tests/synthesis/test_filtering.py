"""What `game24 synthesize --from` keeps, and what no dataset may hold."""

import json
from pathlib import Path

import pytest

from tests.commands import game24, read_lines, refusal, write_lines
from tests.solutions import worked_solution

GOOD = worked_solution("1 1 4 6")


def dropped(response, *options, puzzle="1 1 4 6", **fields):
    """Why the response is dropped, or None."""
    rows = [{"puzzle": "1 1 3 8", "response": worked_solution("1 1 3 8")}]
    write_lines("log.jsonl", [*rows, {"puzzle": puzzle, "response": response, **fields}])
    game24("synthesize", "--from", "log.jsonl", "--out", "data", *options)
    return next(iter(json.loads(Path("data/manifest.json").read_text())["dropped"]), None)


@pytest.mark.parametrize(
    "more",
    [
        "Now try 10, 6, 5 and 4.",
        "Similarly (5 * 4) + (10 - 6) = 24",
        r"Likewise $5 \times 4 + 10 - 6$",
        "Another: 5 * 4 = 20, 10 - 6 = 4, 20 + 4 = 24",
        "5 * 4 = 20 (left: 6 10 20)",
        "Bonus: 86 + 28 + 13 - 31 = 96",
        "Can you make 96 from 86, 28, 13 and 31?",
    ],
)
@pytest.mark.parametrize("place", ["after", "thinking"])
def test_a_reply_that_takes_up_a_test_puzzle_is_dropped(more, place):
    parts = {"after": f"{GOOD}\n\n{more}", "thinking": f"<think>{more}</think>{GOOD}"}
    assert dropped(parts[place]) == "right_but_leaks_a_held_out_puzzle"


def test_a_right_answer_is_kept_unless_a_step_is_wrong():
    tried = "4 + 6 + 1 + 1 = 12, too small. 24 / 4 = 6.\nAnswer: 4 * 6 * 1 * 1"
    assert dropped(tried) is None
    assert dropped(tried, "--keep", "sound") == "right_but_unsound_steps"


def test_a_held_out_target_is_not_trained_on():
    assert dropped("Answer: 90 + 3 + 2 + 1", puzzle="1 2 3 90 -> 96") == "right_but_held_out"


def test_thinking_is_kept_up_to_the_students_context():
    assert dropped(GOOD, reasoning_content="Hmm, " * 2000) is None
    assert (
        dropped(GOOD, "--context", 2048, reasoning_content="Hmm, " * 2000) == "right_but_too_long"
    )


def test_real_replies_are_mostly_kept(shared):
    game24("synthesize", "--from", shared / "countdown/responses.jsonl", "--out", "data")
    manifest = json.loads(Path("data/manifest.json").read_text())
    assert sum(manifest["rows"].values()) >= 0.75 * 182


def test_an_edited_hold_out_file_is_never_ignored():
    command = ("synthesize", "--rows", 20, "--hold-out", "held.txt", "--out")
    Path("held.txt").write_text("1 1 1 8")
    game24(*command, "data")
    Path("held.txt").write_text(read_lines("data/train.jsonl")[0]["puzzle"])
    assert "held out puzzles changed" in refusal(*command, "data")


@pytest.mark.parametrize("option", [["--structured"], ["--breadth", 3], ["--model", "gpt-4o"]])
def test_a_program_refuses_a_models_options(option):
    assert "--teacher" in refusal("synthesize", *option, "--out", "data")
