"""A search tree, and the two interfaces that grow it."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from checker.puzzle import TARGET


@dataclass(eq=False)
class Node:
    """`line` is a step or the answer. `state` is the sorted numbers left, "" after an answer."""

    puzzle: str
    state: str
    line: str = ""
    parent: "Node | None" = None
    value: float | None = None
    kept: bool = False
    children: list["Node"] = field(default_factory=list)

    def add(self, line: str, state: str) -> "Node":
        self.children.append(Node(self.puzzle, state, line, self))
        return self.children[-1]

    @property
    def path(self) -> list[str]:
        return [*self.parent.path, self.line] if self.parent else []

    @property
    def text(self) -> str:
        return "\n".join(self.path)

    @property
    def at_target(self) -> bool:
        return self.state == str(TARGET)

    @property
    def size(self) -> int:
        """How many nodes were proposed below this one."""
        return sum(1 + child.size for child in self.children)

    def as_dict(self) -> dict[str, Any]:
        children = [child.as_dict() for child in self.children]
        return {"line": self.line, "value": self.value, "kept": self.kept, "children": children}


class Proposer(Protocol):
    async def propose(self, node: Node) -> str:
        """Text that lists next steps from the node's state. It may be chatty."""

    async def answer(self, node: Node) -> str:
        """Text that gives the expression for a path that reached 24."""


class Evaluator(Protocol):
    async def value(self, node: Node) -> float:
        """How promising a state or an answer is. The higher, the better."""
