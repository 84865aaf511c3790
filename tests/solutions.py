"""Right responses and prompts, from a puzzle's text."""

from checker import Puzzle
from checker.games import game_of, prompts


def worked_solution(puzzle):
    return prompts.worked_solution(Puzzle.parse(puzzle))


def prompt(puzzle):
    parsed = Puzzle.parse(puzzle)
    return game_of([parsed]).prompt(parsed)


def identity(puzzle):
    return str(Puzzle.parse(puzzle).identity)
