"""Breadth-first and depth-first search, in which the model alone does the arithmetic."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass, field

from checker import Puzzle, check
from checker.games.prompts import answer_line
from checker.puzzle import PuzzleLike
from checker.reading.spelling import normalise
from checker.steps.step import read_steps
from synthesis.api.concurrency import gather
from synthesis.tot.tree import Evaluator, Node, Proposer, exactly

WORTH_VISITING = 1.0  # one "likely"


@dataclass
class Search:
    """One puzzle's search. Each strategy returns its last paths, the best first."""

    puzzle: PuzzleLike
    proposer: Proposer
    evaluator: Evaluator
    breadth: int = 5
    root: Node = field(init=False)
    _values: dict[str, Awaitable[float]] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        puzzle = Puzzle.parse(self.puzzle)
        self.root = Node(puzzle, tuple(exactly(puzzle.identity.numbers)), kept=True)

    @property
    def _levels(self) -> int:
        return self.root.puzzle.size - 1

    async def _expand(self, node: Node) -> list[Node]:
        """A step with no `left:` names no state to go on from, so it is passed over."""
        states = {
            step.text: step.left
            for step in read_steps(normalise(await self.proposer.propose(node)))
            if step.left
        }
        return [node.add(line, state) for line, state in states.items()]

    async def _answer(self, node: Node) -> list[Node]:
        """As in Yao et al.'s search, a path that is not at the target takes one more step."""
        if not node.at_target:
            return await self._expand(node)
        # Only the reading is used here. The verdict would be help that the method does not have.
        expression = check(node.puzzle, await self.proposer.answer(node)).answer
        return [node.add(answer_line(expression, node.puzzle.target))] if expression else []

    async def ranked(self, nodes: list[Node]) -> list[Node]:
        """The nodes by falling value. Equal states are rated once."""
        if len(nodes) < 2:
            return nodes
        keys = [node.state or node.line for node in nodes]
        for key, node in zip(keys, nodes, strict=True):
            if key not in self._values:
                self._values[key] = asyncio.ensure_future(self.evaluator.value(node))
        for node, value in zip(
            nodes, await gather(*map(self._values.__getitem__, keys)), strict=True
        ):
            node.value = value
        return sorted(nodes, key=lambda node: -(node.value or 0))

    async def breadth_first(self) -> list[Node]:
        frontier = [self.root]
        for grow in [self._expand] * self._levels + [self._answer]:
            children = [child for some in await gather(*map(grow, frontier)) for child in some]
            if not children:
                break
            frontier = (await self.ranked(children))[: self.breadth]
            for node in frontier:
                node.kept = True
        return frontier

    async def depth_first(self) -> list[Node]:
        return [await self._descend(self.root) or self.root]

    async def _descend(self, node: Node) -> Node | None:
        """The first answer below a node, trying its `breadth` best children that have a chance."""
        node.kept = True
        depth = len(node.path)
        if depth > self._levels:
            return node
        children = await (self._answer if depth == self._levels else self._expand)(node)
        if depth == self._levels - 1:
            children = [child for child in children if child.at_target]
        for child in (await self.ranked(children))[: self.breadth]:
            promising = child.value is None or child.value >= WORTH_VISITING
            if promising and (found := await self._descend(child)):
                return found
        return None
