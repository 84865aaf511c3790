"""Rebuild a response's search tree, by following its steps in the order written."""

from dataclasses import dataclass

from checker.moves import Move, State
from checker.puzzle import Puzzle
from checker.steps.dead_ends import REJECTS_STEP, STARTS_OVER, TURNS_BACK
from checker.steps.step import Fault, Step, apply_step, implied_state


@dataclass(slots=True)
class Node:
    state: State
    depth: int = 0
    parent: "Node | None" = None
    step: Step | None = None
    fault: Fault | None = None

    def lineage(self) -> list["Node"]:
        """From the root down to this node."""
        return [*self.parent.lineage(), self] if self.parent else [self]

    def steps(self) -> list[Step]:
        return [node.step for node in self.lineage() if node.step]

    def child(self, step: Step) -> "Node":
        move = apply_step(self.state, step)
        if isinstance(move, Move):
            return Node(move.remaining, self.depth + 1, self, step)
        # Go on from what the model believes, so that later steps stay on this path.
        if step.left:
            believed = [number.value for number in step.left]
        else:
            believed = [*self.state, step.result.value]
            for operand in step.operands:
                if operand in believed[:-1]:
                    believed.remove(operand)
        return Node(tuple(believed), self.depth + 1, self, step, move)


def _attach(step: Step, current: Node, seen: dict[State, Node], lead_in: str, size: int) -> Node:
    """Hang a step under the node that it continues. Scratch work leaves `current` as it is."""
    last_depth = size - 1
    parents = current.lineage()[:last_depth]
    if STARTS_OVER.search(lead_in):
        return parents[0].child(step)
    revisited = seen.get(implied_state(step))
    candidates = parents[::-1] + ([revisited] if revisited and revisited.depth < last_depth else [])
    children = []
    for parent in candidates:
        children.append(parent.child(step))
        if not children[-1].fault:
            return children[-1]
    finished = current.depth == last_depth
    if not step.left:
        slip = next((child for child in children if child.fault == "wrong_arithmetic"), None)
        goes_on = not finished and current.step and current.step.result.value in step.operands
        return slip or (children[0] if goes_on else current)
    # Illegal everywhere: it goes on down, unless the response has turned back.
    listed = len(step.left)
    from_the_hand = apply_step(parents[0].state, step) != "number_not_available"
    like_a_first = from_the_hand and listed == last_depth
    if TURNS_BACK.search(lead_in) or like_a_first or (finished and listed > 1):
        return parents[max(0, min(last_depth - listed, len(parents) - 1))].child(step)
    return current if finished else children[0]


def follow(text: str, steps: list[Step], puzzle: Puzzle) -> tuple[Node, Node | None]:
    """Where the steps end, and where they last arrived at the target."""
    current = Node(puzzle.numbers)
    arrived: Node | None = None
    seen: dict[State, Node] = {}
    position = 0
    for step in steps:
        if current.parent and current.steps()[-1].end == position:
            rejected = REJECTS_STEP.match(text, position)
            # Or a repeated number would let this step continue the rejected one.
            current = current.parent if rejected else current
        current = _attach(step, current, seen, text[position : step.start], puzzle.size)
        position = step.end
        seen[tuple(sorted(current.state))] = current
        if current.depth == puzzle.size - 1 and current.state == (puzzle.target,):
            arrived = current
    return current, arrived
