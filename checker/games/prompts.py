"""The paper's three one-pass prompts, in our wording."""

from typing import Literal

from checker.errors import Game24Error
from checker.puzzle import parse_hand
from checker.solver import solving_moves, write_expression

Method = Literal["io", "cot", "onestep_tot"]

# With the longest prompt and a chat template, this fits SmolLM-360M's context of 2,048 tokens.
RESPONSE_BUDGET = 1480

PLACEHOLDER = "{input}"
INPUT_LINE = f"Input: {PLACEHOLDER}\n"

# All from the train split. Single digits keep the prompt short, which leaves room to reason.
DEMONSTRATIONS = ("1 2 3 4", "2 2 4 8", "1 3 5 8", "3 4 7 9", "1 2 7 9")

_GOAL = "Make 24 from the four numbers with + - * /, using each number exactly once.\n"
_STEPWISE = "Each step combines two of the numbers left.\n"
_SEARCH = (
    "First, consider the operations on each pair.\n"
    "Second, try a path, and backtrack if the rest cannot reach 24.\n"
    "Third, branch to other orders and combinations, judging each.\n"
    "Fourth, at a dead end, backtrack and try other operations.\n"
)


def worked_solution(puzzle: str, *, steps: bool = True) -> str:
    """A solvable puzzle's response in the form that the demonstrations take."""
    hand = parse_hand(puzzle)
    path = solving_moves(hand)
    assert path is not None
    lines = ["Steps:", *map(str, path)] if steps else []
    return "\n".join([*lines, f"Answer: {write_expression(hand, path)} = 24"])


def _template(instructions: str, *, steps: bool) -> str:
    examples = "".join(
        f"{fill(INPUT_LINE, puzzle)}{worked_solution(puzzle, steps=steps)}\n"
        for puzzle in DEMONSTRATIONS
    )
    return instructions + examples + INPUT_LINE


def fill(template: str, puzzle: str) -> str:
    """Put a puzzle into a template. Other braces stay as they are."""
    if PLACEHOLDER not in template:
        raise Game24Error(f"the prompt template has no {PLACEHOLDER} to stand for the puzzle")
    return template.replace(PLACEHOLDER, puzzle)


TEMPLATES: dict[Method, str] = {
    "io": _template(_GOAL, steps=False),
    "cot": _template(_GOAL + _STEPWISE, steps=True),
    "onestep_tot": _template(_SEARCH + _GOAL + _STEPWISE, steps=True),
}


def prompt(puzzle: str, method: Method = "onestep_tot") -> str:
    return fill(TEMPLATES[method], puzzle)
