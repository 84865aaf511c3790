import pytest

from checker import Game24Error, Puzzle, check, select, solve
from checker.games import COUNTDOWN
from checker.games.countdown import HELD_OUT_TARGETS
from checker.solver import reachable
from tests.commands import read_lines


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("86 28 13 31 -> 96", "86 28 13 31 -> 96"),
        ("[3, 7] → 21", "3 7 -> 21"),
        ("4,5,6,10 -> 24", "4 5 6 10"),
        ("4 6 1 -> 24", "4 6 1 -> 24"),
    ],
)
def test_the_text_form(text, written):
    assert str(Puzzle.parse(text)) == written


@pytest.mark.parametrize(
    "text", ["5 -> 5", "1 2 3", "1 2 3 4 5", "1 " * 10 + "-> 9", "1 2 -> 2.5", "1 2 ->", "1 x -> 2"]
)
def test_what_is_no_puzzle(text):
    with pytest.raises(Game24Error, match="is not a puzzle"):
        Puzzle.parse(text)


@pytest.mark.parametrize("size", [3, 4, 5])
def test_the_solver_solves_every_public_puzzle(size):
    puzzles = select(f"cd{size}")
    assert len(puzzles) == 1000
    assert {Puzzle.parse(puzzle).target for puzzle in puzzles} == HELD_OUT_TARGETS[size]
    assert all(check(puzzle, solve(puzzle)).solved for puzzle in puzzles)


def test_the_solver_refuses_past_its_size():
    assert check("25 50 75 100 3 6 -> 952", solve("25 50 75 100 3 6 -> 952")).solved
    with pytest.raises(Game24Error, match="at most 7 numbers"):
        solve("1 2 3 4 5 6 7 8 -> 100")


@pytest.mark.parametrize("size", [3, 4, 5])
def test_drawn_puzzles_are_like_the_public_ones_and_apart_from_them(size):
    train, validation = (COUNTDOWN.select(f"cd{size}-{s}:200") for s in ("train", "validation"))
    assert not {p.identity for p in train} & {p.identity for p in validation}
    assert train[:10] == COUNTDOWN.select(f"cd{size}-train:10")
    for puzzle in train + validation:
        assert puzzle.target in set(range(10, 101)) - HELD_OUT_TARGETS[size]
        assert (puzzle.size, min(puzzle.numbers) >= 1, max(puzzle.numbers) < 100) == (size, 1, 1)
        assert reachable(puzzle.numbers, puzzle.target, fractions=False)


def test_the_shipped_sets_are_the_public_ones(shared):
    for name in ("cd3", "cd4", "cd5"):
        rows = read_lines(shared / f"countdown/{name}_test.jsonl")
        assert COUNTDOWN.select(name) == [Puzzle.parse(row["nums"], row["target"]) for row in rows]


def test_agrees_with_every_labelled_response(shared):
    rows = read_lines(shared / "countdown/responses.jsonl")
    verdicts = [check(Puzzle.parse(r["nums"], r["target"]), r["response"]) for r in rows]
    assert [verdict.solved for verdict in verdicts] == [row["solved"] for row in rows]
    assert {v.steps.outcome for v in verdicts if v.solved} == {"sound", "no_path"}
