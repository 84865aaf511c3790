"""The interface that every game stands behind."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from checker.errors import Game24Error
from checker.games.prompts import INPUT_LINE, SHOTS, Method, fill, instructions, worked_solution
from checker.puzzle import Puzzle, format_numbers

GameName = Literal["game24", "countdown"]
Split = Literal["test", "validation", "other"]
TreePrompt = Literal["propose", "rate_state", "rate_answer"]


@dataclass(frozen=True, eq=False)
class Game:
    """Every game selects `test`, `validation` and `train`, besides any sets of its own."""

    name: GameName
    title: str
    admits: Callable[[Puzzle], bool]

    # Puzzle sets
    select: Callable[[str], list[Puzzle]]  # raises Game24Error for a name that it does not know
    names: Callable[[str], bool]  # whether a text has the form of a selection, and not of a path
    standard_sets: Mapping[str, Split]  # those that scores are compared on, the default first
    teaching_set: str  # what a teacher model is asked by default
    is_test: Callable[[Puzzle], bool]
    is_reserved: Callable[[Puzzle], bool]  # no test puzzle, but never trained on either
    is_validation: Callable[[Puzzle], bool]

    # Prompts
    aim: str  # the words for the target
    hand: str  # the words for the numbers
    pose: Callable[[str, int], str]  # how a prompt states numbers and their target
    demonstrations: tuple[Puzzle, ...]
    run_on_signs: tuple[str, ...]  # where a base model has gone on to another puzzle

    def posed(self, puzzle: Puzzle) -> str:
        return self.pose(format_numbers(puzzle.numbers), puzzle.target)

    def input_line(self, puzzle: Puzzle) -> str:
        return fill(INPUT_LINE, self.posed(puzzle))

    def demonstration(self, puzzle: Puzzle, *, steps: bool) -> str:
        return f"{self.input_line(puzzle)}{worked_solution(puzzle, steps=steps)}\n"

    def template(self, method: Method = "onestep_tot", shots: int = SHOTS) -> str:
        return _template(self, method, shots)

    def prompt(self, puzzle: Puzzle, method: Method = "onestep_tot", shots: int = SHOTS) -> str:
        return fill(self.template(method, shots), self.posed(puzzle))

    def tree_prompt(self, kind: TreePrompt, posed: str) -> str:
        """One of the three prompts of multi-step ToT."""
        return fill(_data(f"{self.name}_{kind}.txt"), posed)


@cache
def _template(game: Game, method: Method, shots: int) -> str:
    if not 0 <= shots <= len(game.demonstrations):
        raise Game24Error(f"a prompt has 0 to {len(game.demonstrations)} shots, not {shots}")
    shown = game.demonstrations[:shots]
    examples = "".join(game.demonstration(puzzle, steps=method != "io") for puzzle in shown)
    return instructions(method, game.aim, game.hand) + examples + INPUT_LINE


@cache
def _data(name: str) -> str:
    return (Path(__file__).parent / "data" / name).read_text(encoding="utf-8")


def data_lines(name: str) -> list[str]:
    """The lines of a shipped puzzle set, after the first, which gives its source."""
    return _data(name).splitlines()[1:]
