"""Choose the path that leads to a response's answer, and judge it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from checker.moves import Number
from checker.puzzle import Puzzle
from checker.reading.answer import Answer
from checker.reading.equations import Equation, equations
from checker.reading.expression import Negation, Operation, Tree, evaluate, parse
from checker.solver import MOST_SOLVED, reachable
from checker.steps.derivation import derivation, inputs_of
from checker.steps.step import Fault, Step, read_steps
from checker.steps.tree import Node, follow

Outcome = Literal["sound", "illegal_step", "out_of_reach", "unfinished", "no_path", "cut_off"]


@dataclass(frozen=True)
class StepsVerdict:
    """Steps count from 1 along `path`, which has at most one fewer than the puzzle has numbers."""

    outcome: Outcome
    path: tuple[str, ...]
    illegal_step: int | None
    illegal_reason: Fault | None
    out_of_reach_step: int | None
    written: int  # all steps, abandoned ones included
    attempts: int  # expressions of several operations that were tried before the answer
    starts: tuple[int, ...] = field(repr=False)  # of the path's steps, in the text as read

    @property
    def sound(self) -> bool:
        """Whether legal steps use all the numbers and end in the target."""
        return self.outcome == "sound"


def _operations(tree: Tree) -> Iterator[tuple[str, list[Number]]]:
    if isinstance(tree, Negation):
        yield from _operations(tree.operand)
    elif isinstance(tree, Operation):
        yield tree.operator, sorted([evaluate(tree.left), evaluate(tree.right)])
        yield from _operations(tree.left)
        yield from _operations(tree.right)


def _leads_to(end: Node, expression: str, puzzle: Puzzle) -> bool:
    """Whether steps that are not sound are the working of a right answer, and not scratch work."""
    steps = end.steps()
    if any(step.left for step in steps):
        return True
    if len(steps) == puzzle.size - 1 and steps[-1].result.value == puzzle.target:
        return inputs_of(steps) is not None
    operations = list(_operations(parse(expression)))
    slips = (node.step for node in end.lineage() if node.fault == "wrong_arithmetic")
    return any(step and (step.operator, sorted(step.operands)) in operations for step in slips)


def _end_of_path(
    text: str,
    steps: list[Step],
    attempts: list[Equation],
    puzzle: Puzzle,
    answer: Answer,
    *,
    solved: bool,
) -> Node:
    # Steps after the answer only verify it, unless the answer came first.
    leading = [step for step in steps if step.start < answer.end] or steps
    end, arrived = follow(text, leading, puzzle)
    if solved and answer.expression:
        if arrived and not any(node.fault for node in arrived.lineage()):
            return arrived
        if derived := derivation(leading, puzzle):
            return derived
        end = arrived or end
        if not _leads_to(end, answer.expression, puzzle):
            return Node(puzzle.numbers)
    path = end.steps()
    # A response that goes on to try whole expressions has left its steps behind.
    tried_on = path and attempts and attempts[-1].start > path[-1].start and end is not arrived
    abandoned = tried_on and (solved or not any(step.left for step in path))
    return Node(puzzle.numbers) if abandoned else end


def judge_steps(
    text: str, puzzle: Puzzle, answer: Answer, *, solved: bool, cut_off: bool
) -> StepsVerdict:
    written = list(equations(text, 0, len(text)))
    steps = read_steps(text, written)
    attempts = [
        equation
        for equation in written
        if equation.size > 2 and equation.end < answer.end
        if equation.expression != answer.expression
    ]
    end = _end_of_path(text, steps, attempts, puzzle, answer, solved=solved)
    path = end.lineage()[1:]
    illegal = next((node for node in path if node.fault), None)
    complete = not illegal and end.state == (puzzle.target,)
    legal = path[: illegal.depth - 1] if illegal else path
    searched = [] if complete or puzzle.size > MOST_SOLVED else legal
    lost = next((node for node in searched if not reachable(node.state, puzzle.target)), None)
    outcomes: dict[Outcome, object] = {
        "sound": complete,
        "cut_off": cut_off,
        "no_path": not path,
        "out_of_reach": lost or (not illegal and len(end.state) == 1),
        "illegal_step": illegal,
        "unfinished": True,
    }
    return StepsVerdict(
        outcome=next(outcome for outcome, applies in outcomes.items() if applies),
        path=tuple(step.text for step in end.steps()),
        illegal_step=illegal.depth if illegal else None,
        illegal_reason=illegal.fault if illegal else None,
        out_of_reach_step=lost.depth if lost else None,
        written=len(steps),
        attempts=len(attempts),
        starts=tuple(step.start for step in end.steps()),
    )
