"""The control: right steps and the answer, with no search."""

from collections.abc import Iterator
from random import Random

from checker import Puzzle, rank_of
from checker.games import GAME24, Game
from checker.games.game24 import practice_puzzles
from checker.games.prompts import worked_solution
from game24_records.datasets import Streams
from game24_records.examples import Example
from game24_records.exclusion import Exclusion

_UNRANKED_WEIGHT = 0.5
# The chance of the whole prompt, up to each share of the rows. A student that met it too late
# would fail for that reason alone.
_PROMPTED = {0.40: 0.0, 0.85: 0.03, 1.00: 0.3}
_SHARING_A_PROMPT = 2


def _train_rows(game: Game, puzzles: list[Puzzle], rows: int, rng: Random) -> Iterator[Example]:
    weights = [1 if rank_of(puzzle) else _UNRANKED_WEIGHT for puzzle in puzzles]
    for index, puzzle in enumerate(rng.choices(puzzles, weights, k=rows)):
        if index % _SHARING_A_PROMPT == 0:
            chance = next(c for end, c in _PROMPTED.items() if (index + 1) / rows <= end)
            pose = game.prompt if rng.random() < chance else game.input_line
        yield Example(pose(puzzle), worked_solution(puzzle), puzzle)


def solution_rows(game: Game, exclusion: Exclusion, rows: int, seed: int) -> Streams:
    puzzles = exclusion.allowed(game.select("train") + (practice_puzzles() * (game is GAME24)))
    held = exclusion.allowed(game.select("validation"))
    return (
        _train_rows(game, puzzles, rows, Random(seed)),
        [Example(game.prompt(puzzle), worked_solution(puzzle), puzzle) for puzzle in held],
    )
