"""Tree search with exact arithmetic at the model's side. Results must be labelled assisted."""

from checker.games.prompts import RESPONSE_BUDGET
from checker.puzzle import format_hand, parse_hand
from checker.reading.spelling import normalise
from checker.solver import Move, Number, solving_moves, write_expression
from checker.steps.step import apply_step, read_steps
from game24_records.examples import estimate_tokens
from synthesis.tot.search import Search
from synthesis.tot.tree import Node

_DEAD_END = "Dead end. Backtrack."


def _state(move: Move) -> str:
    return format_hand(sorted(move.remaining))


async def _legal_children(
    search: Search, node: Node, numbers: tuple[Number, ...], seen: set[str]
) -> dict[Node, Move]:
    children = {}
    for step in read_steps(normalise(await search.proposer.propose(node))):
        move = apply_step(numbers, step)
        if isinstance(move, Move) and _state(move) not in seen:
            seen.add(_state(move))
            children[node.add(str(move), _state(move))] = move
    return children


async def assisted(search: Search) -> list[Node]:
    """The model proposes two steps and rates the first. Arithmetic settles the last.

    Only the first step needs rating, so breadth-first and depth-first are the same search.
    """
    hand, seen = parse_hand(search.puzzle), set[str]()
    firsts = await _legal_children(search, search.root, hand, seen)
    order = await search.ranked(list(firsts)) if len(firsts) > search.breadth else list(firsts)
    for first in order[: search.breadth]:
        first.kept = True
        seconds = await _legal_children(search, first, firsts[first].remaining, seen)
        for second, move in seconds.items():
            if ending := solving_moves(move.remaining):
                expression = write_expression(hand, [firsts[first], move, *ending])
                third = second.add(str(ending[0]), _state(ending[0]))
                answer = third.add(f"Answer: {expression} = 24", "")
                second.kept = third.kept = answer.kept = True
                return [answer]
    return [search.root]


def flatten(root: Node, answer: Node) -> str:
    """A solved assisted tree as one trace. The earliest dead ends go if it would not fit."""
    *_, third, second, first, _root = _ancestors(answer)
    tried = sorted((n for n in root.children if n.kept), key=lambda node: -(node.value or 0))
    blocks = [
        [node.line, *(f"{child.line} no" for child in node.children), _DEAD_END]
        for node in tried
        if node is not first and node.children
    ]
    misses = first.children[: first.children.index(second)]
    ending = [first.line, *(f"{n.line} no" for n in misses), second.line, third.line, answer.line]
    while True:
        text = "\n".join(["Steps:", *(line for block in blocks for line in block), *ending])
        if not blocks or estimate_tokens(text) < RESPONSE_BUDGET:
            return text
        del blocks[0]


def _ancestors(node: Node) -> list[Node]:
    return [node, *_ancestors(node.parent)] if node.parent else [node]
