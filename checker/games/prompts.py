"""What the games' prompts have in common: the paper's three one-pass methods, in our wording."""

from typing import Literal

from checker.errors import Game24Error
from checker.moves import write_expression
from checker.puzzle import Puzzle
from checker.solver import solving_moves

Method = Literal["io", "cot", "onestep_tot"]

# With the longest prompt and a chat template, this fits SmolLM-360M's context of 2,048 tokens.
RESPONSE_BUDGET = 1480
SHOTS = 5

PLACEHOLDER = "{input}"
INPUT_LINE = f"Input: {PLACEHOLDER}\n"


def instructions(method: Method, aim: str, hand: str) -> str:
    """`aim` and `hand` are a game's words for its target and its numbers."""
    goal = f"Make {aim} from {hand} with + - * /, using each number exactly once.\n"
    stepwise = "Each step combines two of the numbers left.\n"
    search = (
        "First, consider the operations on each pair.\n"
        f"Second, try a path, and backtrack if the rest cannot reach {aim}.\n"
        "Third, branch to other orders and combinations, judging each.\n"
        "Fourth, at a dead end, backtrack and try other operations.\n"
    )
    return {"io": goal, "cot": goal + stepwise, "onestep_tot": search + goal + stepwise}[method]


def answer_line(expression: str, target: int) -> str:
    return f"Answer: {expression} = {target}"


def worked_solution(puzzle: Puzzle, *, steps: bool = True) -> str:
    """A solvable puzzle's response in the form that the demonstrations take."""
    path = solving_moves(puzzle.numbers, puzzle.target)
    assert path is not None
    lines = ["Steps:", *map(str, path)] if steps else []
    return "\n".join([*lines, answer_line(write_expression(puzzle.numbers, path), puzzle.target)])


def fill(template: str, posed: str) -> str:
    """Put a puzzle's text into a template. Other braces stay as they are."""
    if PLACEHOLDER not in template:
        raise Game24Error(f"the prompt template has no {PLACEHOLDER} to stand for the puzzle")
    return template.replace(PLACEHOLDER, posed)
