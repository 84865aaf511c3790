"""One row of a response log."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from checker import Puzzle, Verdict, check
from checker.reading.thinking import with_thinking
from game24_records.files import write_json_lines
from game24_records.usage import Usage

LOG_FILE = "responses.jsonl"
LOG_VERSION = 2
MEASURES = ("calls", "tokens", "cost", "nodes")
CUT_OFF = "length"
FAILED_FINISHES = ("error", "insufficient_system_resource")


@dataclass(frozen=True)
class TreeNode:
    line: str
    value: float | None = None
    kept: bool = False
    children: tuple["TreeNode", ...] = ()


@dataclass(frozen=True)
class Response:
    """`text` is None where the request failed: that is no answer, right or wrong."""

    puzzle: Puzzle
    text: str | None
    error: str | None = None
    reasoning: str = ""
    finish: str | None = None  # why the reply ended, where that is known
    model: str | None = None
    method: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)  # those that the model was asked with
    assisted: bool = False  # exact arithmetic helped the model
    oracle: bool = False  # the checker picked this among the samples
    usage: Usage | None = None
    cost: float | None = None
    samples: tuple[str, ...] = ()  # all that this was picked from, if there were several
    # Of a tree search
    finalists: tuple[str, ...] = ()  # the best first
    nodes: float | None = None
    tree: tuple[TreeNode, ...] | None = None
    line: int = field(default=0, compare=False)  # in the file that it was read from

    @property
    def cut_off(self) -> bool:
        return self.finish == CUT_OFF

    @property
    def whole_text(self) -> str:
        """The text, after its reasoning as a thinking block."""
        return with_thinking(self.reasoning, self.text or "")

    @property
    def measures(self) -> dict[str, float]:
        """Those of MEASURES that are known."""
        usage = self.usage or Usage(0, None, None)
        known = usage.calls or None, usage.tokens, self.cost, self.nodes
        return {name: v for name, v in zip(MEASURES, known, strict=True) if v is not None}

    def verdict(self) -> Verdict:
        return check(self.puzzle, self.text or "", cut_off=self.cut_off)

    def as_dict(self) -> dict[str, Any]:
        optional = {
            "error": self.error,
            "reasoning": self.reasoning,
            "finish": self.finish,
            "settings": dict(self.settings),
            "assisted": self.assisted,
            "oracle": self.oracle,
            "usage": self.usage and asdict(self.usage) | {"cost": self.cost},
            "finalists": self.finalists,
        }
        trees = list(map(asdict, self.tree or ()))
        search = {} if self.tree is None else {"nodes": self.nodes, "tree": trees}
        return {
            "format_version": LOG_VERSION,
            "model": self.model,
            "puzzle": str(self.puzzle),
            "method": self.method,
            "response": self.text,
            **{name: value for name, value in optional.items() if value},
            **search,
        }


def write_log(path: Path, responses: Iterable[Response]) -> None:
    write_json_lines(path, (response.as_dict() for response in responses))


def merged(earlier: Iterable[Response], later: Iterable[Response]) -> list[Response]:
    """Each puzzle's responses from the run that got more of them. None that was paid for goes."""

    def by_puzzle(responses: Iterable[Response]) -> dict[Puzzle, list[Response]]:
        groups: dict[Puzzle, list[Response]] = defaultdict(list)
        for response in responses:
            groups[response.puzzle].append(response)
        return groups

    def answered(responses: list[Response]) -> int:
        return sum(response.text is not None for response in responses)

    kept = {puzzle: some for puzzle, some in by_puzzle(earlier).items() if answered(some)}
    for puzzle, some in by_puzzle(later).items():
        kept[puzzle] = max(some, kept.get(puzzle, []), key=answered)
    return [response for some in kept.values() for response in some]
