"""Tree search with exact arithmetic at the model's side. Results must be labelled assisted."""

from checker.games.prompts import RESPONSE_BUDGET, answer_line
from checker.moves import Move, State, write_expression
from checker.reading.spelling import normalise
from checker.solver import solving_moves
from checker.steps.dead_ends import BACKTRACK, NO
from checker.steps.step import apply_step, read_steps
from game24_records.examples import estimate_tokens
from synthesis.api.concurrency import gather
from synthesis.tot.search import Search
from synthesis.tot.tree import Node, exactly

_SETTLED_SIZE = 2  # arithmetic alone settles a state of so many numbers


class _AssistedSearch:
    def __init__(self, search: Search) -> None:
        self._search, self._puzzle = search, search.root.puzzle
        self._moves: dict[Node, Move] = {}  # the one that leads to each node
        self._seen: set[State] = set()

    def _state(self, node: Node) -> State:
        return self._moves[node].remaining if node.parent else self._puzzle.numbers

    def _add(self, node: Node, move: Move) -> Node:
        child = node.add(str(move), exactly(move.remaining))
        self._moves[child] = move
        return child

    def _legal_children(self, node: Node, proposal: str) -> list[Node]:
        for step in read_steps(normalise(proposal)):
            move = apply_step(self._state(node), step)
            if (
                isinstance(move, Move)
                and (state := tuple(sorted(move.remaining))) not in self._seen
            ):
                self._seen.add(state)
                self._add(node, move)
        return node.children

    def _settle(self, node: Node) -> Node | None:
        if not (ending := solving_moves(self._state(node), self._puzzle.target)):
            return None
        last = self._add(node, ending[0])
        path = [self._moves[step] for step in last.lineage[1:]]
        expression = write_expression(self._puzzle.numbers, path)
        answer = last.add(answer_line(expression, self._puzzle.target))
        for step in answer.lineage:
            step.kept = True
        return answer

    async def run(self) -> Node | None:
        search, frontier = self._search, [self._search.root]
        if self._puzzle.size == _SETTLED_SIZE:
            return self._settle(search.root)
        for _ in range(self._puzzle.size - _SETTLED_SIZE - 1):
            proposals = await gather(*map(search.proposer.propose, frontier))
            children = []
            for node, proposal in zip(frontier, proposals, strict=True):
                node.kept = True
                children += self._legal_children(node, proposal)
            crowded = len(children) > search.breadth
            frontier = (await search.ranked(children))[: search.breadth] if crowded else children
        # The last level goes in turn, so that nothing is asked after the first solution.
        for node in frontier:
            node.kept = True
            children = self._legal_children(node, await search.proposer.propose(node))
            if answer := next(filter(None, map(self._settle, children)), None):
                return answer
        return None


async def assisted(search: Search) -> list[Node]:
    """The model proposes every step but the last, and rates those that it must go on from."""
    return [await _AssistedSearch(search).run() or search.root]


def _dead_end(node: Node) -> list[str]:
    """A step that led nowhere, with what was tried after it."""
    if not node.children:
        return [f"{node.line} {NO}"]
    return [node.line, *(line for child in node.children for line in _dead_end(child)), BACKTRACK]


def flatten(answer: Node) -> str:
    """A solved assisted tree as one trace. The earliest dead ends go if it would not fit."""
    blocks: list[list[str]] = []
    spare: list[list[str]] = []
    for node in answer.lineage[1:]:
        siblings = node.parent.children if node.parent else []
        if len(node.numbers) > _SETTLED_SIZE:
            by_value = sorted(siblings, key=lambda other: -(other.value or 0))
            tried = [other for other in by_value if other is not node and other.children]
        else:
            tried = siblings[: siblings.index(node)]
        dead_ends = list(map(_dead_end, tried))
        spare += dead_ends
        blocks += [*dead_ends, [node.line]]
    while True:
        text = "\n".join(["Steps:", *(line for block in blocks for line in block)])
        if not spare or estimate_tokens(text) < RESPONSE_BUDGET:
            return text
        spare.pop(0).clear()
