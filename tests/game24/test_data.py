"""What `game24 distill --data` trains on."""

from pathlib import Path

import pytest

from checker import Game24Error, select
from game24.data import training_data
from tests.commands import write_lines
from tests.solutions import prompt, worked_solution


def row(puzzle, **changes):
    plain = {"prompt": prompt(puzzle), "completion": worked_solution(puzzle), "puzzle": puzzle}
    return plain | changes


def conversation(puzzle):
    turns = {"user": f"Make 24 from {puzzle}.", "assistant": worked_solution(puzzle)}
    return {"messages": [{"role": role, "content": text} for role, text in turns.items()]}


def trained_on(rows, **options):
    write_lines("train.jsonl", rows)
    return [str(example.puzzle) for example in training_data(".", **options).splits.train]


@pytest.mark.parametrize(
    "leak",
    [
        row("10 6 5 4"),
        row("4 5 6 10") | {"puzzle": "1 1 4 6"},
        row("15 44 79 -> 50") | {"puzzle": "1 1 4 6"},
        row("1 1 4 6", prompt="Input: 4 5 6 10\n"),
        row("1 1 4 6", completion="Answer: 4 * 5 + 10 - 6"),
        row("4 5 6 10") | {"puzzle": None},
        conversation("4 5 6 10"),
    ],
)
def test_a_test_puzzle_is_refused_whatever_its_label(leak):
    with pytest.raises(Game24Error, match="would train on 1 test puzzles"):
        trained_on([leak])


def test_the_rule_is_that_of_synthesize_whatever_else_is_held_out():
    rows = [row("1 1 4 6"), row(select("fresh")[0]), row("1 1 3 8")]
    assert trained_on(rows) == trained_on(rows, hold_out="1300") == ["1 1 4 6", "1 1 3 8"]
    Path("held.txt").write_text("8 3 1 1\n1 2 3 4")  # the second is in every prompt
    assert trained_on(rows, hold_out="held.txt") == ["1 1 4 6"]


def test_a_row_counts_as_the_puzzle_that_it_poses():
    assert trained_on([conversation("1 1 4 6")]) == ["1 1 4 6"]
    assert trained_on([row("1 1 4 6") | {"puzzle": "1 1 3 8"}]) == ["1 1 4 6"]
    worded = row("9 5 3 1 -> 42", prompt="Obtain 42.\nInput: 9, 5, 3 and 1\n")
    assert trained_on([worded]) == trained_on([{"prompt": worded["prompt"], "completion": "?"}])
    assert trained_on([worded]) == ["9 5 3 1 -> 42"]


def test_a_programs_own_dataset_passes_whole(dataset):
    assert training_data(dataset).left_out == 0
