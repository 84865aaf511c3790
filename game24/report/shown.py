"""The responses that the page shows, packed so that it opens without reading them."""

import gzip
import json
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from checker import Puzzle, Reason, Verdict
from game24.judging import failed_lines
from game24.report.scores import Attempt, PuzzleResult, Results, stage_of
from game24_records.responses import TreeNode

_CHARACTERS_A_PACK = 400_000
_REASONS: dict[Reason, str] = {
    "no_answer": "It gives no answer",
    "cut_off": "It is cut off before an answer",
    "unverifiable": "It says that there is no solution, which cannot be checked at this size",
    "malformed": "The answer is no expression",
    "forbidden_operation": "The answer uses a forbidden operation",
    "wrong_numbers": "The answer does not use exactly the puzzle's numbers",
    "wrong_value": "The answer does not equal the target",
    "division_by_zero": "The answer divides by zero",
}


@dataclass(frozen=True)
class Packs:
    """Each is JSON, gzipped and in base 64: by puzzle, then by entry, the responses shown."""

    texts: list[str]
    holding: dict[Puzzle, int]


def _where(verdict: Verdict) -> str:
    stage, steps = stage_of(verdict), verdict.steps
    if not isinstance(stage, int):
        said = {"answer_line": "It fails at the answer line.", "no_path": "It writes no steps."}
        return said.get(stage or "", "")
    if stage == steps.out_of_reach_step:
        return f"Step {stage} puts {verdict.puzzle.target} out of reach."
    if stage == steps.illegal_step:
        return f"Step {stage} is illegal: {str(steps.illegal_reason).replace('_', ' ')}."
    return f"It stops before step {stage}."


def _summary(verdict: Verdict) -> str:
    if verdict.reason is None:
        right = f"{verdict.answer} = {verdict.puzzle.target}"
        return "It says that there is no solution." if verdict.says_no_solution else right
    gives_up = verdict.says_no_solution and verdict.reason == "no_answer"
    cause = "It denies that there is a solution" if gives_up else _REASONS[verdict.reason]
    return f"{cause}. {_where(verdict)}".strip()


def _tree(nodes: Sequence[TreeNode], path: str | None) -> list[list[Any]]:
    """`path` is what remains of the response's own path, below the parent of these nodes."""
    listed = []
    for node in nodes:
        line = f"{node.line.strip()}\n"
        rest = path[len(line) :] if path and path.startswith(line) and node.kept else None
        path = path if rest is None else None
        listed.append(
            [node.line, node.value, node.kept, rest is not None, _tree(node.children, rest)]
        )
    return listed


def _shown(attempt: Attempt, marked: int | None) -> dict[str, Any]:
    response, verdict = attempt
    shown: dict[str, Any] = {
        "text": response.text,
        "solved": verdict.solved,
        "summary": _summary(verdict),
        "marked": None if verdict.reason == "cut_off" else marked,
    }
    if response.reasoning:
        shown["reasoning"] = response.reasoning
    if response.tree:
        text, finalists = response.text or "", response.finalists
        path = finalists[0] if finalists and text not in finalists else text
        lines = (f"{line.strip()}\n" for line in path.split("\n") if line.strip())
        shown["tree"] = _tree(response.tree, "".join(lines))
    return shown


def _examples(result: PuzzleResult) -> Iterator[Attempt]:
    """The first right response and the first wrong one."""
    if result.solved:
        yield next(attempt for attempt in result.attempts if attempt.verdict.solved)
    if result.solved < len(result.attempts):
        yield next(attempt for attempt in result.attempts if not attempt.verdict.solved)


def _packed(members: list[str]) -> str:
    content = f"{{{','.join(members)}}}".encode()
    return b64encode(gzip.compress(content, compresslevel=5, mtime=0)).decode()


def pack(puzzles: Sequence[Puzzle], by_entry: Mapping[int, Results]) -> Packs:
    chosen = [
        (puzzle, entry, attempt)
        for entry, results in by_entry.items()
        for puzzle, result in results.items()
        for attempt in _examples(result)
    ]
    shown: dict[Puzzle, dict[int, list[dict[str, Any]]]] = {puzzle: {} for puzzle in puzzles}
    marks = failed_lines(attempt for _, _, attempt in chosen)
    for (puzzle, entry, attempt), marked in zip(chosen, marks, strict=True):
        shown[puzzle].setdefault(entry, []).append(_shown(attempt, marked))
    groups: list[list[str]] = []
    holding, room = {}, 0
    for puzzle, responses in shown.items():
        if room <= 0:
            groups.append([])
            room = _CHARACTERS_A_PACK
        groups[-1].append(f'"{puzzle}":{json.dumps(responses, separators=(",", ":"))}')
        holding[puzzle], room = len(groups) - 1, room - len(groups[-1][-1])
    return Packs(list(map(_packed, groups)), holding)
