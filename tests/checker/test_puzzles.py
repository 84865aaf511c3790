from itertools import combinations_with_replacement

import pytest

from checker import Game24Error, check, rank_of, select, solve
from checker.games.game24 import practice_puzzles
from checker.puzzle import format_numbers


def test_the_solvable_hands_are_exactly_the_ranked_set():
    hands = [format_numbers(hand) for hand in combinations_with_replacement(range(1, 14), 4)]
    solutions = {hand: solution for hand in hands if (solution := solve(hand))}
    assert len(hands) == 1820
    assert sorted(solutions) == sorted(select("all"))
    assert all(check(hand, solution).solved for hand, solution in solutions.items())


def test_the_splits_share_no_puzzle():
    test, validation, train, fresh = map(select, ("test", "validation", "train", "fresh"))
    assert (test[0], test[-1]) == ("4 5 6 10", "4 9 10 13")
    assert [len(split) for split in (test, validation, train, fresh)] == [100, 100, 1162, 100]
    every = test + validation + train + fresh + list(map(str, practice_puzzles()))
    assert len(set(every)) == len(every)
    assert all(solve(puzzle) and rank_of(puzzle) is None for puzzle in fresh)


def test_a_reordering_is_the_same_puzzle():
    assert rank_of("10 6 5 4") == 901


@pytest.mark.parametrize("selection", ["0-5", "9-3", "1-1363", "hardest", ""])
def test_a_bad_selection_is_refused(selection):
    with pytest.raises(Game24Error):
        select(selection)


@pytest.mark.parametrize(
    ("name", "first", "largest"),
    [
        ("upto20", "5 9 10 19", range(16, 21)),
        ("upto50", "2 16 21 42", range(16, 51)),
        ("unsolvable", "5 9 11 12", range(1, 14)),
    ],
)
def test_the_sets_beyond_the_ranking_are_fixed(name, first, largest):
    puzzles = select(name)
    assert (len(set(puzzles)), puzzles[0]) == (200, first)
    assert all(max(map(int, puzzle.split())) in largest for puzzle in puzzles)
    assert {solve(puzzle) is None for puzzle in puzzles} == {name == "unsolvable"}
