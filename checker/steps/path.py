"""Rebuild a response's search tree, and judge the path that leads to its answer."""

import re
from dataclasses import dataclass

from checker.puzzle import HAND_SIZE, TARGET, Hand
from checker.solver import Move, Number, reachable
from checker.steps.step import Fault, Step, apply_step, read_steps

ANSWER_STEP = HAND_SIZE
_RESTART = re.compile(r"steps:|step 1\b|start (?:over|again)", re.IGNORECASE)
_REJECTED = re.compile(r"[ :,]*no[.!]? *$", re.IGNORECASE | re.MULTILINE)
_BACKTRACK = re.compile(r"backtrack|another|different|again|instead|dead end", re.IGNORECASE)


@dataclass(frozen=True)
class StepsVerdict:
    """`sound` means three legal steps that end in 24. Steps count from 1 along `path`."""

    sound: bool
    path: tuple[str, ...]
    illegal_step: int | None
    illegal_reason: Fault | None
    out_of_reach_step: int | None
    written: int  # all steps, abandoned ones included


@dataclass(slots=True)
class _Node:
    state: tuple[Number, ...]
    depth: int = 0
    parent: "_Node | None" = None
    step: Step | None = None
    fault: Fault | None = None

    def lineage(self) -> list["_Node"]:
        """From the root down to this node."""
        return [*self.parent.lineage(), self] if self.parent else [self]

    def child(self, step: Step) -> "_Node":
        move = apply_step(self.state, step)
        if isinstance(move, Move):
            return _Node(move.remaining, self.depth + 1, self, step)
        # Go on from what the model believes, so that later steps stay on this path.
        believed = tuple(number.value for number in step.left or (step.result,))
        return _Node(believed, self.depth + 1, self, step, move)


def _implied_state(step: Step) -> tuple[Number, ...]:
    """The state that a step must have started from, going by its `left:`."""
    left = [number.value for number in step.left or ()]
    if step.result.value not in left:
        return ()
    left.remove(step.result.value)
    return tuple(sorted([*left, step.first.value, step.second.value]))


def _attach(
    step: Step, current: _Node, seen: dict[tuple[Number, ...], _Node], lead_in: str
) -> _Node:
    """Hang a step under the node that it continues."""
    lineage = current.lineage()[:ANSWER_STEP]
    if _RESTART.search(lead_in):
        return lineage[0].child(step)
    for parent in reversed(lineage):
        if not (child := parent.child(step)).fault:
            return child
    revisited = seen.get(_implied_state(step))
    if revisited and not (child := revisited.child(step)).fault:
        return child
    # Illegal everywhere: it goes on down, unless the response has turned back.
    finished = current.depth >= HAND_SIZE - 1
    listed = len(step.left or ())
    from_the_hand = apply_step(lineage[0].state, step) != "number_not_available"
    like_a_first = from_the_hand and listed == HAND_SIZE - 1
    if _BACKTRACK.search(lead_in) or like_a_first or (finished and listed > 1):
        depth = HAND_SIZE - 1 - listed if listed else 0
        return lineage[max(0, min(depth, len(lineage) - 1))].child(step)
    return lineage[-1].child(step)


def judge_steps(text: str, hand: Hand, *, answer_end: int, solved: bool) -> StepsVerdict:
    steps = read_steps(text)
    # Steps after the answer only verify it, unless the answer came first.
    steps = [step for step in steps if step.start < answer_end] or steps
    current = _Node(hand)
    arrived: _Node | None = None
    seen: dict[tuple[Number, ...], _Node] = {}
    position = 0
    for step in steps:
        if current.parent and _REJECTED.match(text, position):
            current = current.parent  # or a repeated number would let this step continue that one
        current = _attach(step, current, seen, text[position : step.start])
        position = step.end
        seen[tuple(sorted(current.state))] = current
        if current.depth == HAND_SIZE - 1 and current.state == (TARGET,):
            arrived = current
    path = (arrived if solved and arrived else current).lineage()[1:]
    illegal = next((node for node in path if node.fault), None)
    legal = path[: illegal.depth - 1] if illegal else path
    lost = next((node for node in legal if not reachable(node.state)), None)
    return StepsVerdict(
        sound=len(path) == HAND_SIZE - 1 and not illegal and not lost,
        path=tuple(node.step.text for node in path if node.step),
        illegal_step=illegal.depth if illegal else None,
        illegal_reason=illegal.fault if illegal else None,
        out_of_reach_step=lost.depth if lost else None,
        written=len(steps),
    )
