"""A search tree, and the two interfaces that grow it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Protocol

from checker import Puzzle
from checker.moves import Number
from checker.puzzle import format_numbers
from checker.steps.step import Written
from game24_records.responses import TreeNode


def exactly(numbers: Iterable[Number]) -> list[Written]:
    return [Written(number, 0, str(number)) for number in numbers]


@dataclass(eq=False)
class Node:
    """`line` is a step or the answer. `numbers` are those left, sorted: none after an answer."""

    puzzle: Puzzle
    numbers: tuple[Written, ...]
    line: str = ""
    parent: "Node | None" = None
    value: float | None = None
    kept: bool = False
    children: list["Node"] = field(default_factory=list)

    def add(self, line: str, numbers: Iterable[Written] = ()) -> "Node":
        self.children.append(Node(self.puzzle, tuple(sorted(numbers)), line, self))
        return self.children[-1]

    @property
    def state(self) -> str:
        """The numbers as they were written, for a prompt."""
        return format_numbers(number.text for number in self.numbers)

    @property
    def lineage(self) -> list["Node"]:
        """From the root down to this node."""
        return [*self.parent.lineage, self] if self.parent else [self]

    @property
    def path(self) -> list[str]:
        return [node.line for node in self.lineage[1:]]

    @property
    def text(self) -> str:
        return "\n".join(self.path)

    @property
    def at_target(self) -> bool:
        return [number.value for number in self.numbers] == [self.puzzle.target]

    @property
    def size(self) -> int:
        """How many nodes were proposed below this one."""
        return sum(1 + child.size for child in self.children)

    def record(self) -> TreeNode:
        return TreeNode(self.line, self.value, self.kept, tuple(map(Node.record, self.children)))


class Proposer(Protocol):
    async def propose(self, node: Node) -> str:
        """Text that lists next steps from the node's state. It may be chatty."""

    async def answer(self, node: Node) -> str:
        """Text that gives the expression for a path that reached the target."""


class Evaluator(Protocol):
    async def value(self, node: Node) -> float:
        """How promising a state or an answer is. The higher, the better."""
